"""What `compare`, `leaderboard` and `power` print."""

from collections.abc import Callable, Iterator

from ..analysis.comparison import Comparison
from ..analysis.results import Analysis, Block
from ..stats.pairs import Interval
from ..stats.standing import own_estimate
from ..system.display import format_table
from .names import listed, unit_of
from .numbers import decimals, percent_level, show_interval, show_p
from .words.advice import advice, advice_for_all
from .words.lacks import block_lacks
from .words.reading import reading
from .words.tests import block_scope, test_described
from .words.verdicts import dependence_verdict, level_name, verdict
from .words.winner import winner_sentence


def _title(block: Block) -> str:
    parts = [block.panel.metric_name, block.test_set and f"test set {block.test_set}"]
    return ", ".join(filter(None, [*parts, *(f"{name}={level}" for name, level in block.levels.items())]))


def _last_notes(analysis: Analysis) -> Iterator[str]:
    for signature in dict.fromkeys(block.signature for block in analysis.blocks if block.signature):
        yield f"Signature: {signature}"
    if any(block.higher_is_better is None and not block.descriptive for block in analysis.blocks):
        yield "To have a system called better, give --higher-is-better or --lower-is-better."


def _screen(analysis: Analysis, show: Callable[[Block], Iterator[str]], notes: list[str]) -> str:
    paragraphs = [reading(analysis)]
    for block in analysis.blocks:
        if shown := list(show(block)):
            paragraphs += [_title(block), *shown]
    return "\n\n".join(filter(None, [*paragraphs, "\n".join([*notes, *_last_notes(analysis)])]))


def _evidence(difference: float, ci: Interval, digits: int, p: float | None = None) -> str:
    said = f"{difference:+.{digits}f}"
    if ci[0] is not None:
        said += f" ({show_interval(ci, digits)})"
    return said if p is None else f"{said}, p = {show_p(p)}"


def _sentences(result: Comparison, block: Block, digits: int) -> Iterator[str]:
    yield verdict(result, block)
    if best := result.best:
        runs = " and ".join(side.runs[0] for side in best.pair.sides)
        evidence = _evidence(best.difference, best.ci, digits, best.p)
        yield f"  Best against best on dev (runs {runs}), for those two only: {evidence}."
    for dependence in result.depends_on:
        yield f"  {dependence_verdict(dependence, result.alpha)}"
        for level in dependence.trend.levels:
            yield f"    {level_name(level)}: {_evidence(level.difference, level.ci, digits)}"


def _comparisons(block: Block) -> Iterator[str]:
    if not (results := block.comparisons):
        return
    digits = max(decimals(result.difference, *result.ci) for result in results)
    fullest = max((result.pair for result in results), key=lambda pair: len(pair.baseline.runs))
    baseline, new_items = fullest.baseline, fullest.new_items
    rows: list[list[object]] = [
        [
            f"{baseline.name} (baseline)",
            len(baseline.runs),
            own_estimate(baseline, new_items).value,
            "",
            "",
            "",
            "",
        ]
    ]
    for result in results:
        system = result.pair.system
        wins = None if result.win_probability is None else f"{result.win_probability:.0%}"
        numbers = [len(system.runs), own_estimate(system, new_items).value, result.difference]
        rows.append([system.name, *numbers, show_interval(result.ci, digits), show_p(result.p), wins])
    header = ["system", "runs", "mean", "difference", f"{percent_level(block.question.alpha)} interval", "p"]
    if any(result.win_probability is not None for result in results):
        header.append("wins")
    yield format_table(header, [row[: len(header)] for row in rows], digits)
    yield "\n".join(line for result in results for line in _sentences(result, block, digits))


def _comparison_notes(analysis: Analysis) -> Iterator[str]:
    results, design = analysis.comparisons, analysis.design
    tested = (
        (result, block) for block in analysis.blocks for result in block.comparisons if result.p is not None
    )
    for test in dict.fromkeys(test_described(result.pair, unit_of(block)) for result, block in tested):
        yield f"Test: {test}."
    if any(result.pair.system.reported and result.p is not None for result in results):
        yield "Logs with a score for each item give a sharper test."
    if design.request.correction == "none" and any(result.family > 1 for result in results):
        yield "p is not corrected for the number of comparisons."
    elif any(result.family > 1 for result in results):
        yield (
            "p is corrected by Holm's method over all comparisons on a metric; the table's intervals are not."
        )
    if any(result.pair.estimate.rests_on_few_values(result.alpha) for result in results):
        yield "A variance here rests on few values, so the interval is widened."
    if any(result.decision for result in results):
        yield "p and the intervals allow for a look after every run. Both sides count as many runs."
    if design.held:
        yield f"Held at the baseline: {', '.join(f'{name}={level}' for name, level in design.held.items())}."
    if any(result.win_probability is not None for result in results):
        yield "wins: the chance that a random run of the system beats a random run of the baseline."


