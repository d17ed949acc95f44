"""Checks of an output against its references. Nothing here changes a score.

A *fault* means that a file is not what it would be scored as, so it is refused, unless the metric has
`as-is=true`. A *finding* is a trait of the text that the score rightly reflects, and gives a warning.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from ...errors import InputWarning
from ...text.languages import unspaced
from ...text.lines import count
from ..base import Metric
from ..labels import OverClasses
from .faults import Fault, refusal
from .forms import Forms, sample_of
from .labels import class_faults, number_faults, two_spellings
from .leftovers import Finding, Leftovers, unknown_symbols
from .order import Order
from .scripts import (
    drops_letters_unasked,
    refuse_unsplit_scripts,
    split_on_one_side,
    splits_at_spaces,
    splits_characters,
)

__all__ = [
    "Checker",
    "Finding",
    "drops_letters_unasked",
    "refuse_unsplit_scripts",
    "splits_characters",
    "two_spellings",
]


def _empty_lines(name: str, lines: Sequence[str]) -> str | None:
    if all(map(str.strip, lines)):
        return None
    empty = [number for number, line in enumerate(lines, 1) if not line.strip()]
    return f"{name} has {count(len(empty), 'empty line')}, the first at line {empty[0]}."


class Checker:
    """Reads the references once, for any number of outputs. `metrics` are by their text as it was typed."""

    def __init__(
        self,
        metrics: Mapping[str, Metric],
        sources: Sequence[str] | None,
        references: Sequence[Sequence[str]],
        names: Sequence[str] = (),
    ) -> None:
        # `analogy` scores no text, and says so itself.
        self._metrics = {typed: m for typed, m in metrics.items() if m.reads_text and m.name != "analogy"}
        self._sources = list(sources or ())
        self._references = [list(reference) for reference in references]
        self._names = list(names) or [f"reference {i + 1}" for i in range(len(references))]
        self._forms = Forms(self._names, self._references)
        self._order = (
            Order(self._names[0], self._references[0]) if references else Order("the source", self._sources)
        )

    @cached_property
    def _leftovers(self) -> Leftovers:
        return Leftovers(self._names, self._references)

    def _of_text(self) -> list[Metric]:
        return [metric for metric in self._metrics.values() if not metric.of_labels]

    def _reference_faults(self) -> Iterator[Fault]:
        samples = list(map(sample_of, self._references))
        lengths = [sum(map(len, sample)) / max(len(sample), 1) for sample in samples]
        words = [set(" ".join(sample).lower().split()) for sample in samples]
        for name, length, used in zip(self._names, lengths, words, strict=True):
            in_longest = words[lengths.index(max(lengths))]
            if 0 < length < max(lengths) / 4 and len(used & in_longest) < len(used) / 2:
                yield Fault(f"{name} is far shorter than other references, as labels or ids are. Remove it.")
        # Against the source alone, a metric such as BLEU measures how much an output keeps of it.
        if len(self._references) > 1 or any(metric.needs_source for metric in self._of_text()):
            for name, reference in zip(self._names, self._references, strict=True):
                if sum(map(str.__eq__, reference, self._sources)) > max(3, 0.95 * len(reference)):
                    yield Fault(f"{name} is the same as the source. Give references alone.")
        others = [*zip(self._names[1:], self._references[1:], strict=True), ("The source", self._sources)]
        yield from filter(None, (self._order.fault(name, lines) for name, lines in others))

    @cached_property
    def _first_reference_fault(self) -> Fault | None:
        return next(self._reference_faults(), None) if self._references else None

    def _faults(self, name: str, lines: list[str], metrics: Sequence[Metric]) -> Iterator[Fault]:
        """`metrics` have the same steps, and `lines` have been through them."""
        if len(self._references) == 1 and len(lines) == len(self._references[0]) > 0:
            texts = name, lines, self._names[0], self._references[0]
            for metric in metrics:
                if isinstance(metric, OverClasses):
                    yield from class_faults(metric, *texts)
                elif metric.of_labels:
                    yield from number_faults(*texts)
        of_text = [metric for metric in metrics if not metric.of_labels]
        # A function of the user's own, or a metric of the output alone, may well take any form of text.
        compared = [metric for metric in of_text if metric.needs_references]
        if compared or any(isinstance(metric, OverClasses) for metric in metrics):
            yield from self._forms.faults(name, lines)
        if compared and self._references:
            if self._first_reference_fault:
                yield self._first_reference_fault
            has_steps = bool(metrics[0].settings["steps"])
            yield from self._leftovers.faults(name, lines, "\n".join(lines), has_steps)
            if any(map(splits_at_spaces, compared)):
                yield from filter(None, [split_on_one_side(name, lines, self._references[0])])
        if of_text:
            yield from filter(None, [self._order.fault(name, lines)])

    def _after_steps(self, lines: list[str]) -> Iterator[tuple[list[str], dict[str, Metric]]]:
        """The output as it is scored, for each choice of steps, and the metrics that have those."""
        groups: dict[tuple[str, ...], dict[str, Metric]] = {}
        for typed, metric in self._metrics.items():
            groups.setdefault(metric.settings["steps"], {})[typed] = metric
        for metrics in groups.values():
            yield next(iter(metrics.values())).after_steps(lines), metrics

    def _findings(self, name: str, lines: list[str]) -> Iterator[Finding]:
        text = "\n".join(lines)
        yield from unknown_symbols(name, text)
        if lines == self._sources:
            message = f"{name} is a copy of the source, so its score is that of doing nothing."
            yield Finding("a copy of the source", InputWarning(message))
        if len(self._references) > 1 and lines in self._references:
            twin = self._names[self._references.index(lines)]
            message = f"{name} is the same as {twin}. To score a reference, leave it out of the references."
            yield Finding("a copy of a reference", InputWarning(message))
        if self._references:
            yield from self._leftovers.findings(name, lines, text)

    def of_references(self) -> Iterator[InputWarning]:
        if not self._of_text():
            return
        for name, reference in zip(self._names, self._references, strict=True):
            if empty := _empty_lines(name, reference):
                yield InputWarning(
                    f"{empty} An empty line is a missing reference: the sentence is scored against its other "
                    "references, or against an empty one if it has no other. The option "
                    "empty-references=keep counts it as a reference with no words, as sacreBLEU and EASSE do."
                )
        if any(map(splits_at_spaces, self._of_text())) and any(map(unspaced, self._references)):
            yield InputWarning(
                "The references are written without spaces, so a metric over words needs language=zh or "
                "ja, or tokeniser=char. ter needs asian=true,normalise=true, and chrf nothing."
            )

    def of_output(self, name: str, output: Sequence[str], *, refuse: bool = True) -> list[Finding]:
        """Refuses an output with a fault. Without `refuse`, faults are findings too."""
        findings: dict[str, InputWarning] = {}
        if self._metrics and (empty := _empty_lines(name, output)):
            findings["empty lines"] = InputWarning(f"{empty} Each is scored as an output with no words.")
        for lines, metrics in self._after_steps(list(output)):
            strict = {typed: metric for typed, metric in metrics.items() if not metric.settings["as-is"]}
            # The source is scored as a landmark, in whatever form it has.
            if strict and lines != self._sources:
                for fault in self._faults(name, lines, list(strict.values())):
                    if refuse:
                        raise refusal(fault, strict)
                    findings[fault.cause] = InputWarning(fault.cause)
            if not all(metric.of_labels for metric in metrics.values()):
                findings |= dict(self._findings(name, lines))
        unique = {str(warning): Finding(topic, warning) for topic, warning in findings.items()}
        return list(unique.values())
