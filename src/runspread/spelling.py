"""Messages name options as flags. While a program calls a public function, they name its keywords instead.

A flag takes the next word as its value only where that word can be nothing else: see `_VALUE`. So a message
gives a user's own name for something as `--fixed=NAME`.
"""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from enum import Enum, auto

_CHOICES = (
    "new-items|test-set|new-tasks|item-only|auto|none|better|not-worse|non-inferior|equivalent|best|last"
)
_VALUE = (
    r"'[^'\n]*'"  # quoted
    r"|-?\d+(?:\.\d+)?(?:e[-+]?\d+)?(?![\w-])"  # a number
    r"|[\w.-]+[=@^]\S*[^\s.,:;)]"  # as in system=a and pass@5
    r"|[A-Z]{2,}\b"  # a placeholder
    rf"|(?:{_CHOICES})(?![\w-])"
)
# A command between backticks is for a shell, and stays as it is.
_FLAG = re.compile(
    rf"`[^`\n]*`|(?<![^\s(])--(?P<name>[a-z][a-z-]*[a-z])(?![\w/-])"
    rf"(?:=(?P<joined>'[^'\n]*'|\S*[^\s.,:;)])| (?P<next>{_VALUE}))?"
)


class Takes(Enum):
    """What a keyword's value is."""

    SWITCH = auto()
    NUMBER = auto()
    TEXT = auto()


@dataclass(frozen=True)
class Respeller:
    """Turns flags into the keywords of one function. Flags that it has no keyword for stay."""

    keywords: Mapping[str, Takes]

    def _assignment(self, keyword: str, values: Sequence[str]) -> str:
        if not values:
            return f"{keyword}=True"
        is_number = self.keywords.get(keyword) is Takes.NUMBER
        literals = [value if is_number else repr(value) for value in values]
        return f"{keyword}={literals[0]}" if len(literals) == 1 else f"{keyword}=[{', '.join(literals)}]"

    def _respelled(self, flag: re.Match[str]) -> str:
        keyword = (flag["name"] or "").replace("-", "_")
        if keyword not in self.keywords:
            return flag[0]
        value = flag["joined"] or flag["next"]
        if value is not None:
            return self._assignment(keyword, [value.removeprefix("'").removesuffix("'")])
        return self._assignment(keyword, []) if self.keywords[keyword] is Takes.SWITCH else f"`{keyword}`"

    def __call__(self, message: str) -> str:
        """As in "`claim` needs over='task'", for "--claim needs --over=task"."""
        return _FLAG.sub(self._respelled, message)

    def arguments(self, words: Sequence[str]) -> str:
        """As in "run=['seed', 'fold'], paired=True", for the words of a command line."""
        values: dict[str, list[str]] = {}
        for word in words:
            flag, equals, value = word.partition("=")
            if flag.startswith("--"):
                current = values.setdefault(flag[2:].replace("-", "_"), [])
                current += [value] if equals else []
            else:
                current.append(word)
        if values.keys() - self.keywords.keys():
            return shlex.join(words)
        return ", ".join(self._assignment(keyword, given) for keyword, given in values.items())


_current: ContextVar[Respeller | None] = ContextVar("respeller", default=None)


def respeller() -> Respeller | None:
    """That of the public function at work. There is none under the command line."""
    return _current.get()


@contextmanager
def spelled_by(chosen: Respeller | None) -> Iterator[None]:
    token = _current.set(chosen)
    try:
        yield
    finally:
        _current.reset(token)
