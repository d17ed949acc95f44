"""From a line to its tokens: case, brackets, then one of the field's tokenisers."""

import re
import string
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any

from ...errors import InputError
from ..base import Corpus, Metric, installed_version
from ..ngrams import Encoder
from ..options import Option, choice, flag, pattern

BY_LANGUAGE = {"zh": "zh", "ja": "ja-mecab", "ko": "ko-mecab"}  # sacreBLEU's choice
PIECES = ("flores101", "flores200", "spbleu-1k")
SACREBLEU_TOKENISERS = ("13a", "intl", "char", *BY_LANGUAGE.values(), *PIECES)
_NLTK = ("nltk", "nltk-no-punkt")
TOKENISERS = (*SACREBLEU_TOKENISERS, "none", "space", "chrf", "moses", *_NLTK)
COMMONLY_USED = ("13a", "none", "intl", "moses", "chrf")

_ENTITIES = (("<skipped>", ""), ("&quot;", '"'), ("&amp;", "&"), ("&lt;", "<"), ("&gt;", ">"))
_ISOLATE = {ord(mark): f" {mark} " for mark in string.punctuation if mark not in "'-.,"}
_AFTER_NON_DIGIT = re.compile(r"([^0-9])([.,])")
_BEFORE_NON_DIGIT = re.compile(r"([.,])([^0-9])")
_HYPHEN_AFTER_DIGIT = re.compile(r"(?<=[0-9])-")
_BRACKETS = {
    "keep": (),
    "penn": (("(", "-lrb-"), (")", "-rrb-"), ("-LRB-", "-lrb-"), ("-RRB-", "-rrb-")),
    "plain": (("-lrb-", "("), ("-rrb-", ")"), ("-LRB-", "("), ("-RRB-", ")")),
}


def text_options(
    lowercase: bool,
    tokeniser: str = "13a",
    brackets: str = "keep",
    search: tuple[str, ...] = COMMONLY_USED,
) -> dict[str, Option]:
    return {
        "lowercase": flag(lowercase),
        "tokeniser": choice(tokeniser, *TOKENISERS, search=search),
        "nltk": pattern(
            "3.2.2",
            r"3(\.[0-9]{1,3}){1,2}",
            "Write a version of NLTK such as 3.2.2 or 3.8.1.",
            search=("3.2.2", "3.8.1", "3.10.4"),
        ),
        "brackets": choice(brackets, *_BRACKETS, search=("keep", "penn"), always_shown=brackets != "keep"),
    }


def _split_word_13a(word: str) -> tuple[str, ...]:
    if word.isalnum():
        return (word,)
    if word[-1] in ".," and word[:-1].isalnum():
        return word[:-1], word[-1]
    for entity, character in _ENTITIES:
        word = word.replace(entity, character)
    word = f" {word} ".translate(_ISOLATE)
    if "." in word or "," in word:
        word = _BEFORE_NON_DIGIT.sub(r" \1 \2", _AFTER_NON_DIGIT.sub(r"\1 \2 ", word))
    return tuple(_HYPHEN_AFTER_DIGIT.sub(" - ", word).split())


class _Spaced(dict[str, str]):
    """Words, with spaces between their tokens."""

    def __missing__(self, word: str) -> str:
        if len(self) >= 2**17:
            self.clear()
        self[word] = spaced = " ".join(_split_word_13a(word))
        return spaced


_SPACED = _Spaced()


def split_13a(line: str) -> list[str]:
    """mteval-v13a. No rule of it looks across a space, so each distinct word is split once."""
    if "\n" in line:
        line = line.replace("<skipped>", "").replace("-\n", "")
    elif line.isalnum():
        return [line]
    return " ".join(map(_SPACED.__getitem__, line.split())).split()


def _split_chrf(line: str) -> list[str]:
    """The word splitter of chrF++: one punctuation mark comes off the end of a word, or else its start."""
    tokens: list[str] = []
    for word in line.split():
        if len(word) > 1 and word[-1] in string.punctuation:
            tokens += word[:-1], word[-1]
        elif len(word) > 1 and word[0] in string.punctuation:
            tokens += word[0], word[1:]
        else:
            tokens.append(word)
    return tokens


_OWN: dict[str, Callable[[str], list[str]]] = {
    "13a": split_13a,
    "none": str.split,
    "chrf": _split_chrf,
    "space": lambda line: line.split(" "),
}


def environment_of(name: str) -> str | None:
    return "sacrebleu260-tokenisers" if name in PIECES or name.endswith("mecab") else None


def _their_name(name: str) -> str:
    return name.replace("spbleu-1k", "spBLEU-1K")


def _model_of(name: str) -> tuple[str, Path]:
    """Where sacreBLEU gets a SentencePiece model, and where it keeps it."""
    from sacrebleu.tokenizers.tokenizer_spm import SPM_MODELS
    from sacrebleu.utils import SACREBLEU_DIR

    url = SPM_MODELS.get(_their_name(name), {}).get("url", name)
    return url, Path(SACREBLEU_DIR, "models", url.rpartition("/")[2])


