"""The answer, in the same words on the first screen and in the terminal: what was found, whether that is
more than luck, and what to do next."""

from collections.abc import Iterator
from typing import NamedTuple

from scipy import special

from ..analysis.effects import Effect
from ..analysis.held import held_factors
from ..analysis.overview import Overview
from ..analysis.results import Block, Standing
from ..analysis.tiers import leaders, passed_over
from ..design.axes import TASK
from ..design.headers import kind_of
from ..store.tables import COPY_SOURCE
from ..text.lines import count
from .grids import digits, interval, number
from .names import block_name, listed, metric_name, place_name, task_noun, unit_of
from .numbers import p_is
from .words.effects import effect_in_brief, shown_levels
from .words.elsewhere import HINDRANCES, elsewhere
from .words.lacks import block_lacks, obstacle
from .words.next_step import next_step
from .words.points import points, quoted, quoted_list, top_word
from .words.steps import at_step
from .words.survival import survival_sentence
from .words.tests import block_scope
from .words.winner import contenders

Names = dict[str, str]


class Line(NamedTuple):
    question: str
    answer: str
    more: str = ""
    link: str = ""
    """The section that has the evidence."""
    pair: tuple[str, str] | None = None


def _joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def _score(block: Block, system: str) -> str:
    return number(block.systems[system].mean, digits(block))


def _alone(block: Block, names: Names) -> Line:
    ((name, summary),) = block.systems.items()
    answer = f"{'The system' if name == 'all' else quoted(names[name])} scores {_score(block, name)}."
    if summary.n == 1:
        more = "That is one run, so its spread is unknown."
    else:
        extremes = interval([summary.min, summary.max], digits(block))
        more = f"That is the mean of {summary.n} runs, which go from {extremes}."
    if block.design.averaged_over and block.cells:
        single = [float(score) for cell in block.cells for score in cell.sample.scores]
        more += (
            f" A run is an average over {listed(block.design.averaged_over)}. The {len(single):,} single "
            f"results go from {interval([min(single), max(single)], digits(block))}."
        )
    return Line("What was found?", answer, more)


def _rival(block: Block) -> Standing:
    """The highest other system that could be the best, or else the runner-up."""
    others = block.standings[1:]
    return next((one for one in others if one.could_be_best and block.winner_p is not None), others[0])


def _finding(block: Block, names: Names) -> str:
    first, second = block.standings[0], _rival(block)
    leader, runner_up = quoted(names[first.system]), quoted(names[second.system])
    gap, has_direction = points(block, first.mean - second.mean), block.higher_is_better is not None
    if len(level := leaders(block)) > 1:
        tied = quoted_list((names[name] for name in level), 3)
        return f"{tied} tie exactly, for the {top_word(block)} score."
    if block.clear_winner:
        if has_direction:
            return f"{leader} is the clear winner, ahead of {runner_up} by {gap}."
        return f"{leader} is clearly the highest, above {runner_up} by {gap}."
    if second is block.standings[1]:
        lead = f"{leader} {'leads' if has_direction else 'is highest'} by {gap}"
    else:
        lead = f"{leader} {'leads' if has_direction else 'is above'} {runner_up} by {gap}"
    if block.winner_p is None:
        return f"{lead}, but that is {'only partly tested' if first.beats else 'untested'}."
    rivals = [names[name] for name in contenders(block)[1:]] or [names[second.system]]
    who = quoted_list(rivals, 3, "or") if len(rivals) < 4 else f"any of {len(rivals)} others"
    return f"{lead}, but {who} could be the {top_word(block)}."


def _scores(block: Block, names: Names) -> Iterator[str]:
    first, second = block.standings[0].system, _rival(block).system
    said = f"{quoted(names[first])} scores {_score(block, first)}"
    said += f" and {quoted(names[second])} {_score(block, second)}"
    runs = sorted({block.systems[name].n for name in (first, second)})
    yield f"{said}, as means of {' and '.join(map(str, runs))} runs." if runs[-1] > 1 else f"{said}."
    if block.higher_is_better is False:
        yield "Lower is better."
    if block.design.votes:
        chance = special.expit(block.systems[first].mean - block.systems[second].mean)
        yield f"So the first would win {chance:.0%} of the votes between the two, with ties as half."
    if block.design.human:
        yield "These are a judge’s scores, corrected by the human ones."
        for pair in block.rivals_of(first):
            if pair.judge and pair.other_than(first) == second:
                gap = pair.judge.difference if pair.system == first else -pair.judge.difference
                way = "ahead" if block.question.sign * gap > 0 else "behind"
                yield f"By the judge alone, the first is {way} by {points(block, gap)}."
    if (copying := block.landmarks.get(COPY_SOURCE)) is not None:
        yield f"Copying the source scores {number(copying, digits(block))}."


