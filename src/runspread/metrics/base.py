"""What every metric is: options, additive statistics for each sentence, and a formula over their sums."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar

import numpy as np

from ..errors import InputError, suggest, warn
from ..system.version import __version__
from ..text import languages
from .ngrams import Words
from .options import Option, choice, flag, format_value, join_spec, pattern, read_steps

if TYPE_CHECKING:
    from pathlib import Path

    from numpy.typing import ArrayLike

T = TypeVar("T")
Statistics = Callable[[list[str]], np.ndarray]  # from an output's lines to sentences × k

MAX_REFERENCES = 200
_PART = 2**19  # characters of source and references whose n-grams are counted at a time
KEPT_PARTS = 4  # stay prepared from one output to the next
COMMON = {
    "steps": Option((), read_steps, always_shown=False),
    "language": pattern("en", languages.TAG, "Write the code of the outputs' language, such as de."),
    "empty-references": choice("skip", "keep", search=(), always_shown=False),
    "as-is": flag(False, searched=False, always_shown=False),
}
# Keys of a signature that say what ran, and set nothing.
_TOOLS = (
    "sacrebleu",
    "sacremoses",
    "rouge-score",
    "wordfreq",
    "punkt",
    "porter",
    "snowball",
    "bert-score",
    "sha256",
    "transformers",
    "spacy",
    "parser",
)
_RECORD = ("refs", "runspread", "revision", "scorer", "python", "easse", "package", *_TOOLS)


def ratio(top: ArrayLike, bottom: ArrayLike, otherwise: float = 0.0) -> np.ndarray:
    top, bottom = np.asarray(top), np.asarray(bottom)
    out = np.full(np.broadcast_shapes(top.shape, bottom.shape), otherwise)
    return np.divide(top, bottom, out=out, where=bottom != 0)


def f1(precision: np.ndarray, recall: np.ndarray) -> np.ndarray:
    return ratio(2 * precision * recall, precision + recall)


def mean_stats(scores: ArrayLike) -> np.ndarray:
    """The statistics of a mean over sentences: each sentence's scores, then a count of one."""
    scores = np.asarray(scores, dtype=float)
    return np.column_stack([scores, np.ones(len(scores))])


@cache
def installed_version(distribution: str) -> str:
    from importlib.metadata import version

    return version(distribution)


def digest(path: Path) -> str:
    """Enough of a file's SHA-256 to tell in a signature that it has changed."""
    from hashlib import sha256

    try:
        return sha256(path.read_bytes()).hexdigest()[:12]
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path in the metric's options.") from None


