"""Lines that are not one label each, items that have none, and labels that are spelled in two ways."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ...errors import InputError
from ..labels import Accuracy, OverClasses, are_classes, as_numbers
from .faults import Fault, Remedy
from .order import shifted_labels, shifted_numbers

_NEVER_CLASSES = ("-100", "nan", "NaN", "<NA>", "#N/A", "null")
_MAYBE_CLASSES = ("-1", "-", "?", "NA", "N/A", "n/a", "None", "unlabelled", "unlabeled")
_SPAN_TAG = re.compile(r"O|[BIESLU](?:[-_]\S+)?")
_PART = re.compile(r"""[^\s,;|\[\]'"]+""")
_LOOKED_AT = 5_000


def two_spellings(labels: Iterable[str]) -> tuple[str, str] | None:
    """Two labels that differ only in case, or in a space against an underscore or a hyphen."""
    first: dict[str, str] = {}
    for label in dict.fromkeys(labels):
        plain = re.sub(r"(?<=\w)[\s_-]+(?=\w)", " ", label.casefold())
        if first.setdefault(plain, label) != label:
            return first[plain], label
    return None


def _several_on_a_line(truth: Sequence[str], guessed: Sequence[str], as_answers: bool) -> int | None:
    """The first line of several labels. A label may have several words too, as 'very good' has, and the
    answers that accuracy takes may be any text."""
    rows = [_PART.findall(line) for line in truth[:_LOOKED_AT]]
    several = [place for place, row in enumerate(rows) if len(row) > 1]
    if not several:
        return None
    parts = {part for row in rows for part in row}
    if all(map(_SPAN_TAG.fullmatch, parts)) and "O" in parts:
        return several[0]
    if len(parts) > max(10, sum(map(len, rows)) / 4):
        return None
    alone = {row[0] for row in rows if len(row) == 1}
    combined = [place for place in several if alone.issuperset(rows[place])]
    if len(combined) > len(several) / 2:
        return combined[0]
    listed = [place for place in several if re.search("[,;|]", truth[place])]
    if len(listed) > len(several) / 2 and len(set(truth[:_LOOKED_AT])) > len(parts):
        return listed[0]
    repeating = sum(len(set(rows[place])) < len(rows[place]) for place in several)
    equally_long = sum(len(_PART.findall(guessed[place])) == len(rows[place]) for place in several)
    is_tagged = repeating > len(rows) / 4 and equally_long > 0.9 * len(several)
    if is_tagged or (not as_answers and len(set(truth)) > max(len(parts), len(truth) / 2)):
        return several[0]
    return None


def _unlabelled(name: str, truth: Sequence[str], marks: Iterable[str]) -> Iterator[Fault]:
    for mark in marks:
        yield Fault(
            f"{name}, line {truth.index(mark) + 1}: '{mark}' marks an item with no label, and would be "
            f"scored as one ({truth.count(mark):,} of {len(truth):,} items). Leave those items out of the "
            "references and the outputs.",
            innocent=f"If '{mark}' is a label like the others",
        )


def _marks_of_no_label(true: Counter[str], guess: Counter[str]) -> list[str]:
    """Some marks are classes in other data, as -1 is beside 1. A system then gives them too."""
    marks = [mark for mark in _NEVER_CLASSES if mark in true]
    if len(true) == 1 or (len(guess) > 1 and true.keys() != {"-1", "1"}):
        marks += [mark for mark in _MAYBE_CLASSES if mark in true and mark not in guess]
    return marks


def class_faults(
    metric: OverClasses, name: str, lines: Sequence[str], reference_name: str, reference: Sequence[str]
) -> Iterator[Fault]:
    truth, guessed = metric.labels(reference), metric.labels(lines)
    as_answers = isinstance(metric, Accuracy)
    if (place := _several_on_a_line(truth, guessed, as_answers)) is not None:
        yield Fault(
            f"{reference_name}, line {place + 1}: '{truth[place][:40]}' is several labels, and "
            f"'{metric.name}' would take the whole line for one. Put one label on each line; or score spans "
            "or sets of labels with another tool, such as seqeval, and give the metric 'column' its scores.",
            innocent="If each whole line is one label, which is right or wrong as a whole",
        )
    true, guess = Counter(truth), Counter(guessed)
    if not as_answers or are_classes(truth):
        yield from _unlabelled(reference_name, truth, _marks_of_no_label(true, guess))
        if pair := two_spellings([*true, *guess]):
            first, second = (reference_name if label in true else name for label in pair)
            number = (truth if pair[1] in true else guessed).index(pair[1]) + 1
            by_case = pair[0].casefold() == pair[1].casefold()
            yield Fault(
                f"{second}, line {number}: the label '{pair[1][:40]}' is spelled '{pair[0][:40]}' in "
                f"{first}, and they would count as two. Write it one way.",
                Remedy("If they are one label", {"lowercase": "true"}) if by_case else None,
                innocent="If they are two labels",
            )
        # A system that fails to answer gives all sorts of lines. One with other names for the classes gives
        # each as often as a class, in place of one.
        strange = [label for label, times in guess.items() if label not in true and times >= len(truth) / 10]
        unused = [label for label, times in true.items() if label not in guess and times >= len(truth) / 10]
        if any(strange) and unused and len(truth) > 10 and guess.keys() & true.keys():
            yield Fault(
                f"{name} has the label '{strange[0][:40]}' {guess[strange[0]]:,} times and never "
                f"'{unused[0][:40]}', but {reference_name} has it the other way round. Write both with the "
                "same labels.",
                innocent="If they are different labels",
            )
    if fault := shifted_labels(name, reference_name, guessed, truth):
        yield fault


def number_faults(
    name: str, lines: Sequence[str], reference_name: str, reference: Sequence[str]
) -> Iterator[Fault]:
    try:
        guess, true = as_numbers(lines, name), as_numbers(reference, reference_name)
    except InputError:  # the metric names the line
        return
    others = np.unique(true[true >= 0])
    for mark in (-1, -100):
        stands_apart = set(true[true < 0]) == {mark} and (len(others) > 4 or not len(others))
        if stands_apart and guess.min() > mark / 2:
            yield from _unlabelled(reference_name, [f"{value:g}" for value in true], [str(mark)])
    if fault := shifted_numbers(name, reference_name, guess, true):
        yield fault
