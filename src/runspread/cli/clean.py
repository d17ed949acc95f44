import argparse

from ..commands.clean import clean
from ..system.display import format_json, format_table
from .overwriting import add_overwrite_argument


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--delete", action="store_true", help="delete them; without this, they are only shown"
    )
    add_overwrite_argument(parser, "delete")
    parser.add_argument("--json", action="store_true", help="print JSON")


def main(args: argparse.Namespace) -> int:
    found = clean(delete=args.delete, overwrite=args.overwrite)
    rows = [[run["folder"], run["bytes"] / 1e6] for run in found["unused"]]
    if args.json:
        print(format_json(found))
    elif not rows:
        print("Every run is used by a study.")
    else:
        print(format_table(["used by no study", "MB"], rows))
        total = f"{len(rows)} runs, {sum(row[1] for row in rows):.1f} MB"
        print(f"Deleted {total}." if args.delete else f"{total}. Nothing was deleted; --delete does that.")
    return 0
