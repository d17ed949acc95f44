"""Score outputs against a source and references."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import chain
from typing import Any

from .. import metrics
from ..errors import InputError, InputWarning, WarningKind, warn
from ..metrics.base import Corpus
from ..metrics.batch import score_all
from ..metrics.checks import Checker, Finding, refuse_unsplit_scripts
from ..metrics.overlap.sacre_signatures import written
from ..reporting.screens.score import score_view
from ..results import Records, Score
from ..text.inputs import EvaluationSet, NamedText, Text, Texts, read_evaluation_set, several_texts
from ..text.lines import count

COPY_OF_SOURCE = "(copy of the source)"
_WARNINGS_OF_A_KIND = 3
_MOST_NAMED = 30


class _Warnings:
    """Checks each output. With hundreds of them, a kind of warning is given in full for the first few."""

    def __init__(self, texts: EvaluationSet, chosen: dict[str, metrics.Metric]) -> None:
        self._checker = Checker(chosen, texts.sources, texts.references, texts.reference_names)
        self._outputs_with: dict[str, list[str]] = {}
        self._first_with: dict[int, str] = {}
        for warning in self._checker.of_references():
            warn(str(warning), warning.kind)

    def check(self, name: str, lines: list[str]) -> None:
        findings = self._checker.of_output(name, lines)
        if (twin := self._first_with.setdefault(hash("\n".join(lines)), name)) != name:
            message = f"{name} is identical to {twin}. If they are different runs, the seed may be ignored."
            findings.append(Finding("identical outputs", InputWarning(message)))
        for topic, warning in findings:
            self._outputs_with.setdefault(topic, []).append(name)
            if len(self._outputs_with[topic]) <= _WARNINGS_OF_A_KIND:
                warn(str(warning), warning.kind)

    def finish(self) -> None:
        for topic, names in self._outputs_with.items():
            if rest := names[_WARNINGS_OF_A_KIND:]:
                named = ", ".join(rest[:_MOST_NAMED]) + (", ..." if len(rest) > _MOST_NAMED else "")
                more = count(len(rest), "more output")
                warn(f"The same holds for {more}: {topic}. They are {named}.", WarningKind.REMARK)


def _with_steps(spec: str, steps: Sequence[str]) -> metrics.Metric:
    metric = metrics.parse(spec)
    if not steps or not metric.reads_text:
        return metric
    if metric.was_given("steps"):
        raise InputError(f"Metric '{spec}' has steps of its own. Give them there or with --step, not both.")
    return metric.replace({"steps": tuple(steps)})


def _row(
    scorer: metrics.Prepared, result: metrics.Result, lines: list[str], per_sentence: bool
) -> dict[str, Any]:
    row: dict[str, Any] = {"score": result.score, "signature": result.signature, "parts": result.parts}
    if not scorer.skips_references and (theirs := written(scorer.metric, scorer.signature)):
        row["sacrebleu_signature"] = theirs
    if per_sentence:
        row |= {"segments": result.segments.tolist(), "stats": result.stats.tolist()}
        row |= {"items": ids} if (ids := scorer.metric.item_ids(lines)) else {}
    return row


def _read(
    outputs: list[NamedText], texts: EvaluationSet, chosen: dict[str, metrics.Metric], copy_source: bool
) -> Iterator[tuple[str, list[str]]]:
    warnings = _Warnings(texts, chosen)
    for output in outputs:
        if any(one.reads_text for one in chosen.values()):
            lines = texts.read_output(output)
            warnings.check(output.name, lines)
        else:
            lines = output.read()
        yield output.name, lines
    warnings.finish()
    if copy_source:
        yield COPY_OF_SOURCE, texts.sources or []


def score(
    outputs: Texts,
    *,
    metric: str | Sequence[str],
    source: Text | None = None,
    references: Texts | None = None,
    test_set: str | None = None,
    step: str | Sequence[str] = (),
    per_sentence: bool = False,
    copy_source: bool = False,
) -> Records[Score]:
    """Score outputs. docs/metrics.md says how each metric is computed, and which library's number it gives.

    A text is a path or a list of lines.

    Args:
        outputs, references: one text, a list of texts, or a dict from names to texts. Each reference is a
            text with a line for every segment, as sacreBLEU takes them.
        source: the text that the system was given.
        metric: a name, ``NAME:option=value,...`` or a signature; or a list of them.
        test_set: the name of a public test set, in place of ``source`` and ``references``.
        step: post-processing steps to apply to each output, in order. The signatures record them.
        per_sentence: add ``segments``, each sentence's score, and ``stats``, its additive statistics.
        copy_source: also score the source, as the output of a system that does nothing.

    Returns:
        A list with a dict for each output and metric: ``output``, ``metric``, ``score``, ``signature``,
        ``parts``, and ``sacrebleu_signature`` where sacreBLEU gives the same score.

    Example:
        >>> import runspread
        >>> outputs, references = ["a b c d e", "x x x x x"], ["a b c d e", "f g h i j"]
        >>> round(runspread.score(outputs, references=references, metric="bleu")[0]["score"], 2)
        50.0
    """
    steps = [step] if isinstance(step, str) else list(step)
    chosen = {spec: _with_steps(spec, steps) for spec in ([metric] if isinstance(metric, str) else metric)}
    named = several_texts(outputs, "output")
    if not chosen or not named:
        raise InputError("Give at least one output and one metric.")
    reads_text = {one.reads_text for one in chosen.values()}
    if len(reads_text) > 1:
        raise InputError("Metric 'column' reads scores where the others read text. Run it by itself.")
    texts = read_evaluation_set(source, references, test_set, named)
    chosen = {spec: one.in_language(texts.language) for spec, one in chosen.items()}
    refuse_unsplit_scripts(chosen, texts.references)
    if copy_source and (texts.sources is None or reads_text == {False}):
        raise InputError("--copy-source needs --source or --test-set, and a metric that reads text.")

    labels = [output.label for output in named] + ([COPY_OF_SOURCE] if copy_source else [])
    read = _read(named, texts, chosen, copy_source)
    first = next(read)  # before the references are prepared, so that a wrong file is refused at once
    corpus = Corpus(texts.sources, texts.references)
    scorers = [metrics.Prepared(one, corpus) for one in chosen.values()]
    with closing(score_all(scorers, chain([first], read), len(labels))) as scored:
        rows = [
            {"output": label, "metric": typed} | _row(scorer, result, lines, per_sentence)
            for label, (lines, results) in zip(labels, scored, strict=True)
            for typed, scorer, result in zip(chosen, scorers, results, strict=True)
        ]
    return Records(rows, lambda: score_view(rows))
