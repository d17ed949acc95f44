"""The environments that a study names, each known by its contents and never by its name or place."""

import hashlib
import platform
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from ..errors import InputError, suggest
from ..store.files import digest
from ..system.locations import BUNDLE, worker_module
from .yaml_file import read_document

INSTALLED = "installed"
AMBIENT = "path"  # whatever PATH gives. Nothing is known of it, so nothing of it enters a key
_machine = worker_module("_machine")

_CONDA_PIN = re.compile(r"(?:[\w-]+::)?([\w.-]+) *(==|=| ) *(\d[\w.+!]*?)(\.?\*)?(?:[= ](\S+))?")
_PIP_PIN = re.compile(r"([\w.-]+)(?:\[.*\])? *== *(\d[\w.+!]*?)(\.\*)?")


@dataclass(frozen=True)
class Environment:
    name: str  # the {env} wildcard
    key: str
    pins: Mapping[str, str]  # what each run checks against the versions that it finds
    file: Path | None = None  # conda builds it from this
    python: str = "python"
    prefix: str | None = None  # of an existing environment, whose programs go first on PATH


def bundled_names() -> list[str]:
    return sorted(path.stem for path in (BUNDLE / "envs").glob("*.yaml"))


def _pins(conda: Sequence[str], pip: Sequence[str]) -> dict[str, str]:
    pins = {}
    for spec in conda:
        if match := _CONDA_PIN.fullmatch(spec):
            name, sign, version, star, build = match.groups()
            # To conda, `python=3.10` means any 3.10, and a version with a build after it is exact.
            pins[name] = f"{version}.*" if star or (sign == "=" and not build) else version
    for spec in pip:
        if match := _PIP_PIN.fullmatch(spec):
            pins[match[1]] = match[2] + (match[3] or "")
    return pins


def _meaningful_lines(path: Path) -> list[str]:
    lines = (line.strip() for line in path.read_text(encoding="utf-8", errors="replace").splitlines())
    return [line for line in lines if line and not line.startswith("#")]


@cache
def _parse(path: Path, _content: str) -> tuple[dict[str, Any], dict[str, str]]:
    document = read_document(path)
    listed = document.value.get("dependencies") if isinstance(document.value, dict) else None
    if not isinstance(listed, list) or not listed:
        raise document.error(("dependencies",), "is missing. List the environment's packages under it.")
    conda = sorted(str(item) for item in listed if not isinstance(item, dict))
    pip = sorted(str(spec) for item in listed if isinstance(item, dict) for spec in item.get("pip") or [])
    for spec in pip:
        if spec.startswith(("-r", "--requirement", "-c", "--constraint", "-e", ".")):
            raise document.error(
                ("dependencies",),
                f"'{spec}' refers to files that could change unnoticed. List the packages here, or give "
                "the folder of an environment that you built yourself.",
            )
    parsed = {"channels": document.value.get("channels") or [], "conda": conda, "pip": pip}
    if variables := document.value.get("variables"):
        parsed["variables"] = variables
    return parsed, _pins(conda, pip)


def _from_file(path: Path, name: str | None = None) -> Environment:
    parsed, pins = _parse(path, hashlib.sha256(path.read_bytes()).hexdigest())
    # Snakemake also applies these neighbours, so they are part of the environment.
    beside = [*path.parent.glob("*.pin.txt"), *path.parent.glob("*.post-deploy.sh")]
    extras = {
        suffix: _meaningful_lines(file)
        for file in beside
        if re.fullmatch(r"\.post-deploy\.sh|\.[\w-]+\.pin\.txt", suffix := file.name.removeprefix(path.stem))
    }
    after = re.findall(r"([\w.-]+)==(\d[\w.]*)", "\n".join(extras.get(".post-deploy.sh", [])))
    key = digest(parsed | extras)
    return Environment(name or f"custom-{key[:8]}", key, pins | dict(after), path)


def _bundled(name: str) -> Environment:
    return _from_file(BUNDLE / "envs" / f"{name}.yaml", name)


def _existing(kind: str, python: str, versions: Mapping[str, str], packages: Sequence[str]) -> Environment:
    key = digest({"versions": versions})
    pins = {name: versions[name] for name in packages if name in versions}
    return Environment(f"{kind}-{key[:8]}", key, pins, python=python)


def _from_folder(folder: Path, packages: Sequence[str]) -> Environment:
    python = folder / "bin" / "python"
    if not python.exists():
        raise InputError(f"{folder} has no bin/python. Name the top folder of a conda environment or a venv.")
    sites = sorted(path for path in folder.glob("lib/python*/site-packages") if not path.parent.is_symlink())
    versions = {"python": sites[0].parent.name.removeprefix("python")} if sites else {}
    versions |= _machine.versions_in(str(folder), [str(site) for site in sites])
    for tool in ("pip", "setuptools", "wheel", "runspread"):
        versions.pop(tool, None)
    return replace(_existing("folder", str(python), versions, packages), prefix=str(folder))


def _installed(packages: Sequence[str]) -> Environment:
    found = _machine.installed_versions()
    versions = {name: found[name] for name in packages if name in found}
    versions["python"] = ".".join(platform.python_version_tuple()[:2])
    return _existing(INSTALLED, sys.executable, versions, packages)


def resolve_environment(
    reference: str, base: Path, packages: Sequence[str], device: str = "cpu"
) -> Environment:
    """`packages` are those that the stage uses; they identify runspread's own environment."""
    if reference == INSTALLED:
        return _installed(packages)
    if reference == AMBIENT:
        return Environment(AMBIENT, digest(AMBIENT), {}, python=sys.executable)
    if reference in bundled_names():
        if device == "cuda" and not reference.endswith("-cuda"):
            reference += "-cuda"
            if reference not in bundled_names():
                twins = ", ".join(name for name in bundled_names() if name.endswith("-cuda"))
                raise InputError(
                    f"there is no '{reference}' for 'device: cuda'. Name your own, or one of: {twins}."
                )
        return _bundled(reference)
    path = (base / Path(reference).expanduser()).absolute()
    if path.is_dir():
        return _from_folder(path, packages)
    if path.is_file() and path.suffix in (".yaml", ".yml"):
        own = _from_file(path)
        # A copy of a bundled environment is that environment, and finds its runs.
        return next((same for name in bundled_names() if (same := _bundled(name)).key == own.key), own)
    raise InputError(
        f"'{reference}' is no bundled environment, and {path} is neither a .yaml file nor a folder. "
        + suggest(reference, [*bundled_names(), INSTALLED, AMBIENT])
    )
