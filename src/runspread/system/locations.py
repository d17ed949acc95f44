"""Where the bundled workflow and the per-user cache are."""

import importlib.util
import os
import sys
from pathlib import Path
from types import ModuleType

_PACKAGE = Path(__file__).resolve().parents[1]

# Holds Snakefile, envs/, resources/ and the rest: the checkout, or their copy inside a wheel.
BUNDLE = (
    _PACKAGE.parents[1]
    if (_PACKAGE.parents[1] / "Snakefile").is_file() and _PACKAGE.parent.name == "src"
    else _PACKAGE / "_bundle"
)
SCRIPTS = BUNDLE / "scripts"


def cache_dir() -> Path:
    """Downloads, conda and its environments: anything that can be made again."""
    if chosen := os.environ.get("RUNSPREAD_CACHE"):
        return Path(chosen).expanduser().absolute()
    from platformdirs import user_cache_path

    return user_cache_path("runspread")


def worker_module(name: str, *its_imports: str) -> ModuleType:
    """A module of scripts/, so that the package and the workers share one copy of it."""
    for each in (*its_imports, name):
        if each not in sys.modules:
            spec = importlib.util.spec_from_file_location(each, SCRIPTS / f"{each}.py")
            assert spec and spec.loader
            sys.modules[each] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(sys.modules[each])
    return sys.modules[name]
