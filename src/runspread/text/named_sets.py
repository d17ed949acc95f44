"""Test sets by name: the catalogue's, and sacreBLEU's. One for translation is NAME:SOURCE-TARGET."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import InputError, suggest
from . import catalogue
from .languages import Languages
from .lines import read_lines


@dataclass(frozen=True)
class NamedSet:
    """Each file is a key of the catalogue, or a path where sacreBLEU has put it."""

    name: str
    source: str | Path
    references: tuple[str | Path, ...]
    languages: Languages | None = None
    labels: tuple[str | Path, ...] = ()
    """Side by side, they give each line's domain, if it has one, and its document."""


def local(file: str | Path) -> Path:
    return file if isinstance(file, Path) else catalogue.fetch(file)


def _pair(name: str, wanted: str, known: list[str]) -> Languages:
    if wanted not in known:
        fault = f"has no pair {wanted}" if wanted else "needs a language pair"
        raise InputError(
            f"The test set '{name}' {fault}. Write {name}:PAIR, with one of: {', '.join(known)}."
        )
    return Languages(*wanted.split("-", 1))


def _from_catalogue(name: str, found: dict[str, Any], pair: Languages | None) -> NamedSet:
    def key(path: str) -> str:
        return f"{found['folder']}/{path.format(**pair._asdict()) if pair else path}"

    references, labels = (tuple(map(key, found.get(role, ()))) for role in ("references", "labels"))
    return NamedSet(name, key(found["source"]), references, pair, labels)


def _from_sacrebleu(name: str, dataset: Any, pair: Languages) -> NamedSet:
    key = "-".join(pair)
    try:
        files = dict(zip(dataset.fieldnames(key), map(Path, dataset.get_files(key)), strict=True))
        references = tuple(map(Path, dataset.get_reference_files(key)))
    except (Exception, SystemExit) as error:  # it raises anything, and exits on a wrong checksum
        raise InputError(
            f"sacreBLEU could not get {name}:{key} ({error}). Without internet, run `sacrebleu -t {name} -l "
            f"{key} --echo src` elsewhere, copy its ~/.sacrebleu here, and name that folder in SACREBLEU."
        ) from None
    filled = [f for f in ("domain", "genre", "docid") if f in files and all(read_lines(files[f]))]
    labels = tuple(files[field] for field in filled[-2:]) if "docid" in filled else ()
    return NamedSet(name, files["src"], references, pair, labels)


def catalogue_name(typed: str) -> str:
    """As the catalogue would spell it. EASSE's names, with '_test' in them, work too."""
    return "-".join(part for part in typed.strip().lower().replace("_", "-").split("-") if part != "test")


def find(typed: str, languages: Languages | None = None) -> NamedSet:
    """`languages` choose the pair where the name does not."""
    name, wanted = re.fullmatch(  # type: ignore[union-attr]
        r"(.*?)(?:[:/. _-]([a-z]{2,3}-[a-z]{2,3}))?", typed.strip().lower(), re.DOTALL
    ).groups("")
    ours = catalogue_name(name)
    found = catalogue.test_sets().get(ours, {})
    pairs = found.get("pairs", [])
    if found and not pairs and not wanted:
        return _from_catalogue(ours, found, None)
    wanted = wanted or (str(languages) if languages and languages.translates else found.get("default", ""))
    if wanted in pairs:
        return _from_catalogue(ours, found, _pair(ours, wanted, pairs))
    from sacrebleu.dataset import DATASETS

    if theirs := {key.lower(): key for key in DATASETS}.get(name):
        return _from_sacrebleu(
            theirs, DATASETS[theirs], _pair(theirs, wanted, list(DATASETS[theirs].langpairs))
        )
    if pairs:
        _pair(ours, wanted, pairs)
    fix = suggest(ours, catalogue.test_sets())
    raise InputError(f"There is no test set '{typed}'. {fix} sacreBLEU's work too, as in wmt22:en-de.")


def read_labels(name: str, texts: list[list[str]]) -> dict[str, list[str]]:
    """Each line's `document`, and its `domain` where a tab-separated column comes before that."""
    rows = [[cell.strip() for cell in "\t".join(cells).split("\t")] for cells in zip(*texts, strict=True)]
    while rows and not any(rows[-1]):
        rows.pop()
    for number, row in enumerate(rows, 1):
        if not all(row) or len(row) != min(len(rows[0]), 2):
            raise InputError(
                f"{name}, line {number}: every line needs a document's id, or every line a domain, "
                "a tab and the id."
            )
    return dict(zip(("document", "domain"), reversed(list(map(list, zip(*rows, strict=True)))), strict=False))
