"""Where results are, and how each file is written whole and read back."""

import hashlib
import json
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..system.locations import worker_module

RESULTS = "results"
STUDIES = f"{RESULTS}/studies"
FORMAT = 1  # of a run's record, and of a study's layout, manifest and tables

_canonical = json.JSONEncoder(
    sort_keys=True, separators=(",", ":"), allow_nan=False, check_circular=False
).encode
replacing: Callable[..., AbstractContextManager[Any]] = worker_module("_folder").replacing


def digest(value: Any) -> str:
    return hashlib.sha256(_canonical(value).encode("ascii")).hexdigest()


def write_bytes(path: str | Path, data: bytes, sync: bool = True) -> None:
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with replacing(str(path), sync) as stream:
        stream.write(data)


def write_json(path: str | Path, value: Any, indent: int | None = 1, sync: bool = True) -> None:
    write_bytes(path, (json.dumps(value, indent=indent) + "\n").encode("ascii"), sync)


def read_json(path: str | Path, fix: str = "") -> Any:
    """An object. One that says it is of a later format is refused."""
    try:
        found = json.loads(Path(path).read_bytes())
        newer = found.get("format", FORMAT) > FORMAT
    except (OSError, ValueError, AttributeError, TypeError) as error:
        fix = fix or f"Delete the folder {Path(path).parent}, and it will be made again."
        raise InputError(f"{path}: damaged or missing ({error}). {fix}") from None
    if newer:
        raise InputError(
            f"{path}: written in format {found['format']} by a later release, and this runspread reads up to "
            f"{FORMAT}. Upgrade it."
        )
    return found
