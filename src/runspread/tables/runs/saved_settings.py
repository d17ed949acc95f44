"""A folder of Hydra's or Lightning's runs. The settings that they saved say which are one system."""

import math
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from ...errors import InputError, WarningKind, warn
from ..logs.evaluation import Evaluation, Log, Settings, grouped
from ..logs.files import folders_in
from ..logs.naming import SEED_IN_A_NAME, name_systems
from ..logs.settings import flat, of_training, shown, without_secrets
from ..patterns import natural_key
from ..scores import Scores, Wanted
from ..step_names import is_step_header
from ..table import Table
from .files import SUFFIXES, Run, joined, read_run_file, read_yaml

_SETTINGS_FILES = (".hydra/config.yaml", "hparams.yaml")
_SCORES_FILE = re.compile(r"(?!train_)(\w+[_-])?(metrics|results?|scores|history|eval|evaluation)")
_SEED = re.compile(r"(.*\.)?((\w+_)?seeds?|seed_everything|random_state)")
_TASK = re.compile(r"(.*\.)?((dataset|task|benchmark|corpus)(_name|\.name)?|data(module)?(\.name|_name)?)")
_FOLD = re.compile(r"(.*\.)?(fold|fold_id|cv_fold)")
_WHEN = re.compile(
    r"\d{4}-\d\d-\d\d|\d\d-\d\d-\d\d|^(version_|run_?)?\d+$|^(outputs|multirun|lightning_logs)$"
)


def _run_folders(root: Path) -> dict[Path, Path]:
    """Each run's folder, with its file of settings. Lightning's folder within Hydra's is the same run."""
    runs: dict[Path, Path] = {}
    for folder in folders_in(root):
        saved = next((folder / name for name in _SETTINGS_FILES if (folder / name).is_file()), None)
        if saved and runs.keys().isdisjoint(folder.parents):
            runs[folder] = saved
    return dict(sorted(runs.items(), key=lambda entry: natural_key(str(entry[0]))))


def _score_files(folder: Path) -> list[Path]:
    """Of several with one name, as in the folders of checkpoints, only the uppermost can count."""
    files = [
        file
        for inner in folders_in(folder)
        for file in sorted(inner.iterdir())
        if file.suffix in SUFFIXES and _SCORES_FILE.fullmatch(file.stem) and file.is_file()
    ]
    if any(file.name == "eval_results.json" for file in files):  # the Trainer merges it into this one
        files = [file for file in files if file.name != "all_results.json"]
    chosen = []
    for same_name in grouped(files, lambda file: file.name):
        first, *others = sorted(same_name, key=lambda file: len(file.parts))
        if others and len(others[0].parts) == len(first.parts):
            raise InputError(
                f"{first} and {others[0]} lie in one run's folder. Say what their folders mean by a pattern, "
                f"such as '{{system}}/{{run}}/checkpoint-{{step}}/{first.name}'."
            )
        chosen.append(first)
    return chosen


def _scores_of(files: Sequence[Path]) -> Table | None:
    """Several files stand side by side in the last row. A name that an earlier file has gets the file's."""
    tables = sorted(map(read_run_file, files), key=len, reverse=True)
    if not tables:
        return None
    frame = tables[0].frame.copy()
    for table in tables[1:]:
        if len(table) > 1:
            raise InputError(
                f"{tables[0].name} and {table.name} both have many rows. Name the one to compare by a "
                f"pattern, such as '{{system}}/{{run}}/{Path(table.name).name}'."
            )
        for column, cells in table.frame.items():
            if not is_step_header(str(column)):
                name = f"{Path(table.name).stem}.{column}" if column in frame else column
                frame[name] = pd.Series([cells.iloc[0]], frame.index[-1:])
    return replace(tables[0], frame=frame)


def _settings(path: Path) -> Settings:
    """A name such as bow_seed1 is that of the system once its seed is taken out."""
    content = read_yaml(path)
    settings = flat(content if isinstance(content, dict) else {}, matters=of_training)
    return {key: SEED_IN_A_NAME.sub("", value).rstrip("_-") or value for key, value in settings.items()}


def _take_out(many: list[Settings], role: re.Pattern[str]) -> list[str] | None:
    """Each run's label by the settings that have this role, which are removed. None if all are alike."""
    keys = [key for key in dict.fromkeys(key for own in many for key in own) if role.fullmatch(key.lower())]
    varying = [key for key in keys if len({own.get(key, "") for own in many}) > 1]
    labels = ["/".join(dict.fromkeys(own[key] for key in varying if key in own)) for own in many]
    for own in many:
        for key in keys:
            own.pop(key, None)
    return [shown(without_secrets(label)) for label in labels] if varying else None


