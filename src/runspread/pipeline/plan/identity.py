"""A stage run is one execution of one stage. Its folder is named by a hash of what affects its result.

That is `StageRun.identity`. Which of a study's settings are part of it, `Settings.hashed` says.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...store.files import RESULTS, digest
from ...text.languages import Languages
from ..adapters.settings import TextSettings
from ..environments import Environment

KEY_FORMAT = 1
PROTOCOL = 1


def text_languages(settings: TextSettings, pair: Languages, has_target: bool) -> dict[str, str]:
    """The languages in the settings of a stage that prepares text, by the codes that tools know."""
    source, target = pair.for_rules()
    if (
        pair.source == pair.target
        and re.fullmatch("[a-z]+", pair.source)
        and not settings.has_rules_for(source)
    ):
        # The code is only a label here. Stored keys have it as typed, and another would retrain models.
        return {"language": pair.source}
    if has_target and target != source:
        return {"language": source, "target_language": target}
    return {"language": source}


class File(NamedTuple):
    """One output of a run."""

    run: "StageRun"
    name: str

    @property
    def path(self) -> str:
        return f"{self.run.folder}/{self.run.outputs[self.name]}"


@dataclass(eq=False, slots=True)
class StageRun:
    """Never changed once it is made. It is not frozen, which would slow the planning of a large study."""

    stage: str
    adapter: str
    revision: int
    environment: Environment | None  # None for data, which no tool touches
    settings: Mapping[str, Any]
    inputs: Mapping[str, File]
    outputs: Mapping[str, str]  # a name, and its file in the run's folder
    contents: Mapping[str, Any] = field(default_factory=dict)  # digests of what else it depends on
    # Nothing below enters the key.
    worker: str = ""
    action: str = ""
    prefix: str = ""  # the readable part of the folder's name, made from hashed settings alone
    files: Mapping[str, str] = field(default_factory=dict)  # where the declared files are
    allocation: Mapping[str, Any] = field(default_factory=dict)  # memory, time, when to resume
    fetches: tuple[str, ...] = ()  # NLTK's packages, which the controller gets for the worker
    prompted: bool = False  # a decoding with a given model, which is then what a row calls its model
    batched: bool = False  # whether it shares a process with the other decodings of its model
    lines: int = 0  # of data
    weights: tuple[str, ...] = ("*",)  # the outputs that doing the run again should repeat
    key: str = field(init=False)
    id: str = field(init=False)
    folder: str = field(init=False)
    parents: tuple["StageRun", ...] = field(init=False)

    def __post_init__(self) -> None:
        self.key = digest(self.identity)
        self.id = f"{self.prefix}-{self.key[:12]}" if self.prefix else self.key[:12]
        within = f"{self.environment.name}/" if self.environment else ""
        self.folder = f"{RESULTS}/{self.stage}/{within}{self.id}"
        self.parents = tuple({file.run.key: file.run for file in self.inputs.values()}.values())

    @property
    def identity(self) -> dict[str, Any]:
        return {
            "format": KEY_FORMAT,
            "stage": self.stage,
            "adapter": self.adapter,
            "revision": self.revision,
            "environment": self.environment.key if self.environment else None,
            "settings": self.settings,
            "inputs": {name: [file.run.key, file.name] for name, file in self.inputs.items()},
            "contents": self.contents,
        }

    @property
    def done(self) -> str:
        return f"{self.folder}/done.json"

    def file(self, name: str) -> File:
        return File(self, name)

    def job(self) -> dict[str, Any]:
        """What the worker is told. Paths of results are relative, so the folder can move."""
        environment = self.environment
        return {
            "protocol": PROTOCOL,
            "stage": self.stage,
            "key": self.key,
            "folder": self.folder,
            "inputs": {name: file.path for name, file in self.inputs.items()},
            "outputs": {name: self.file(name).path for name in self.outputs},
            "settings": self.settings,
            "files": self.files,
            "allocation": self.allocation,
            "weights": self.weights,
            "environment": environment
            and {"name": environment.name, "pins": environment.pins, "prefix": environment.prefix},
            "identity": self.identity,
        }
