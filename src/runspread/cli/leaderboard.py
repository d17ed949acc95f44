import argparse
from collections.abc import Iterator
from functools import partial
from typing import Any

from ..commands.leaderboard import leaderboard
from ..display import format_table
from ..stats.verdicts import decimals, show_interval
from .analysis import add_table_arguments, guesses, report, sections

add_arguments = partial(add_table_arguments, function=leaderboard)


def _top(rows: list[dict[str, Any]]) -> str:
    best, *others = rows
    if not others:
        return (
            f"The interval is {best['scope']}."
            if best["ci"][0] is not None
            else "Nothing here gives an interval."
        )
    alike = [row["system"] for row in others if row["like_best"] and row["system"] not in best["untested"]]
    said = [f"{best['system']} has the {'highest' if best['higher_is_better'] else 'lowest'} score"]
    if alike:
        said.append(f"cannot be told from {', '.join(alike)}")
    if best["untested"]:
        said.append(f"cannot be tested against {', '.join(best['untested'])}")
    rest = f"but {' and '.join(said[1:])}" if said[1:] else "and beats every other system"
    return f"{said[0]}, {rest}.\nThis holds {best['scope']}."


def _show(results: list[dict[str, Any]], alpha: float) -> Iterator[str]:
    for title, rows in sections(results):
        digits = decimals(
            *(row["mean"] / 10 if row["ci"][0] is None else row["ci"][1] - row["mean"] for row in rows)
        )
        counts = [
            key for key in ("runs", "collapsed", "items", "documents", "tasks") if rows[0][key] is not None
        ]
        yield title
        yield format_table(
            ["rank", "system", "mean", f"{100 - 100 * alpha:g}% interval", "beats", *counts],
            (
                [
                    "-".join(map(str, dict.fromkeys(row["rank"]))),
                    row["system"],
                    row["mean"],
                    show_interval(row["ci"], digits),
                    len(row["beats"]),
                    *(row[key] for key in counts),
                ]
                for row in rows
            ),
            digits,
        )
        yield _top(rows)
    notes = [
        "rank: the range that tests of all pairs leave, with Holm's correction. Two systems can differ "
        "although their intervals overlap."
    ] * any(row["rank"] != [1, 1] for row in results)
    notes += [f"Signature: {text}" for text in dict.fromkeys(row["signature"] for row in results) if text]
    yield "\n".join(notes + guesses(results))


def main(args: argparse.Namespace) -> int:
    return report(leaderboard, args, partial(_show, alpha=args.alpha))
