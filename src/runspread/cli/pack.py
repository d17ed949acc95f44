import argparse

from ..commands.pack import pack
from .overwriting import add_overwrite_argument


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("study", nargs="?", default="study.yaml", metavar="STUDY", help="default: study.yaml")
    parser.add_argument("--output", metavar="FILE", help="default: NAME.tar.gz")
    parser.add_argument(
        "--logs", action="store_true", help="add the runs' logs; read them before you share them"
    )
    add_overwrite_argument(parser)


def main(args: argparse.Namespace) -> int:
    path = pack(args.study, output=args.output, logs=args.logs, overwrite=args.overwrite)
    print(f"Wrote {path}. Once it is unpacked, 'runspread rebuild DIR' makes the tables.")
    return 0
