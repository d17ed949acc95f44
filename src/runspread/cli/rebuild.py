import argparse

from ..commands.rebuild import rebuild
from ..reporting.terminal import print_summary
from ..store.study import StoredStudy


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "directory", nargs="?", default=".", metavar="DIR", help="the folder that holds results/"
    )


def main(args: argparse.Namespace) -> int:
    for folder in rebuild(args.directory):
        print_summary(StoredStudy(folder))
    return 0
