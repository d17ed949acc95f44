import argparse
import shlex

from ..commands.init import examples, init
from .overwriting import add_overwrite_argument


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("directory", metavar="DIR", help="where study.yaml and its files go")
    parser.add_argument("--example", default="demo", metavar="NAME", help=f"one of: {', '.join(examples())}")
    add_overwrite_argument(parser)


def main(args: argparse.Namespace) -> int:
    study = init(args.directory, example=args.example, overwrite=args.overwrite)
    print(f"Wrote {study}. Run it with: runspread run {shlex.quote(str(study))} --cores 2")
    return 0
