"""A study's answer for the terminal: which system is best, whether that is luck, and what moves the score."""

from ..analysis.results import Block, Lead
from ..stats.results import Comparison
from ..stats.verdicts import decimals, show_p
from ..store.tables import COPY_SOURCE
from ..tables.table import SYSTEM_NAMES, fold
from .grids import digits, mean_and_sd, number

_MOST_BLOCKS = 4
_UNEXPLAINED = {
    "(interactions)": "combinations of factors",
    "(residual)": "differences that no factor explains",
}


def _name(block: Block, system: str) -> str:
    """A level such as 120 says nothing without its factor."""
    factor, *more = block.panel.roles.system
    return system if more or fold(factor) in SYSTEM_NAMES else f"{factor}={system}"


def _has_direction(block: Block) -> bool:
    return not (block.assumed_direction or block.descriptive)


def _best(block: Block, lead: Lead) -> str:
    runs = block.systems[lead.system].n
    score = f"{mean_and_sd(block, lead.system)} ({runs} run{'s' * (runs != 1)})"
    if not lead.rivals:
        return f"The only system scores {score}."
    if _has_direction(block):
        return f"Best: {_name(block, lead.system)}, with {score}."
    # Of a score that a command reported, such as a loss, nothing says which end is good.
    first, last = ("Highest", "Lowest") if block.options.higher_is_better else ("Lowest", "Highest")
    other = lead.rivals[-1].baseline
    end = f"{last}: {_name(block, other)}, with {mean_and_sd(block, other)}."
    return f"{first}: {_name(block, lead.system)}, with {score}. {end}"


def _lead_over(block: Block, rivals: list[Comparison]) -> str:
    """The rival that is named is the nearest that it cannot be told from, or else the nearest of all."""
    ahead = [r for r in rivals if (r.difference > 0) == r.higher_is_better]
    beaten = [rival for rival in ahead if rival.p is not None and rival.p < block.options.alpha]
    rival = next((rival for rival in rivals if rival not in beaten), rivals[0])
    points = rival.difference if rival.higher_is_better else -rival.difference
    gap = f"lead of {number(points, decimals(points))} over {_name(block, rival.baseline)}"
    evidence = f"p = {show_p(rival.p)}" + f", corrected for {rival.comparisons} pairs" * (
        rival.comparisons > 1
    )
    if rival.p is None:
        said = f"No verdict on its {gap}: {rival.verdict}."
    else:
        named = not _has_direction(block)  # after the highest and the lowest
        luck = "is real" if rival in beaten else "could be luck"
        said = f"{'The' if named else 'Its'} {gap} {luck} ({evidence})."
    if len(rivals) > 1 and any(rival.p is not None for rival in rivals):
        count = "all" if len(beaten) == len(rivals) else f"{len(beaten) or 'none'} of the"
        said += f" It leads {count} {len(rivals)} others by more than luck."
    return said


def _is_it_real(block: Block, lead: Lead) -> str:
    twins = [_name(block, rival.baseline) for rival in lead.rivals if rival.identical]
    rivals = [rival for rival in lead.rivals if not rival.identical]
    tie = (
        f"It ties with {' and '.join(twins) if len(twins) < 3 else f'{len(twins)} others'}, score for score."
    )
    return " ".join([tie] * bool(twins) + ([_lead_over(block, rivals)] if rivals else []))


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
    mixed = f" That is confounded with {', '.join(top.confounded_with)}." * bool(top.confounded_with)
    return f"The score moves most with {top.factor}{kind}: {share}{mixed}"


def decisions(block: Block, names: dict[str, str]) -> str:
    """Where runs were added until there was an answer."""
    said = [
        f"{names[result.system]} is {result.decision.replace('continue', 'still open')} after "
        f"{result.runs} runs" + " (no number of runs would do on so small a test set)" * result.too_few_items
        for result in block.comparisons
        if result.decision
    ]
    return f"Against {names[block.comparisons[0].baseline]}: {'; '.join(said)}." if said else ""


def _sentences(block: Block) -> list[str]:
    if not (lead := block.lead):
        return []
    copying = block.landmarks.get(COPY_SOURCE)
    first = _best(block, lead) + (
        "" if copying is None else f" Copying the source scores {number(copying, digits(block))}."
    )
    real = decisions(block, {name: name for name in block.systems}) or _is_it_real(block, lead)
    return [line for line in (first, real, what_moves_it(block)) if line]


def answer(blocks: list[Block]) -> str:
    parts = ["\n  ".join([block.title, *_sentences(block)]) for block in blocks[:_MOST_BLOCKS]]
    if more := len(blocks[_MOST_BLOCKS:]):
        parts.append(f"The report has {more} more metric{'s' * (more > 1)} or test set{'s' * (more > 1)}.")
    return "".join(f"{part}\n" for part in parts)
