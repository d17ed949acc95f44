"""What a test is called, what it is a test over, and what its verdict holds for."""

from collections.abc import Sequence

from ...analysis.results import Block
from ...stats.pairs import Pair, samples_items
from ...stats.samples import RunAxis, Sample
from ..names import listed, unit_of
from .scorers import new_scorers, only_scorer
from .steps import at_step


def _paired_conditions(pair: Pair) -> list[str]:
    shared = pair.sampled.shared
    return [axis.name for axis in pair.system.axes if axis.name in shared and not axis.is_seed]


def _has_raters(pair: Pair) -> bool:
    return any(side.ratings and len(side.ratings.used) > 1 for side in pair.sides)


def test_name(pair: Pair) -> str:
    """The key `test` of a result."""
    sampled = pair.sampled
    if pair.system.folds:
        return "folds"
    if pair.question.item_only:
        return "item-only"
    if pair.system.votes:
        return "votes"
    if pair.system.judged:
        return "corrected-judge"
    if _has_raters(pair):
        return "raters"
    if pair.system.reported and sampled.items:
        return "unpaired"
    if _paired_conditions(pair):
        return "shared-levels"
    if sampled.items and all(side.fixed for side in pair.sides) and not sampled.own:
        return "items"
    if not sampled.items and any(side.constant for side in pair.sides):
        return "one-sample"
    name = "runs-and-items" if sampled.items else "runs"
    return f"paired-{name}" if pair.same_models else name


def sampled_units(sample: Sample, unit: str) -> str:
    """What was drawn on the axis of items."""
    if sample.item_set.new_tasks:
        return f"{sample.sizes.tasks:,} tasks"
    return f"{sample.sizes.documents:,} documents" if sample.sizes.documents else unit


def test_described(pair: Pair, unit: str) -> str:
    """As in "t test over paired levels of prompt, runs and sentences"."""
    sampled, name = pair.sampled, test_name(pair)
    if name == "item-only":
        return "Hagmann et al.'s likelihood-ratio test, which ignores variation between runs"
    if name == "unpaired":
        return "unpaired t test on the reported standard errors"
    if name == "folds":
        return "Nadeau and Bengio's corrected t test over paired folds"
    if pair.system.votes:
        voters = "voters and " if (pair.system.votes.voters or 0) > 1 else ""
        return f"t test of Bradley-Terry strengths, over {voters}{unit}"
    seeds = {axis.name for side in pair.sides for axis in side.axes if axis.is_seed}
    over = [f"paired levels of {name}" for name in _paired_conditions(pair)]
    over += [f"unpaired levels of {name}" for name in sampled.own if name not in seeds]
    if seeds & set(sampled.shared):
        over.append("pairs of runs from the same trained model")
    elif seeds & set(sampled.own):
        over.append("runs")
    if name == "raters":
        over.append("raters")
    if over == ["runs"] and not sampled.items:
        return (
            "t test over runs, against a fixed score" if name == "one-sample" else "Welch's t test over runs"
        )
    if sampled.items:
        over.append(sampled_units(pair.system, unit))
    corrected = ", on a judge's scores corrected by human ones (PPI++)" if pair.system.judged else ""
    return f"{'paired ' if name == 'items' else ''}t test over {listed(over, len(over))}{corrected}"


def _new_runs(samples: Sequence[Sample], new_items: bool) -> list[str]:
    if samples[0].folds:
        return ["new data, trained and tested in folds"]
    axes: dict[str, RunAxis] = {
        axis.name: axis for sample in samples for axis in sample.sampled_axes(new_items)
    }
    if len(axes) > 1 or not all(axis.is_seed for axis in axes.values()):
        return [f"new levels of {' and '.join(axes)}"]
    varying = [sample.name for sample in samples if not sample.fixed or sample.sampled_axes(new_items)]
    if not varying:
        return []
    runs = "new runs" if len(varying) == len(samples) else f"new runs of {listed(varying)}"
    return [runs if samples[0].losses.collapsed is None else f"{runs} that do not collapse"]


def _new_items(sample: Sample, new_items: bool, unit: str) -> tuple[list[str], str]:
    """What is sampled, and where."""
    item_set, sampled = sample.item_set, []
    if item_set.new_tasks:
        return ["new tasks like these"], ""
    if new_items and item_set.documents is not None:
        sampled = ["new documents"]
    elif new_items and not sample.folds:
        sampled = [f"new {unit}"]
    if item_set.task_count:
        tasks = f"these {item_set.task_count} tasks, weighted equally"
        return sampled, f" in {tasks}" if new_items else f" on the present items of {tasks}"
    return sampled, "" if new_items else " on this test set"


def _held(block: Block, samples: Sequence[Sample]) -> list[str]:
    fixed = [sample.name for sample in samples if sample.fixed]
    if len(fixed) == len(samples) > 1:
        fixed = ["both models" if len(fixed) == 2 else "all models"]
    one_model = [
        s.name for s in samples if len(set(s.models)) == 1 < len(s.runs) and not (s.fixed or s.folds)
    ]
    if one_model:
        fixed.append(f"the one trained model of {listed(one_model)}")
    return [*fixed, *(f"{name}={level}" for name, level in block.design.held.items())]


def scope(block: Block, samples: Sequence[Sample]) -> str:
    """As in "for new runs and new documents, with gpt held fixed"."""
    if block.question.item_only:
        return "for these runs only, on new sentences"
    new_items = samples_items(samples[0], block.question.new_items)
    items, where = _new_items(samples[0], new_items, unit_of(block))
    sampled = " and ".join([*_new_runs(samples, new_items), *new_scorers(block, samples), *items])
    parts = [f"for {sampled or 'these scores only'}{where}", only_scorer(block, samples), at_step(block)]
    if averaged := block.design.averaged_over:
        parts.append(f"averaged over the present levels of {' and '.join(averaged)}")
    if samples[0].reported and new_items and len(samples) > 1:
        parts.append("by an unpaired test of the reported totals")
    if held := _held(block, samples):
        parts.append(f"with {' and '.join(held)} held fixed")
    return ", ".join(filter(None, parts))


def block_scope(block: Block) -> str:
    return scope(block, list(block.samples.values()))
