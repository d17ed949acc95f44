"""Outputs that exist already: a pattern of files stands in for training and decoding."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from ... import metrics
from ...errors import InputError
from ...metrics.checks import Checker
from ...tables import patterns
from ...text.inputs import one_text
from ...text.steps import apply_steps
from ...text.wrapped import with_field
from ..yaml_file import YamlFile
from .corpora import Corpora

KEY = ("data", "outputs")
TEST_SET = "test_set"


class ExistingOutputs:
    def __init__(
        self, document: YamlFile, pattern: str, test_sets: tuple[str, ...], corpora: Corpora
    ) -> None:
        self._document = document
        self._test_set = cache(corpora.evaluation_set)
        self._checker = cache(self._new_checker)
        self._checked: set[tuple[Path, Checker, tuple[str, ...]]] = set()
        pattern, self._field = with_field(pattern)
        try:
            matches = patterns.match(pattern, document.path.parent)
        except InputError as error:
            raise document.error(KEY, str(error)) from FileNotFoundError(pattern)
        self.fields = [name for name in patterns.fields(pattern) if name != TEST_SET]
        if len(test_sets) > 1 and TEST_SET not in matches[0].levels:
            raise document.error(KEY, "does not say which test set a file is for. Put {test_set} in it.")
        self.files: dict[tuple[str, ...], Path] = {
            (
                match.levels.get(TEST_SET, test_sets[0]),
                *(match.levels[name] for name in self.fields),
            ): match.path
            for match in matches
        }

    def levels(self, name: str) -> list[str]:
        position = 1 + self.fields.index(name)
        return sorted({key[position] for key in self.files}, key=patterns.natural_key)

    def read(self, path: Path, test_set: str) -> list[str]:
        """One line for each item, in the test set's order."""
        texts = self._test_set(test_set)
        try:
            records = one_text(f"{path}#{self._field}" if self._field else path, "").records()
            lines = texts.in_order(records)
        except InputError as error:
            raise self._document.error(KEY, str(error)) from None
        if len(lines) != (expected := len(texts.anchor.lines)):
            raise self._document.error(
                KEY,
                f"{path} has {len(lines)} lines, but its test set has {expected}. They must match line for "
                "line: restore the missing lines, or leave the file out with 'exclude'.",
            )
        return [line.replace("\n", " ") for line in lines]

    def _new_checker(self, test_set: str, specs: tuple[str, ...]) -> Checker:
        texts = self._test_set(test_set)
        chosen = {spec: metrics.parse(spec) for spec in specs}
        return Checker(chosen, texts.sources, texts.references, texts.reference_names)

    def check(self, path: Path, test_set: str, specs: Sequence[str], steps: Sequence[str]) -> None:
        """Refuses a file that would be scored wrongly, before anything runs and whatever is stored for it."""
        checker = self._checker(test_set, tuple(specs))
        quick = tuple(step for step in steps if step != "detokenise")  # which is slow, and mends no fault
        if (path, checker, quick) not in self._checked:
            self._checked.add((path, checker, quick))
            try:
                checker.of_output(str(path), apply_steps(self.read(path, test_set), quick))
            except InputError as error:
                raise self._document.error(KEY, str(error)) from None
