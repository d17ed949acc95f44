"""Text as tools write it: in a field of JSON Lines or CSV, or in the log of fairseq-generate."""

import csv
import json
import os
import re
from typing import Any

from ..errors import InputError, WarningKind, suggest, warn
from .ids import Records, may_be_id
from .vocabulary import plain_header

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


def _cells(lines: list[str], name: str) -> tuple[str, dict[int, list[str]]]:
    """The delimiter, and the rows by their lines. If every line has as many tabs, quotation marks are
    text."""
    filled = [line for line in lines if line.strip()]
    delimiter = "\t" if "\t" in filled[0] else max(",;", key=filled[0].count)
    plain = len({line.count("\t") for line in filled}) == 1 and delimiter == "\t"
    quoting: Any = csv.QUOTE_NONE if plain else csv.QUOTE_MINIMAL
    reader = csv.reader((line + "\n" for line in lines), delimiter=delimiter, quoting=quoting, strict=True)
    try:
        read = [(reader.line_num, row) for row in reader if row]
    except csv.Error as error:
        raise InputError(f"{name}, line {reader.line_num}: {error}. Save it again as CSV.") from None
    return delimiter, {number: row for number, row in read if len(row) == 1 or any(map(str.strip, row))}


def _csv_rows(lines: list[str], name: str, numbered: bool) -> dict[int, Any]:
    """Columns that are asked for by their numbers, from 1, have no header."""
    delimiter, rows = _cells(lines, name)
    first = rows[min(rows)] if rows else []
    header = [str(n + 1) for n in range(len(first))] if numbered else rows.pop(min(rows, default=0), [])
    for number in (number for number, row in rows.items() if len(row) > len(header)):
        raise InputError(
            f"{name}, line {number}: more cells than the first. Put text with '{delimiter}' in quotes."
        )
    return {number: dict(zip(map(str.strip, header), row, strict=False)) for number, row in rows.items()}


def _is_json(lines: list[str]) -> bool:
    try:
        return lines[0].lstrip().startswith("{") and bool(json.loads(lines[0]))
    except (ValueError, IndexError, RecursionError):
        return False


def field_of(lines: list[str], name: str, field: str | None) -> Records:
    """With no field named: the only one that holds text, or the only one that is named as an output.
    `first+second` is a pair of texts, with a tab between."""
    rows: dict[int, Any] = {}
    if any(map(str.strip, lines)):
        numbered = bool(re.fullmatch(r"[1-9]\d*(\+[1-9]\d*)?", field or ""))
        rows = _json_rows(lines, name) if _is_json(lines) else _csv_rows(lines, name, numbered)
    first: dict[str, Any] = next(iter(rows.values()), {})
    if field is None:
        named = [key for key in first if key.lower() in _OUTPUT_FIELDS and first[key] is not None]
        texts = [key for key, value in first.items() if isinstance(value, str) and not may_be_id(key)]
        likely = named or texts
        if len(likely) != 1:
            raise InputError(
                f"{name}: has the fields {', '.join(first)}. Name the one to score, as '{name}#FIELD'."
            )
        field = likely[0]
        if len(first) > 1:
            warn(f"{name}: scored its field '{field}'. Name another as '{name}#FIELD'.", WarningKind.REMARK)
    scored = [field] if field in first else field.split("+")
    columns = [_column(rows, name, key) for key in scored]
    if len(columns) > 1:
        columns = [["\t".join(text.replace("\t", " ") for text in row) for row in zip(*columns, strict=True)]]
    unscored = [key for key in first if plain_header(key) not in map(plain_header, scored)]
    ids = {plain_header(key): _ids(rows, key) for key in unscored if may_be_id(key)}
    return Records(name, columns[0], {key: values for key, values in ids.items() if len(set(values)) > 1})


def _ids(rows: dict[int, Any], field: str) -> list[str]:
    """As text, so that the 7 of JSON is the 7 of CSV, and the 7.0 of a table with gaps."""
    return [re.sub(r"^(\d+)\.0$", r"\1", str(row.get(field, "")).strip()) for row in rows.values()]


def _column(rows: dict[int, Any], name: str, field: str) -> list[str]:
    first: dict[str, Any] = next(iter(rows.values()), {})
    alike = [key for key in first if key.casefold() == field.casefold()]
    field = alike[0] if len(alike) == 1 else field
    for number, row in rows.items():
        if not isinstance(row, dict) or not isinstance(row.get(field), str | int | float):
            fix = 'Give it "" for no text.'
            if field not in first:
                fix = f"{suggest(field, first)} With no header, give the column's number."
            elif isinstance(first[field], list):
                fix = "It holds a list. Put each text in a field of its own, and name each."
            raise InputError(f"{name}, line {number}: has no text in '{field}'. {fix}")
    return [row[field] if isinstance(row[field], str) else json.dumps(row[field]) for row in rows.values()]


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


def unwrapped(lines: list[str], name: str, references: list[str]) -> Records:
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
    return Records(name, _fairseq(lines, name) if is_log else lines)
