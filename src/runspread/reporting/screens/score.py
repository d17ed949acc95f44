"""What `score` shows."""

from typing import Any

from ..drawing.chart import Chart, Row
from ..views import View, table


def score_view(rows: list[dict[str, Any]]) -> View:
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
    cells = []
    for start in range(0, len(rows), len(labels)):
        cells.append([rows[start]["output"]])
        for row in rows[start : start + len(labels)]:
            cells[-1] += [row["score"], *(row["parts"][part] for part in shown_parts[row["metric"]])]
    theirs = {row["metric"]: row["sacrebleu_signature"] for row in rows if "sacrebleu_signature" in row}
    listed = [(labels[typed], text) for typed, text in signatures.items()]
    listed += [(f"{labels[typed]} in sacreBLEU", text) for typed, text in theirs.items()]
    first = rows[0]["metric"]
    bars = [Row(row["output"], bar=(row["score"], "blue")) for row in rows if row["metric"] == first]
    parts = [
        table(header, cells, caption="Scores."),
        table(["metric", "signature"], listed, caption="Signatures."),
    ]
    return View([*parts], chart=Chart(bars, labels[first], ""))
