"""Text as tools write it: in a field of JSON Lines or CSV, or in the log of fairseq-generate."""

import csv
import json
import os
import re
from typing import Any

from .errors import InputError, suggest, warn

_FAIRSEQ = re.compile(r"([DH])-(\d+)\t[^\t]*(?:\t(.*))?")
_OUTPUT_FIELDS = ("prediction", "pred", "output", "hypothesis", "hyp", "generated_text", "response")
_TABLES = (".csv", ".tsv")


def with_field(path: str) -> tuple[str, str | None]:
    """`out.jsonl#summary` is a file and one of its fields, unless a file has that whole name."""
    file, mark, field = path.rpartition("#")
    return (file, field) if mark and field and "/" not in field and not os.path.exists(path) else (path, None)


def _json_rows(lines: list[str], name: str) -> dict[int, Any]:
    rows: dict[int, Any] = {}
    for number, line in enumerate(lines, 1):
        try:
            rows |= {number: json.loads(line)} if line.strip() else {}
        except (ValueError, RecursionError):
            raise InputError(f"{name}, line {number}: not valid JSON. Mend it, or write it again.") from None
    return rows


def _csv_rows(lines: list[str], name: str) -> dict[int, Any]:
    delimiter = max("\t,;", key=lines[0].count)
    plain = delimiter == "\t" and len({line.count("\t") for line in lines}) == 1 and "\t" in lines[0]
    quoting: Any = csv.QUOTE_NONE if plain else csv.QUOTE_MINIMAL
    reader = csv.DictReader(
        (line + "\n" for line in lines), delimiter=delimiter, quoting=quoting, strict=True
    )
    try:
        rows = dict((reader.line_num, row) for row in reader)  # noqa: C402
    except csv.Error as error:
        raise InputError(f"{name}, line {reader.line_num}: {error}. Save it again as CSV.") from None
    for number in (number for number, row in rows.items() if None in row):
        raise InputError(
            f"{name}, line {number}: more cells than the header. Put text with '{delimiter}' in quotes."
        )
    return rows


def _is_json(lines: list[str]) -> bool:
    try:
        return lines[0].lstrip().startswith("{") and bool(json.loads(lines[0]))
    except (ValueError, IndexError, RecursionError):
        return False


def field_of(lines: list[str], name: str, field: str | None) -> list[str]:
    """With no field named: the only one that holds text, or the only one that is named as an output."""
    rows = (_json_rows if _is_json(lines) else _csv_rows)(lines, name) if lines else {}
    first: dict[str, Any] = next(iter(rows.values()), {})
    if field is None:
        texts = [key for key, value in first.items() if isinstance(value, str) and not key.endswith("id")]
        likely = [key for key in texts if key.lower() in _OUTPUT_FIELDS] or texts
        if len(likely) != 1:
            raise InputError(
                f"{name}: has the fields {', '.join(first)}. Name the one to score, as '{name}#FIELD'."
            )
        field = likely[0]
        if len(first) > 1:
            warn(f"{name}: scored its field '{field}'. Name another as '{name}#FIELD'.")
    for number, row in rows.items():
        if not isinstance(row, dict) or not isinstance(row.get(field), str):
            fix = 'Give it "" for no text.' if field in first else suggest(field, first)
            raise InputError(f"{name}, line {number}: has no text in '{field}'. {fix}")
    return [row[field] for row in rows.values()]


def _fairseq(lines: list[str], name: str) -> list[str]:
    """Its D- lines are detokenised, and its H- lines not. Of several hypotheses the first is the best."""
    found: dict[str, dict[int, str]] = {"D": {}, "H": {}}
    for match in filter(None, map(_FAIRSEQ.fullmatch, lines)):
        found[match[1]].setdefault(int(match[2]), match[3] or "")
    texts = found["D"] or found["H"]
    if (lacking := next((number for number in range(len(texts)) if number not in texts), None)) is not None:
        raise InputError(
            f"{name}: fairseq's log has no hypothesis for sentence {lacking}. Generate them all."
        )
    return [texts[number] for number in range(len(texts))]


def unwrapped(lines: list[str], name: str, references: list[str]) -> list[str]:
    """An output's text. Where the references are JSON too, that is the text."""
    if _is_json(lines) and not _is_json(references):
        return field_of(lines, name, None)
    if (
        lines
        and name.lower().endswith(_TABLES)
        and {*re.split(r'["\t,;]', lines[0].lower())} & {*_OUTPUT_FIELDS}
    ):
        return field_of(lines, name, None)
    is_log = any(line.startswith(("H-", "D-")) and _FAIRSEQ.fullmatch(line) for line in lines[:500])
    return _fairseq(lines, name) if is_log else lines
