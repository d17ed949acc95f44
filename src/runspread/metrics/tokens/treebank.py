"""Penn Treebank word splitting, as each release of NLTK does it.

The rules changed between releases, and BLEU with them. One installation holds one NLTK, so the rules are
tabulated here with the releases they apply to.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from ...errors import InputError
from ..base import installed_version
from .nltk_data import sentence_splitter

# The releases against whose own code the table has been compared.
CHECKED = (
    *("3.2.1", "3.2.2", "3.2.4", "3.2.5", "3.3", "3.4.4", "3.4.5", "3.5", "3.6.2", "3.6.5", "3.6.7"),
    *("3.7", "3.8", "3.8.1", "3.9.1", "3.9.2", "3.9.3", "3.9.4", "3.10.3", "3.10.4"),
)


class _Rule(NamedTuple):
    pattern: str
    replacement: str = r" \g<0> "
    since: str = "3"
    before: str = "4"


def _two_words(first: str, second: str, end: str = r"\b", since: str = "3", before: str = "4") -> _Rule:
    return _Rule(rf"(?i)\b({first})({second}){end}", r" \1 \2 ", since, before)


_RULES = (
    # Opening quotation marks.
    _Rule("[«“‘]", since="3.2.4", before="3.3"),
    _Rule("[«“‘„]|`+", since="3.3"),
    _Rule('^"', "``"),
    _Rule("``"),
    _Rule(r'([ (\[{<])"', r"\1 `` ", before="3.3"),
    _Rule(r"""([ (\[{<])(?:"|'')""", r"\1 `` ", since="3.3"),
    # An apostrophe that opens a word, unless it begins a clitic.
    _Rule(r"(?i)'(?=[^\Wmtsd]\b)", "' ", since="3.4.4", before="3.6.2"),
    _Rule(r"(?i)'(?=[^\Wmtsdn]\b)", "' ", since="3.6.2", before="3.10.3"),
    _Rule(r"(?i)(?<!\w)'(?=\w)(?!(?:[mtsdn]|re|ve|ll)\b)", "' ", since="3.10.3"),
    # Punctuation. A full stop comes off only at the end of the sentence.
    _Rule(r"""(?<=[^.])\.([\])}>"'»”’ ]*+)\s*$""", r" . \1 ", since="3.2.4"),
    _Rule(r"([:,])(\D|$)", r" \1 \2"),
    _Rule(r"\.{3}", before="3.5"),
    _Rule(r"\.{2,}", since="3.5"),
    _Rule("[;@#$%&]"),
    _Rule("[\u2012-\u2015]", since="3.9.3"),
    _Rule(r"""(?<=[^.])(\.[\])}>"']*)\s*$""", r" \1 "),
    _Rule("[?!]"),
    _Rule("([^'])' ", r"\1 ' "),
    _Rule(r"\*", since="3.5"),
    _Rule(r"[\[\](){}<>]|--"),
    _Rule(r"\A|\Z", " "),
    # Closing quotation marks and clitics.
    _Rule("[»”’]", since="3.2.4"),
    _Rule("''", since="3.6.7"),
    _Rule('"', " '' "),
    _Rule(r"(\S)''", r"\1 '' ", before="3.6.7"),
    _Rule(r"\s+", " ", since="3.9.1"),
    _Rule("([^' ])('[sSmMdD]?) ", r"\1 \2 "),
    _Rule("([^' ])('(?:ll|LL|re|RE|ve|VE)|n't|N'T) ", r"\1 \2 "),
    _two_words("can", "not"),
    _two_words("d", "'ye"),
    _two_words("gim|lem", "me"),
    _two_words("gon", "na"),
    _two_words("got", "ta"),
    _two_words("mor", "'n", before="3.6.2"),
    _two_words("more", "'n", since="3.6.2"),
    _two_words("wan", "na", " ", before="3.2.4"),
    _two_words("wan", "na", r"(?=\s)", since="3.2.4"),
    _Rule(r"(?i) ('t)(is)\b", r" \1 \2 "),
    _Rule(r"(?i) ('t)(was)\b", r" \1 \2 "),
)


def release(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")))


def tabulated_splitter(version: str) -> Callable[[str], list[str]]:
    """Splits one sentence into words."""
    rules = [
        (re.compile(rule.pattern).sub, rule.replacement)
        for rule in _RULES
        if release(rule.since) <= release(version) < release(rule.before)
    ]

    def split(sentence: str) -> list[str]:
        for substitute, replacement in rules:
            sentence = substitute(replacement, sentence)
        return sentence.split()

    return split


def word_splitter(version: str, punkt: bool) -> Callable[[str], list[str]]:
    """Splits a line as ``nltk.word_tokenize`` does: into sentences by Punkt, then each into words."""
    split = tabulated_splitter(version)
    if version not in CHECKED:
        if version == installed_version("nltk"):
            from nltk.tokenize import NLTKWordTokenizer

            split = NLTKWordTokenizer().tokenize
        else:
            raise InputError(
                f"The word splitting of NLTK {version} is not known here. Install that version, or give "
                f"nltk= one of {', '.join(CHECKED)}."
            )
    if not punkt:
        return split
    sentences = sentence_splitter()
    return lambda line: [word for sentence in sentences(line) for word in split(sentence)]
