import argparse
from collections.abc import Iterator
from functools import partial
from typing import Any

from ..commands.compare import compare
from ..display import format_table
from ..stats.verdicts import decimals, show_interval, show_p
from .analysis import add_table_arguments, guesses, report, sections

_TESTS = {
    "runs-and-items": "t test over runs and sentences",
    "paired-runs-and-items": "t test over sentences and pairs of runs from the same trained model",
    "runs": "Welch's t test over runs",
    "paired-runs": "t test over pairs of runs from the same trained model",
    "mixed-model": "mixed model over runs and sentences, which adjusts the difference for missing scores",
    "one-sample": "t test over runs, against a fixed score",
    "items": "paired t test over sentences",
    "shared-levels": "t test over paired levels of the shared factor, and whatever else was sampled",
    "folds": "Nadeau and Bengio's corrected t test over paired folds",
    "unpaired": "unpaired t test on the reported standard errors. Logs with a score for each item give a "
    "sharper one",
    "item-only": "Hagmann et al.'s likelihood-ratio test, which ignores variation between runs",
}


add_arguments = partial(add_table_arguments, function=compare)


def _details(result: dict[str, Any], digits: int) -> Iterator[str]:
    def evidence(found: dict[str, Any]) -> str:
        interval = "" if found["ci"][0] is None else f" ({show_interval(found['ci'], digits)})"
        p = f", p = {show_p(found['p'])}" if found.get("p") is not None else ""
        return f"{found['difference']:+.{digits}f}{interval}{p}"

    yield result["verdict"]
    if best := result["best"]:
        yield (
            f"  Best against best on dev (runs {best['run']} and {best['baseline_run']}), for those two "
            f"only: {evidence(best)}."
        )
    for dependence in result["depends_on"]:
        yield f"  {dependence['verdict']}"
        yield from (f"    {level['level']}: {evidence(level)}" for level in dependence["levels"])


def _show(results: list[dict[str, Any]], alpha: float) -> Iterator[str]:
    for title, rows in sections(results):
        digits = max(decimals(row["difference"], *row["ci"]) for row in rows)
        first = max(rows, key=lambda row: row["baseline_runs"])
        start = [f"{first['baseline']} (baseline)", first["baseline_runs"], first["baseline_mean"]]
        table: list[list[object]] = [start + [""] * 4]
        for row in rows:
            table.append(
                [
                    *(row[key] for key in ("system", "runs", "mean", "difference")),
                    show_interval(row["ci"], digits),
                    show_p(row["p"]),
                    None if row["win_probability"] is None else f"{row['win_probability']:.0%}",
                ]
            )
        yield title
        header = ["system", "runs", "mean", "difference", f"{100 - 100 * alpha:g}% interval", "p", "wins"]
        width = len(header) - all(row["win_probability"] is None for row in rows)
        yield format_table(header[:width], [line[:width] for line in table], digits)
        yield "\n".join(line for row in rows for line in _details(row, digits))
    yield "\n".join(_notes(results))


def _test(result: dict[str, Any]) -> str:
    unit = "tasks" if result["claim"] == "new-tasks" else "documents" if result["documents"] else None
    return _TESTS[result["test"]].replace("sentences", f"{result[unit]:,} {unit}" if unit else result["unit"])


def _notes(results: list[dict[str, Any]]) -> list[str]:
    notes = [f"Test: {name}." for name in dict.fromkeys(_test(r) for r in results if r["p"] is not None)]
    if any(result["comparisons"] > 1 for result in results):
        notes.append(
            "p is corrected by Holm's method within each metric and test set; the table's intervals are not."
            if results[0]["correction"] == "holm"
            else "p is not corrected for the number of comparisons."
        )
    if any(result["few_values"] for result in results):
        notes.append(
            "A variance here rests on two or three values, so the interval is widened by Banerjee's rule."
        )
    if any(result["decision"] for result in results):
        notes.append("p and the intervals allow for a look after every run. Both sides count as many runs.")
    if held := ", ".join(f"{name}={level}" for name, level in results[0]["held"].items()):
        notes.append(f"Held at the baseline: {held}.")
    if any(result["win_probability"] is not None for result in results):
        notes.append("wins: the chance that a random run of the system beats a random run of the baseline.")
    notes += [
        f"Signature: {text}" for text in dict.fromkeys(result["signature"] for result in results) if text
    ]
    return notes + guesses(results)


def main(args: argparse.Namespace) -> int:
    return report(compare, args, partial(_show, alpha=args.alpha))
