import argparse

from ..commands.rebuild import rebuild
from ..reporting.terminal import print_summary
from ..store.study import StoredStudy
from .overwriting import add_overwrite_argument


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "directory", nargs="?", default=".", metavar="DIR", help="the folder that holds results/"
    )
    add_overwrite_argument(parser)


def main(args: argparse.Namespace) -> int:
    for folder in rebuild(args.directory, overwrite=args.overwrite):
        print_summary(StoredStudy(folder))
    return 0
