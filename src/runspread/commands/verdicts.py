"""The public functions that give verdicts. They take the same options, which `Request` describes."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from ..analysis.core import analyse
from ..analysis.notes import Note, Noted
from ..analysis.planning import add_plans, add_summaries
from ..analysis.regressions import find_regressions
from ..analysis.results import Analysis
from ..analysis.tasks import add_tasks
from ..design.axes import TASK
from ..design.design import Design
from ..design.headers import kind_of
from ..design.request import Names, Request, Source, Where
from ..design.resolver import resolve
from ..design.selection import load
from ..design.systems import find_baseline
from ..errors import AmbiguityError, InputError, Offer, WarningKind, flags, quietly, warn
from ..reporting import records
from ..reporting.records import Record
from ..reporting.screens.compare import comparison_view
from ..reporting.screens.gate import gate_view
from ..reporting.screens.leaderboard import leaderboard_view
from ..reporting.screens.power import power_view
from ..reporting.words.lacks import as_error
from ..reporting.words.notes import warn_of
from ..results import Records
from ..text.inputs import Text, Texts
from ..text.lines import StrPath
from .current import check_current


def _design(table: Source, request: Request) -> Design:
    check_current(table, for_gate=request.require is not None)
    return resolve(load(table, request, keep_dev=True), request)


def _checked(analysis: Analysis) -> Analysis:
    if analysis.faults:
        raise as_error(analysis.faults[0])
    warn_of(analysis.notes)
    return analysis


def _refuse_gate_without_direction(analysis: Analysis) -> None:
    unknown = list(dict.fromkeys(block.metric for block in analysis.blocks if block.higher_is_better is None))
    if analysis.design.request.require in (None, "equivalent") or not unknown:
        return
    offers = [
        Offer("If higher is better", ["--higher-is-better"]),
        Offer("If lower is better", ["--lower-is-better"]),
    ]
    metrics = list(dict.fromkeys(block.metric for block in analysis.blocks))
    if len(metrics) > 1:
        known = [name for name in metrics if name not in unknown and not analysis.design.request.metric]
        offers = [
            Offer(
                meaning,
                flags("--metric", [*known, *(f"{name}:higher-is-better={value}" for name in unknown)]),
            )
            for meaning, value in (("If higher is better", "true"), ("If lower is better", "false"))
        ]
    raise AmbiguityError(
        f"--require needs to know which way is better, and nothing says so for {', '.join(unknown)}.", offers
    )


def _over_all_tasks(design: Design) -> Analysis | None:
    """What `--over` would give, where tasks are apart only because nobody asked. A small loss on every task
    shows in their mean alone, so a gate tests that too."""
    request, table = design.request, design.compared.table
    unasked = [column for column in design.apart if column not in table.found(request.by)]
    columns = [column for column in unasked if column == design.columns.test_set or kind_of(column) is TASK]
    columns = [column for column in columns if len(table.levels(column).names) > 1]
    if design.over or design.is_study or len(columns) != 1:
        return None
    try:
        with quietly():  # the first reading has given its warnings
            over_tasks = resolve(design.everything, replace(request, over=columns[0]))
        analysis = analyse(over_tasks, against_baseline=True)
        if analysis.faults:
            raise as_error(analysis.faults[0])
    except InputError:
        warn(
            f"The gate tests each {columns[0]}, but not their mean. --over={columns[0]} says why.",
            WarningKind.REMARK,
        )
        return None
    return analysis


def _nothing_to_compare(design: Design) -> InputError:
    cause = f"{design.compared.table.name}: there is no system with scores to set against {design.baseline}"
    return InputError(f"{cause} on the same {' and '.join(design.apart)}." if design.apart else f"{cause}.")


def compare(
    table: Source,
    *,
    baseline: str | None = None,
    system: Names = None,
    run: Names = None,
    item: str | None = None,
    score: str | None = None,
    by: Names = None,
    factor: Names = None,
    claim: str = "new-items",
    paired: bool = False,
    fixed: bool | Names = None,
    document: Text | None = None,
    fold: str | None = None,
    shared: Names = None,
    rater: str | None = None,
    human: str | None = None,
    step: str | None = None,
    at: str | float | None = None,
    over: str | None = None,
    collapsed: float | None = None,
    higher_is_better: bool = False,
    lower_is_better: bool = False,
    alpha: float = 0.05,
    dev: Any = None,
    margin: float | None = None,
    test: str = "auto",
    depends_on: Names = None,
    correction: str = "holm",
    require: str | None = None,
    max_runs: int | None = None,
    where: Where = None,
    wide: str | None = None,
    metric: Names = None,
    source: Text | None = None,
    references: Texts | None = None,
    test_set: str | None = None,
) -> Records[Record]:
    """One record for each system against the baseline, for each metric and test set.

    ``difference`` is the system's mean less the baseline's, and ``ci`` its interval. ``p`` is corrected for
    the number of comparisons, and is None where no verdict is possible. ``verdict`` says it in a sentence.
    ``table`` is a study, a pattern of output files, or a table: a path, a DataFrame or a list of dicts.
    docs/statistics.md describes the other keys and the options, and docs/tables.md the ways to choose rows.
    """
    design = _design(table, Request.of(locals()))
    if design.baseline is None:
        find_baseline(design.compared, design.system, None)  # which says what is missing
    over_tasks = _over_all_tasks(design) if require == "not-worse" else None
    analysis = _checked(over_tasks or analyse(design, against_baseline=True))
    if not analysis.comparisons:
        raise _nothing_to_compare(design)
    _refuse_gate_without_direction(analysis)
    add_tasks(analysis)
    if require == "not-worse":
        gate = find_regressions(analysis)
        return Records(records.comparison_records(analysis, gate), lambda: gate_view(gate, analysis))
    return Records(records.comparison_records(analysis), lambda: comparison_view(analysis))


def leaderboard(
    table: Source,
    *,
    system: Names = None,
    run: Names = None,
    item: str | None = None,
    score: str | None = None,
    by: Names = None,
    factor: Names = None,
    claim: str = "new-items",
    paired: bool = False,
    fixed: bool | Names = None,
    document: Text | None = None,
    fold: str | None = None,
    shared: Names = None,
    rater: str | None = None,
    human: str | None = None,
    step: str | None = None,
    at: str | float | None = None,
    over: str | None = None,
    collapsed: float | None = None,
    higher_is_better: bool = False,
    lower_is_better: bool = False,
    alpha: float = 0.05,
    max_runs: int | None = None,
    where: Where = None,
    wide: str | None = None,
    metric: Names = None,
    source: Text | None = None,
    references: Texts | None = None,
    test_set: str | None = None,
) -> Records[Record]:
    """One record for each system, best first within each metric and test set.

    ``clear_winner`` is true for a first system that is shown to beat all others, and ``could_be_best`` for
    those that may be the best. ``ci`` is the interval of its ``mean``. ``beats`` names the systems that it is
    better than, after Holm's correction over all pairs, and ``rank`` is the best and the worst rank that this
    leaves it. Where every system has one run, they are taken as fixed. The options are those of ``compare``.
    """
    design = _design(table, Request.of(locals()))
    analysis = analyse(replace(design, baseline=None), all_pairs=True)
    samples = (sample for block in analysis.blocks for sample in block.samples.values())
    if single := dict.fromkeys(sample.name for sample in samples if sample.unreplicated):
        analysis.notes.append(Note(Noted.SINGLE_RUNS, tuple(single)))
    add_tasks(_checked(analysis))
    return Records(records.standing_records(analysis), lambda: leaderboard_view(analysis))


def power(
    table: Source,
    *,
    difference: float | None = None,
    power: float = 0.8,
    baseline: str | None = None,
    system: Names = None,
    run: Names = None,
    item: str | None = None,
    score: str | None = None,
    by: Names = None,
    factor: Names = None,
    claim: str = "new-items",
    paired: bool = False,
    fixed: bool | Names = None,
    document: Text | None = None,
    fold: str | None = None,
    shared: Names = None,
    rater: str | None = None,
    human: str | None = None,
    step: str | None = None,
    at: str | float | None = None,
    over: str | None = None,
    collapsed: float | None = None,
    higher_is_better: bool = False,
    lower_is_better: bool = False,
    alpha: float = 0.05,
    dev: Any = None,
    margin: float | None = None,
    where: Where = None,
    wide: str | None = None,
    metric: Names = None,
    source: Text | None = None,
    references: Texts | None = None,
    test_set: str | None = None,
) -> Records[Record]:
    """For each system: the difference that its runs can detect, the runs that ``difference`` needs to be
    found with the chance ``power``, and ``expected_best``, the expected best score of 1, 2, ... runs.

    A system is planned against the baseline, for the test that ``compare`` would use. The baseline itself,
    and every system if there is none, is planned against an equally variable system on this test set.
    """
    request = Request.of(locals())
    if power <= alpha:
        raise InputError("--power must be above --alpha, which is the chance of finding what is not there.")
    analysis = _checked(analyse(_design(table, request), against_baseline=True))
    add_summaries(analysis)
    add_plans(analysis)
    return Records(records.plan_records(analysis), lambda: power_view(analysis))


def report(
    table: Source,
    *,
    output: StrPath = "report.html",
    paper: StrPath | None = None,
    overwrite: bool = False,
    hours: float | None = None,
    watts: float | None = None,
    carbon_intensity: float | None = None,
    baseline: str | None = None,
    system: Names = None,
    run: Names = None,
    item: str | None = None,
    score: str | None = None,
    by: Names = None,
    factor: Names = None,
    claim: str = "new-items",
    paired: bool = False,
    fixed: bool | Names = None,
    document: Text | None = None,
    fold: str | None = None,
    shared: Names = None,
    rater: str | None = None,
    human: str | None = None,
    step: str | None = None,
    at: str | float | None = None,
    over: str | None = None,
    collapsed: float | None = None,
    higher_is_better: bool = False,
    lower_is_better: bool = False,
    alpha: float = 0.05,
    dev: Any = None,
    margin: float | None = None,
    depends_on: Names = None,
    difference: float | None = None,
    max_runs: int | None = None,
    original: Source | float | None = None,
    study: str | None = None,
    scale: tuple[float, float] | None = None,
    where: Where = None,
    wide: str | None = None,
    metric: Names = None,
    source: Text | None = None,
    references: Texts | None = None,
    test_set: str | None = None,
) -> Path:
    """Write one self-contained HTML file, and return its path. The options are those of ``compare``.

    Args:
        paper: a folder for the tables, figures, methods paragraph, checklist and appendix, as files.
        original, study, scale: as for ``reproduction``. The report then leads with whether it reproduced.
        overwrite: also replace files that runspread did not write, or that were edited since.
        hours, watts, carbon_intensity: for the emissions, in place of what the runs recorded. The intensity
            is in kg CO2e per kWh.
    """
    request = Request.of(locals())
    from ..reporting.emissions import Overrides  # the page is slow to load, and the others need none
    from .report_files import write_report

    write_report(table, request, Path(output), paper, overwrite, Overrides(hours, watts, carbon_intensity))
    return Path(output)
