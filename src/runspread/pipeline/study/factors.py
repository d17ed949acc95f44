"""Factors, their levels, and the combinations of them that a study runs."""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ...errors import suggest
from ...text.visible import visible
from ..yaml_file import Key, Plain, YamlFile, dotted
from . import schema
from .existing import KEY, ExistingOutputs
from .trials import trials

Path = tuple[str, ...]
Cell = tuple[int, ...]  # the index of one level of each factor
MAX_CELLS = 100_000
_MOST_LISTED = 1_000_000  # before `exclude` is applied


@dataclass(frozen=True)
class Assignment:
    value: Any
    origin: Key  # where the user wrote it


@dataclass(frozen=True)
class Level:
    label: str
    settings: Mapping[Path, Assignment]


@dataclass(frozen=True)
class Factor:
    name: str
    kind: str
    stage: str
    levels: tuple[Level, ...]
    ranges: str = ""  # in words, where the levels were drawn

    @property
    def labels(self) -> list[str]:
        return [level.label for level in self.levels]


def flatten(settings: Mapping[str, Any], origin: Key, within: Path = ()) -> dict[Path, Assignment]:
    """One entry for each single setting, so that two factors can set different `options`."""
    flat: dict[Path, Assignment] = {}
    for name, value in settings.items():
        if isinstance(value, dict):
            flat |= flatten(value, (*origin, name), (*within, name))
        else:
            flat[(*within, name)] = Assignment(value, (*origin, name))
    return flat


def _listed_level(document: YamlFile, key: Key, setting: Path, value: Any) -> Level:
    items = value if isinstance(value, list) else [value]
    if any(isinstance(item, dict | list) for item in items):
        raise document.error(key, "is not a plain value. Give each level a label: 'levels: {LABEL: {...}}'.")
    label = "+".join("default" if item is None else item for item in items) if items else "none"
    return Level(label, {setting: Assignment(value, key)})


def _field_factor(document: YamlFile, name: str, entry: schema.FactorSection, found: list[str]) -> Factor:
    """A factor that is a field of the pattern of existing outputs. Its levels set nothing."""
    key: Key = ("factors", name, "levels")
    labels = found if entry.levels is None else entry.levels
    if not isinstance(labels, list):
        raise document.error(key, "takes a list, since this factor is a field of the pattern of outputs.")
    for label in labels:
        if label not in found:
            raise document.error(key, f"no file has '{label}' for {{{name}}}. {suggest(str(label), found)}")
    levels = tuple(Level(str(label), {}) for label in dict.fromkeys(labels))
    _check_labels(document, key[:-1], list(levels))
    return Factor(name, entry.kind, entry.stage or "train", levels)


def _check_labels(document: YamlFile, key: Key, levels: list[Level]) -> None:
    seen = set()
    for level in levels:
        if not level.label.strip() or any(ord(character) < 32 for character in level.label):
            raise document.error(
                (*key, "levels"), f"cannot have the label {level.label!r}. Use one line of text."
            )
        if (plain := visible(level.label)) in seen:
            raise document.error(
                (*key, "levels"),
                f"has '{plain}' twice. Remove one. To train again with the same settings, vary 'repeat'.",
            )
        seen.add(plain)


def _drawn_factor(document: YamlFile, name: str, entry: schema.FactorSection) -> Factor:
    key: Key = ("factors", name)
    if entry.kind != "tuned" or entry.levels is not None or entry.setting:
        raise document.error(
            (*key, "ranges"), "goes with 'class: tuned', in place of 'levels' and 'setting'."
        )
    if not (entry.ranges and entry.trials and entry.stage):
        raise document.error(
            key, "needs 'stage', 'ranges' and 'trials' to draw its levels. Add what is missing."
        )
    levels = tuple(
        Level(
            ", ".join(f"{setting}={value}" for setting, value in values.items()),
            {
                tuple(setting.split(".", 1)): Assignment(
                    value if entry.ranges[setting].choice else Plain(value), (*key, "ranges", setting)
                )
                for setting, value in values.items()
            },
        )
        for values in trials(entry.ranges, entry.trials, entry.seed)
    )
    ranges = "; ".join(f"{setting}: {within}" for setting, within in entry.ranges.items())
    return Factor(name, entry.kind, entry.stage, levels, ranges)


def _check_tuning(document: YamlFile, study: schema.StudyFile, factors: tuple[Factor, ...]) -> None:
    tuned = [factor for factor in factors if factor.kind == "tuned"]
    if tuned and not study.tuning:
        raise document.error(
            ("factors", tuned[0].name), "is tuned, so the study needs 'tuning: {metric: NAME}'."
        )
    if study.tuning and not tuned:
        raise document.error(
            ("tuning",), "has nothing to choose. Give a factor 'class: tuned', or remove this."
        )
    if tuned and study.data.outputs:
        raise document.error(
            ("factors", tuned[0].name), "cannot be tuned, as existing outputs have no dev data."
        )
    for factor in factors if tuned else ():
        if factor.name.lower() in schema.RESERVED_IN_TUNING:
            raise document.error(("factors", factor.name), "is also a column of trials.tsv. Rename it.")
        if factor in tuned and factor.stage in ("split", "evaluate"):
            raise document.error(
                ("factors", factor.name), "would choose the test, not the system. Change its class."
            )
    if tuned and study.design != "grid" and not {factor.name for factor in tuned} <= set(study.always_cross):
        raise document.error(
            ("design",), "would tune the baseline alone. Put the tuned factors in 'always_cross'."
        )


