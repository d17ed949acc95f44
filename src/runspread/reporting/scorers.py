"""Raters, judges and votes as keys of the records."""

from ..analysis.comparison import Comparison
from ..analysis.results import Block
from ..stats.samples import Sample

Keys = dict[str, float | None]


def _raters(block: Block) -> Keys:
    raters = block.raters
    return {"raters": raters and len(raters.names), "agreement": raters and raters.alpha}


def pair_keys(result: Comparison, block: Block) -> Keys:
    judge = result.judge
    return _raters(block) | {
        "labelled": judge and judge.labelled,
        "judge_difference": judge and judge.difference,
        "labels_worth": judge and judge.worth,
    }


def system_keys(sample: Sample, block: Block) -> Keys:
    return _raters(block) | {
        "labelled": sample.judged and int(sample.judged.labelled.sum()),
        "strength": sample.votes and float(sample.scores[0]),
        "votes": sample.votes and sample.votes.count,
    }
