import argparse
import gc
import os
import sys
from importlib import import_module
from itertools import count
from typing import Any

from ..system.display import format_json, format_table, to_csv
from ..text.inputs import TypedPath


def _load_numpy_quickly() -> None:
    """Loading numpy is most of the time it takes to score one file.

    Much of that goes to starting threads for linear algebra, which no metric uses, and to collecting garbage
    among modules, of which there is none.
    """
    if "numpy" in sys.modules:
        return
    added = {"OPENBLAS_NUM_THREADS"} - os.environ.keys()
    os.environ.update(dict.fromkeys(added, "1"))
    gc.disable()
    try:
        import_module("numpy")
    finally:
        gc.freeze()
        gc.enable()
        for name in added:
            del os.environ[name]


def add_test_set_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--source", metavar="FILE", help="the text that the system was given")
    parser.add_argument(
        "--references",
        metavar="FILE",
        nargs="+",
        action="extend",
        type=TypedPath,
        help="one file for each reference, or one tab-separated file of them",
    )
    parser.add_argument(
        "--test-set",
        metavar="NAME",
        help="in place of --source and --references: turkcorpus, asset, wmt24:en-de, ...",
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _load_numpy_quickly()
    from ..metrics import NAMES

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
        help=f"NAME, NAME:option=value,... or a signature; may be repeated: {', '.join(NAMES)}",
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


def _print_sentences(rows: list[dict[str, Any]]) -> None:
    cells = (
        [row["output"], row["metric"], item, value, " ".join(map(str, stats)), row["signature"]]
        for row in rows
        for item, value, stats in zip(
            row.get("items") or count(1), row["segments"], row["stats"], strict=False
        )
    )
    print(to_csv(["output", "metric", "item", "score", "stats", "signature"], cells, "\t"), end="")


def _print_table(rows: list[dict[str, Any]]) -> None:
    signatures = {row["metric"]: row["signature"] for row in rows}
    names = [signature.partition(":")[0] for signature in signatures.values()]
    # A whole signature would make the column too wide, so long ones go by their name and a number.
    labels = {
        typed: typed if len(typed) <= 30 else name if names.count(name) == 1 else f"{name} [{i}]"
        for i, (typed, name) in enumerate(zip(signatures, names, strict=True), 1)
    }
    shown_parts = {
        typed: ("add", "keep", "delete") if name.startswith("sari") and len(names) <= 3 else ()
        for typed, name in zip(signatures, names, strict=True)
    }
    header = ["output", *(title for typed, label in labels.items() for title in (label, *shown_parts[typed]))]
    table = []
    for start in range(0, len(rows), len(labels)):
        table.append([rows[start]["output"]])
        for row in rows[start : start + len(labels)]:
            table[-1] += [row["score"], *(row["parts"][part] for part in shown_parts[row["metric"]])]
    print(format_table(header, table), end="\n\n")
    theirs = {row["metric"]: row["sacrebleu_signature"] for row in rows if "sacrebleu_signature" in row}
    listed = [(labels[typed], text) for typed, text in signatures.items()]
    listed += [(f"{labels[typed]} in sacreBLEU", text) for typed, text in theirs.items()]
    print(format_table(["metric", "signature"], listed))


def main(args: argparse.Namespace) -> int:
    from .. import metrics
    from ..commands.score import score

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
        _print_table(rows)
    return 0
