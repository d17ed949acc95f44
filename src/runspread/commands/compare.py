"""Say whether a difference between systems is real."""

from dataclasses import asdict
from typing import Any

from ..analysis.core import add_comparisons, analyse
from ..analysis.design import find_design
from ..analysis.request import COMPARING, Request
from ..errors import InputError, warn
from ..tables.roles import find_baseline
from .options import takes


@takes(f"{COMPARING} test depends_on correction require max_runs")
def compare(table: Any, **options: Any) -> list[dict[str, Any]]:
    """One record for each system against the baseline, for each metric and test set.

    ``difference`` is the system's mean less the baseline's, and ``ci`` its interval. ``p`` is corrected for
    the number of comparisons, and is None where no verdict is possible. ``verdict`` says it in a sentence.
    ``table`` is a study, a pattern of output files, or a table: a path, a DataFrame or a list of dicts.
    docs/statistics.md describes the other keys and the options, and docs/tables.md the ways to choose rows.
    """
    request = Request(**options)
    design = find_design(request.scores(table), request)
    baseline = design.baseline or find_baseline(
        design.compared, design.roles, None
    )  # which says what is missing
    if request.test == "item-only":
        warn(
            "The item-only test ignores variation between runs. It can call equal systems different half of "
            "the time, so its verdict holds for these trained models only."
        )
    analysis = analyse(design, add_comparisons)
    analysis.refuse_faults()
    records: list[dict[str, Any]] = [
        asdict(result)
        | design.place(block.panel)
        | {"signature": block.signature, "held": design.compared.held}
        | {"assumed_direction": block.assumed_direction}
        | {"met": request.require and bool(getattr(result, request.require.replace("-", "_")))}
        for family in analysis.families()
        for block in family
        for result in block.comparisons
    ]
    if not records:
        raise InputError(
            f"{design.compared.table.name}: there is no system with scores to set against {baseline}."
        )
    for dependence in (found for record in records for found in record["depends_on"]):
        del dependence["system"], dependence["baseline"]  # the record has them
    return records
