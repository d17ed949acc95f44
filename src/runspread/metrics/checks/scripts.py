"""Whether a metric can find the words of a script."""

import re
from collections.abc import Mapping, Sequence

from ...text.languages import needs_more_letters, unspaced
from ..base import Metric
from .faults import Fault, MetricOptionError, with_options

_FOR_TER = {"asian": "true", "normalise": "true"}
_KANA = re.compile("[\u3040-\u30ff]")
_HAN = re.compile("[\u4e00-\u9fff]")


def splits_characters(spec: str) -> bool:
    as_ter = "asian=true" in spec and "normalise=true" in spec
    return (
        as_ter
        or re.match(r"chrf|bertscore|python|.*tokeniser=(zh|ja-mecab|char|letters|flores|spbleu)", spec)
        is not None
    )


def splits_at_spaces(metric: Metric) -> bool:
    over_words = "tokeniser" in metric.settings or metric.name == "ter"
    return over_words and metric.needs_references and not splits_characters(metric.spec)


def drops_letters_unasked(metric: Metric) -> bool:
    """Whether it has ROUGE's own tokeniser, which keeps a to z alone, and the user did not name that."""
    return metric.settings.get("tokeniser") == "rouge" and not _is_chosen(metric)


def _is_chosen(metric: Metric) -> bool:
    return metric.was_given("tokeniser") or metric.was_given("asian") or metric.settings["as-is"]


def _for_unspaced(metrics: Mapping[str, Metric], references: Sequence[str]) -> MetricOptionError:
    text = "".join(references[:200])
    tokenisers = {"To count characters": "char"}
    if _HAN.search(text) and not _KANA.search(text):
        tokenisers = {"For Chinese, as sacreBLEU splits it": "zh"} | tokenisers
    choices = {
        meaning: {
            typed: with_options(typed, metric, _FOR_TER if metric.name == "ter" else {"tokeniser": name})
            for typed, metric in metrics.items()
        }
        for meaning, name in tokenisers.items()
    }
    if all(metric.name == "ter" for metric in metrics.values()):
        choices = {"To count characters": choices["To count characters"]}
    return MetricOptionError(
        f"The references are in a script without spaces, so '{next(iter(metrics.values())).spec}' would "
        "count whole clauses as words. Give the metric language=zh or ja, or a tokeniser.",
        choices,
    )


def refuse_unsplit_scripts(metrics: Mapping[str, Metric], references: Sequence[Sequence[str]]) -> None:
    """A metric over words needs a tokeniser for the references' script, or one that the user names."""
    by_spaces = {typed: m for typed, m in metrics.items() if splits_at_spaces(m) and not _is_chosen(m)}
    for reference in references:
        if by_spaces and unspaced(reference):
            raise _for_unspaced(by_spaces, reference)
    dropping = {typed: metric for typed, metric in metrics.items() if drops_letters_unasked(metric)}
    if dropping and any(map(needs_more_letters, references)):
        tokenisers = {"To keep the letters of any script": "letters"}
        letters = list(filter(str.isalpha, "".join(references[0][:200])))
        if sum(map(str.isascii, letters)) > len(letters) / 2:
            tokenisers["To drop them, and get rouge-score's number"] = "rouge"
        raise MetricOptionError(
            "ROUGE's own tokeniser drops every letter but a to z, and the references have many others.",
            {
                meaning: {typed: with_options(typed, m, {"tokeniser": name}) for typed, m in dropping.items()}
                for meaning, name in tokenisers.items()
            },
        )


def split_on_one_side(name: str, output: Sequence[str], reference: Sequence[str]) -> Fault | None:
    """Where the references were cut into words by a segmenter, and the output was not."""
    if unspaced(output) and not unspaced(reference) and unspaced([x.replace(" ", "") for x in reference]):
        return Fault(
            f"{name} has no spaces between its words, but the references have, so that hardly a word would "
            "match. Split both alike, or give the metric language=zh or tokeniser=char.",
            innocent=None,
        )
    return None
