"""Loads a command's libraries quickly. For small input, that is nearly all the time that it takes.

These measures change how the libraries are set up, so they are taken only in runspread's own process.
"""

import gc
import importlib.util
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType

_WITH_SMALL_ARRAYS = ("score", "compare", "leaderboard", "power", "summarise")
"""The commands that multiply no large matrices."""
_KNOWN_SCIPY = "1.17."  # any other is loaded whole, and takes a little longer


def _load_on_use(name: str) -> None:
    """A submodule of numpy, by importlib's recipe for lazy imports."""
    import numpy

    spec = importlib.util.find_spec(f"numpy.{name}")
    if spec is None or spec.loader is None or spec.name in sys.modules:
        return
    spec.loader = importlib.util.LazyLoader(spec.loader)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    setattr(numpy, name, module)


def _trim_scipy() -> None:
    """Most of the time that `scipy.special` takes goes to two things of which we use nothing."""
    import scipy

    for name in ("f2py", "testing", "polynomial"):  # which it loads with `from numpy import *`
        _load_on_use(name)
    # Unless SCIPY_ARRAY_API is set, this module only adds a table to each function's docstring.
    if scipy.__version__.startswith(_KNOWN_SCIPY) and "SCIPY_ARRAY_API" not in os.environ:
        name = "scipy.special._support_alternative_backends"
        sys.modules.setdefault(name, ModuleType(name))


@contextmanager
def loading_quickly(command: str) -> Iterator[None]:
    """Surrounds the import of the command's module."""
    if command not in _WITH_SMALL_ARRAYS or "numpy" in sys.modules:
        yield
        return
    # The threads for linear algebra would only spin, and there is no garbage among modules to collect.
    added = {"OPENBLAS_NUM_THREADS"} - os.environ.keys()
    os.environ.update(dict.fromkeys(added, "1"))
    gc.disable()
    # pandas loads PyArrow wherever it is installed, and works the same without it.
    sys.modules["pyarrow"] = None  # type: ignore[assignment]
    try:
        if command != "score":
            _trim_scipy()
        yield
    finally:
        del sys.modules["pyarrow"]
        gc.freeze()
        gc.enable()
        for name in added:
            del os.environ[name]