def _telling(many: list[Settings], within: Sequence[str]) -> list[str]:
    """The settings that differ between runs on one task. Any other, as the number of classes, is the task's.
    Those that hold a word come first, since they make the better names."""
    keys = dict.fromkeys(key for own in many for key in own)
    telling = [
        key
        for key in keys
        if len({(task, own.get(key, "")) for task, own in zip(within, many, strict=True)}) > len(set(within))
    ]

    def rank(key: str) -> tuple[bool, bool]:
        is_word = all(re.fullmatch(r"(?!true$|false$)[^\W\d].*", own.get(key, "")) for own in many)
        return not is_word, key.rpartition(".")[2].startswith("_")

    return sorted(telling, key=rank)


def _system_names(folders: list[Path], many: list[Settings], tasks: Sequence[str]) -> list[str]:
    """By the rule for harness logs. A setting is named only if it tells more systems apart than those before
    it, and a word alone needs no name."""
    keys = _telling(many, tasks)
    needed: list[str] = []
    for key in keys:
        with_it, without = (
            {tuple(map(own.get, names)) for own in many} for names in ([*needed, key], needed)
        )
        if len(with_it) > len(without):
            needed.append(key)
    logs = [
        Log(
            folder,
            "",
            [Evaluation(task, "", math.nan)],
            settings={key: own[key] for key in needed if key in own},
            place=(
                "all",
                *filter(None, (_WHEN.sub("", part).strip("_-") for part in folder.absolute().parts)),
            ),
            anonymous=True,
            trained=True,
        )
        for folder, own, task in zip(folders, many, tasks, strict=True)
    ]
    name_systems(logs, by_pattern=False)
    if len(needed) == 1 and all(re.match(r"(?!true$|false$)[^\W\d]", own.get(needed[0], "")) for own in many):
        return [log.system.removeprefix(f"{needed[0]}=") for log in logs]
    return [log.system for log in logs]


def _without_replaced(same_seed: list[Run]) -> Run:
    """A seed that was run twice is one run, and nothing says which of its folders holds."""
    scored = [run for run in same_seed if run.table is not None]
    if len(scored) > 1:
        raise InputError(
            f"{scored[0].path} and {scored[1].path} have the same settings and the same seed, so "
            "they are not "
            "two runs. Move away the one that is out of date."
        )
    if scored and len(same_seed) > 1:
        empty = next(run.path for run in same_seed if run.table is None)
        warn(f"{empty}: has no scores, and is superseded by {scored[0].path}.", WarningKind.REMARK)
    return (scored or same_seed)[0]


def _labelled(folders: dict[Path, Path], tables: list[Table | None]) -> list[Run]:
    many = list(map(_settings, folders.values()))
    has_seeds = all(any(map(_SEED.fullmatch, own)) for own in many)
    seeds, tasks, folds = (_take_out(many, role) for role in (_SEED, _TASK, _FOLD))
    within = tasks or [""] * len(many)
    systems, keys = _system_names(list(folders), many, within), _telling(many, within)
    runs = []
    for place, (folder, own) in enumerate(zip(folders, many, strict=True)):
        levels = {"system": systems[place]}
        levels |= {role: labels[place] for role, labels in (("task", tasks), ("fold", folds)) if labels}
        levels |= {"seed": seeds[place] if seeds else "1"} if has_seeds else {}
        levels |= {f"config.{key}": shown(without_secrets(own.get(key, ""))) for key in keys}
        runs.append(Run(folder, levels, tables[place]))
    alike = grouped(runs, lambda run: tuple(map(run.levels.get, ("system", "task", "fold", "seed"))))
    if has_seeds:
        return list(map(_without_replaced, alike))
    return [
        run._replace(levels=run.levels | {"run": str(number)})
        for reruns in alike
        for number, run in enumerate(reruns, 1)
    ]


def read_run_folders(given: object, wanted: Wanted) -> Scores | None:
    if (
        not (isinstance(given, str | os.PathLike) and os.path.isdir(given))
        or Path(given, "scores.tsv").exists()
    ):
        return None
    folders = _run_folders(Path(given))
    files = list(map(_score_files, folders))
    if not any(files):
        return None
    return Scores(joined(_labelled(folders, list(map(_scores_of, files))), os.fspath(given)), unit="items")


def refuse_unexplained_runs(given: object, wanted: Wanted) -> None:
    """For a folder whose runs saved no settings. Their folders may stand for systems, seeds or datasets."""
    if (
        not (isinstance(given, str | os.PathLike) and os.path.isdir(given))
        or Path(given, "scores.tsv").exists()
    ):
        return
    for folder in folders_in(Path(given)):
        depth = len(folder.relative_to(given).parts)
        for file in sorted(folder.iterdir()) if 1 < depth < 4 else ():
            if file.suffix in SUFFIXES and _SCORES_FILE.fullmatch(file.stem):
                pattern = Path(given, *["{task}", "{system}", "{run}"][-depth:], file.name)
                raise InputError(
                    f"{given}: nothing says what the folders of {file} stand for. Give a pattern "
                    "in its place, "
                    f"such as '{pattern}'."
                )
