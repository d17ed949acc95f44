import argparse
from collections.abc import Sequence
from itertools import count

from .. import metrics
from ..commands.score import score
from ..results import Score
from ..system.display import format_json, print_file, to_csv
from ..text.inputs import TypedPath
from .test_sets import add_test_set_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "outputs",
        metavar="OUTPUT",
        nargs="+",
        type=TypedPath,
        help="one segment on each line; - is standard input",
    )
    add_test_set_arguments(parser)
    parser.add_argument(
        "--metric",
        metavar="M",
        action="append",
        required=True,
        help=f"NAME, NAME:option=value,... or a signature; may be repeated: {', '.join(metrics.NAMES)}",
    )
    parser.add_argument(
        "--step",
        action="append",
        default=[],
        help="apply to each output first: join-bpe, join-pieces, remove-unk or detokenise; may be repeated",
    )
    parser.add_argument(
        "--per-sentence",
        action="store_true",
        help="each sentence's score and statistics, as TSV or in the JSON",
    )
    parser.add_argument(
        "--copy-source", action="store_true", help="also score the source; the table does so unasked for SARI"
    )
    parser.add_argument("--json", action="store_true", help="print unrounded scores as JSON")


def _print_sentences(rows: Sequence[Score]) -> None:
    cells = (
        [row["output"], row["metric"], item, value, " ".join(map(str, stats)), row["signature"]]
        for row in rows
        for item, value, stats in zip(
            row.get("items") or count(1), row["segments"], row["stats"], strict=False
        )
    )
    print_file(to_csv(["output", "metric", "item", "score", "stats", "signature"], cells, "\t"))


def main(args: argparse.Namespace) -> int:
    chosen = [metrics.parse(spec) for spec in args.metric]
    # Doing nothing scores well on SARI, so a reader should see that row beside the others.
    shows_copy = (
        not (args.json or args.per_sentence)
        and bool(args.source or args.test_set)
        and any(metric.needs_source and metric.needs_references for metric in chosen)
    )
    args.copy_source |= shows_copy
    rows = score(**{name: value for name, value in vars(args).items() if name != "json"})
    if args.json:
        print(format_json(rows))
    elif args.per_sentence:
        _print_sentences(rows)
    else:
        print(rows)
    return 0
