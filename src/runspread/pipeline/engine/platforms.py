"""Where a study can run: its refusals come before anything is installed or built."""

import json
import os
import platform
from collections.abc import Iterable
from importlib.util import find_spec

from ...errors import InputError
from ...system.locations import BUNDLE

_SYSTEMS = {"Linux": "linux", "Darwin": "osx", "Windows": "win"}
_PROCESSORS = {"x86_64": "64", "AMD64": "64"}


def conda_platform() -> str:
    """As conda names it, such as linux-64 or osx-arm64. CONDA_SUBDIR chooses another that can be emulated."""
    system, processor = platform.system(), platform.machine()
    native = f"{_SYSTEMS.get(system, system.lower())}-{_PROCESSORS.get(processor, processor)}"
    return os.environ.get("CONDA_SUBDIR") or native


def check_can_run_studies() -> None:
    try:
        import fcntl  # noqa: F401
    except ImportError:
        raise InputError(
            "Studies cannot run on Windows, since their jobs need a Unix shell and its file locks. Run this "
            "command in WSL. Scoring, statistics and reports work here."
        ) from None
    if find_spec("snakemake") is None:
        raise InputError(
            "Studies need Snakemake, which is installed unasked only on Linux. Install runspread again with "
            "its extra `studies`: in a clone, pip install '.[studies]'."
        )


def check_environments(study: object, names: Iterable[str]) -> None:
    """envs/platforms.json has the bundled environments whose pinned builds exist for some platforms only."""
    limits: dict[str, list[str]] = json.loads((BUNDLE / "envs" / "platforms.json").read_bytes())
    here = conda_platform()
    for name in sorted(set(names) & limits.keys()):
        if here not in limits[name]:
            raise InputError(
                f"{study}: the environment {name} is pinned for {' and '.join(limits[name])}, and "
                "this machine "
                f"is {here}. Run the study on such a machine, or give the stage an 'environment' "
                "of your own: "
                "see docs/studies.md."
            )
