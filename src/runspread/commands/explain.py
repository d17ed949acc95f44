"""Find the settings behind a published number, or the causes of a gap between two scores."""

from collections.abc import Sequence
from typing import Any

from .. import metrics
from ..errors import InputError, warn
from ..explaining.gap import Side, split_gap
from ..explaining.search import Published, search
from ..metrics.base import Corpus
from ..metrics.checks import Checker
from ..text.inputs import Text, Texts, read_evaluation_set, several_texts


def explain(
    outputs: Texts,
    *,
    metric: str | Sequence[str],
    published: str | float | None = None,
    source: Text | None = None,
    references: Texts | None = None,
    test_set: str | None = None,
) -> dict[str, Any]:
    """Texts and metrics are given as to ``score``.

    With ``published``, one output and one metric: search the metric's variants, their settings and the
    post-processing steps. The result has ``matches``, simplest first, the ``nearest`` misses, ``tried`` and
    ``chance``. Give the number as text to keep its trailing zeros: 85.60 as a float has one decimal.

    Without it, two outputs or two metrics: the result has ``first``, ``second``, their ``gap`` and its
    ``causes``.
    """
    chosen = [metrics.parse(spec) for spec in ([metric] if isinstance(metric, str) else metric)]
    named = several_texts(outputs, "output")
    shape = len(named), len(chosen)
    if shape not in ([(2, 1), (1, 2), (2, 2)] if published is None else [(1, 1)]):
        raise InputError(
            "Give one output, one --metric and --published, to search for a number; or two outputs or two "
            "--metric and no --published, to split the gap between them."
        )
    printed = None if published is None else Published.read(published)
    texts = read_evaluation_set(source, references, test_set, named)
    chosen = [one.in_language(texts.language) for one in chosen]
    lines = [texts.read_output(output) if chosen[0].reads_text else output.read() for output in named]
    if chosen[0].reads_text:
        by_spec = {one.spec: one for one in chosen}
        checker = Checker(by_spec, texts.sources, texts.references, texts.reference_names)
        warnings = list(checker.of_references())
        for output, text in zip(named, lines, strict=True):
            # A fault may be the very cause of the number that is to be explained.
            warnings += [finding.warning for finding in checker.of_output(output.name, text, refuse=False)]
        for warning in warnings:
            warn(str(warning), warning.kind)
    corpus = Corpus(texts.sources, texts.references)
    if printed:
        return search(chosen[0], corpus, lines[0], printed)
    first, second = (Side(named[i].label, lines[i], chosen[i]) for i in (0, -1))
    return split_gap(first, second, corpus)
