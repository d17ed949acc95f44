"""Write an example study to start from."""

import json
import os
import re
from pathlib import Path

from ..errors import InputError, suggest
from ..pipeline.study.json_schema import json_schema
from ..store.outputs import Outputs
from ..system.locations import BUNDLE


def examples() -> list[str]:
    return sorted(path.stem for path in (BUNDLE / "config").glob("*.yaml"))


def init(directory: str | os.PathLike[str], example: str = "demo", *, overwrite: bool = False) -> Path:
    """Write `directory/study.yaml` and the files that it needs, and return its path.

    If one of those files exists with other contents, none is written, unless `overwrite` says to go on.
    """
    if example not in examples():
        raise InputError(f"There is no example '{example}'. {suggest(example, examples())}")
    text = (BUNDLE / "config" / f"{example}.yaml").read_text(encoding="utf-8")
    files = {"study.schema.json": (json.dumps(json_schema(), indent=1) + "\n").encode()}
    # In the checkout an example's files are in resources/; in the new folder they are in data/.
    for name in sorted(set(re.findall(r"\.\./resources/([\w-]+)/", text))):
        folder = BUNDLE / "resources" / name
        for path in folder.rglob("*"):
            if path.is_file() and "__pycache__" not in path.parts:
                files[f"data/{path.relative_to(folder)}"] = path.read_bytes()
    files["study.yaml"] = re.sub(r"\.\./resources/[\w-]+/", "data/", text).encode("utf-8")
    root = Path(directory)
    if not (root / "slurm").exists():
        files["slurm/config.yaml"] = (BUNDLE / "slurm" / "config.yaml").read_bytes()
    if root.exists() and not root.is_dir():
        raise InputError(f"{root} is a file. Name a folder, which need not exist yet.")
    outputs = Outputs(overwrite)
    for name, content in files.items():
        outputs.add(root / name, content)
    outputs.write()
    return root / "study.yaml"
