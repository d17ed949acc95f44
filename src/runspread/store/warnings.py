"""Warnings in a manifest or a scores.json: `warnings` has their texts, and `warning_kinds` their kinds."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..errors import InputWarning, WarningKind


def warning_fields(warnings: Sequence[InputWarning]) -> dict[str, list[str]]:
    return {
        "warnings": [str(warning) for warning in warnings],
        "warning_kinds": [warning.kind.value for warning in warnings],
    }


def stored_warnings(record: Mapping[str, Any]) -> list[InputWarning]:
    """A warning whose kind is missing or unknown is taken for a doubt."""
    kinds = dict(enumerate(record.get("warning_kinds", [])))
    known = {kind.value: kind for kind in WarningKind}
    return [
        InputWarning(message, known.get(kinds.get(place, ""), WarningKind.DOUBT))
        for place, message in enumerate(record.get("warnings", []))
    ]