def _held(block: Block, names: Names) -> Iterator[str]:
    for factor in held_factors(block):
        yield f"This is only for {factor.name} {quoted(factor.level)}."
        for system, levels in list(factor.other_leaders.items())[:2]:
            ahead = quoted(names.get(system, system))
            yield f"Where {factor.name} is {quoted_list(levels, 4, 'or')}, it is reversed: {ahead} is ahead."
        if kind_of(factor.name) is TASK:
            yield "For one answer over all of them, give that factor `class: task`."


def _extent(block: Block, results: Overview, names: Names) -> str:
    """What the answer is for, where that is not all there is."""
    step = f"The scores are {at_step(block)}." if block.design.step else ""
    return _joined(_tasks(block, results), *_held(block, names), step)


def _tasks(block: Block, results: Overview) -> str:
    """Which tasks the answer is for, where there are several."""
    if block.tasks:
        tasks = f"{count(len(block.tasks), task_noun(block))} ({quoted_list(block.tasks, 6)})"
        place = f"for {quoted(place_name(block))}, as " if place_name(block) else ""
        return f"This is {place}the average over {tasks}, which count equally."
    siblings = [b for b in results.analysis.blocks if b.metric == block.metric and place_name(b)]
    if len(siblings) < 2:
        return ""
    said = f"This is for {quoted(place_name(block))} alone."
    if hindrance := results.overall.hindrances.get(block):
        said += f" There is no average over all {len(siblings)}, since {HINDRANCES[hindrance]}."
    return said


def _decisions(block: Block, names: Names) -> str:
    """Where runs were added until there was an answer."""
    said = []
    for result in block.comparisons:
        if result.decision and result.pair.look:
            state = result.decision.replace("continue", "still open")
            why = " (no number of runs would do on so small a test set)" if result.too_few_items else ""
            said.append(f"{quoted(names[result.system])} is {state} after {result.pair.look.runs} runs{why}")
    return f"Against {quoted(names[block.comparisons[0].baseline])}: {'; '.join(said)}." if said else ""


def _ruled_out(block: Block, names: Names) -> Iterator[str]:
    could = contenders(block)
    out = [names[standing.system] for standing in block.standings if standing.system not in could]
    if len(could) > 4 and out:
        yield f"The {top_word(block)} could be {quoted_list((names[name] for name in could), 8, 'or')}."
    surprises = passed_over(block)
    if len(out) > len(surprises):
        who = f"The other {len(out)} are" if len(out) > 1 else f"{quoted(out[0])} is"
        yield f"{who} ruled out as the {top_word(block)}."
    if surprises:
        who, many = quoted_list((names[one.system] for one in surprises), 3), len(surprises) > 1
        rivals = quoted_list(dict.fromkeys(names[one.rival] for one in surprises), 2, "or")
        lower = quoted(names[surprises[0].lower])
        yield (
            f"{who} {'are' if many else 'is'} ruled out although above {lower}: "
            f"{'they trail' if many else 'it trails'} "
            f"{rivals} steadily, while the gap to {lower} varies more."
        )


def _sources_of_luck(block: Block) -> str:
    pair = block.rivals_of(block.standings[0].system)[0].pair
    sampled, sources = pair.sampled, []
    if set(block.design.run) & {*sampled.shared, *sampled.own}:
        sources.append("runs")
    if block.raters and len(block.raters.names) > 1:
        sources.append("voters" if block.design.votes else "raters")
    if sampled.items:
        sources.append("tasks" if pair.system.item_set.new_tasks else unit_of(block))
    return listed(sources or ["runs"], word="or")


def _not_shown(block: Block, names: Names) -> tuple[str, str]:
    leader = block.standings[0].system
    if twins := [names[pair.other_than(leader)] for pair in block.rivals_of(leader) if pair.identical]:
        why = f"{quoted(names[leader])} ties with {quoted_list(twins, 3)}, score for score."
    else:
        evidence = f" ({p_is(block.winner_p, block.question.alpha)})" if len(block.standings) == 2 else ""
        why = f"The order might change with other {_sources_of_luck(block)}{evidence}."
        why += " That does not show that they are equal."
    answer = "There is no lead." if len(leaders(block)) > 1 else "No, it could be luck."
    return answer, _joined(why, *_ruled_out(block, names))


def _untested(block: Block, names: Names) -> tuple[str, str]:
    leader = block.standings[0]
    why = next(
        (obstacle(pair.pair) for pair in block.rivals_of(leader.system) if pair.p is None),
        "they share nothing to be compared on",
    )
    said = f"It is untested against {quoted_list((names[name] for name in leader.untested), 3)}: {why}."
    if leader.beats:
        said += f" It is ahead of {quoted_list((names[name] for name in leader.beats), 3)} by more than luck."
    return "No verdict.", said


def _luck(block: Block, names: Names) -> Line:
    leader, question = block.standings[0], "Is first place more than luck?"
    if decided := _decisions(block, names):
        return Line("Is that more than luck?", decided, link="versus")
    if block.clear_winner:
        whom = "Its lead" if len(block.standings) == 2 else "Its lead over every other system"
        evidence = p_is(block.winner_p, block.question.alpha)
        answer, more = "Yes.", f"{whom} holds {block_scope(block)} ({evidence})."
    elif block.winner_p is None:
        answer, more = _untested(block, names)
    else:
        answer, more = _not_shown(block, names)
    if leader.beaten_by:  # on the items or runs that the two share
        more += f" On what both have, it loses to {quoted_list((names[n] for n in leader.beaten_by), 3)}."
    return Line(question, answer, more, pair=(leader.system, _rival(block).system) if block.pairs else None)


