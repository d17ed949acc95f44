"""The public functions that give verdicts. They take the same options, which `Request` describes.

What only one of them needs is imported there, since loading modules is most of a small comparison's time.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

from ..analysis.core import analyse
from ..analysis.notes import Note, Noted
from ..analysis.regressions import find_regressions
from ..analysis.results import Analysis
from ..design.axes import TASK
from ..design.design import Design
from ..design.headers import kind_of
from ..design.request import Names, Request, Source, Where
from ..design.resolver import resolve
from ..design.selection import load
from ..design.systems import find_baseline
from ..errors import AmbiguityError, InputError, Offer, WarningKind, flags, quietly, warn
from ..reporting import records
from ..reporting.screens.compare import comparison_view
from ..reporting.screens.gate import gate_view
from ..reporting.words.lacks import as_error
from ..reporting.words.notes import warn_of
from ..results import Comparison, Plan, Records, Standing
from ..text.inputs import Text, Texts
from ..text.lines import StrPath
from .current import check_current
from .in_memory import as_table


def _design(table: Source, request: Request) -> Design:
    check_current(table, for_gate=request.require is not None)
    return resolve(load(as_table(table, request), request, keep_dev=True), request)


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
        if known:
            offers.append(Offer("If the gate is not about that", flags("--metric", known)))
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


def _add_tasks(analysis: Analysis) -> None:
    if analysis.design.over:
        from ..analysis.tasks import add_tasks

        add_tasks(analysis)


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
) -> Records[Comparison]:
    """Test each system against a baseline, on each metric and test set.

    The test is a t test whose variance holds every source of luck that the scores show: runs, items,
    documents, prompts and raters (Clark 1973; Satterthwaite 1946). p has Holm's correction over the
    comparisons on a metric. docs/statistics.md has the method, and docs/designs.md the options on the design.

    Args:
        table: the scores. A pandas or Polars frame, a list of dicts, or a dict from each system to its
            scores: a list, a dict by id, or an array of runs × items. Or the path of a table, a study,
            a harness's logs, or a pattern of output files.
        baseline: the system to compare against.
        system, run, item, score: the columns with those roles, where their names do not say so. A short
            list holds a system's runs, and a `fixed` system's long list its items. For any other, say
            ``run="row"`` or ``item="row"``.
        by: columns within whose levels to work apart. factor: columns to average over.
        claim: "new-items", "test-set" or "new-tasks": what the verdict is to hold for.
        paired: runs with the same label are one trained model, under both systems.
        fixed: the systems that will not be trained again, or True for all.
        document, fold, shared, over: the columns of documents, of cross-validation folds, of a factor that
            all systems share, such as the prompt, and of the tasks that one verdict is over.
        rater, human: the column that says who scored, and that of human scores beside a judge's.
        step, at: the column of checkpoints, and the one to compare: "last", "best" or a number.
        dev: the test set, column or table with each run's dev score.
        collapsed: count the runs that score worse than this, and compare the rest.
        higher_is_better, lower_is_better: for every metric.
        alpha, correction, test: the rate of false alarms; "holm" or "none"; "auto" or "item-only".
        margin: the smallest difference that matters, for the tests of equivalence and non-inferiority.
        depends_on: properties of the items or runs on which the difference may depend.
        require: "better", "not-worse", "non-inferior" or "equivalent". The key ``met`` says if it holds.
        max_runs: the budget, where runs are added until there is an answer.
        where, wide: the rows to use, and what the headers of several score columns stand for.
        metric: the metrics to choose from a table or to score files with, or "pass@K".
        source, references, test_set: what output files are scored against.

    Returns:
        A list with a dict for each comparison, which also prints and draws itself. ``difference`` is the
        system's mean less the baseline's, and ``ci`` its interval. ``p`` is None where no verdict is
        possible. ``better`` and ``worse`` give the verdict, and ``verdict`` says it in a sentence.

    Raises:
        InputError: for input that is wrong or can be read in two ways. The message gives the fix.

    Example:
        >>> import runspread
        >>> bleu = {"lstm": [40.1, 41.0, 39.5, 40.2], "big": [42.1, 43.0, 41.5, 42.6]}
        >>> (result,) = runspread.compare(bleu, baseline="lstm")
        >>> round(result["difference"], 2), result["better"]
        (2.1, True)
    """
    design = _design(table, Request.of(locals()))
    if design.baseline is None:
        find_baseline(design.compared, design.system, None)  # which says what is missing
    over_tasks = _over_all_tasks(design) if require == "not-worse" else None
    analysis = _checked(over_tasks or analyse(design, against_baseline=True))
    if not analysis.comparisons:
        raise _nothing_to_compare(design)
    _refuse_gate_without_direction(analysis)
    _add_tasks(analysis)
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
    dev: Any = None,
    max_runs: int | None = None,
    where: Where = None,
    wide: str | None = None,
    metric: Names = None,
    source: Text | None = None,
    references: Texts | None = None,
    test_set: str | None = None,
) -> Records[Standing]:
    """Rank the systems, and say which ranks can be told apart.

    Every pair gets the test of ``compare``, with Holm's correction over all pairs. The leader is a clear
    winner if it beats each rival, which is one claim and needs no correction. Where every system has one
    run, they are taken as fixed. A table of votes gives Bradley-Terry strengths.

    Args:
        table: the scores, in any form that ``compare`` takes. The keywords are those of ``compare`` too.

    Returns:
        A list with a dict for each system, best first within each metric and test set. ``ci`` is the interval
        of its ``mean``, ``beats`` names the systems that it is better than, and ``rank`` is the best and the
        worst rank that this leaves it. ``clear_winner`` and ``could_be_best`` say who is or may be first.

    Example:
        >>> import runspread
        >>> bleu = {"a": [40.1, 41.0, 39.5], "b": [44.1, 45.0, 43.5], "c": [40.6, 39.9, 41.2]}
        >>> first = runspread.leaderboard(bleu)[0]
        >>> first["system"], first["clear_winner"]
        ('b', True)
    """
    design = _design(table, Request.of(locals()))
    from ..reporting.screens.leaderboard import leaderboard_view

    analysis = analyse(replace(design, baseline=None), all_pairs=True)
    samples = (sample for block in analysis.blocks for sample in block.samples.values())
    if single := dict.fromkeys(sample.name for sample in samples if sample.unreplicated):
        analysis.notes.append(Note(Noted.SINGLE_RUNS, tuple(single)))
    _add_tasks(_checked(analysis))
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
) -> Records[Plan]:
    """Say how small a difference the scores can show, and how many runs or items a difference needs.

    The scores are the pilot. Power comes from the noncentral t distribution, for the test that ``compare``
    would use against the baseline. The baseline itself, and every system if there is none, is planned against
    an equally variable system on this test set.

    Args:
        table: the scores, in any form that ``compare`` takes. The other keywords are those of ``compare``.
        difference: the smallest difference worth finding; by default, the one seen.
        power: the wanted chance of finding it.

    Returns:
        A list with a dict for each system: ``detectable``, ``runs_needed``, ``items_needed``, ``advice`` in a
        sentence, and ``expected_best``, the expected best score of 1, 2, ... runs.

    Example:
        >>> import runspread
        >>> (plan,) = runspread.power({"lstm": [39.0, 40.0, 41.0]}, difference=1)
        >>> plan["runs_needed"]
        17
    """
    request = Request.of(locals())
    from ..analysis.planning import add_plans, add_summaries
    from ..reporting.screens.power import power_view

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

    write_report(
        as_table(table, request),
        request,
        Path(output),
        paper,
        overwrite,
        Overrides(hours, watts, carbon_intensity),
    )
    return Path(output)
