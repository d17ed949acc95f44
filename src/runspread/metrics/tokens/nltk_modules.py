"""A few of NLTK's modules without the rest.

Its packages import all that they hold, and SciPy's statistics and scikit-learn with it, which takes over a
second. Punkt, Porter's stemmer and the data path need none of that.
"""

import sys
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec, module_from_spec
from types import ModuleType
from typing import TypeVar

T = TypeVar("T")

_loaded: dict[str, ModuleType] = {}


def lightly(load: Callable[[], T]) -> T:
    """Call a function that imports from NLTK, with its packages left empty.

    The modules are then kept aside, so that a later ``import nltk`` gets all of it.
    """
    if "nltk" in sys.modules:
        return load()
    sys.modules.update(_loaded)
    try:
        for name in ("nltk", "nltk.stem", "nltk.tokenize"):
            if name not in sys.modules and (spec := find_spec(name)):
                sys.modules[name] = module_from_spec(spec)
        with suppress(ImportError, AttributeError):  # a release whose modules need their packages
            return load()
    finally:
        _loaded.update(
            {name: sys.modules.pop(name) for name in list(sys.modules) if name.split(".")[0] == "nltk"}
        )
    return load()
