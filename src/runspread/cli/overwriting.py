"""The flag of every command that writes files."""

import argparse


def add_overwrite_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--overwrite",
        action="store_true",
        help="also replace files that runspread did not write, or that were edited since",
    )
