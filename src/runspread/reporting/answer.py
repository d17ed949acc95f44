"""A study's answer for the terminal: which system is best, whether that is luck, and what moves the score."""

from functools import partial

from ..analysis.comparison import Comparison
from ..analysis.results import Block
from ..store.tables import COPY_SOURCE
from ..text.lines import count
from .grids import digits, mean_and_sd, number
from .names import metric_name, title_of
from .numbers import decimals, show_p
from .words.effects import effect_sentence
from .words.lacks import block_lacks, obstacle
from .words.winner import winner_sentence

_MOST_BLOCKS, _MOST_EFFECTS = 4, 8
_UNEXPLAINED = {
    "(interactions)": "combinations of factors",
    "(residual)": "differences that no factor explains",
}


def _name(block: Block, system: str) -> str:
    """A level such as 120 says nothing without its factor."""
    factor, *more = block.design.system
    return system if more or block.design.speaks_for_itself(factor) else f"{factor}={system}"


def _best(block: Block) -> str:
    best, last = block.standings[0].system, block.standings[-1].system
    score = f"{mean_and_sd(block, best)} ({count(block.systems[best].n, 'run')})"
    if len(block.standings) == 1:
        return f"The only system scores {score}."
    if block.higher_is_better is not None:
        return f"Best: {_name(block, best)}, with {score}."
    return (
        f"Highest: {_name(block, best)}, with {score}. Lowest: {_name(block, last)}, with "
        f"{mean_and_sd(block, last)}."
    )


def _lead_over(block: Block, best: str, pairs: list[Comparison]) -> str:
    """The rival that is named is the nearest that it cannot be told from, or else the nearest of all."""
    beaten = [pair for pair in pairs if pair.winner == best]
    pair = next((pair for pair in pairs if pair not in beaten), pairs[0])
    points = block.question.sign * (pair.difference if pair.system == best else -pair.difference)
    gap = f"lead of {number(points, decimals(points))} over {_name(block, pair.other_than(best))}"
    evidence = f"p = {show_p(pair.p)}"
    if pair.family > 1:
        evidence += f", corrected for {pair.family} pairs"
    if pair.p is None:
        said = f"No verdict on its {gap}: {obstacle(pair.pair)}."
    else:
        whose = "The" if block.higher_is_better is None else "Its"  # after the highest and the lowest
        said = f"{whose} {gap} {'is real' if pair in beaten else 'could be luck'} ({evidence})."
    if len(pairs) > 1 and any(pair.p is not None for pair in pairs):
        share = "all" if len(beaten) == len(pairs) else f"{len(beaten) or 'none'} of the"
        said += f" It leads {share} {len(pairs)} others by more than luck."
    return said


def _is_it_real(block: Block) -> str:
    best, said = block.standings[0].system, []
    if len(block.standings) > 2 and block.winner_p is not None:
        said.append(winner_sentence(block, partial(_name, block)))
    pairs = block.rivals_of(best)
    if twins := [_name(block, pair.other_than(best)) for pair in pairs if pair.identical]:
        whom = " and ".join(twins) if len(twins) < 3 else f"{len(twins)} others"
        said.append(f"It ties with {whom}, score for score.")
    if (rivals := [pair for pair in pairs if not pair.identical]) and (
        len(pairs) == 1 or block.winner_p is None
    ):
        said.append(_lead_over(block, best, rivals))
    return " ".join(said)


def what_moves_it(block: Block) -> str:
    moving = [entry for entry in block.ranking if entry.variance]
    if not moving:
        return "No factor moves the score." if block.ranking else ""
    top = moving[0]
    share = f"about {top.share:.0%} of its variance."
    if top.factor in _UNEXPLAINED:
        said = f"The score moves most with {_UNEXPLAINED[top.factor]}: {share}"
        single = next((entry for entry in moving if entry.n_levels), None)
        return said + (f" Of single factors, {single.factor} has most, {single.share:.0%}." if single else "")
    kind = f" ({top.kind})" if top.kind else ""
    mixed = f" That is confounded with {', '.join(top.confounded_with)}." if top.confounded_with else ""
    return f"The score moves most with {top.factor}{kind}: {share}{mixed}"


def decisions(block: Block, names: dict[str, str]) -> str:
    """Where runs were added until there was an answer."""
    said = []
    for result in block.comparisons:
        if result.decision and result.pair.look:
            state = result.decision.replace("continue", "still open")
            why = " (no number of runs would do on so small a test set)" if result.too_few_items else ""
            said.append(f"{names[result.system]} is {state} after {result.pair.look.runs} runs{why}")
    return f"Against {names[block.comparisons[0].baseline]}: {'; '.join(said)}." if said else ""


def _sentences(block: Block) -> list[str]:
    first, copying = _best(block), block.landmarks.get(COPY_SOURCE)
    if copying is not None:
        first += f" Copying the source scores {number(copying, digits(block))}."
    real = decisions(block, {name: name for name in block.systems}) or _is_it_real(block)
    factors = [effect_sentence(effect, metric_name(block)) for effect in block.effects[:_MOST_EFFECTS]]
    return list(
        filter(None, [first, " ".join([real, *block_lacks(block)]).strip(), what_moves_it(block), *factors])
    )


def answer(blocks: list[Block]) -> str:
    parts = ["\n  ".join([title_of(block), *_sentences(block)]) for block in blocks[:_MOST_BLOCKS]]
    if more := len(blocks[_MOST_BLOCKS:]):
        parts.append(
            f"The report has {more} more {'metric or test set' if more == 1 else 'metrics or test sets'}."
        )
    return "".join(f"{part}\n" for part in parts)
