"""Marks that preprocessing or decoding left on one side, and other ways in which two texts differ in form."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from ...errors import InputWarning, WarningKind
from ...text.lines import count
from .faults import Fault, Remedy
from .forms import sample_of, share


class _Leftover(NamedTuple):
    marks: tuple[str, ...]  # a text without any of these is clean, which is quick to see
    pattern: str  # starts with a character, and not with a look behind, which is many times slower
    meaning: str
    fix: str
    kind: WarningKind = WarningKind.DOUBT
    refused_from: float | None = (
        None  # the share of lines from which it is the file's fault, not the system's
    )
    step: str = ""  # which settles that refusal


_REMOVE = "Remove them before scoring."
_DECODE = "Decode the pieces before scoring."
_FORM = WarningKind.TEXT_FORM
_LEFTOVERS = (
    _Leftover(
        ("@",), r"(?m)@@(?= |$)", "a BPE joint", "The step join-bpe removes them from an output.", _FORM
    ),
    _Leftover(("@",), r"@[-.,]@", "a split by Moses", "The step detokenise mends @-@ in an output.", _FORM),
    _Leftover(
        ("&",),
        r"&(?:apos|quot|amp|lt|gt|#[0-9]+|#x[0-9a-fA-F]+);",
        "an escaped character",
        "The step detokenise restores them in an output.",
        _FORM,
    ),
    _Leftover(
        ("▁",), "▁", "a SentencePiece boundary", "The step join-pieces removes them from an output.", _FORM
    ),
    _Leftover(
        ("<",),
        r"<0x[0-9A-F]{2}>",
        "SentencePiece's piece for a byte",
        "The step join-pieces decodes them in an output.",
        refused_from=0,
        step="join-pieces",
    ),
    _Leftover(("Ġ",), r"Ġ(?<=[^\n]Ġ)", "a byte-level BPE boundary", _DECODE, refused_from=0.5),
    _Leftover(("#",), r"##(?<= ##)(?=\w)", "a WordPiece joint", _DECODE, refused_from=0.1),
    _Leftover(
        ("b-", "B-"),
        r"-(?:[lr][rsc]b|[LR][RSC]B)-",
        "a Penn Treebank bracket",
        "The option brackets=plain writes round ones alike on both sides.",
    ),
    _Leftover(
        ("<", "["),
        r"</?s>|<pad>|<eos>|<\|\w+\|>|\[(?:CLS|SEP|PAD)\]",
        "a model's special token",
        _REMOVE,
        refused_from=0.9,
    ),
    _Leftover(
        ("Ã", "â", "Ð"),
        "[ÃÐ][\x80-\xbf]|â€",
        "a character damaged by a wrong encoding",
        "Write the file again as UTF-8.",
        refused_from=0.1,
    ),
    _Leftover(("\ufffd",), "\ufffd", "a character that could not be decoded", "Check how the file was made."),
    _Leftover(
        ("\u200b", "\ufeff", "\xad", "\x1a"), "[\u200b\ufeff\xad\x1a]", "an invisible character", _REMOVE
    ),
    _Leftover(("\x1b",), "\x1b\\[[0-9;]*m", "a terminal's colour code", _REMOVE, refused_from=0.1),
    _Leftover(("<",), r"</[a-z]{2,10}>|</[abip]>|<br ?/?>", "an HTML tag", _REMOVE),
    _Leftover(("*",), r"\*\*(?:(?=\w)|(?<=\w\*\*))", "Markdown", _REMOVE),
)
_UNKNOWN = re.compile(r"<unk>|<UNK>|\[UNK\]|⁇")


class _Habit(NamedTuple):
    """A trait of whole lines, on which an output and its references should roughly agree."""

    shown_by: Callable[[str], bool]
    trait: str
    fix: str
    kind: WarningKind


_HABITS = (
    _Habit(
        lambda line: line != line.lower(),
        "have upper-case letters",
        "The casing differs, which a cased metric counts as errors; lowercase=true ignores case.",
        _FORM,
    ),
    _Habit(
        lambda line: line.rstrip().endswith(" ."),
        "end in a tokenised full stop",
        "Only one side is tokenised, which changes most metrics. The step detokenise undoes it in an output.",
        _FORM,
    ),
    _Habit(
        lambda line: line.startswith('"'),
        "start with a quotation mark",
        "If the system did not write the marks, save the text without them.",
        WarningKind.DOUBT,
    ),
)


class Finding(NamedTuple):
    """A warning about an output. Those of many outputs are counted by their topic."""

    topic: str
    warning: InputWarning


class _OneSided(NamedTuple):
    leftover: _Leftover
    message: str
    in_output: bool
    line_share: float


def _search(leftover: _Leftover, text: str) -> list[re.Match[str]]:
    return list(re.finditer(leftover.pattern, text)) if any(mark in text for mark in leftover.marks) else []


def _curly_share(text: str) -> float | None:
    """Of the apostrophes and quotation marks, if there are any."""
    curly = 0 if text.isascii() else sum(map(text.count, "‘’“”"))
    marks = curly + text.count("'") + text.count('"')
    return curly / marks if marks else None


def _shared_words(lines: Sequence[str], reference: Sequence[str], tidy: Callable[[str], str]) -> int:
    step = max(1, len(lines) // 200)
    pairs = zip(lines[::step], reference[::step], strict=False)
    return sum(len({*tidy(line).split()} & {*tidy(expected).split()}) for line, expected in pairs)


def unknown_symbols(name: str, text: str) -> Iterator[Finding]:
    if ("<" in text or "[" in text or "⁇" in text) and (unknown := _UNKNOWN.findall(text)):
        words = len(text.split())
        message = (
            f"{name}: {len(unknown)} of {count(words, 'word')} ({len(unknown) / words:.2%}) are the "
            f"unknown symbol {unknown[0]}, which is scored as text. The step remove-unk drops <unk>."
        )
        yield Finding("unknown symbols", InputWarning(message, _FORM))


class Leftovers:
    """Compares an output with all the references. `text` is always the output's lines, joined."""

    def __init__(self, names: Sequence[str], references: Sequence[Sequence[str]]) -> None:
        self._references = references
        texts = ["\n".join(reference) for reference in references]
        self._matches = [
            [(name, match) for name, text in zip(names, texts, strict=True) for match in _search(one, text)]
            for one in _LEFTOVERS
        ]
        self._sample = [line for reference in references for line in sample_of(reference)]
        self._shares = [share(habit.shown_by, self._sample) for habit in _HABITS]
        self._curly = _curly_share("".join(texts))
        self._composed = all(unicodedata.is_normalized("NFC", text) for text in texts)

    def _one_sided(self, name: str, text: str, size: int, refusable: bool) -> Iterator[_OneSided]:
        for leftover, in_references in zip(_LEFTOVERS, self._matches, strict=True):
            if refusable and leftover.refused_from is None:
                continue
            in_output, usual = _search(leftover, text), len(in_references) / len(self._references)
            # Public references hold a few strays, which should neither raise an alarm nor mask one.
            if in_output and (not in_references or len(in_output) > 10 * max(usual, 1)):
                holder, match = name, in_output[0]
                other = f"the references have {'few' if in_references else 'none'}"
            elif not in_output and in_references and usual >= size / 100:
                (holder, match), other = in_references[0], f"{name} has none"
            else:
                continue
            line = match.string.count("\n", 0, match.start()) + 1
            message = (
                f"{holder}, line {line}: {match[0]!r} is {leftover.meaning}, and {other}. {leftover.fix}"
            )
            marked = share(re.compile(leftover.pattern).search, match.string.split("\n")) if refusable else 0
            yield _OneSided(leftover, message, bool(in_output), marked)

    def _other_unicode_form(self, name: str, text: str) -> str | None:
        if unicodedata.is_normalized("NFC", text) == self._composed:
            return None
        side, other = (name, "the references") if self._composed else ("The references", name)
        return (
            f"{side}: not in Unicode's composed form (NFC), unlike {other}, so words that look equal may "
            "not match. Normalise both to NFC."
        )

    def faults(self, name: str, lines: Sequence[str], text: str, has_steps: bool) -> Iterator[Fault]:
        for leftover, message, in_output, marked in self._one_sided(name, text, len(lines), refusable=True):
            if leftover.refused_from is not None and marked >= leftover.refused_from:
                by_step = leftover.step and in_output and not has_steps
                remedy = Remedy("To decode them", {"steps": leftover.step}) if by_step else None
                yield Fault(message, remedy, innocent=None)
        if cause := self._other_unicode_form(name, text):
            composed = _shared_words(lines, self._references[0], partial(unicodedata.normalize, "NFC"))
            if composed - _shared_words(lines, self._references[0], str) > max(2, composed / 100):
                yield Fault(cause, innocent=None)

    def findings(self, name: str, lines: Sequence[str], text: str) -> Iterator[Finding]:
        for leftover, message, *_ in self._one_sided(name, text, len(lines), refusable=False):
            yield Finding(leftover.meaning, InputWarning(message, leftover.kind))
        sample = sample_of(lines)
        for habit, expected in zip(_HABITS, self._shares, strict=True):
            if sample and self._sample and abs((shown := share(habit.shown_by, sample)) - expected) >= 0.5:
                message = (
                    f"{name}: about {shown:.0%} of lines {habit.trait}, against {expected:.0%} in the "
                    f"references. {habit.fix}"
                )
                yield Finding(f"lines that {habit.trait}", InputWarning(message, habit.kind))
        curly = _curly_share(text)
        if curly is not None and self._curly is not None and abs(curly - self._curly) >= 0.15:
            message = (
                f"{name}: {curly:.0%} of apostrophes and quotation marks are curly, against "
                f"{self._curly:.0%} in the references. The styles do not match: use one on both sides."
            )
            yield Finding("another style of quotation marks", InputWarning(message))
        if cause := self._other_unicode_form(name, text):
            yield Finding("another Unicode form", InputWarning(cause))
