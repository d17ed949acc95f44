"""What other installed packages add: the entry points `runspread.metrics`, `.toolkits` and `.readers`."""

from functools import cache
from typing import Any

from ..errors import InputError


@cache
def _installed() -> Any:
    from importlib.metadata import entry_points  # slow, so a built-in name never gets this far

    return entry_points()


def plugin_names(kind: str) -> dict[str, Any]:
    return {point.name: point for point in _installed().select(group=f"runspread.{kind}")}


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
