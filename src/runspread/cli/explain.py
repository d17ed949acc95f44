import argparse
from typing import Any

from ..commands.explain import explain
from ..system.display import format_json, format_table
from ..text.inputs import TypedPath
from ..text.lines import count
from .test_sets import add_test_set_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "outputs", metavar="OUTPUT", nargs="+", type=TypedPath, help="one output, or two to split their gap"
    )
    add_test_set_arguments(parser)
    parser.add_argument(
        "--metric",
        metavar="M",
        action="append",
        required=True,
        help="the metric or signature to start from; give two to split their gap",
    )
    parser.add_argument(
        "--published", metavar="X", help="the number to search for, with all its printed digits"
    )
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def _print_search(found: dict[str, Any]) -> None:
    printed, tried = found["published"], f"{count(found['tried'], 'combination')} tried"
    if found["scale"] != 1:
        print(f"{printed} is read as a fraction of one, and compared with each score divided by 100.")
    if found["matches"]:
        print(f"{printed} is matched by {len(found['matches'])} of the {tried}. Simplest first:\n")
    else:
        print(f"No match: none of the {tried} gives {printed}. The nearest:\n")
    same_score: dict[float, list[dict[str, Any]]] = {}
    for trial in found["matches"] or found["nearest"]:
        same_score.setdefault(round(trial["score"], 9), []).append(trial)
    rows = [
        (trial["score"], ", ".join(trial["changes"]) or "none", trial["signature"])
        for group in same_score.values()
        for trial in _without_idle_changes(group)
    ]
    print(format_table(["score", "changes", "signature"], rows, len(printed.partition(".")[2]) + 2))
    if not found["matches"]:
        print("\nThe output, the references or the tool may not be those behind the published number.")
        return
    if hidden := len(found["matches"]) - len(rows):
        print(f"\n{hidden} more add only changes that make no difference here; --json lists them.")
    scores = count(found["distinct_scores"], "distinct score")
    print(f"\nA match is evidence, not proof. The combinations give {scores},")
    print(f"so a number near {printed} would match by chance {found['chance']:.1%} of the time.")


def _without_idle_changes(trials: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Of combinations with one score, simplest first, those that are not a simpler one plus more changes."""
    kept: list[dict[str, Any]] = []
    for trial in trials:
        name = trial["signature"].partition(":")[0]
        if not any(
            simpler["signature"].partition(":")[0] == name
            and set(simpler["changes"]) <= set(trial["changes"])
            for simpler in kept
        ):
            kept.append(trial)
    return kept


def _print_gap(split: dict[str, Any]) -> None:
    first, second = split["first"], split["second"]
    sides = [(side["score"], side["output"], side["signature"]) for side in (first, second)]
    print(format_table(["score", "output", "signature"], sides), end="\n\n")
    causes = [(cause["cause"], cause["points"]) for cause in split["causes"]]
    print(format_table(["cause", "points"], [*causes, ("second minus first", split["gap"])]))
    if parts := [
        (name, value, second["parts"][name])
        for name, value in first["parts"].items()
        if name in second["parts"]
    ]:
        print("\n" + format_table(["part", "first", "second"], parts))


def main(args: argparse.Namespace) -> int:
    result = explain(**{name: value for name, value in vars(args).items() if name != "json"})
    if args.json:
        print(format_json(result))
    elif args.published is None:
        _print_gap(result)
    else:
        _print_search(result)
    return 0
