"""Outputs that exist already: a pattern of files stands in for training and decoding."""

from pathlib import Path

from ...errors import InputError
from ...tables import patterns
from ...text.lines import read_lines
from ...text.wrapped import field_of, with_field
from ..yaml_file import YamlFile

KEY = ("data", "outputs")
TEST_SET = "test_set"


class ExistingOutputs:
    def __init__(self, document: YamlFile, pattern: str, test_sets: tuple[str, ...]) -> None:
        self._document = document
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

    def read(self, path: Path, expected: int) -> list[str]:
        try:
            lines = read_lines(path)
            if self._field:  # a study stores one line for each item
                lines = [" ".join(text.split("\n")) for text in field_of(lines, str(path), self._field)]
        except InputError as error:
            raise self._document.error(KEY, str(error)) from None
        if len(lines) != expected:
            raise self._document.error(
                KEY,
                f"{path} has {len(lines)} lines, but its test set has {expected}. They must match line for "
                "line: restore the missing lines, or leave the file out with 'exclude'.",
            )
        return lines
