"""Raters, judges and votes as keys of the records."""

from ..analysis.comparison import Comparison
from ..analysis.results import Block
from ..stats.samples import Sample

Keys = dict[str, float | None]


def _raters(block: Block) -> Keys:
    if block.raters is None:
        return {"raters": None, "agreement": None}
    return {"raters": len(block.raters.names), "agreement": block.raters.alpha}


def pair_keys(result: Comparison, block: Block) -> Keys:
    judge = result.judge
    values = (judge.labelled, judge.difference, judge.worth) if judge else (None, None, None)
    return _raters(block) | dict(zip(("labelled", "judge_difference", "labels_worth"), values, strict=True))


def system_keys(sample: Sample, block: Block) -> Keys:
    return _raters(block) | {
        "labelled": int(sample.judged.labelled.sum()) if sample.judged else None,
        "strength": float(sample.scores[0]) if sample.votes else None,
        "votes": sample.votes.count if sample.votes else None,
    }
