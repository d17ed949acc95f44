"""Whether labelled data can be learned from and scored: its classes, or its numbers."""

from collections.abc import Iterator

from ...errors import InputError, warn
from ...metrics.checks import two_spellings
from ...metrics.labels import are_classes, as_label, as_numbers
from ..adapters.settings import Split, Targets
from ..study.checked import HELD_OUT, Study
from ..study.factors import Cell
from ..study.lines import Column
from ..yaml_file import Key
from .data import DataRuns


def _targets(study: Study) -> Iterator[tuple[Key, str, Column]]:
    for name, corpus in study.corpora.read().items():
        if lines := corpus.get("target") or corpus.get("reference1"):
            yield ("data", name if name in ("train", "dev") else "test"), name.rpartition(":")[2], lines


def _check_known(study: Study, known: set[str]) -> None:
    for key, name, lines in _targets(study):
        for number, line in enumerate(lines, 1):
            if as_label(line) not in known or not line.strip():
                raise study.document.error(
                    key,
                    f"item {number} of {name} has the label '{line[:40]}', which is none of the training "
                    "data's "
                    f"({', '.join(sorted(known - {''})[:8])}). Correct it, or the column that is read.",
                )


def check_targets(study: Study, runs: DataRuns, cell: Cell, kind: Targets) -> None:
    if kind == "numbers":
        for key, name, lines in _targets(study):
            try:
                as_numbers(list(lines), f"the targets of {name}")
            except InputError as error:
                raise study.document.error(key, str(error)) from None
        return
    labels = study.corpora.read().get("train", {}).get("target", [])
    known = set(map(as_label, labels))
    if (kind == "classes" or are_classes(list(labels))) and (pair := two_spellings(map(as_label, labels))):
        raise study.document.error(
            ("data", "train"),
            f"has the labels '{pair[0][:40]}' and '{pair[1][:40]}', which would be learned and scored as two "
            "classes. Write the label one way. If they are two, rename one.",
        )
    if not known or (kind == "answers" and len(known) > max(2, len(labels) / 20)):
        return
    _check_known(study, known)
    if not (settings := study.settings("split", cell, Split)).active():
        return
    data = runs.of(cell).runs
    which = f"fold {settings.fold}" if settings.folds else "the split"
    for name, role in (("train", "target"), ("dev", "target"), (f"references:{HELD_OUT}", "reference1")):
        if name in data and (lacking := known - set(map(as_label, runs.text_of(data[name])[role]))):
            fix = "Use fewer folds, or drop so rare a class" if settings.stratify else "Set 'stratify: true'"
            part = {"train": "training", "dev": "dev"}.get(name, "test")
            message = f"the {part} part of {which} has no item of the class '{min(lacking)[:40]}'. {fix}."
            if name == "train":
                raise study.document.error(("defaults", "split"), message)
            warn(f"{study.document.place(('defaults', 'split'))}: {message}")
