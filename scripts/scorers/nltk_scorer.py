"""Score one output as the NTS script does (Nisioi et al. 2017), on this environment's Python and NLTK.

This file also runs on Python 2.7, where the script was first run.
"""

from __future__ import division

import re
import warnings
from collections import Counter

import _external
import _punkt

MYPY = False
if MYPY:
    from typing import Any, Callable, Dict, List, Optional, Sequence  # noqa: F401

    from _external import Scores, Texts  # noqa: F401

ORDERS = (1, 2, 3, 4)


def _word_splitter(fetched):
    # type: (Optional[str]) -> Callable[[str], List[str]]
    """NLTK's own, given the one Punkt model that every environment uses."""
    import nltk.tokenize

    place = _punkt.locate(nltk.data.path, _punkt.PUNKT) or fetched
    if not place:
        raise _external.JobError(
            "NLTK's 'punkt_tab' is not on this machine and could not be downloaded. With internet, run "
            "`python -m nltk.downloader -d FOLDER punkt_tab`; then set NLTK_DATA=FOLDER here."
        )
    punkt = _punkt.sentence_tokeniser(place)
    nltk.tokenize.sent_tokenize = lambda text, language="english": punkt.tokenize(text)
    return nltk.tokenize.word_tokenize


def _ngrams(words, order):
    # type: (Sequence[str], int) -> Counter[Any]
    return Counter(tuple(words[i : i + order]) for i in range(len(words) - order + 1))


def bleu(texts, options):
    # type: (Texts, Dict[str, str]) -> Scores
    from nltk.translate import bleu_score

    split = _word_splitter(texts.fetched.get(_punkt.PUNKT))

    def words(line):
        # type: (str) -> List[str]
        return split(line.lower() if options["lowercase"] == "true" else line)

    def measure(references, outputs):
        # type: (List[List[List[str]]], List[List[str]]) -> float
        if not any(outputs):  # early releases divide by the length
            return 0.0
        smoothing = bleu_score.SmoothingFunction().method3
        return 100 * float(bleu_score.corpus_bleu(references, outputs, smoothing_function=smoothing))

    outputs = [words(line) for line in texts.outputs]
    references = [[words(line) for line in lines] for lines in zip(*texts.references)]
    segments, stats = [], []
    for output, theirs in zip(outputs, references):
        segments.append(measure([theirs], [output]))
        precisions = [bleu_score.modified_precision(theirs, output, order) for order in ORDERS]
        stats.append(
            [len(output), bleu_score.closest_ref_length(theirs, len(output))]
            + [precision.numerator for precision in precisions]
            + [precision.denominator for precision in precisions]
        )
    return measure(references, outputs), segments, stats


def _ratio(top, bottom):
    # type: (float, float) -> float
    return top / bottom if bottom else 0.0


def _f1(precision, recall):
    # type: (float, float) -> float
    return _ratio(2 * precision * recall, precision + recall)


def _mean_share(good, of):
    # type: (Counter[Any], Counter[Any]) -> float
    return _ratio(sum(good[ngram] / of[ngram] for ngram in sorted(of)), len(of))


def _weighted(source, output, references, order):
    # type: (List[str], List[str], List[List[str]], int) -> List[Counter[Any]]
    """The source and the output weigh as much as all the references together."""
    return [
        sum((_ngrams(words, order) for words in copies), Counter())
        for copies in ([source] * len(references), [output] * len(references), references)
    ]


def _operations(source, output, references, order):
    # type: (List[str], List[str], List[List[str]], int) -> List[float]
    """The scores for adding, keeping and deleting the n-grams of one order."""
    given, written, wished = _weighted(source, output, references, order)
    added, wanted = set(written) - set(given), set(wished) - set(given)
    well_kept, dropped = given & written & wished, given - written
    return [
        _f1(_ratio(len(added & wanted), len(added)), _ratio(len(added & wanted), len(wanted))),
        _f1(_mean_share(well_kept, given & written), _mean_share(well_kept, given & wished)),
        _mean_share(dropped - wished, dropped),
    ]


def sari(texts, options):
    # type: (Texts, Dict[str, str]) -> Scores
    """NLTK plays no part. It is here so that a study gets both of the script's scores from one scorer."""
    stats = []
    for lines in zip(texts.sources, texts.outputs, *texts.references):
        words = [line.lower().replace("(", "-lrb-").replace(")", "-rrb-").split(" ") for line in lines]
        by_order = [_operations(words[0], words[1], words[2:], order) for order in ORDERS]
        stats.append([100 * sum(scores) / len(ORDERS) for scores in zip(*by_order)] + [1])
    segments = [sum(row[:3]) / 3 for row in stats]
    return sum(segments) / len(segments), segments, stats


_RULES_13A = (
    (r"([!-&(-+/:-@\[-`{-~])", r" \1 "),
    (r"([^0-9])([.,])", r"\1 \2 "),
    (r"([.,])([^0-9])", r" \1 \2"),
    (r"([0-9])-", r"\1 - "),
)


def _split_13a(line):
    # type: (str) -> List[str]
    line = " %s " % line.replace("<skipped>", "")
    for entity, character in (("&quot;", '"'), ("&amp;", "&"), ("&lt;", "<"), ("&gt;", ">")):
        line = line.replace(entity, character)
    for pattern, spaced in _RULES_13A:
        line = re.sub(pattern, spaced, line)
    return line.split()


def corpus_sari(texts, options):
    # type: (Texts, Dict[str, str]) -> Scores
    """runspread's `sari` at its defaults, so that a study can have it beside the script's BLEU on any
    Python.
    """

    def from_counts(counts):
        # type: (Sequence[float]) -> float
        triples = list(zip(counts[0::3], counts[1::3], counts[2::3]))
        return (
            100
            * sum(_f1(_ratio(good, ours), _ratio(good, theirs)) for good, ours, theirs in triples)
            / len(triples)
        )

    stats = []
    for lines in zip(texts.sources, texts.outputs, *texts.references):
        words = [_split_13a(line.lower()) for line in lines]
        add, keep, delete = [], [], []
        for order in ORDERS:
            given, written, wished = _weighted(words[0], words[1], words[2:], order)
            add.append((Counter(set(written) - set(given)), Counter(set(wished) - set(given))))
            keep.append((given & written, given & wished))
            delete.append((given - written, given - wished))
        pairs = add + keep + delete
        stats.append(
            [float(sum(x.values())) for ours, theirs in pairs for x in (ours & theirs, ours, theirs)]
        )
    return from_counts([sum(column) for column in zip(*stats)]), [from_counts(row) for row in stats], stats


if __name__ == "__main__":
    warnings.filterwarnings("ignore", module="nltk.translate")  # one for every short sentence
    _external.main("nltk", {"bleu-nts": bleu, "sari-nts": sari, "sari": corpus_sari}, packages=["nltk"])
