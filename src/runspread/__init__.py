"""Learn how much of an NLP score is the method and how much is luck.

The names in ``__all__``, ``runspread.results`` and ``runspread.plugins`` are the public surface. Every other
submodule is private and may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import InputError, InputWarning
from .system.version import __version__ as __version__

if TYPE_CHECKING:
    from .commands.analogy import analogy
    from .commands.clean import clean
    from .commands.collect import collect
    from .commands.explain import explain
    from .commands.export import export
    from .commands.fit import fit
    from .commands.init import init
    from .commands.pack import pack
    from .commands.popovic2023 import popovic2023
    from .commands.prepare import prepare
    from .commands.provenance import provenance
    from .commands.rank import rank
    from .commands.rebuild import rebuild
    from .commands.reproduction import reproduction
    from .commands.run import run
    from .commands.score import score
    from .commands.status import status
    from .commands.summarise import summarise
    from .commands.verdicts import compare, leaderboard, power, report
    from .commands.verify import verify

    SNAKEFILE: str
    """The path of the workflow, for the `snakefile:` of a Snakemake module."""

__all__ = [
    "InputError",
    "InputWarning",
    "analogy",
    "clean",
    "collect",
    "compare",
    "explain",
    "export",
    "fit",
    "init",
    "leaderboard",
    "pack",
    "popovic2023",
    "power",
    "prepare",
    "provenance",
    "rank",
    "rebuild",
    "report",
    "reproduction",
    "run",
    "score",
    "status",
    "summarise",
    "verify",
]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that scoring one file pays for neither pandas nor Snakemake.
    if name == "SNAKEFILE":
        return str(import_module(f"{__name__}.system.locations").BUNDLE / "workflow" / "Snakefile")
    if name in __all__:
        module = "verdicts" if name in ("compare", "leaderboard", "power", "report") else name
        function = getattr(import_module(f"{__name__}.commands.{module}"), name)
        globals()[name] = import_module(f"{__name__}.commands.calls").for_programs(function)
        return globals()[name]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "SNAKEFILE", "__version__"]
