import argparse
import json
from typing import Any

from ..commands.provenance import provenance
from ..store.layout import describe
from ..system.display import format_json, format_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="ID", help="an eval_id, output_id or model_id from scores.tsv")
    parser.add_argument("other", nargs="?", metavar="OTHER", help="a second one, to list what differs")
    parser.add_argument("--json", action="store_true", help="print JSON, with every package's version")


def _text(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _pairs(values: dict[str, Any]) -> str:
    return ", ".join(f"{name}={_text(value)}" for name, value in values.items())


def _lines(run: dict[str, Any]) -> dict[str, str]:
    if not run["finished"]:
        return {"state": "not finished, or deleted"}
    if run["stage"] == "data":
        return {
            run["data"]: _pairs(run["details"]),
            **{file: f"sha256 {x}" for file, x in run["checksums"].items()},
        }
    git = run["origin"]["git"]
    return {
        "settings": _pairs(run["settings"]),
        "versions": f"{run['environment']}: {_pairs(run['pinned'])}",
        "hardware": _pairs(run["hardware"]),
        "ran": f"{run['started']} for {run['seconds']:.1f} s"
        + (", resumed from a checkpoint" if run["resumed"] else ""),
        "git": f"{git['commit']} ({'dirty' if git['dirty'] else 'clean'})" if git else "no repository",
    }


def main(args: argparse.Namespace) -> int:
    found = provenance(args.run, args.other)
    if args.json:
        print(format_json(found))
    elif args.other:
        rows = [[_text(value) for value in difference.values()] for difference in found["differences"]]
        header = ["class", "factor", "stage", "what", args.run, args.other]
        print(format_table(header, rows) if rows else "Nothing that is recorded differs.")
    else:
        print(f"{found['id']} in study '{found['study']}': {describe(found['levels'])}")
        for score in found["scores"]:
            print(f"  {score['score']:.4f}  {score['signature']}")
        for run in found["runs"]:
            print(f"\n{run['stage']}  {run['folder']}")
            print("\n".join(f"  {name}: {text}" for name, text in _lines(run).items()))
    return 0
