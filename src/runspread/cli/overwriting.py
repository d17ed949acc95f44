"""The flag of every command that writes files."""

import argparse


def add_overwrite_argument(parser: argparse.ArgumentParser, verb: str = "replace") -> None:
    parser.add_argument(
        "--overwrite",
        action="store_true",
        help=f"also {verb} files that runspread did not write, or that were edited since",
    )
