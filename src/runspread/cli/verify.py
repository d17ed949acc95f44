import argparse

from ..commands.verify import verify
from ..store.layout import describe
from ..system.display import format_json, format_table
from . import forwarding

parse = forwarding.parse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    forwarding.describe(parser)
    parser.add_argument(
        "--sample",
        type=int,
        default=2,
        metavar="N",
        help="models to redo; 0 checks the files alone (default: 2)",
    )
    parser.add_argument("--seed", type=int, default=0, help="for choosing them (default: 0)")
    parser.add_argument("--json", action="store_true", help="print JSON")


def main(args: argparse.Namespace) -> int:
    found = verify(args.study, *args.flags, sample=args.sample, seed=args.seed)
    if args.json:
        print(format_json(found))
        return 0 if found["same"] else 1
    for chain in found["chains"]:
        rows = []
        for stage in chain["stages"]:
            notes = [f"{stage['lines']} lines differ"] if stage["lines"] else []
            notes += [f"{metric} {points:+.4f} points" for metric, points in stage["points"].items()]
            verdict = {True: "same", False: "DIFFERENT", None: "unknown"}[stage["same"]]
            rows.append(
                [stage["stage"], stage["id"], verdict, ", ".join(filter(None, [*notes, stage["note"]]))]
            )
        print(f"{describe(chain['levels'])}\n{format_table(['stage', 'run', 'redone', ''], rows)}\n")
    for file in found["changed"]:
        print(f"CHANGED or missing since it was made: {file}")
    if not found["changed"]:
        print(f"The files of all {found['checked_runs']} finished runs are as they were written.")
    if found["kept"]:
        print(f"The redone runs and their logs are in {found['kept']}, which you can delete.")
    return 0 if found["same"] else 1
