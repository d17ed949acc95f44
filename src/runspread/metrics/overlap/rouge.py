"""ROUGE (Lin 2004), as rouge-score computes it, and for languages other than English."""

import unicodedata
from collections.abc import Callable, Mapping
from functools import cache, partial
from importlib import import_module
from types import SimpleNamespace
from typing import Any, ClassVar

import numpy as np

from ...errors import InputError, warn
from ..base import Corpus, Metric, Statistics, installed_version, mean_stats, ratio
from ..ngrams import Encoder, Split
from ..options import Option, choice, flag
from ..tokens.nltk_modules import lightly
from ..tokens.tokenisers import BY_LANGUAGE, SACREBLEU_TOKENISERS, Tokeniser, environment_of
from .best_reference import References, best_reference, ngram_overlap, subsequence_overlap, summary_overlap

_EQUALS = "0.1.2"  # the release of rouge-score whose numbers the fast path gives; it need not be installed
_MEASURES = ("f1", "precision", "recall")
_ALPHANUMERIC = bytes(byte if bytes([byte]).isalnum() else ord(" ") for byte in range(256))
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_SNOWBALL = {"ar": "arabic", "da": "danish", "de": "german", "en": "english", "es": "spanish"}
_SNOWBALL |= {"fi": "finnish", "fr": "french", "hu": "hungarian", "it": "italian", "nb": "norwegian"}
_SNOWBALL |= {"nl": "dutch", "no": "norwegian", "pt": "portuguese", "ro": "romanian", "ru": "russian"}
_SNOWBALL |= {"sv": "swedish"}


def _plain_words(line: str) -> list[str]:
    """rouge-score's rule: runs of a to z and digits."""
    return line.lower().encode("ascii", "replace").translate(_ALPHANUMERIC).decode().split()


def _letters(line: str) -> list[str]:
    """rouge-score's rule for any script: runs of letters and digits. In one with no spaces, each letter."""
    import regex

    token = rf"(?V1)[{_UNSPACED}]\p{{M}}*|[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]+"
    return regex.findall(token, unicodedata.normalize("NFC", line.lower()))


_WORDS = {"rouge": _plain_words, "letters": _letters}