def _places(blocks: list[Block], block: Block) -> dict[str, Block]:
    """Each by what tells it from this block."""
    if all(other.metric == block.metric for other in blocks):
        return {quoted(place_name(other) or block_name(other)): other for other in blocks}
    if all(
        place_name(other) == place_name(block) and other.tasks.keys() == block.tasks.keys()
        for other in blocks
    ):
        return {metric_name(other): other for other in blocks}
    return {block_name(other): other for other in blocks}


def _elsewhere(block: Block, results: Overview, names: Names) -> Iterator[Line]:
    if len(block.tasks) > 1:
        tasks = {quoted(name): task for name, task in block.tasks.items()}
        yield Line(f"And on each {task_noun(block)}?", *elsewhere(block, tasks, names), "overview")
    parts = {task for whole in results.overall.blocks for task in whole.tasks.values()}
    peers = results.analysis.blocks if block in parts else [b for b in results.blocks if b not in parts]
    others = [b for b in peers if b is not block and not b.descriptive and len(b.standings) > 1]
    if others and not block.descriptive:
        kinds = {"test set": {place_name(b) for b in peers}, "metric": {b.metric for b in peers}}
        what = " and ".join(f"{kind}s" for kind, seen in kinds.items() if len(seen) > 1) or "scorers"
        yield Line(f"And on the other {what}?", *elsewhere(block, _places(others, block), names), "overview")


def _shown_size(effect: Effect) -> float:
    sizes = [*shown_levels(effect).values(), effect.estimate.value if effect.is_real else 0.0]
    return max(map(abs, sizes))


def main_effect(block: Block, names: Names) -> Line | None:
    """The first factor with one of the largest effects that are shown; or else a lead of the best system that
    depends on another factor."""
    if largest := max(map(_shown_size, block.effects), default=0):
        effect = next(effect for effect in block.effects if _shown_size(effect) > 0.75 * largest)
        gist, rest = effect_in_brief(effect, metric_name(block), block.higher_is_better)
        drawn = [
            name for name in block.design.run if name in block.design.conditions and name != effect.factor
        ]
        if drawn and not effect.where:
            rest += f" It is for the present levels of {listed(drawn)}, and may not hold for new ones."
        return Line("What makes a difference?", gist, rest, "variance")
    levels = block.design.levels_of(block.standings[0].system)
    for survival in block.survivals:
        is_leaders = levels.get(survival.factor) in survival.levels or survival.factor not in levels
        is_within = all(set(c.levels) <= set(block.design.conditions) for c in survival.conditions)
        if is_leaders and is_within and not survival.holds:
            return Line("What does it depend on?", "", survival_sentence(survival, block, names), "survival")
    return None


def headline(block: Block, results: Overview, names: Names) -> list[Line]:
    """The finding, luck and the next step, and then the other tasks and metrics."""
    step = Line("What next?", *next_step(block, results.open_questions.get(block), names), "seeds")
    extent, lacks = (
        _extent(block, results, names),
        block_lacks(block, {n: quoted(short) for n, short in names.items()}),
    )
    if len(block.standings) == 1:
        alone = _alone(block, names)
        return [alone._replace(more=_joined(alone.more, extent, *lacks)), step]
    finding = Line("What was found?", _finding(block, names), _joined(extent, *_scores(block, names)))
    luck = _luck(block, names)
    steps = [] if block.descriptive else [step]
    return [
        finding,
        luck._replace(more=_joined(luck.more, *lacks)),
        *steps,
        *_elsewhere(block, results, names),
    ]


def first_screen(block: Block, results: Overview, names: Names) -> list[Line]:
    finding, *rest = headline(block, results, names)
    return list(filter(None, [finding, main_effect(block, names), *rest]))


def title(blocks: list[Block], test_set: str | None) -> str:
    """For scores that bring no name of their own."""
    systems = {name for block in blocks for name in block.systems}
    sets = list(dict.fromkeys(filter(None, (block.test_set or test_set for block in blocks))))
    tasks = list(dict.fromkeys(task for block in blocks for task in block.tasks))
    metrics = list(dict.fromkeys(metric_name(block) for block in blocks if block.metric != "score"))
    said = count(len(systems), "system")
    if places := list(dict.fromkeys([*tasks, *sets])):
        noun = next((task_noun(block) for block in blocks if block.tasks), "test set")
        said += f" on {listed(places) if len(places) < 3 else count(len(places), noun)}"
    if metrics:
        said += f", by {listed(metrics) if len(metrics) < 4 else count(len(metrics), 'metric')}"
    return said if systems else "Scores"
