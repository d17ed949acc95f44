"""Analogy questions: four words on a line, under section lines such as ``: capitals``."""

from collections.abc import Sequence
from typing import NamedTuple

from ..errors import InputError
from ..text.lines import count


class AnalogyQuestion(NamedTuple):
    section: str
    words: tuple[str, ...]  # a is to b as c is to d

    @property
    def text(self) -> str:
        return " ".join(self.words)


def parse_questions(lines: Sequence[str], name: str) -> list[AnalogyQuestion]:
    questions, section = [], ""
    for number, line in enumerate(lines, 1):
        words = line.split()
        if not words:
            continue
        if words[0] == ":" or (words[0].startswith(":") and len(words) != 4):
            section = " ".join(words).lstrip(": ")
        elif len(words) == 4:
            questions.append(AnalogyQuestion(section, tuple(words)))
        else:
            raise InputError(
                f"{name}, line {number}: {' '.join(words)[:60]!r} has {count(len(words), 'word')}, and a "
                "question has four, as in 'Athens Greece Oslo Norway'. Separate them with spaces, join a "
                "phrase with '_', and start a section's line with ': '."
            )
    if not questions:
        raise InputError(f"{name}: there are no questions. Write four words on each line.")
    return questions
