"""The flags that name what outputs are scored against."""

import argparse

from ..text.inputs import TypedPath


def add_test_set_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--source", metavar="FILE", help="the text that the system was given")
    parser.add_argument(
        "--references",
        metavar="FILE",
        nargs="+",
        action="extend",
        type=TypedPath,
        help="one file for each reference, or one tab-separated file of them",
    )
    parser.add_argument(
        "--test-set",
        metavar="NAME",
        help="in place of --source and --references: turkcorpus, asset, wmt24:en-de, ...",
    )
