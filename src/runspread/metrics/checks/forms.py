"""Lines that hold more than their text: a table's other cells, or the marks of a program."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ...text.lines import look_alike
from .faults import Fault

_SAMPLE = 64  # lines, spread over a text, are enough to show a habit
_NUMBER = re.compile(r"\s*(?:(\d+)[.,:)]|\[(\d+)\])\s*[^\d\s]")
_QUOTED = re.compile(r'"(?:[^"]|"")*"')
# In prose a space follows a comma or semicolon. Between the cells of a table, none does.
_SEPARATORS = {
    "|||": r"\|\|\|",
    "|": r"\|",
    ";": r'(?<=\S);(?=[^\W\d_]|")',
    ",": r'(?<=\S),(?=[^\W\d_]|")',
}


def sample_of(lines: Sequence[str]) -> list[str]:
    return [line for line in lines[:: max(1, len(lines) // _SAMPLE)] if line.strip()]


def share(shown_by: Callable[[str], object], sample: Sequence[str]) -> float:
    return sum(1 for line in sample if shown_by(line)) / max(len(sample), 1)


def _numbered_share(sample: Sequence[str]) -> float:
    """Answers that each begin a list have the same number, and are not numbered."""
    numbers = {match[1] or match[2] for match in map(_NUMBER.match, sample) if match}
    return len(numbers) / len(sample) if len(numbers) > 2 else 0.0


def _saved_as_csv(sample: Sequence[str]) -> bool:
    """Whether quotation marks stand round just those lines that a writer of CSV would put them round."""
    quoted = [line for line in sample if _QUOTED.fullmatch(line)]
    bare = [line for line in sample if not _QUOTED.fullmatch(line)]
    if len(quoted) < 2 or any('"' in line for line in bare):
        return False
    if any('""' in line[1:-1] for line in quoted):
        return True
    return bool(bare) and all("," in line for line in quoted) and not any("," in line for line in bare)


class _Form(NamedTuple):
    share: Callable[[Sequence[str]], float]
    trait: str
    fix: str


def _of_lines(pattern: str) -> Callable[[Sequence[str]], float]:
    return lambda sample: share(re.compile(pattern).match, sample)


_FORMS = (
    _Form(
        lambda sample: share(lambda line: "\t" in line.strip(), sample),
        "have a tab",
        "If the file is a table, name the column of the text, as 'FILE#FIELD' or 'FILE#2'.",
    ),
    _Form(_of_lines(r'\{"'), "look like JSON", "Name the field of the text, as 'FILE#FIELD'."),
    _Form(_numbered_share, "are numbered", "Keep the text alone."),
    _Form(
        _of_lines(r"""(b|[\[(]+)['"].*['"][\])]*$|\[?\{'"""),
        "look like Python's lists or bytes",
        "Write the text alone, without their brackets and quotation marks.",
    ),
    _Form(
        _of_lines(r"\s*(nan|NaN|None|null|<NA>)\s*$"),
        "are a missing value",
        "Check the step that wrote them.",
    ),
)


def _separators(reference: Sequence[str]) -> dict[str, float]:
    """Those that seem to part cells, with the share of lines that have each. They stand in every line, or
    between texts that are worded alike."""
    shares = {}
    for mark, pattern in _SEPARATORS.items():
        split = (re.split(pattern, line) for line in reference if mark in line)
        rows = [cells for cells in split if len(cells) > 1]
        alike = sum(map(look_alike, rows))
        if len(rows) == len(reference) > 1 or alike > max(len(rows) / 2, len(reference) / 20):
            shares[mark] = len(rows) / len(reference)
    return shares


class _Traits:
    """What a sample of a text's lines shows."""

    def __init__(self, name: str, sample: Sequence[str]) -> None:
        self.name, self.sample = name, sample
        self.shares = [form.share(sample) for form in _FORMS]
        self.is_csv = _saved_as_csv(sample)


def _differences(output: _Traits, reference: _Traits) -> Iterator[Fault]:
    for form, *shares in zip(_FORMS, output.shares, reference.shares, strict=True):
        if abs(shares[0] - shares[1]) >= 0.5:
            holder, other = (output, reference) if shares[0] > shares[1] else (reference, output)
            yield Fault(
                f"{holder.name}: about {max(shares):.0%} of lines {form.trait}, against {min(shares):.0%} in "
                f"{other.name}, and all of that would be scored. {form.fix}"
            )
    if all(line.startswith('{"') for line in reference.sample):
        yield Fault(
            f"{reference.name} looks like JSON, whose keys would be scored too. Name the field of the text, "
            "as 'FILE#FIELD'."
        )
    if output.is_csv != reference.is_csv:
        yield Fault(
            f"{output.name if output.is_csv else reference.name} has the quotation marks of a CSV file, "
            "which would be scored too. Name its column, as 'FILE#1', or save the text alone."
        )


class Forms:
    """Compares the form of an output's lines with that of each reference's."""

    def __init__(self, names: Sequence[str], references: Sequence[Sequence[str]]) -> None:
        samples = zip(names, map(sample_of, references), strict=True)
        self._references = [
            (_Traits(name, sample), _separators(sample)) for name, sample in samples if sample
        ]

    def faults(self, name: str, lines: Sequence[str]) -> Iterator[Fault]:
        if not (sample := sample_of(lines)):
            return
        output = _Traits(name, sample)
        for reference, separators in self._references:
            yield from _differences(output, reference)
            for mark, marked in separators.items():
                if share(re.compile(_SEPARATORS[mark]).search, sample) < marked / 2:  # else it is in the text
                    yield Fault(
                        f"{reference.name}: its lines seem to have cells separated by '{mark}', which would "
                        "be scored as one reference. Only tabs separate references: save it as tab-separated "
                        "text, or name one column, as 'FILE#FIELD' or 'FILE#1'.",
                        innocent=f"If each line is one reference, and '{mark}' is part of its text",
                    )
