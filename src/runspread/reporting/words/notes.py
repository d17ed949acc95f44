"""The notes of an analysis, in words."""

from collections.abc import Iterable

from ...analysis.notes import Note, Noted
from ...errors import warn
from ...text.lines import count
from ..names import listed

_FIXED_WORDS = {
    Noted.TAKEN_AS_FIXED: "With one run each, the systems are taken as fixed: this ranks models, "
    "not methods.",
    Noted.ITEM_ONLY: "The item-only test ignores variation between runs. It can call equal systems different "
    "half of the time, so its verdict holds for these trained models only.",
    Noted.NO_SPREAD: "A group has no spread at all, as when one output is scored twice. Krishnamoorthy-Lee "
    "needs some.",
    Noted.SHARED_MODELS: "The groups share trained models, so they are not independent and their CVs are not "
    "tested.",
}


def _some(parts: Iterable[str], separator: str = "; ") -> str:
    every = list(parts)
    return separator.join(every if len(every) <= 6 else [*every[:6], "..."])


def worded(note: Note) -> str:
    names, numbers = note.names, note.numbers
    match note.kind:
        case Noted.SAME_SCORES:
            return (
                f"{note.about} has the same scores in run {_some(names)} as in another: the seed may be "
                "ignored, or a file copied."
            )
        case Noted.FAR_BELOW:
            runs = _some(f"{name} ({score:.4g})" for name, score in zip(names, numbers, strict=False))
            return (
                f"{'Run' if len(names) == 1 else 'Runs'} {runs} of {note.about} fell far below the others, "
                f"which widens its interval. --collapsed {numbers[-1]:.3g} counts those, and "
                "compares the rest."
            )
        case Noted.FAR_BELOW_OFTEN:
            return (
                f"Some runs of {note.about} fell far below the others, in {len(names)} results "
                f"({_some(names)}). That widens those intervals. Choose one with --where to see the runs."
            )
        case Noted.NOT_COMPARED:
            where = f" in {numbers[0]:,} of the {numbers[1]:,} results" if numbers[1] > 1 else ""
            return f"Not compared{where}, for lack of scores: {listed(names, 6)}."
        case Noted.SINGLE_RUNS:
            return (
                f"With one run, {_some(names, ', ')} cannot be told from the others. Name a system that will "
                "not be trained again with --fixed."
            )
        case Noted.FEW_RUNS:
            few = _some(f"{name} ({runs})" for name, runs in zip(names, numbers, strict=True))
            return f"Too few runs to judge the spread: {few}. Run 3 seeds at the least, and better 5."
        case Noted.CONFOUNDED:
            return f"These factors are confounded, so their shares cannot be told apart: {', '.join(names)}."
        case Noted.NO_ITEM_SCORES:
            return (
                f"{note.about}: the stored sentence scores do not add up to the corpus scores, so only the "
                "runs are tested, and the claim is about this test set."
            )
        case Noted.OUTPUTS_GONE:
            return (
                f"{names[0]} is gone ({count(len(names), 'output')} in all). Its scores count, but its text "
                "is not shown."
            )
        case Noted.LEFT_OUT_OF_CV_TESTS:
            return (
                f"The tests for equal CVs leave out groups with one score or no positive mean: {numbers[0]}."
            )
        case Noted.MISSING_SCORES:
            rows = f"{'row' if len(names) == 1 else 'rows'} {_some(names, ', ')}"
            return f"{note.about}: {numbers[0]:,} of {numbers[1]:,} scores are missing and left out ({rows})."
        case _:
            return _FIXED_WORDS[note.kind]


def warn_of(notes: Iterable[Note]) -> None:
    for message in dict.fromkeys(map(worded, notes)):
        warn(message)