def comparison_screen(analysis: Analysis) -> str:
    return _screen(analysis, _comparisons, list(_comparison_notes(analysis)))


def _top(block: Block) -> str:
    best, *others = block.standings
    if not others:
        return (
            "Nothing here gives an interval."
            if best.ci[0] is None
            else f"The interval is {block_scope(block)}."
        )
    end = "highest" if block.question.sign > 0 else "lowest"
    said = winner_sentence(block)
    if not said:
        said = f"{best.system} has the {end} score, but cannot be tested against {', '.join(best.untested)}."
    elif alike := [other.system for other in others if other.like_best and other.could_be_best]:
        said += f" {best.system} has the {end} score, but cannot be told from {listed(alike, 6)}."
    said += f"\nThis holds {block_scope(block)}."
    if block.question.max_runs:
        wanting = block.wanting_runs
        said += f"\nAdd a run of {listed(wanting, len(wanting))}." if wanting else "\nStop here."
    return said


def _standings(block: Block) -> Iterator[str]:
    standings = block.standings
    digits = decimals(*(s.mean / 10 if s.ci[1] is None else s.ci[1] - s.mean for s in standings))
    counts = [
        {"runs": len(s.sample.runs), "collapsed": s.sample.losses.collapsed, **s.sample.sizes._asdict()}
        for s in standings
    ]
    shown = [key for key, value in counts[0].items() if value is not None]
    beats = "above" if block.higher_is_better is None else "beats"
    header = ["rank", "system", "mean", f"{percent_level(block.question.alpha)} interval", beats, *shown]
    rows = []
    for standing, own in zip(standings, counts, strict=True):
        rank = "-".join(map(str, dict.fromkeys(standing.rank)))
        row = [rank, standing.system, standing.mean, show_interval(standing.ci, digits), len(standing.beats)]
        rows.append([*row, *(own[key] for key in shown)])
    yield "\n".join([_top(block), *block_lacks(block)])
    yield format_table(header, rows, digits)


def leaderboard_screen(analysis: Analysis) -> str:
    notes = []
    if any(len(block.standings) > 1 for block in analysis.blocks):
        notes.append(
            "rank: the range that tests of all pairs leave, with Holm's correction. Two systems can differ "
            "although their intervals overlap. The first system's interval allows for its having been picked."
        )
    return _screen(analysis, _standings, notes)


def _plans(block: Block) -> Iterator[str]:
    most = max(summary.n for summary in block.systems.values())
    counts = sorted({n for n in (2, 3, 5, 10, 20, 50, most) if 1 < n <= most})
    header = ["system", "runs", "mean", "sd", "detectable", "runs needed", "items needed"]
    rows = []
    for plan in block.plans:
        summary = block.systems[plan.system]
        best = [summary.expected_best[n - 1] if n <= summary.n else None for n in counts]
        rows.append(
            [
                plan.system,
                summary.n,
                summary.mean,
                summary.sd,
                plan.detectable,
                plan.runs_needed,
                plan.items_needed,
                *best,
            ]
        )
    digits = decimals(*(summary.sd for summary in block.systems.values()))
    yield format_table([*header, *(f"best of {n}" for n in counts)], rows, digits)
    yield "\n".join(
        [
            *(advice(plan, block.design.request) for plan in block.plans),
            *advice_for_all(block),
            *block_lacks(block),
        ]
    )


def power_screen(analysis: Analysis) -> str:
    chosen = dict.fromkeys(
        summary.best_chosen_on for block in analysis.blocks for summary in block.systems.values()
    )
    notes = [
        f"best of n: the expected score of the best of n runs, chosen on {' or '.join(chosen)} data.",
    ]
    return _screen(analysis, _plans, notes)
