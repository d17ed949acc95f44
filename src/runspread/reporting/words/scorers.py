"""Raters, judges and votes in words."""

from collections.abc import Sequence

from scipy import special

from ...analysis.comparison import Comparison
from ...analysis.results import Block
from ...stats.samples import Sample
from ...text.lines import count
from ..numbers import decimals


def _people(block: Block) -> str:
    return "voters" if block.design.votes else "raters"


def new_scorers(block: Block, samples: Sequence[Sample]) -> list[str]:
    """For the scope of a verdict, where they were sampled."""
    sample = samples[0]
    several = any(s.ratings and len(s.ratings.used) > 1 for s in samples) or (
        sample.votes and sample.votes.voters
    )
    return [f"new {_people(block)}"] if several and not only_scorer(block, samples) else []


def only_scorer(block: Block, samples: Sequence[Sample]) -> str:
    """Whose verdict it is, where nobody was sampled."""
    if block.design.human:
        return "as people would score them"
    if block.raters is None:
        return ""
    used = {
        sample.ratings.names[code] for sample in samples if sample.ratings for code in sample.ratings.used
    }
    names = list(used) or block.raters.names
    return f"in the eyes of {block.raters.column} {names[0]} alone" if len(names) == 1 else ""


def scorer_sizes(block: Block) -> list[str]:
    """For the line that says how the input was read. Raters that name runs are counted with those."""
    said, samples = [], list(block.samples.values())
    if block.design.votes and block.design.votes.prompt:
        said.append(count(sum(sample.votes.count for sample in samples if sample.votes) // 2, "vote"))
    if block.raters and block.raters.column not in block.design.run:
        said.append(count(len(block.raters.names), _people(block).removesuffix("s")))
    if judged := [int(sample.judged.labelled.sum()) for sample in samples if sample.judged]:
        said.append(f"{block.design.human} scores on {count(max(judged), 'item')}")
    return said


def agreement_sentences(block: Block) -> list[str]:
    if block.raters is None or block.design.votes or len(block.raters.names) < 2:
        return []
    if block.raters.alpha is None:
        return ["The ratings do not show how far the raters agree: no output has two, or all are the same."]
    return [
        f"The raters' agreement is {block.raters.alpha:.2f} (Krippendorff's α: 1 is perfect, and "
        "0 is chance)."
    ]


def scorer_sentences(result: Comparison, block: Block) -> list[str]:
    """What follows a pair's verdict."""
    if block.design.votes:
        chance = special.expit(result.difference)
        return [
            f"The gap is in log-odds: {result.system} would win {chance:.0%} of their votes, with "
            "ties as half."
        ]
    if (judge := result.judge) is None:
        return agreement_sentences(block)
    said = [
        "By the judge alone, the difference is "
        f"{judge.difference:+.{decimals(judge.difference, *result.ci)}f}."
    ]
    if judge.worth is not None and judge.labelled < (result.pair.system.sizes.items or 0):
        labels = f"the {judge.labelled:,} human labels"
        is_saving = judge.worth >= judge.labelled + 1
        said.append(
            f"With it, {labels} do the work of {judge.worth:,.0f}."
            if is_saving
            else f"It adds nothing to {labels}."
        )
    return said
