"""What metrics that use an optional model share: the hint to install it, and its place in a signature."""

from importlib import import_module
from types import ModuleType

from ...errors import InputError
from ..base import Metric, installed_version


def require(module: str, user: str, command: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f"{user} needs {module}, which cannot be imported ({error}). Install it with `{command}`. "
            "In a study, also set 'evaluate.env' to 'installed'."
        ) from None


class AlignedMetric(Metric):
    """A metric with the option ``aligner``."""

    def tools(self, native: bool) -> dict[str, str]:
        tools = super().tools(native)
        if self.settings["aligner"] == "mbert":
            tools["transformers"] = installed_version("transformers")
        return tools
