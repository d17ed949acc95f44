"""SAMSA from the user's UCCA parses, and its approximation from a dependency parse."""

from abc import abstractmethod
from collections.abc import Mapping
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, ClassVar

from ...errors import InputError, warn
from ..base import Corpus, Statistics, digest, installed_version, mean_stats
from ..neural.optional import AlignedMetric, require
from ..options import Option, choice
from ..tokens.nltk_data import punkt_version, sentence_splitter
from . import dependency_scenes, scenes, ucca
from .alignment import aligner
from .scenes import Parse, pieces

_ALIGNER = choice("stems", "mbert", search=())
_MODEL = "en_core_web_sm"
_INSTALL = f"pip install spacy && python -m spacy download {_MODEL}"
_LEAST_SIMILARITY = 0.9  # between a source line and a parse that is taken for its own by position


class _SceneMetric(AlignedMetric):
    needs_references = False

    @abstractmethod
    def parses(self, corpus: Corpus) -> list[Parse]:
        """One for each segment."""

    def statistics(self, corpus: Corpus) -> Statistics:
        parses, split, align = self.parses(corpus), sentence_splitter(), aligner(self.settings["aligner"])
        if bare := [number for number, parse in enumerate(parses, 1) if not parse.scenes]:
            warn(
                f"Metric '{self.name}': {len(bare)} of {len(parses)} sources have no scene, the first at "
                f"line {bare[0]}. They score 0, whatever the output."
            )

        def count(parse: Parse, line: str) -> float:
            # Punkt can cut off a stray mark, which is no sentence.
            return scenes.score(parse, list(filter(None, map(pieces, split(line)))), align)

        def checked(lines: list[str]) -> Any:
            if len(lines) != len(parses):
                raise InputError(
                    f"The output has {len(lines)} segments, but there are {len(parses)} parses. "
                    "Give one parse for each, or give --source to have them found by their text."
                )
            return mean_stats(list(map(count, parses, lines)))

        return checked

    def tools(self, native: bool) -> dict[str, str]:
        return super().tools(native) | punkt_version()


def _letters(text: str) -> str:
    return "".join(pieces(text)).replace("'", "").casefold()


def _matched(sources: list[str], found: list[tuple[str, Parse]], path: Path) -> list[Parse]:
    """Each source's parse: the one with its text, or else a like one at its position."""
    from rapidfuzz.distance import Indel

    texts = [_letters(" ".join(parse.words)) for _, parse in found]
    by_text = {text: parse for text, (_, parse) in zip(texts, found, strict=True)}
    parses = []
    for i, source in enumerate(sources):
        text, in_order = _letters(source), len(found) == len(sources)
        if in_order and texts[i] == text:
            parses.append(found[i][1])
        elif text in by_text or not text:
            parses.append(by_text.get(text, Parse((), ())))
        elif in_order and Indel.normalized_similarity(texts[i], text) >= _LEAST_SIMILARITY:
            parses.append(found[i][1])
        else:
            there = f" {found[i][0]} has {' '.join(found[i][1].words)[:60]!r}." if in_order else ""
            raise InputError(
                f"{path}: no parse has the text of source line {i + 1}, {source[:60]!r}.{there} "
                "Give one UCCA passage for each line of the source."
            )
    return parses


class Samsa(_SceneMetric):
    """The mean of the sentence scores of Sulem, Abend and Rappoport (2018)."""

    options: ClassVar[Mapping[str, Option]] = {"parses": Option("", str), "aligner": _ALIGNER}

    @property
    def files(self) -> tuple[Path, ...]:
        if not self.settings["parses"]:
            raise InputError(
                "Metric 'samsa' needs UCCA parses of the source: write samsa:parses=FOLDER, with an XML "
                "file for each line. Without parses, samsa-dep is an approximation."
            )
        return (Path(self.settings["parses"]).expanduser(),)

    def parses(self, corpus: Corpus) -> list[Parse]:
        found = ucca.read(self.files[0])
        if corpus.sources:
            return _matched(corpus.sources, found, self.files[0])
        return [parse for _, parse in found]

    def tools(self, native: bool) -> dict[str, str]:
        digests = "".join(map(digest, ucca.files(self.files[0])))
        return super().tools(native) | {"sha256": sha256(digests.encode()).hexdigest()[:12]}


@cache
def _parser() -> Any:
    spacy = require("spacy", "Metric 'samsa-dep'", _INSTALL)
    try:
        return spacy.load(_MODEL, exclude=["ner", "lemmatizer"])
    except OSError:
        raise InputError(
            f"Metric 'samsa-dep' needs spaCy's model {_MODEL}. Install it with `python -m spacy download "
            f"{_MODEL}`, or with `conda install -c conda-forge spacy-model-{_MODEL}`."
        ) from None


class DependencySamsa(_SceneMetric):
    """SAMSA's formula on scenes guessed from spaCy's parse. Its scores are not SAMSA's."""

    options: ClassVar[Mapping[str, Option]] = {"aligner": _ALIGNER}
    needs_source = True

    def parses(self, corpus: Corpus) -> list[Parse]:
        if self.settings["language"] != "en":
            raise InputError("Metric 'samsa-dep' is defined for English alone. Use language=en.")
        return [
            dependency_scenes.parse(
                [dependency_scenes.Word(w.text, w.pos_, w.tag_, w.dep_, w.head.i) for w in document]
            )
            for document in _parser().pipe(" ".join(source.split()) for source in corpus.sources)
        ]

    def tools(self, native: bool) -> dict[str, str]:
        model = f"{_MODEL}-{_parser().meta['version']}"
        return super().tools(native) | {"spacy": installed_version("spacy"), "parser": model}