class _Rouge(Metric):
    options: ClassVar[Mapping[str, Option]] = {
        "stem": flag(False),
        "stemmer": choice("porter", "snowball", search=(), always_shown=False),
        "tokeniser": choice(
            "rouge", "letters", "none", *SACREBLEU_TOKENISERS, search=("rouge", "13a", "none")
        ),
        "measure": choice(*_MEASURES),
    }
    order: ClassVar[int | None]  # None for the longest common subsequence
    in_parts = True

    def for_language(self, language: str) -> dict[str, Any]:
        if language == "en":
            return {}
        stemmer = {"stemmer": "snowball"} if self.settings["stem"] else {}
        return {"tokeniser": BY_LANGUAGE.get(language, "letters")} | stemmer

    def searched(self, corpus: Corpus) -> dict[str, tuple[Any, ...]]:
        foreign = ("letters", "intl", "zh", "char") if corpus.foreign else ()
        found = super().searched(corpus)
        return found | {"tokeniser": (*found["tokeniser"], *foreign)}

    @property
    def environment(self) -> str | None:  # type: ignore[override]
        return environment_of(self.settings["tokeniser"])

    def _stemmer(self) -> Any:
        if self.settings["stemmer"] == "porter":
            porter = lightly(lambda: import_module("nltk.stem.porter"))
            return SimpleNamespace(stem=cache(porter.PorterStemmer().stem))
        from nltk.stem import SnowballStemmer

        return SimpleNamespace(stem=cache(SnowballStemmer(_SNOWBALL[self.language]).stem))

    def check_language(self) -> None:
        super().check_language()
        if (
            self.settings["stem"]
            and self.settings["stemmer"] == "snowball"
            and self.language not in _SNOWBALL
        ):
            raise InputError(f"Metric '{self.name}' has no stemmer for '{self.language}'. Use stem=false.")

    def _splitter(self, native: bool) -> tuple[Split, bool]:
        """The tokeniser, and whether it may be given one word at a time."""
        stemmer, name = self._stemmer() if self.settings["stem"] else None, self.settings["tokeniser"]
        if name == "rouge" and not (stemmer or native):
            return _plain_words, False
        if name == "rouge" and native:
            from rouge_score.tokenize import tokenize

            return partial(tokenize, stemmer=stemmer), True
        tokeniser = Tokeniser(name, lowercase=True, native=native)
        words: Split = _WORDS.get(name, tokeniser)

        def split(line: str) -> list[str]:
            return [stemmer.stem(word) if stemmer and len(word) > 3 else word for word in words(line)]

        return split, name in _WORDS or tokeniser.word_by_word

    def _by_rouge_score(
        self, split: Split, references: References, prepare: Callable[[str], str] = str
    ) -> Statistics:
        from rouge_score.rouge_scorer import RougeScorer

        scorer = RougeScorer([self.name], tokenizer=SimpleNamespace(tokenize=split))
        targets = [[prepare(x) for x in lines if x is not None] for lines in zip(*references, strict=True)]

        def count(lines: list[str]) -> np.ndarray:
            pairs = zip(targets, map(prepare, lines), strict=True)
            best = [scorer.score_multi(*pair)[self.name] for pair in pairs]
            return mean_stats(100 * np.array([(one.fmeasure, one.precision, one.recall) for one in best]))

        return count

    def check_usable(self, corpus: Corpus) -> None:
        super().check_usable(corpus)
        if self.settings["tokeniser"] == "rouge" and corpus.foreign:
            warn(
                "ROUGE's own tokeniser drops every letter but a to z, and the references have others. "
                "The option language=CODE, or tokeniser=letters, keeps them."
            )

    def statistics(self, corpus: Corpus) -> Statistics:
        return self._counter(corpus, *self._splitter(corpus.native))

    def _counter(self, corpus: Corpus, split: Split, word_by_word: bool) -> Statistics:
        references = self.references(corpus)
        if corpus.native:
            return self._by_rouge_score(split, references)
        encoder = Encoder(split, corpus.words if word_by_word else None)
        if self.order is None:
            return partial(best_reference, subsequence_overlap(encoder, references))
        return partial(best_reference, ngram_overlap(encoder, references, self.order))

    def tools(self, native: bool) -> dict[str, str]:
        tools = super().tools(native) | {
            "rouge-score": installed_version("rouge-score") if native else _EQUALS
        }
        if Tokeniser(self.settings["tokeniser"], native=native).by_sacrebleu:
            tools["sacrebleu"] = installed_version("sacrebleu")
        if self.settings["stem"]:
            tools[self.settings["stemmer"]] = f"nltk-{installed_version('nltk')}"
        return tools

    def formula(self, totals: np.ndarray) -> np.ndarray:
        return self.parts(totals)[self.settings["measure"]]

    def parts(self, totals: np.ndarray) -> dict[str, np.ndarray]:
        return {name: ratio(totals[..., i], totals[..., -1]) for i, name in enumerate(_MEASURES)}


class Rouge1(_Rouge):
    order = 1


class Rouge2(_Rouge):
    order = 2


class RougeL(_Rouge):
    order = None


class RougeLsum(_Rouge):
    options: ClassVar[Mapping[str, Option]] = {**_Rouge.options, "sentences": choice("newline", "punkt")}

    def _counter(self, corpus: Corpus, split: Split, word_by_word: bool) -> Statistics:
        references, prepare = self.references(corpus), self._one_on_each_line()
        if corpus.native:
            return self._by_rouge_score(split, references, prepare)
        encoder = Encoder(split, corpus.words if word_by_word else None)

        def sentences(text: str) -> list[str]:
            return list(filter(None, prepare(text).split("\n")))

        return partial(best_reference, summary_overlap(encoder, references, sentences))

    def _one_on_each_line(self) -> Callable[[str], str]:
        if self.settings["sentences"] == "newline":
            return str
        from ..tokens.nltk_data import sentence_splitter

        sentences = sentence_splitter()
        return lambda text: "\n".join(sentences(text))

    @property
    def portable(self) -> bool:  # type: ignore[override]
        return bool(self.settings["sentences"] != "punkt")  # which is found on this process's nltk.data.path

    def tools(self, native: bool) -> dict[str, str]:
        from ..tokens.nltk_data import punkt_version

        return super().tools(native) | (punkt_version() if self.settings["sentences"] == "punkt" else {})
