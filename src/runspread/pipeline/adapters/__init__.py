"""Toolkits, text stages and scorers. Each module here lists its own in `ADAPTERS`."""

import pkgutil
from dataclasses import replace
from importlib import import_module

from ...system.entry_points import load_plugin, plugin_names
from .kinds import Scorer, TextStage, Toolkit

_ALL = [
    adapter
    for module in pkgutil.iter_modules(__path__)
    for adapter in getattr(import_module(f"{__name__}.{module.name}"), "ADAPTERS", ())
]
TEXT_STAGES = {
    a.name: a for a in sorted((a for a in _ALL if isinstance(a, TextStage)), key=lambda a: a.order)
}
SCORERS = {a.name: a for a in _ALL if isinstance(a, Scorer)}
TOOLKITS = {a.name: a for a in _ALL if isinstance(a, Toolkit)}
STAGES = ("split", *TEXT_STAGES, "train", "translate", "postprocess", "evaluate")


def toolkit_names() -> list[str]:
    return list(dict.fromkeys([*TOOLKITS, *plugin_names("toolkits")]))


def toolkit_named(name: str) -> Toolkit:
    """Another package's is loaded only if a study names it."""
    return TOOLKITS.get(name) or replace(load_plugin("toolkits", name, Toolkit), name=name)