def at_hand(name: str) -> bool:
    """Whether it works with nothing more to install or download."""
    if name in PIECES and not _model_of(name)[1].is_file():
        return False
    try:
        return bool(_library_splitter(name, "en", ""))
    except InputError:
        return False


def _sacrebleu_splitter(name: str) -> Callable[[str], list[str]]:
    from sacrebleu.metrics import BLEU

    try:
        tokenise = BLEU(tokenize=_their_name(name)).tokenizer
    except KeyError:
        raise InputError(f"The tokeniser '{name}' needs a later sacreBLEU than this one.") from None
    except (RuntimeError, ImportError, OSError, SystemExit) as error:
        if name in PIECES and not isinstance(error, ImportError):
            url, path = _model_of(name)
            raise InputError(
                f"The tokeniser '{name}' has no model ({error}). Save {url} as {path}."
            ) from None
        needed = "sentencepiece" if name in PIECES else f"'sacrebleu[{name[:2]}]'"
        raise InputError(f"The tokeniser '{name}' needs: pip install {needed}") from None
    return lambda line: tokenise(line).split()


@lru_cache(maxsize=16)
def _library_splitter(name: str, language: str, nltk: str) -> Callable[[str], list[str]]:
    if name in SACREBLEU_TOKENISERS:
        return _sacrebleu_splitter(name)
    if name in _NLTK:
        from .treebank import word_splitter

        split = word_splitter(nltk, punkt=name == "nltk")
    else:
        from sacremoses import MosesTokenizer

        split = partial(MosesTokenizer(lang=language).tokenize, escape=False)
    return lru_cache(maxsize=2**14)(split)


@dataclass(frozen=True)
class Tokeniser:
    name: str
    lowercase: bool = False
    brackets: str = "keep"
    language: str = "en"
    nltk: str = ""
    native: bool = False

    @property
    def word_by_word(self) -> bool:
        """Whether a line's tokens are those of its whitespace-separated words, each split alone."""
        return self.name in ("none", "chrf") or (self.name == "13a" and not self.native)

    @property
    def by_sacrebleu(self) -> bool:
        return self.name in SACREBLEU_TOKENISERS and not self.word_by_word

    @cached_property
    def _split(self) -> Callable[[str], list[str]]:
        if self.name in _OWN and not self.by_sacrebleu:
            return _OWN[self.name]
        return _library_splitter(self.name, self.language, self.nltk)

    def __call__(self, line: str) -> Sequence[str]:
        if self.lowercase:
            line = line.lower()
        for old, new in _BRACKETS[self.brackets]:
            line = line.replace(old, new)
        return self._split(line)

    def text(self, line: str) -> str:
        return " ".join(self(line))

    @property
    def remembering(self) -> Callable[[str], str]:
        """``text``, for metrics that go line by line. They share lines, as do the runs of a system."""
        return _remembering(self)

    def encoder(self, corpus: Corpus, numbered_like: Encoder | None = None) -> Encoder:
        return Encoder(self, corpus.words if self.word_by_word else None, numbered_like)

    def whitespace_only(self) -> "Tokeniser":
        return replace(self, name="none")


@lru_cache(maxsize=4)
def _remembering(tokeniser: Tokeniser) -> Callable[[str], str]:
    return lru_cache(maxsize=2**14)(tokeniser.text)


class TokenMetric(Metric):
    """A metric with the options of ``text_options``."""

    def __init__(self, name: str, given: Mapping[str, str]) -> None:
        super().__init__(name, given)
        if self.settings["tokeniser"] not in _NLTK:
            self.settings["nltk"] = self.options["nltk"].default

    def for_language(self, language: str) -> dict[str, Any]:
        picked = language in BY_LANGUAGE and self.options["tokeniser"].default == "13a"
        return {"tokeniser": BY_LANGUAGE[language]} if picked else {}

    @property
    def environment(self) -> str | None:  # type: ignore[override]
        return environment_of(self.settings["tokeniser"])

    @property
    def portable(self) -> bool:  # type: ignore[override]
        return bool(self.settings["tokeniser"] != "nltk")  # Punkt is found on this process's nltk.data.path

    def tokeniser(self, corpus: Corpus) -> Tokeniser:
        keys = ("tokeniser", "lowercase", "brackets", "language", "nltk")
        name, lowercase, brackets, language, nltk = (self.settings[key] for key in keys)
        return Tokeniser(name, lowercase, brackets, language, nltk, corpus.native)

    def shown_settings(self) -> dict[str, Any]:
        shown = super().shown_settings()
        return shown | {"nltk": self.settings["nltk"]} if self.settings["tokeniser"] in _NLTK else shown

    def tools(self, native: bool) -> dict[str, str]:
        tools, name = super().tools(native), self.settings["tokeniser"]
        if Tokeniser(name, native=native).by_sacrebleu:
            tools |= sacrebleu_version()
        if name == "moses":
            tools["sacremoses"] = installed_version("sacremoses")
        return tools


def sacrebleu_version() -> dict[str, str]:
    import sacrebleu

    return {"sacrebleu": sacrebleu.__version__}
