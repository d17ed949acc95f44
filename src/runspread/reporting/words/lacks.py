"""What a verdict lacks: why there is none, and which runs and items are not in it."""

from collections.abc import Iterable, Sequence

from ...analysis.results import Block
from ...errors import InputError
from ...stats.alignment import Lack, MismatchError
from ...stats.pairs import Obstacle, Pair
from ...stats.samples import Sample
from ...text.lines import count
from ..names import listed, unit_of
from .scorers import agreement_sentences

_MISMATCHES = {
    Lack.COMMON_RUNS: "{names} have no run label in common, so they cannot be --paired.",
    Lack.COMMON_LEVELS: "{names} have fewer than two levels of {detail} in common, so those "
    "cannot be paired.",
    Lack.COMMON_ITEMS: "{names} have no scored item in common. Check the item column, or use --item.",
    Lack.LINKED_RUNS: "Some runs of {names} have no item in common with its others, so a run's "
    "luck cannot be "
    "told from its items' difficulty. Where each run has its own items, use --fold; where tasks have their "
    "own runs, give those the same labels in each task.",
    Lack.SAME_ITEMS_IN_A_FOLD: "The runs of {names} that have the same fold have different items. If the "
    "cross-validation was repeated, number its repetitions in a column 'repeat'.",
    Lack.SAME_SPLITS: "{names} have different items in the same fold, so their folds cannot be paired. Run "
    "both on the same splits.",
    Lack.RUNS_WITHIN_BUDGET: "{names} has over {detail} runs, which --max-runs gives as the most. The error "
    "rates hold only for the budget that was set before the first look.",
}


def as_error(fault: InputError | MismatchError) -> InputError:
    if isinstance(fault, InputError):
        return fault
    return InputError(_MISMATCHES[fault.lack].format(names=listed(fault.names), detail=fault.detail))


def _too_few_units(sample: Sample) -> str:
    item_set = sample.item_set
    if item_set.new_tasks:
        return "one task says nothing of new ones"
    unit = "item" if item_set.documents is None else "document"
    if item_set.tasks is None:
        return f"one {unit} says nothing of new ones"
    return f"a task has just one {unit}, which says nothing of new ones. Leave it out with --where"


def obstacle(pair: Pair) -> str:
    """Why a pair has no p."""
    match pair.obstacle:
        case None:
            return ""
        case Obstacle.TOO_EARLY:
            return "the first look comes after three runs a side"
        case Obstacle.ALL_COLLAPSED:
            return (
                "every run of "
                f"{' and of '.join(s.name for s in pair.sides if s.losses.all_collapsed)} collapsed"
            )
        case Obstacle.ONE_RUN:
            single = [side for side in pair.sides if side.unreplicated]
            left = " that did not collapse" if any(side.losses.collapsed for side in single) else ""
            return (
                f"one run of {' and of '.join(side.name for side in single)}{left} cannot tell the "
                "method from luck"
            )
        case Obstacle.ONE_SCORER if pair.system.votes:
            return "all votes on one of them are on one prompt, or by one voter"
        case Obstacle.ONE_SCORER:
            return (
                "one rater gave all scores of a system, so its quality cannot be told from that "
                "rater's strictness"
            )
        case Obstacle.NO_STANDARD_ERROR:
            return "a log has neither a score for each item nor a standard error"
        case Obstacle.TOO_FEW_UNITS:
            return _too_few_units(pair.system)
        case Obstacle.RUNS_DO_NOT_VARY:
            return "the difference does not vary from run to run, so the runs may be copies"
        case Obstacle.ITEMS_DO_NOT_VARY:
            return "the difference is the same on every item, so nothing shows how it varies"
        case Obstacle.NOTHING_SAMPLED:
            more = "" if pair.system.item_set.tasks is None else "--claim new-tasks, or "
            return (
                f"with fixed systems and a fixed test set nothing is sampled. That needs {more}a score "
                "for each item"
            )


def _all_runs(sample: Sample) -> int:
    losses = sample.losses
    scored = 0 if losses.all_collapsed else len(sample.runs)
    return scored + losses.failed + losses.copies + (losses.collapsed or 0)


def lost_runs(samples: Iterable[Sample], names: dict[str, str] | None = None) -> list[str]:
    """A sentence for each way in which these systems lack runs."""
    every, said = list(samples), []

    def shares(counts: Sequence[int]) -> str:
        lost = [(n, sample) for n, sample in zip(counts, every, strict=True) if n]
        return listed(
            [f"{n} of {_all_runs(s)} runs of {(names or {}).get(s.name, s.name)}" for n, s in lost], 6
        )

    if failed := shares([sample.losses.failed for sample in every]):
        said.append(f"This lacks {failed}, which failed or did not finish.")
    if copies := shares([sample.losses.copies for sample in every]):
        said.append(f"Exact copies of another run do not count: {copies}.")
    if cut := [
        f"{count(s.losses.cut_off, 'output')} of {(names or {}).get(s.name, s.name)}"
        for s in every
        if s.losses.cut_off
    ]:
        said.append(f"Cut off at max_new_tokens: {listed(cut, 6)}.")
    return said


def collapses(samples: Sequence[Sample]) -> list[str]:
    if samples[0].losses.collapsed is None:
        return []
    return [
        "Collapsed: "
        f"{' and '.join(f'{s.losses.collapsed} of {_all_runs(s)} runs of {s.name}' for s in samples)}."
    ]


def _items(number: int, block: Block) -> str:
    return count(number, unit_of(block).removesuffix("s"))


def pair_lacks(pair: Pair, block: Block) -> list[str]:
    whole, left_out = [block.samples[side.name] for side in pair.sides], pair.left_out
    said, parts = [*lost_runs(whole), *collapses(whole)], []
    if left_out.items:
        parts.append(_items(left_out.items, block))
    if left_out.runs:
        parts.append(count(left_out.runs, "run"))
    if left_out.levels:
        parts.append(f"{count(left_out.levels, 'level')} of {left_out.axis}")
    if parts:
        said.append(f"Left out, since one side lacks them: {listed(parts)}.")
    if pair.failed_calls:
        said.append(
            f"One side has no score for {_items(pair.failed_calls, block)} of those, as when a call "
            "fails, so p and "
            "the interval allow for any score there. Remove the rows of items that were never asked."
        )
    if pair.disasters:
        said.append(
            "A few items differ by far more than the rest, so p and the interval allow for five more such."
        )
    if pair.holes:
        said.append(f"Missing from single runs, and estimated from the others: {count(pair.holes, 'score')}.")
    return said


def block_lacks(block: Block, names: dict[str, str] | None = None) -> list[str]:
    """For a ranking of all systems."""
    said = lost_runs(block.samples.values(), names)
    if block.items_not_ranked:
        said.append(f"The means leave out {_items(block.items_not_ranked, block)} that some system lacks.")
    if block.on_other_items:
        left_out = listed([(names or {}).get(name, name) for name in block.on_other_items])
        said.append(f"The ranking leaves out {left_out}, since no item has the scores of all systems.")
    if block.failed:
        said.append(
            f"Every run of {listed([(names or {}).get(name, name) for name in block.failed])} lacks a score."
        )
    said += agreement_sentences(block)
    if block.taken_as_fixed:
        said.append("With one run each, the systems are taken as fixed: this ranks models, not methods.")
    return said
