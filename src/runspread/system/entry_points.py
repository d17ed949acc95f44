"""What other installed packages add: the entry points `runspread.metrics`, `.toolkits` and `.readers`."""

from functools import cache
from typing import Any

from ..errors import InputError


@cache
def _installed() -> list[Any]:
    """Ours alone, since parsing those of every package takes longer than a small comparison."""
    from importlib.metadata import distributions  # slow, so a built-in name never gets this far

    packages = (one for one in distributions() if "runspread." in (one.read_text("entry_points.txt") or ""))
    return [point for package in packages for point in package.entry_points]


def plugin_names(kind: str) -> dict[str, Any]:
    """Of two with one name, the first on Python's path counts."""
    return {point.name: point for point in reversed(_installed()) if point.group == f"runspread.{kind}"}


def plugin_package(kind: str, name: str) -> str:
    package = plugin_names(kind)[name].dist
    return f"{package.name}-{package.version}"


def load_plugin(kind: str, name: str, wanted: Any) -> Any:
    """An instance or a subclass of `wanted`."""
    try:
        found = plugin_names(kind)[name].load()
        if not (isinstance(found, wanted) or (isinstance(found, type) and issubclass(found, wanted))):
            raise TypeError(f"it is no {wanted.__name__}")
    except Exception as error:  # another package's code can fail in any way
        raise InputError(
            f"'{name}' of the package {plugin_package(kind, name)} cannot be loaded: {error}. Mend that "
            "package, or uninstall it."
        ) from None
    return found
