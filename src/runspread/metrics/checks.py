"""Signs that an output and its references were not prepared alike. Nothing here changes a score."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

from ..errors import InputError
from ..text.languages import unspaced
from ..text.lines import count
from .base import Metric


class _Leftover(NamedTuple):
    marks: tuple[str, ...]  # a text without any of these is clean, which is quick to see
    pattern: str  # starts with a character, and not with a look behind, which is many times slower
    meaning: str
    fix: str


_REMOVE = "Remove them before scoring."
_LEFTOVERS = (
    _Leftover(("@",), r"(?m)@@(?= |$)", "a BPE joint", "The step join-bpe removes them from an output."),
    _Leftover(("@",), r"@[-.,]@", "a split by Moses", "The step detokenise mends @-@ in an output."),
    _Leftover(
        ("&",),
        r"&(?:apos|quot|amp|lt|gt|#[0-9]+|#x[0-9a-fA-F]+);",
        "an escaped character",
        "The step detokenise restores them in an output.",
    ),
    _Leftover(("▁",), "▁", "a SentencePiece boundary", "The step join-pieces removes them from an output."),
    _Leftover(("Ġ",), r"Ġ(?<= Ġ)", "a byte-level BPE boundary", "Decode the pieces before scoring."),
    _Leftover(("#",), r"##(?<= ##)(?=\w)", "a WordPiece joint", "Decode the pieces before scoring."),
    _Leftover(
        ("b-", "B-"),
        r"-(?:[lr][rsc]b|[LR][RSC]B)-",
        "a Penn Treebank bracket",
        "The option brackets=plain writes round ones alike on both sides.",
    ),
    _Leftover(
        ("<", "["), r"</?s>|<pad>|<eos>|<\|\w+\|>|\[(?:CLS|SEP|PAD)\]", "a model's special token", _REMOVE
    ),
    _Leftover(
        ("Ã", "â", "\ufffd"),
        "Ã[\x80-\xbf]|â€|\ufffd",
        "a character damaged by a wrong encoding",
        "Write the file again as UTF-8.",
    ),
    _Leftover(
        ("\u200b", "\ufeff", "\xad", "\x1a"), "[\u200b\ufeff\xad\x1a]", "an invisible character", _REMOVE
    ),
    _Leftover(("\x1b",), "\x1b\\[[0-9;]*m", "a terminal's colour code", _REMOVE),
    _Leftover(("<",), r"</[a-z]{2,10}>|</[abip]>|<br ?/?>", "an HTML tag", _REMOVE),
    _Leftover(("*",), r"\*\*(?:(?=\w)|(?<=\w\*\*))", "Markdown", _REMOVE),
)
_UNKNOWN = re.compile(r"<unk>|<UNK>|\[UNK\]|⁇")


class _Habit(NamedTuple):
    """A trait of whole lines, on which an output and its references should roughly agree."""

    shown_by: Callable[[str], bool]
    trait: str
    fix: str


_HABITS = (
    _Habit(
        lambda line: line != line.lower(),
        "have upper-case letters",
        "The casing differs, which a cased metric counts as errors; lowercase=true ignores case.",
    ),
    _Habit(
        lambda line: line.rstrip().endswith(" ."),
        "end in a tokenised full stop",
        "Only one side is tokenised, which changes most metrics. The step detokenise undoes it in an output.",
    ),
    _Habit(
        lambda line: "\t" in line.strip(),
        "have a tab",
        "If the file is a table, every column is being scored: keep the text alone.",
    ),
    _Habit(
        lambda line: line.startswith('{"'),
        "look like JSON",
        "The keys are being scored too: name the field of the text, as 'FILE#FIELD'.",
    ),
    _Habit(
        lambda line: re.match(r"\s*(\d+[.,:)]|\[\d+\])", line) is not None,
        "are numbered",
        "The numbers are being scored too: keep the text alone.",
    ),
    _Habit(
        lambda line: re.fullmatch(r"((b|[\[(]+)['\"]|\[?\{').*", line) is not None,
        "look like Python's lists or bytes",
        "Their brackets and quotation marks are being scored too: write the text alone.",
    ),
    _Habit(
        lambda line: line.strip() in ("nan", "NaN", "None", "null", "<NA>"),
        "are a missing value",
        "That word is being scored as the output: check the step that wrote them.",
    ),
    _Habit(
        lambda line: line.startswith('"'),
        "start with a quotation mark",
        "If a spreadsheet added the marks, save the text without them.",
    ),
)
_SAMPLE = 64  # lines, spread over a text, are enough to show a habit


def _sample(lines: Sequence[str]) -> list[str]:
    return [line for line in lines[:: max(1, len(lines) // _SAMPLE)] if line.strip()]


def _share(habit: _Habit, lines: Sequence[str]) -> float:
    return sum(map(habit.shown_by, lines)) / max(len(lines), 1)


def _search(leftover: _Leftover, text: str) -> list[re.Match[str]]:
    return list(re.finditer(leftover.pattern, text)) if any(mark in text for mark in leftover.marks) else []


def _curly_share(text: str) -> float | None:
    """Of the apostrophes and quotation marks, if there are any."""
    curly = 0 if text.isascii() else sum(map(text.count, "‘’“”"))
    marks = curly + text.count("'") + text.count('"')
    return curly / marks if marks else None


def splits_characters(spec: str) -> bool:
    as_ter = "asian=true" in spec and "normalise=true" in spec
    return (
        as_ter
        or re.match(r"chrf|bertscore|python|.*tokeniser=(zh|ja-mecab|char|letters|flores|spbleu)", spec)
        is not None
    )


def refuse_clauses_as_words(metrics: Iterable[Metric], references: Sequence[Sequence[str]]) -> None:
    """In a script without spaces, a metric over words needs a tokeniser for it, or the user's own choice."""
    if not any(map(unspaced, references)):
        return
    for metric in metrics:
        over_words = "tokeniser" in metric.settings or metric.name == "ter"
        chosen = metric.was_given("tokeniser") or metric.was_given("asian")
        if over_words and metric.needs_references and not chosen and not splits_characters(metric.spec):
            fix = (
                "asian=true,normalise=true"
                if metric.name == "ter"
                else "language=zh or ja, or tokeniser=char"
            )
            raise InputError(
                f"The references are in a script without spaces, so '{metric.spec}' would count whole "
                f"clauses as words. Give the metric {fix}."
            )


