"""A study's folder under results/studies: its manifest, its layout, its tables and its runs' records."""

import json
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import InputError, InputWarning, quietly
from ..system.display import is_formula
from ..text.lines import read_lines
from . import migrations
from .files import FORMAT, STUDIES, digest, read_json, write_json
from .layout import Layout, RowEntry, chain_of, stage_of, stages_in_order
from .runs import checksum, read_job
from .warnings import stored_warnings

if TYPE_CHECKING:
    import pandas as pd

_ANEW = "Run the study again to write it anew."
_ANALYSED = ("scores.tsv", "factors.tsv", "segments.tsv.gz", "sources.tsv.gz", "trials.tsv", "baselines.tsv")
_NEVER_TEXT = ["score", "stats", "eval_id"]
_MOST_STUDY_BYTES, _MOST_EVENTS, _DEEPEST = 4 * 2**20, 100_000, 50  # in the search for a study file's name
_COPYING_SECONDS = 5  # within which the files of one copy get their times


def escaped(cell: str) -> str:
    """With an apostrophe in front if a spreadsheet would run it, or if that is how it looks already."""
    return f"'{cell}" if is_formula(cell.lstrip("'")) else cell


def _unescaped(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and is_formula(cell.lstrip("'")) else cell


def flatten(settings: dict[str, Any], prefix: str = "") -> dict[str, str]:
    flat: dict[str, str] = {}
    for name, value in settings.items():
        if isinstance(value, dict) and value:
            flat |= flatten(value, f"{prefix}{name}.")
        else:
            flat[prefix + name] = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return flat


@dataclass(frozen=True)
class RunRecord:
    stage: str
    settings: dict[str, str]
    done: dict[str, Any]

    @property
    def seconds(self) -> float:
        """Failed and interrupted attempts included."""
        return self.done.get("seconds", 0) + self.done.get("earlier_seconds", 0)

    @property
    def gpu(self) -> dict[str, Any]:
        return self.done.get("hardware", {}).get("gpu") or {}

    @property
    def hardware(self) -> str:
        found = self.done.get("hardware", {})
        parts = [found.get("processor") or found.get("machine") or "an unnamed processor"]
        parts += [f"{found['cores']} cores"] if found.get("cores") else []
        parts += [f"{found['memory_bytes'] / 2**30:.0f} GiB"] if found.get("memory_bytes") else []
        machine = ", ".join(parts)
        return f"{self.gpu.get('name', 'an unnamed GPU')} ({machine})" if self.gpu else machine


class StoredStudy:
    """What is not there is empty, as when the tables were copied without their runs, or there is no study."""

    def __init__(self, folder: str | Path | None = None) -> None:
        self.folder = None if folder is None else Path(folder)
        self.manifest: dict[str, Any] = migrations.upgraded_manifest(self._json("manifest.json"))
        self._tables_format = migrations.tables_format(self.manifest)
        if self._tables_format > migrations.TABLES_FORMAT:
            raise InputError(
                f"{folder}: its tables were written by a later release of runspread. Upgrade it."
            )

    def path(self, name: str) -> Path:
        assert self.folder
        return self.folder / name

    def has(self, name: str) -> bool:
        return self.folder is not None and self.path(name).is_file()

    def _json(self, name: str) -> Any:
        return read_json(self.path(name), f"Delete it. {_ANEW}") if self.has(name) else {}

    @cached_property
    def layout(self) -> Layout:
        return migrations.upgraded_layout(self._json("layout.json"))

    @property
    def warnings(self) -> list[InputWarning]:
        return stored_warnings(self.manifest)

    @cached_property
    def root(self) -> Path:
        """The folder that holds results/, which may be a link."""
        linked = self.path("").absolute().parent.parent.parent
        return linked if (linked / STUDIES).is_dir() else self.path("").resolve().parent.parent.parent

    @property
    def rows(self) -> list[RowEntry]:
        return self.layout.get("rows", [])

    def levels(self, row: RowEntry) -> dict[str, str]:
        return dict(zip((factor["name"] for factor in self.layout["factors"]), row["levels"], strict=True))

    @cached_property
    def runs(self) -> dict[str, RunRecord]:
        """The finished stage runs by folder, from the first stage to the last."""
        stages = stages_in_order(self.layout) if self.rows else []
        found = {}
        for run in sorted(self.layout.get("parents", {}), key=lambda run: stages.index(stage_of(run))):
            if stage_of(run) != "data" and (done := self.root / run / "done.json").is_file():
                settings = flatten(read_job(str(done.parent)).get("settings", {}))
                found[run] = RunRecord(stage_of(run), settings, read_json(done))
        return found

    def chain(self, folder: str) -> list[RunRecord]:
        """The finished runs that led to this one, and itself, earliest first."""
        return [self.runs[run] for run in chain_of(self.layout, folder) if run in self.runs]

    def table(self, name: str, needed: Iterable[str] = ()) -> "pd.DataFrame":
        """Every cell is text."""
        import pandas as pd

        path = self.path(name)
        try:
            frame = pd.read_csv(path, sep="\t", dtype=str, na_filter=False, encoding="utf-8-sig")
        except (ValueError, OSError, EOFError, zlib.error) as error:
            raise InputError(f"{path}: cannot be read ({str(error).strip()}). {_ANEW}") from None
        if absent := [column for column in needed if column not in frame]:
            raise InputError(f"{path}: the column '{absent[0]}' is missing. {_ANEW}")
        if self._tables_format < migrations.TABLES_FORMAT:
            return migrations.upgraded_table(name, frame)
        for column in frame.columns.difference(_NEVER_TEXT):
            if any(cell.startswith("'") for cell in frame[column].unique()):
                frame[column] = frame[column].map(_unescaped)
        return frame

    def table_rows(self, name: str) -> list[dict[Any, str]]:
        return self.table(name).to_dict("records") if self.has(name) else []

    def damaged(self) -> list[str]:
        """The files that are gone, or are not what was written."""
        names = self._changed(self.manifest.get("checksums", _ANALYSED))
        names += [name for name in ("manifest.json", "layout.json", "comparisons.csv") if not self.has(name)]
        return [str(self.path(name)) for name in names]

    def _changed(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if not self._is_as_written(name)]

    def _is_as_written(self, name: str) -> bool:
        if checksums := self.manifest.get("checksums"):
            return name not in checksums or (
                self.has(name) and checksum(str(self.path(name))) == checksums[name]
            )
        if not self.rows or not self.has(name):
            return True
        whole = bool(self.manifest) and not self.manifest.get("missing")
        try:
            return migrations.agrees_with_runs(name, self.table(name), self.layout, self.root, whole)
        except InputError:
            return False

    def check_whole(self) -> None:
        """Refuses tables that were edited, cut short or deleted since the study wrote them."""
        if self._changed_tables:
            raise InputError(
                f"{self.path(self._changed_tables[0])} is missing, or was edited or cut short since the "
                "study wrote it. Run the study again, or `runspread rebuild`, to write it anew. To analyse a "
                "table of your own making, keep it in another folder."
            )

    @cached_property
    def _changed_tables(self) -> list[str]:
        return self._changed(_ANALYSED)

    def is_older_than(self, file: Path) -> bool:
        """Whether the file was changed after the tables were written, as far as their times tell."""
        written = self.path("layout.json").stat().st_mtime
        return file.stat().st_mtime > written + _COPYING_SECONDS

    def has_scores(self) -> bool:
        return any(row.get("score") for row in self.table_rows("scores.tsv"))


def stored_studies(directory: str | os.PathLike[str] = "") -> list[StoredStudy]:
    """Those that have tables, the latest first."""
    layouts = sorted(Path(directory, STUDIES).glob("*/layout.json"), key=os.path.getmtime, reverse=True)
    return [StoredStudy(path.parent) for path in layouts]


def note_uses(layout: Layout) -> None:
    """One file for each study file, so that two studies of one name both keep their runs from `clean`."""
    uses = {"format": FORMAT, "study_file": layout["study_file"], "runs": list(layout["parents"])}
    write_json(f"{STUDIES}/{layout['name']}/.uses-{digest(uses['study_file'])[:12]}.json", uses, indent=None)


def noted_uses(folder: Path | None = None) -> Iterator[tuple[str, list[str]]]:
    """Each study file that has run, with its runs: of one study's folder, or of all."""
    paths = folder.glob(".uses-*.json") if folder else Path(STUDIES).glob("*/.uses-*.json")
    for uses in map(read_json, paths):
        yield uses["study_file"], uses["runs"]


def _top_level_name(text: str) -> str | None:
    """Reads no further than it must, so that a huge or endlessly nested file costs little."""
    import yaml

    depth, top = 0, []
    anchors: dict[str | None, str] = {}
    with suppress(yaml.YAMLError):
        for event in islice(yaml.parse(text, yaml.BaseLoader), _MOST_EVENTS):
            if isinstance(event, yaml.ScalarEvent):
                anchors[event.anchor] = event.value
            if depth == 1 and isinstance(event, yaml.NodeEvent):  # keys and values take turns
                top.append(
                    None if isinstance(event, yaml.CollectionStartEvent) else anchors.get(event.anchor)
                )
                if len(top) % 2 == 0 and top[-2] == "name":
                    return top[-1]
            if isinstance(event, yaml.CollectionStartEvent):
                depth += 1
            elif isinstance(event, yaml.CollectionEndEvent):
                depth -= 1
            if depth > _DEEPEST:
                break
    return None


def name_in(study_file: Path) -> str:
    with quietly():
        name = _top_level_name("\n".join(read_lines(study_file, _MOST_STUDY_BYTES)))
    if not name:
        raise InputError(
            f"{study_file}: not a study file with a 'name'. Give a study's file or results folder."
        )
    return name


def _named_in(study_file: Path) -> Path:
    folder = Path(STUDIES, name_in(study_file))
    if not os.path.isfile(folder / "scores.tsv"):
        raise InputError(
            f"{study_file}: there are no results in {folder}. Run the study from this folder first."
        )
    return folder


def study_folder(given: object) -> Path | None:
    """The folder that ``given`` stands for: itself, its scores.tsv, or its study file. None for anything
    else."""
    if not isinstance(given, str | os.PathLike):
        return None
    path = Path(given)
    if path.suffix.lower() in (".yaml", ".yml") and path.is_file():
        return _named_in(path)
    if os.fspath(given) and path.is_dir():
        if not (path / "scores.tsv").is_file():
            raise InputError(
                f"{path}: a folder with no scores.tsv. Give a finished study "
                f"(results/studies/NAME), a harness's logs, a table, "
                "or a pattern such as 'out/{system}.seed{run}.txt'."
            )
        return path
    is_scores = path.name == "scores.tsv" and path.is_file() and path.with_name("factors.tsv").is_file()
    return path.parent if is_scores else None
