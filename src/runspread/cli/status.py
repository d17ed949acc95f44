import argparse

from ..commands.status import status
from ..store.layout import describe
from ..system.display import (
    format_duration,
    format_json,
    format_table,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("study", nargs="?", default="study.yaml", metavar="STUDY", help="default: study.yaml")
    parser.add_argument("--json", action="store_true", help="print JSON")


def main(args: argparse.Namespace) -> int:
    found = status(args.study)
    if args.json:
        print(format_json(found))
        return 0
    models = [
        [m["model_id"], describe(m["levels"]), m["state"], f"{m['evaluated']} of {m['evaluations']}"]
        for m in found["models"]
    ]
    print(format_table(["model", "levels", "state", "evaluated"], models), end="\n\n")
    print(
        format_table(list(found["stages"][0]), [list(stage.values()) for stage in found["stages"]]),
        end="\n\n",
    )
    for run in found["runs"]:
        print(
            f"{run['state']}: {run['stage']} for {describe(run['levels'])}\n  {run['cause']}\n  "
            f"log: {run['log'] or 'none yet'}"
        )
    if not any(stage["running"] + stage["failed"] + stage["missing"] for stage in found["stages"]):
        print("Every run is done.")
    elif found["seconds_left"] is None:
        print("Time left: unknown until a model has finished.")
    else:
        print(f"Time left: {format_duration(found['seconds_left'])}.")
    return 0