def _line_of(match: re.Match[str]) -> int:
    return match.string.count("\n", 0, match.start()) + 1


class Checker:
    """Reads the references once, for any number of outputs."""

    def __init__(
        self, sources: Sequence[str] | None, references: Sequence[Sequence[str]], names: Sequence[str] = ()
    ) -> None:
        self._sources = list(sources or ())
        self._references = [list(reference) for reference in references]
        self._names = list(names) or [f"reference {i + 1}" for i in range(len(references))]
        self._texts = ["\n".join(reference) for reference in references]
        self._leftovers = [
            [
                (name, match)
                for name, text in zip(self._names, self._texts, strict=True)
                for match in _search(leftover, text)
            ]
            for leftover in _LEFTOVERS
        ]
        self._sample = [line for reference in references for line in _sample(reference)]
        self._shares = [_share(habit, self._sample) for habit in _HABITS]
        self._curly = _curly_share("".join(self._texts))
        self._composed = all(unicodedata.is_normalized("NFC", text) for text in self._texts)

    def of_references(self, specs: Sequence[str] = ()) -> Iterator[str]:
        """`specs` are the metrics in full, so that advice which they follow already is not given."""
        for name, reference in zip(self._names, self._references, strict=True):
            if empty := [number for number, line in enumerate(reference, 1) if not line.strip()]:
                yield (
                    f"{name} has {count(len(empty), 'empty line')}, the first at line {empty[0]}. An empty "
                    "line is a missing reference: the sentence is scored against its other references, or "
                    "against an empty one if it has no other. The option empty-references=keep counts it as "
                    "a reference with no words, as sacreBLEU and EASSE do."
                )
        lengths = [sum(map(len, sample)) / max(len(sample), 1) for sample in map(_sample, self._references)]
        for name, length in zip(self._names, lengths, strict=True):
            if 0 < length < max(lengths) / 4:
                yield f"{name} is far shorter than other references. If it holds labels or notes, remove it."
        if unspaced(self._sample) and not all(map(splits_characters, specs or [""])):
            yield (
                "The references are written without spaces, so a metric over words needs language=zh or "
                "ja, or tokeniser=char. ter needs asian=true,normalise=true, and chrf nothing."
            )
        if self._sample and all(line.startswith('{"') for line in self._sample):
            yield "The references look like JSON. Unless that is the text, name its field, as 'FILE#FIELD'."
        for name, reference in zip(self._names, self._references, strict=True):
            if len(reference) > 1 and sum(map(str.__eq__, reference, self._sources)) > 0.95 * len(reference):
                yield f"{name} is the same as the source. Check that it is a reference."

    def of_output(self, name: str, outputs: Sequence[str]) -> Iterator[tuple[str, str]]:
        """Each finding, as its kind and its message."""
        lines = list(outputs)
        text = "\n".join(lines)
        if ("<" in text or "[" in text or "⁇" in text) and (unknown := _UNKNOWN.findall(text)):
            words = len(text.split())
            yield (
                "unknown symbols",
                (
                    f"{name}: {len(unknown)} of {count(words, 'word')} ({len(unknown) / words:.2%}) are the "
                    f"unknown symbol {unknown[0]}, which is scored as text. The step remove-unk drops <unk>."
                ),
            )
        if not all(map(str.strip, lines)):
            empty = [number for number, line in enumerate(lines, 1) if not line.strip()]
            yield (
                "empty lines",
                (
                    f"{name} has {count(len(empty), 'empty line')}, the first at line {empty[0]}. "
                    "Each is scored as an output with no words."
                ),
            )
        if lines == self._sources:
            yield (
                "a copy of the source",
                f"{name} is a copy of the source, so its score is that of doing nothing.",
            )
        if len(self._references) > 1 and lines in self._references:
            twin = self._names[self._references.index(lines)]
            yield (
                "a copy of a reference",
                f"{name} is the same as {twin}. To score a reference, leave it out of the references.",
            )
        if self._references:
            yield from self._one_sided(name, lines, text)
            yield from (("lines in another order", f"{name}: {own}") for own in self._out_of_order(lines))

    def _out_of_order(self, lines: list[str]) -> Iterator[str]:
        """By the words that some lines share with the first reference, at their own place and at others."""
        reference, size = self._references[0], len(lines)
        places = [place for place in range(0, size, max(1, size // 24)) if len(lines[place].split()) > 3]
        words = lru_cache(25_000)(lambda line: frozenset(line.lower().split()))

        def fit(place: int, other: int) -> float:
            ours, theirs = words(lines[place]), words(reference[other % size])
            return len(ours & theirs) / max(len(ours | theirs), 1)

        own = {place: fit(place, place) for place in places} if len(reference) == size else {}
        poor = [place for place, value in own.items() if value < 0.2]
        if len(poor) < max(3, len(places) / 6):
            return
        for shift in (1, -1):
            moved = [place for place in poor if fit(place, place + shift) > 2 * own[place] + 0.15]
            if len(moved) >= max(3, len(places) / 6):
                where = "after" if shift > 0 else "before"
                yield (
                    f"from about line {moved[0] + 1}, lines fit the reference {where} their own far better. "
                    "A line "
                    "may be missing, or one too many."
                )
                return
        if len(poor) > len(places) * 0.7:
            found = {place: max(range(min(size, 20_000)), key=partial(fit, place)) for place in poor[:10]}
            moved = [place for place, best in found.items() if fit(place, best) > 2 * own[place] + 0.2]
            if len({found[place] for place in moved}) > len(found) / 2:
                yield (
                    f"its lines fit the references far better in another order: line {moved[0] + 1} fits "
                    "line "
                    f"{found[moved[0]] + 1}. Sort them as the source is."
                )

    def _one_sided(self, name: str, lines: list[str], text: str) -> Iterator[tuple[str, str]]:
        for leftover, theirs in zip(_LEFTOVERS, self._leftovers, strict=True):
            ours, usual = _search(leftover, text), len(theirs) / len(self._references)
            # Public references hold a few strays, which should neither raise an alarm nor mask one.
            if ours and (not theirs or len(ours) > 10 * max(usual, 1)):
                holder, match, other = name, ours[0], f"the references have {'few' if theirs else 'none'}"
            elif not ours and theirs and usual >= len(lines) / 100:
                (holder, match), other = theirs[0], f"{name} has none"
            else:
                continue
            finding = f"{holder}, line {_line_of(match)}: {match[0]!r} is {leftover.meaning}, and {other}."
            yield leftover.meaning, f"{finding} {leftover.fix}"
        sample = _sample(lines)
        for habit, expected in zip(_HABITS, self._shares, strict=True):
            if sample and self._sample and abs((share := _share(habit, sample)) - expected) >= 0.5:
                yield (
                    f"lines that {habit.trait}",
                    (
                        f"{name}: about {share:.0%} of lines {habit.trait}, against {expected:.0%} in the "
                        f"references. {habit.fix}"
                    ),
                )
        curly = _curly_share(text)
        if curly is not None and self._curly is not None and abs(curly - self._curly) >= 0.15:
            yield (
                "another style of quotation marks",
                (
                    f"{name}: {curly:.0%} of apostrophes and quotation marks are curly, against "
                    f"{self._curly:.0%} in the references. The styles do not match: use one on both sides."
                ),
            )
        if unicodedata.is_normalized("NFC", text) != self._composed:
            side, other = (name, "the references") if self._composed else ("The references", name)
            yield (
                "another Unicode form",
                (
                    f"{side}: not in Unicode's composed form (NFC), unlike {other}, so "
                    "words that look equal may not match. Normalise both to NFC."
                ),
            )


def check_output(
    name: str,
    outputs: Sequence[str],
    sources: Sequence[str] | None,
    references: Sequence[Sequence[str]],
    specs: Sequence[str] = (),
) -> list[str]:
    """Every warning about one output and its references."""
    checker = Checker(sources, references)
    return [*checker.of_references(specs), *(message for _, message in checker.of_output(name, outputs))]
