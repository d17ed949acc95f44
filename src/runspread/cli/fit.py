import argparse

from ..commands.fit import fit
from .analysis import add_table_arguments, answer


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--formula", metavar="F", required=True, help="such as 'score ~ system + (1|item) + (1|run)'"
    )
    parser.add_argument("--ml", action="store_true", help="maximum likelihood in place of REML")
    parser.add_argument("--null", metavar="F", help="a smaller model, for a likelihood-ratio test")
    parser.add_argument(
        "--item", metavar="TERM", help="the random term whose share is the reliability coefficient"
    )
    add_table_arguments(parser, fit, skip=["item"])


def main(args: argparse.Namespace) -> int:
    return answer(fit, args)
