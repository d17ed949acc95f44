import argparse
import os
import re
from typing import Any

from ..errors import InputError
from ..metrics.tokens.case import CASES
from ..system.display import format_json, format_table, print_file, to_csv

_COUNTS = ("accuracy", "correct", "answered", "skipped")
_COLUMNS = ("limit", "case", "item", "section", "source", "answer", "score", "stats", "signature")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "vectors",
        metavar="VECTORS",
        nargs="+",
        help="word2vec, GloVe or fastText .vec files, or a pattern such as 'out/{system}.seed{run}.bin'",
    )
    parser.add_argument(
        "questions", metavar="QUESTIONS", help="four words on a line, under ': section' lines"
    )
    parser.add_argument(
        "--limit",
        metavar="N",
        action="append",
        help="use the first N words, or 'all'; takes several values (default: 300000)",
    )
    parser.add_argument(
        "--case", action="append", help=f"{', '.join(CASES)}; takes several values (default: upper)"
    )
    parser.add_argument("--locale", metavar="L", help="whose rules of case apply, such as tr (default: en)")
    parser.add_argument(
        "--unknown", metavar="RULE", help="skip a question with an unknown word (default), or count it wrong"
    )
    parser.add_argument(
        "--per-question", action="store_true", help="each question's answer and score, as TSV or in the JSON"
    )
    parser.add_argument("--json", action="store_true", help="print unrounded scores as JSON")


def parse(parser: argparse.ArgumentParser, argv: list[str]) -> argparse.Namespace:
    """Repeats --limit or --case before each further value. With `nargs` they would swallow the files."""
    spelled: list[str] = []
    for word in argv:
        is_file = re.search(r"[./{]", word) or os.path.isfile(word)
        is_value = word.isdecimal() or word in ("all", *CASES) or not (word.startswith("-") or is_file)
        if spelled[-2:-1] in (["--limit"], ["--case"]) and is_value:
            spelled.append(spelled[-2])
        spelled.append(word)
    return parser.parse_intermixed_args(spelled)


def _print_questions(records: list[dict[str, Any]]) -> None:
    """In the columns that `compare` reads. A file is a system, unless its pattern has a field for that."""
    fields = list(dict.fromkeys(field for record in records for field in record["levels"]))
    for field in set(fields) & set(_COLUMNS):
        raise InputError(f"The pattern's field {{{field}}} is also a column of the table. Rename it.")
    rows = []
    for record in records:
        names = [record["levels"].get(field, "") for field in fields] or [record["vectors"]]
        start = [*names, record["settings"]["limit"], record["settings"]["case"]]
        for item, question in enumerate(record["questions"], 1):
            texts = [question[key] for key in ("section", "question", "answer")]
            # An empty score would mean a missing result. A skipped question has one: 0 right of 0.
            stats = f"{bool(question['score']):d} {question['score'] is not None:d}"
            rows.append([*start, item, *texts, question["score"] or 0.0, stats, record["signature"]])
    print_file(to_csv([*(fields or ["system"]), *_COLUMNS], rows, "\t"))


def _print_sections(record: dict[str, Any]) -> None:
    parts = record["sections"] if any(part["section"] for part in record["sections"]) else []
    rows = [[part["section"], *(part[key] for key in _COUNTS)] for part in parts]
    print(format_table(["section", *_COUNTS], [*rows, ["total", *(record[key] for key in _COUNTS)]]))
    print(f"\n{record['signature']}")


def _print_settings(records: list[dict[str, Any]]) -> None:
    start = 0 if len({record["vectors"] for record in records}) > 1 else 1
    rows = [
        [
            r["vectors"],
            r["settings"]["limit"],
            r["settings"]["case"],
            *(r[key] for key in _COUNTS),
            r["signature"],
        ]
        for r in records
    ]
    header = ["vectors", "limit", "case", *_COUNTS, "signature"]
    print(format_table(header[start:], [row[start:] for row in rows]))


def main(args: argparse.Namespace) -> int:
    from ..commands.analogy import analogy

    def one_or_more(values: Any) -> Any:
        return values[0] if isinstance(values, list) and len(values) == 1 else values

    options = {name: one_or_more(getattr(args, name)) for name in ("limit", "case", "locale", "unknown")}
    result = analogy(
        one_or_more(args.vectors),
        args.questions,
        per_question=args.per_question,
        **{name: value for name, value in options.items() if value is not None},
    )
    records = result if isinstance(result, list) else [result]
    if args.json:
        print(format_json(result))
    elif args.per_question:
        _print_questions(records)
    elif len(records) == 1:
        _print_sections(records[0])
    else:
        _print_settings(records)
    return 0
