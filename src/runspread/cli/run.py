import argparse

from ..commands.run import KEEP_RUNS, run
from . import forwarding
from .overwriting import add_overwrite_argument

parse = forwarding.parse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    forwarding.describe(parser)
    add_overwrite_argument(parser)
    parser.add_argument(
        KEEP_RUNS, action="store_true", help="keep finished runs, as the edits to their code change no result"
    )


def main(args: argparse.Namespace) -> int:
    return run(args.study, *args.flags, keep_runs=args.keep_runs, overwrite=args.overwrite)
