"""A study file, checked: its data, its factors, and the settings of each combination of levels."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from ...errors import InputError, suggest, warn
from ...store.runs import file_state
from ...text.languages import fault
from ..adapters import STAGES
from ..adapters.settings import Settings, Split
from ..environments import Environment, resolve_environment
from ..validation import validate
from ..yaml_file import Key, read_document, study_file
from . import factors
from .code import Code
from .corpora import Corpora
from .declared import content_digest
from .existing import ExistingOutputs
from .factors import Assignment, Cell
from .schema import STUDY_FORMAT, LanguagePair, StudyFile

HELD_OUT = "held-out"  # the test set that a split makes
S = TypeVar("S", bound=Settings)


class Study:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = study_file(path)
        self.document = read_document(self.path)
        raw = self.document.value
        if isinstance(raw, dict) and str(raw.get("format")).isdecimal() and int(raw["format"]) > STUDY_FORMAT:
            raise self.document.error(("format",), "is of a later release of runspread. Upgrade to open it.")
        self.file = validate(StudyFile, raw, self.document)
        self.name = self.file.name
        self._check_languages()
        self.corpora = Corpora(
            self.document, self.file.data, self.file.language.pair if self.file.language else None
        )
        # A command that reports its own scores needs no test data.
        self.test_sets = self.corpora.test_sets or ("test",)
        pattern = self.file.data.outputs
        self.outputs = (
            ExistingOutputs(self.document, pattern, self.test_sets, self.corpora) if pattern else None
        )
        self.factors = factors.read_factors(self.document, self.file, self.outputs)
        self.cells = factors.cells(self.document, self.file, self.factors)
        self._positions = {s: [i for i, f in enumerate(self.factors) if f.stage == s] for s in STAGES}
        if (count := len(self.cells) * len(self.test_sets)) > factors.MAX_CELLS:
            raise self.document.error(("factors",), factors.too_many(count))
        self.varied = {
            (f.stage, *path) for f in self.factors for level in f.levels for path in level.settings
        }
        self._assigned: dict[tuple[str, Cell], dict[factors.Path, Assignment]] = {}
        self._settings: dict[tuple[str, Cell, type], Any] = {}
        self.file_states: dict[str, list[list[int]]] = {}  # of declared files, as they were when hashed
        self._digests: dict[Path, str] = {}
        self.code = Code(self.path.parent, self.path.name)
        self._environments: dict[tuple[str, ...], Environment] = {}
        self.held_out = self.settings("split", self.cells[0], Split).test_share
        self.splitting = self._splitting()
        self.test_sets = (HELD_OUT,) if self.held_out else self.test_sets

    def _splitting(self) -> list[str]:
        """The factors that change what is held out, that of the folds first."""
        found = []
        for factor in (factor for factor in self.factors if factor.stage == "split"):
            varied = {path[0] for level in factor.levels for path in level.settings}
            fixed = {"folds", "test", "stratify"} if self.held_out else {"folds", "test"}
            if shared := varied & fixed:
                raise self.document.error(
                    ("factors", factor.name),
                    f"varies '{min(shared)}', but all systems share the splits. Set it under 'defaults'.",
                )
            if self.held_out and varied & {"fold", "repeat"}:
                if factor.kind != "arbitrary":
                    raise self.document.error(
                        ("factors", factor.name), "draws the test data. Make it arbitrary."
                    )
                found.append(("fold" not in varied, factor.name))
        if self.held_out and self.corpora.test_sets:
            raise self.document.error(
                ("data", "test"),
                "cannot stand beside a split that holds out its own, as the two need different tests. Put "
                "it in "
                "a study of its own, with a subsample or a seed as the factor.",
            )
        if self.settings("split", self.cells[0], Split).folds and ("split", "fold") not in self.varied:
            warn(
                f"{self.document.place(('defaults', 'split'))}: no factor varies 'fold', so one fold is run."
            )
        return [name for _, name in sorted(found)]

    def _check_languages(self) -> None:
        stated: dict[Key, LanguagePair | None] = {("language",): self.file.language}
        for number, entry in enumerate(self.file.data.test):
            if ("data", "test", number) in self.document.lines:
                stated["data", "test", number, "language"] = entry.language
            else:
                stated["data", "test", "language"] = entry.language
        for key, languages in stated.items():
            for message in filter(None, map(fault, dict.fromkeys(languages.pair if languages else ()))):
                raise self.document.error(key, message)

    def _levels_at(self, stage: str, cell: Cell) -> Cell:
        return tuple([cell[i] for i in self._positions[stage]])

    def assigned(self, stage: str, cell: Cell) -> dict[factors.Path, Assignment]:
        """The stage's defaults, overridden by the cell's levels. A null leaves a setting unset."""
        memo = stage, self._levels_at(stage, cell)
        if memo not in self._assigned:
            flat = factors.flatten(self.file.defaults.get(stage, {}), ("defaults", stage))
            for factor, index in zip(self.factors, cell, strict=True):
                for path, assignment in (
                    factor.levels[index].settings.items() if factor.stage == stage else ()
                ):
                    flat = {p: a for p, a in flat.items() if p[: len(path)] != path and path[: len(p)] != p}
                    flat[path] = assignment
            self._assigned[memo] = flat
        return self._assigned[memo]

    def origin(self, stage: str, cell: Cell, key: Key) -> Key:
        """Where a setting of this cell was written, or would be."""
        for path, assignment in self.assigned(stage, cell).items():
            if path[: len(key)] == key or key[: len(path)] == path:
                listed = isinstance(assignment.origin[-1], int)
                if listed and len(key) <= len(path):
                    return assignment.origin
                surplus = 0 if listed else max(len(path) - len(key), 0)
                return (*assignment.origin[: len(assignment.origin) - surplus], *key[len(path) :])
        return ("defaults", stage, *key)

    def error(self, stage: str, cell: Cell, key: Key, message: str) -> InputError:
        return self.document.error(self.origin(stage, cell, key), message)

    def choice(self, stage: str, cell: Cell, setting: str, known: Sequence[str], default: str) -> str:
        """The toolkit or scorer of a cell, which decides what other settings there are."""
        given = self.assigned(stage, cell).get((setting,))
        name = default if given is None or given.value is None else str(given.value)
        if name not in known:
            raise self.error(
                stage, cell, (setting,), f"there is no {setting} '{name}'. {suggest(name, known)}"
            )
        return name

    def settings(self, stage: str, cell: Cell, model: type[S], others: Sequence[type[Settings]] = ()) -> S:
        """`others` are the study's other toolkits. A setting meant for them does not apply here."""
        memo = stage, self._levels_at(stage, cell), model
        if memo not in self._settings:
            nested: dict[str, Any] = {}
            foreign = {name for other in others for name in other.model_fields} - model.model_fields.keys()
            for path, assignment in self.assigned(stage, cell).items():
                if path[0] in foreign:
                    continue
                if path[0] not in model.model_fields and isinstance(assignment.origin[-1], int):
                    raise self.document.error(
                        assignment.origin[:2],
                        f"a list of levels varies the setting '{path[0]}', which '{stage}' does "
                        "not have. Name "
                        f"one with 'setting:', or correct 'stage'. {suggest(path[0], model.model_fields)}",
                    )
                if assignment.value is not None or path[0] not in model.model_fields:
                    within = nested
                    for name in path[:-1]:
                        within = within.setdefault(name, {})
                    within[path[-1]] = assignment.value
            self._settings[memo] = validate(
                model, nested, self.document, lambda k: self.origin(stage, cell, k)
            )
        return self._settings[memo]

    def unused(self, stage: str, cell: Cell, models: Sequence[type[Settings]]) -> None:
        """A stage that a cell skips takes any adapter's settings, but a misspelt one is still an error."""
        known = {name: None for model in models for name in model.model_fields}
        for path in self.assigned(stage, cell):
            if path[0] not in known:
                raise self.error(stage, cell, path[:1], f"unknown key. {suggest(path[0], known)}")

    def declared(self, stage: str, cell: Cell, settings: Settings) -> tuple[dict[str, str], dict[str, str]]:
        """The absolute path and the digest of each file that the settings name."""
        paths, digests = {}, {}
        for name, written in settings.declared_files().items():
            path = (self.path.parent / Path(written).expanduser()).absolute()
            try:
                if path not in self._digests:
                    self.file_states[str(path)] = file_state(str(path))
                    self._digests[path] = content_digest(path)
            except OSError as error:
                message = (
                    f"{error.filename}: {error.strerror}. Correct the path, which counts from the "
                    "study file's folder."
                )
                raise self.error(
                    stage, cell, (name if name in settings.FILES else "files",), message
                ) from None
            paths[name], digests[name] = str(path), self._digests[path]
        return paths, digests

    def environment(
        self, stage: str, cell: Cell, reference: str, packages: Sequence[str], device: str = "cpu"
    ) -> Environment:
        memo = reference, device, *packages
        if memo not in self._environments:
            try:
                self._environments[memo] = resolve_environment(reference, self.path.parent, packages, device)
            except InputError as error:
                cause = None if os.path.exists(self.path.parent / reference) else FileNotFoundError(reference)
                raise self.error(stage, cell, ("env",), str(error)) from cause
        return self._environments[memo]