def _check_tasks(document: YamlFile, factors: tuple[Factor, ...]) -> None:
    tasks = [factor for factor in factors if factor.kind == "task"]
    if len(tasks) > 1:
        raise document.error(
            ("factors", tasks[1].name),
            f"is a task, and so is '{tasks[0].name}'. Merge the two into one factor, with a level for each "
            "dataset: 'levels: {LABEL: {...}}'.",
        )


def _read_factor(
    document: YamlFile, name: str, entry: schema.FactorSection, outputs: ExistingOutputs | None
) -> Factor:
    key: Key = ("factors", name)
    if name.lower() in schema.RESERVED:
        raise document.error(key, "is also a column of the result tables. Give the factor another name.")
    if entry.ranges or entry.trials:
        return _drawn_factor(document, name, entry)
    if outputs and name in outputs.fields:
        return _field_factor(document, name, entry, outputs.levels(name))
    if entry.stage is None or entry.levels is None:
        missing = "levels" if entry.stage else "stage"
        raise document.error((*key, missing), f"is missing. Add '{missing}:'.")
    if outputs and entry.stage not in ("postprocess", "evaluate"):
        raise document.error(
            key, f"cannot change existing outputs. Put {{{name}}} in their pattern, or remove it."
        )
    if isinstance(entry.levels, list):
        setting = tuple((entry.setting or name).split(".", 1))
        levels = [
            _listed_level(document, (*key, "levels", i), setting, v) for i, v in enumerate(entry.levels)
        ]
    elif entry.setting:
        raise document.error((*key, "setting"), "goes with a list of levels. Remove it.")
    else:
        levels = []
        for label, settings in entry.levels.items():
            if not isinstance(settings, dict | None):
                raise document.error(
                    (*key, "levels", label), f"takes settings. Write '{label}: {{SETTING: VALUE}}'."
                )
            levels.append(Level(label, flatten(settings or {}, (*key, "levels", label))))
    _check_labels(document, key, levels)
    return Factor(name, entry.kind, entry.stage, tuple(levels))


def read_factors(
    document: YamlFile, study: schema.StudyFile, outputs: ExistingOutputs | None
) -> tuple[Factor, ...]:
    for name in outputs.fields if outputs else ():
        if name not in study.factors:
            raise document.error(
                KEY, f"{{{name}}} is no factor. Add '{name}: {{class: ...}}' under 'factors'."
            )
    factors = tuple(_read_factor(document, name, entry, outputs) for name, entry in study.factors.items())
    _check_tuning(document, study, factors)
    _check_tasks(document, factors)
    owners: dict[Path, str] = {}
    for factor in factors:
        mine = {
            (factor.stage, *path): set_ for level in factor.levels for path, set_ in level.settings.items()
        }
        for path, assignment in mine.items():
            for other, owner in owners.items():
                if path[: len(other)] == other or other[: len(path)] == path:
                    raise document.error(
                        assignment.origin,
                        f"the factors '{owner}' and '{factor.name}' both set {dotted(path)}. "
                        "Set it in one of them, or merge the two into one factor.",
                    )
        owners |= dict.fromkeys(mine, factor.name)
    return factors


def _position(document: YamlFile, key: Key, name: str, factors: tuple[Factor, ...]) -> int:
    names = [factor.name for factor in factors]
    if name not in names:
        raise document.error(key, f"there is no factor '{name}'. {suggest(name, names)}")
    return names.index(name)


def _exclusions(
    document: YamlFile, study: schema.StudyFile, factors: tuple[Factor, ...]
) -> Iterator[dict[int, set[int]]]:
    for number, entry in enumerate(study.exclude):
        if not entry:
            raise document.error(("exclude", number), "is empty. Name a factor and a level, or remove it.")
        rule = {}
        for name, labels in entry.items():
            key = ("exclude", number, name)
            position = _position(document, key, name, factors)
            known = factors[position].labels
            for label in labels:
                if label not in known:
                    raise document.error(key, f"'{name}' has no level '{label}'. {suggest(label, known)}")
            rule[position] = {known.index(label) for label in labels}
        yield rule


def too_many(count: int) -> str:
    return (
        f"make {count:,} combinations; the limit is {MAX_CELLS:,}. Use 'design: one-at-a-time', or "
        "divide the study."
    )


def cells(document: YamlFile, study: schema.StudyFile, factors: tuple[Factor, ...]) -> list[Cell]:
    crossed = {_position(document, ("always_cross",), name, factors) for name in study.always_cross}
    everything = [range(len(factor.levels)) for factor in factors]
    blocks = [everything]
    if study.design == "one-at-a-time":
        crossed |= {i for i, factor in enumerate(factors) if factor.kind == "task"}
        base = [levels if i in crossed else levels[:1] for i, levels in enumerate(everything)]
        varied = [i for i in range(len(factors)) if i not in crossed]
        blocks = [base, *([*base[:i], everything[i][1:], *base[i + 1 :]] for i in varied)]
    elif crossed:
        raise document.error(("always_cross",), "needs 'design: one-at-a-time'. Add that, or remove this.")
    total = sum(math.prod(map(len, block)) for block in blocks)
    if total > _MOST_LISTED:
        raise document.error(
            ("factors",),
            too_many(total),
        )
    rules = list(_exclusions(document, study, factors))
    chosen = sorted(
        cell
        for block in blocks
        for cell in itertools.product(*block)
        if not any(all(cell[i] in levels for i, levels in rule.items()) for rule in rules)
    )
    if not chosen:
        raise document.error(("exclude",), "leaves out every combination. Remove or narrow an entry.")
    return chosen
