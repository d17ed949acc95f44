"""File patterns such as ``out/{system}.seed{run}.txt``, which name files and their factors at once."""

import glob
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError

_FIELD = re.compile(r"\{([^\W\d][\w-]*)\}")


class Match(NamedTuple):
    path: Path
    levels: dict[str, str]


def fields(pattern: str) -> list[str]:
    """The names in braces, each once, in order."""
    return list(dict.fromkeys(_FIELD.findall(pattern)))


def is_pattern(text: object) -> bool:
    return isinstance(text, str | os.PathLike) and bool(fields(os.fspath(text))) and not Path(text).exists()


def natural_key(text: str) -> list[tuple[int, str]]:
    """Sorts ``seed2`` before ``seed10``."""
    parts = re.split(r"([0-9]+)", text)
    return [(int(part), part) if i % 2 else (-1, part) for i, part in enumerate(parts)]


def _escaped(text: str, escape: Callable[[str], str], star: str) -> str:
    return star.join(map(escape, text.split("*")))


def _expression(parts: list[str]) -> re.Pattern[str]:
    groups: dict[str, int] = {}
    pieces = []
    for i, part in enumerate(parts):
        if i % 2 == 0:
            pieces.append(_escaped(part, re.escape, "[^/]*"))
        elif part in groups:
            pieces.append(f"(?P=g{groups[part]})")
        else:
            groups[part] = i
            pieces.append(f"(?P<g{i}>[^/]+)")
    return re.compile("".join(pieces), re.DOTALL)


def read_levels(pattern: str, text: str) -> dict[str, str] | None:
    """The fields' values, if ``text`` fits the pattern."""
    fit = _expression(_FIELD.split(pattern)).fullmatch(text)
    return dict(zip(fields(pattern), fit.groups(), strict=True)) if fit else None


def match(pattern: str | os.PathLike[str], root: Path | None = None, of_folders: bool = False) -> list[Match]:
    """The files, or the folders, that fit, in natural order. A relative pattern starts at ``root`` or here.

    A field or a star matches within one folder or file name, and all else is literal. Where a name splits in
    two ways, earlier fields take the longer part: ``{system}.{run}`` reads ``t5.v1.3`` as ``t5.v1``, ``3``.
    """
    typed = os.fspath(pattern)
    parts = _FIELD.split(Path(os.path.expanduser(typed)).as_posix())
    if len(parts) == 1:
        raise InputError(
            f"{typed}: a pattern needs a field in braces, as in 'out/{{system}}.seed{{run}}.txt'."
        )
    if any(not between for between in parts[2:-1:2]):
        raise InputError(
            f"{typed}: two fields touch, so names cannot be split. Put a separator between them."
        )
    wildcard = "".join("*" if i % 2 else _escaped(part, glob.escape, "*") for i, part in enumerate(parts))
    expression = _expression(parts)
    found: dict[tuple[str, ...], Match] = {}
    for name in sorted(glob.glob(wildcard, root_dir=root), key=natural_key):
        path = Path(root or "", name)
        if (fit := expression.fullmatch(Path(name).as_posix())) and (
            path.is_dir() if of_folders else path.is_file()
        ):
            own = Match(path, dict(zip(fields(typed), fit.groups(), strict=True)))
            first = found.setdefault(fit.groups(), own)
            if first is not own and not of_folders and not path.samefile(first.path):
                raise InputError(
                    f"{typed}: only the * tells {first.path} from {path}. Move away the one that is out of "
                    "date, or put a field in braces in its place."
                )
    if not found:
        raise InputError(
            f"{typed}: no file fits this pattern. {_nearby(Path(root or '', parts[0] + 'x').parent)}"
        )
    return list(found.values())


def _nearby(folder: Path) -> str:
    if not folder.is_dir():
        return f"There is no folder {folder}."
    names = sorted((entry.name for entry in folder.iterdir()), key=natural_key)
    listed = ", ".join(names[:5]) + (", ..." if len(names) > 5 else "")
    return f"The folder {folder} holds: {listed}." if names else f"The folder {folder} is empty."