class Corpus:
    """Trimmed sources and references, and what metrics have worked out from them."""

    def __init__(
        self,
        sources: Sequence[str] | None,
        references: Sequence[Sequence[str]],
        *,
        native: bool = False,
    ) -> None:
        lengths = sorted({len(text) for text in ([] if sources is None else [sources]) + list(references)})
        if len(lengths) > 1:
            raise InputError(
                f"The source and references have from {lengths[0]} to {lengths[-1]} lines. "
                "Each needs one line for each segment."
            )
        if len(references) > MAX_REFERENCES:
            raise InputError(
                f"There are {len(references):,} references, over the limit of {MAX_REFERENCES}. They may be "
                "transposed: each file, column or list is one reference for all segments."
            )
        self.size = lengths[0] if lengths else None
        self.sources = [line.strip() for line in sources or ()]
        self.references = [[line.strip() for line in reference] for reference in references]
        self.native = native
        self.words = Words()
        self._made: dict[Hashable, Any] = {}
        self._parts: dict[int, Corpus] = {}
        self.taken_from: tuple[Corpus, int] | None = None

    def without(self, number: int) -> Corpus:
        """Less one reference. A metric may use what it has worked out for the whole."""
        others = self.references[:number] + self.references[number + 1 :]
        rest = Corpus(self.sources or None, others, native=self.native)
        rest.taken_from = self, number
        return rest

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process gets the text alone."""
        return partial(Corpus, native=self.native), (self.sources or None, self.references)

    @cached_property
    def spans(self) -> list[slice]:
        """The sentences of each part. The parts are about equal in size."""
        texts = [text for text in (self.sources, *self.references) if text]
        if not texts:
            return [slice(None)]
        # Even an empty line takes room, in the statistics.
        ends = np.cumsum(sum(np.fromiter(map(len, text), np.int64) + 8 for text in texts))
        marks = np.linspace(0, ends[-1], ends[-1] // _PART + 2)[1:]
        return [slice(*pair) for pair in pairwise(sorted({0, *ends.searchsorted(marks, "right").tolist()}))]

    def part(self, number: int) -> Corpus:
        if len(self.spans) == 1:
            return self
        span = self.spans[number]
        part = self._parts.get(number) or Corpus(
            self.sources[span] or None, [reference[span] for reference in self.references], native=self.native
        )
        if number < KEPT_PARTS:
            self._parts[number] = part
        return part

    @cached_property
    def foreign(self) -> bool:
        """Whether the references have more letters beyond a to z than the odd name in English brings."""
        letters = [
            c for reference in self.references[:1] for c in "".join(reference)[:100_000] if c.isalpha()
        ]
        return sum(map(str.isascii, letters)) < 0.997 * len(letters)

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        """Work that several metrics or settings share. Only the latest few results are kept."""
        if key not in self._made:
            self._made = dict(list(self._made.items())[-3:])
            self._made[key] = make()
        return self._made[key]


@dataclass(frozen=True, eq=False)
class Result:
    metric: Metric
    signature: str
    stats: np.ndarray

    @cached_property
    def _totals(self) -> np.ndarray:
        return self.stats.sum(axis=0, dtype=float)

    @property
    def score(self) -> float:
        return float(self.metric.from_stats(self._totals))

    @property
    def parts(self) -> dict[str, float]:
        return {name: float(value) for name, value in self.metric.parts(self._totals).items()}

    @cached_property
    def segments(self) -> np.ndarray:
        return self.metric.segment_scores(self.stats.astype(float))


class Prepared:
    """A metric that has read the sources and references, ready for any number of outputs."""

    def __init__(self, metric: Metric, corpus: Corpus) -> None:
        metric.check_usable(corpus)
        self.metric = metric
        self.corpus = corpus
        self._kept = {0: metric.statistics(corpus.part(0) if metric.in_parts else corpus)}
        self.signature = metric.signature(corpus)
        skips = metric.settings["empty-references"] == "skip" and len(corpus.references) > 1
        self.skips_references = skips and not all(map(all, corpus.references))

    def read(self, outputs: Sequence[str]) -> list[str]:
        """The lines as they are counted. A metric in parts refuses nothing, and warns of nothing, later."""
        lines = list(outputs)
        if not lines:
            raise InputError("The output is empty. It needs one line for each segment.")
        lines = self.metric.after_steps(lines)
        if self.metric.reads_text:
            lines = list(map(str.strip, lines))
            self._check_size(len(lines))
        self.metric.check_lines(lines, self.corpus)
        return lines

    def statistics(self, number: int, part: Corpus) -> Statistics:
        """For the lines of one part."""
        count = self._kept.get(number) or self.metric.statistics(part)
        if number < KEPT_PARTS:
            self._kept[number] = count
        return count

    def score(self, outputs: Sequence[str]) -> Result:
        lines, corpus = self.read(outputs), self.corpus
        if self.metric.in_parts:
            spans = enumerate(corpus.spans)
            stats = np.concatenate([self.statistics(i, corpus.part(i))(lines[span]) for i, span in spans])
        else:
            stats = self._kept[0](lines)
        self._check_size(len(stats))
        return Result(self.metric, self.signature, stats)

    def _check_size(self, size: int) -> None:
        if self.corpus.size not in (None, size):
            raise InputError(
                f"The output has {size} segments, but the test set has {self.corpus.size}. "
                "They must be equal."
            )


class Metric(ABC):
    """A subclass declares its options and gives ``statistics``; unless it is a mean, also ``formula``."""

    options: ClassVar[Mapping[str, Option]] = {}
    revision = 1  # raised by hand whenever the same settings start to give another result
    needs_source = False
    needs_references = True
    higher_is_better = True
    is_percentage = True  # scores run from 0 to 100
    descriptive = False  # neither direction is better
    reads_text = True  # false where the "output" holds scores
    of_labels = False  # each line is a label or a number, and no text
    in_parts = False  # a sentence's statistics depend on no other, so that a corpus can be counted in parts
    portable = True  # another process would count those parts alike
    package = ""  # with its version, for a metric that another package adds
    environment: str | None = None  # the bundled one that a study needs for it, if the usual one will not do

    def __init__(self, name: str, given: Mapping[str, str]) -> None:
        self.name = name
        known = {**self.options, **COMMON}
        self.settings: dict[str, Any] = {key: option.default for key, option in known.items()}
        self.record = {key: value for key, value in given.items() if key not in known}
        for key in given.keys() & known.keys():
            try:
                self.settings[key] = known[key].read(given[key])
            except ValueError as fix:
                raise InputError(f"Metric '{name}': {key} cannot be '{given[key]}'. {fix}") from None
        self._given = dict(given)
        self._picked = self.for_language(self.language)
        # A signature has said all that its language picked, and under which code Moses looked for rules.
        if "runspread" not in self.record:
            self.settings["language"] = self.language
            self.settings |= {key: value for key, value in self._picked.items() if key not in given}
        # That step once left the pieces of bytes as they were. A model's revision leaves no room for ours.
        if "join-pieces" in self.settings["steps"] and "revision" not in self.options:
            self.revision += 1
        # A later release's signature may hold keys unknown here. Its stored statistics are still usable.
        if not self.record.keys() & {"runspread", "scorer"}:
            self._refuse_unknown_keys()

    def __repr__(self) -> str:
        return f"<Metric {self.spec}>"

    @property
    def language(self) -> str:
        return languages.base(self.settings["language"])

    @property
    def _by_moses(self) -> bool:
        return self.settings.get("tokeniser") == "moses" or "detokenise" in self.settings["steps"]

    def for_language(self, language: str) -> dict[str, Any]:
        """The defaults that the outputs' language changes."""
        return {}

    def check_language(self) -> None:
        if fault := languages.fault(self._given.get("language", "en")):
            raise InputError(f"Metric '{self.name}': {fault}")

    def in_language(self, tag: str | None) -> Self:
        """For a test set in that language. Unchanged if it names its own, or if that makes no difference."""
        if not tag or languages.base(tag) == "en" or {"language", "runspread"} & self._given.keys():
            return self
        other = type(self)(self.name, self._given | {"language": languages.base(tag)})
        other.package = self.package
        if not self._by_moses and other.settings | {"language": "en"} == self.settings:
            return self
        other.check_language()
        return other

    def was_given(self, option: str) -> bool:
        return option in self._given

    def searched(self, corpus: Corpus) -> dict[str, tuple[Any, ...]]:
        """The values of each option that `explain` tries."""
        return {key: option.search for key, option in self.options.items()}

    def _refuse_unknown_keys(self) -> None:
        for key in self.record:
            if key not in _RECORD:
                raise InputError(f"Metric '{self.name}' has no option '{key}'. {suggest(key, self.settings)}")

    def _changed(self) -> dict[str, Any]:
        known = {**self.options, **COMMON}
        return {
            k: value for k, value in self.settings.items() if value != known[k].default or k in self._picked
        }

    @property
    def spec(self) -> str:
        """The canonical text. Options at their default are left out, so new options do not change it."""
        return join_spec(self.name, dict(sorted(self._changed().items())))

    @property
    def files(self) -> tuple[Path, ...]:
        """The user's files on which the result depends."""
        return ()

    def shown_settings(self) -> dict[str, Any]:
        shown = {key: self.settings[key] for key, option in self.options.items() if option.always_shown}
        return shown | self._changed()

    def replace(self, settings: Mapping[str, Any]) -> Self:
        """The same metric under other settings. Those that it does not have are ignored."""
        kept = {key: self.settings[key] for key in self._given if key in self.settings} | self._changed()
        merged = kept | {key: value for key, value in settings.items() if key in self.settings}
        return type(self)(self.name, {key: format_value(value) for key, value in merged.items()})

    def after_steps(self, lines: list[str]) -> list[str]:
        if not self.settings["steps"]:
            return lines
        from ..text.steps import apply_steps

        return apply_steps(lines, self.settings["steps"], self.settings["language"])

    def item_ids(self, lines: list[str]) -> list[str] | None:
        """Where an output names its items, so that they pair by name and not by line."""
        return None

    def check_usable(self, corpus: Corpus) -> None:
        self._refuse_unknown_keys()
        if corpus.size == 0:
            raise InputError("The test set is empty. It needs one line for each segment.")
        if self.needs_source and not corpus.sources:
            raise InputError(f"Metric '{self.name}' needs the source text. Give --source or --test-set.")
        if self.needs_references and not corpus.references:
            raise InputError(f"Metric '{self.name}' needs references. Give --references or --test-set.")

    def check_lines(self, lines: list[str], corpus: Corpus) -> None:  # noqa: B027
        """Refuse an output that cannot be counted."""

    def signature(self, corpus: Corpus) -> str:
        record = {"refs": str(len(corpus.references))} if self.needs_references else {}
        record |= self.tools(corpus.native) | ({"package": self.package} if self.package else {})
        self._warn_of_differences(record | {"revision": str(self.revision)})
        if (code := self.settings["language"]) != self.language and self._by_moses:
            warn(
                f"The signature of '{self.name}' says language={code}, a code under which Moses has no "
                f"rules. Its score is repeated as it was. For the right one, write language={self.language}."
            )
        if self.revision > 1:
            record["revision"] = str(self.revision)
        return join_spec(self.name, self.shown_settings() | record | {"runspread": __version__})

    def _warn_of_differences(self, actual: Mapping[str, str]) -> None:
        """Say where a signature that was given back promised something else than what runs now."""
        promised = {"revision": "1", **self.record} if "runspread" in self.record else self.record
        for key, value in actual.items():
            if promised.get(key, value) != value:
                warn(
                    f"The signature of '{self.name}' says {key}={promised[key]}, but here it is {value}, "
                    "so the score may differ from the original."
                )

    def references(self, corpus: Corpus) -> list[list[str | None]]:
        """None stands for a missing reference. A sentence with no reference at all keeps an empty one."""
        if self.settings["empty-references"] == "keep":
            return [list(reference) for reference in corpus.references]
        texts = [[line or None for line in reference] for reference in corpus.references]
        for i, lines in enumerate(zip(*corpus.references, strict=True)):
            if not any(lines):
                texts[0][i] = ""
        return texts

    def prepare(
        self, sources: Sequence[str] | None, references: Sequence[Sequence[str]], *, native: bool = False
    ) -> Prepared:
        """With ``native``, the installed sacreBLEU and rouge-score do the work that has a fast path here."""
        return Prepared(self, Corpus(sources, references, native=native))

    def tools(self, native: bool) -> dict[str, str]:
        """The version of each library, and the digest of each file, that takes part."""
        return (
            {"sacremoses": installed_version("sacremoses")} if "detokenise" in self.settings["steps"] else {}
        )

    @abstractmethod
    def statistics(self, corpus: Corpus) -> Statistics:
        """Do the work that all outputs share, and return the function that does the rest."""

    def from_stats(self, totals: ArrayLike) -> np.ndarray:
        """Corpus scores, of shape (...), from summed statistics, of shape (..., k)."""
        return self.formula(np.asarray(totals, dtype=float))

    def formula(self, totals: np.ndarray) -> np.ndarray:
        return ratio(totals[..., 0], totals[..., -1])

    def segment_scores(self, stats: np.ndarray) -> np.ndarray:
        return self.formula(stats)

    def parts(self, totals: np.ndarray) -> dict[str, np.ndarray]:
        return {}
