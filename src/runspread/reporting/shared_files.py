"""A study's stored files as others may have them: redacted, and with checksums that fit what is left."""

import csv
import gzip
import hashlib
import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from ..errors import WarningKind, warn
from ..store.files import read_json
from ..store.redaction import Redactor
from .shared import SharedStudy

_RESULTS = ("output.txt", "scores.json", "selection.json")
_FOR_THIS_MACHINE = ("base", "fetched", "file_states", "launch")  # a job's fields that only start it


def _decoded(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def _json(value: Any) -> bytes:
    return (json.dumps(value, indent=1) + "\n").encode("ascii")


def _shared_table(text: str, redactor: Redactor) -> str:
    rows = list(csv.reader(io.StringIO(text, newline=""), delimiter="\t"))
    shared = [[redactor.value(cell) for cell in row] for row in rows]
    if shared == rows:
        return text
    stream = io.StringIO()
    csv.writer(stream, delimiter="\t", lineterminator="\n").writerows(shared)
    return stream.getvalue()


def _shared_result(data: bytes, redactor: Redactor) -> bytes:
    """A scores.json, in which a command may also have saved its settings."""
    try:
        stored = json.loads(data)
    except ValueError:
        return _encoded(redactor.message(_decoded(data)))
    shared = redactor.value(stored)
    return data if json.dumps(shared) == json.dumps(stored) else _json(shared)


def shared_file(path: Path, redactor: Redactor) -> bytes:
    """A table, a result or a text. It keeps its bytes if there is nothing to take out."""
    data = path.read_bytes()
    if path.suffix == ".json":
        return _shared_result(data, redactor)
    if path.suffix == ".tsv":
        return _encoded(_shared_table(_decoded(data), redactor))
    plain = gzip.decompress(data) if path.suffix == ".gz" else data
    shared = _encoded(redactor.data(_decoded(plain)))
    if shared == plain:
        return data
    if path.suffix == ".gz":
        return gzip.compress(shared, 3, mtime=0)
    warn(
        f"{path} holds a secret or a private folder, which is taken out of the shared copy.",
        WarningKind.REMARK,
    )
    return shared


def _renewed(checksums: dict[str, str], folder: Path, shared: dict[str, bytes]) -> dict[str, str]:
    """A file that was damaged before it was redacted keeps its old checksum, and so stays damaged."""
    return checksums | {
        name: hashlib.sha256(data).hexdigest()
        for name, data in shared.items()
        if checksums.get(name) == hashlib.sha256((folder / name).read_bytes()).hexdigest()
    }


def _shared_record(path: Path, study: SharedStudy) -> dict[str, Any]:
    """A job.json or a done.json. Its `key` names the run, and is no secret."""
    stored = {name: value for name, value in read_json(path).items() if name not in _FOR_THIS_MACHINE}
    shared = study.redactor.value(stored | {"key": None}) | {"key": stored.get("key")}
    if "interpreter" in shared:
        shared["interpreter"] = study.for_others(shared["interpreter"])
    return shared


def run_files(study: SharedStudy, run: str, texts: bool = False, logs: bool = False) -> dict[str, bytes]:
    """A run's records and results by name, without its model. `texts` adds the text of a data run."""
    folder = study.root / run
    results = [folder / name for name in _RESULTS] + (sorted(folder.glob("*.txt")) if texts else [])
    files = {
        path.name: shared_file(path, study.redactor)
        for path in results
        if path.is_file() and path.name != "log.txt"
    }
    if (folder / "done.json").is_file():
        record = _shared_record(folder / "done.json", study)
        files["done.json"] = _json(record | {"checksums": _renewed(record["checksums"], folder, files)})
    if (folder / "job.json").is_file():
        files["job.json"] = _json(_shared_record(folder / "job.json", study))
    if (folder / "attempts.json").is_file():
        files["attempts.json"] = shared_file(folder / "attempts.json", study.redactor)
    if logs and (folder / "log.txt").is_file():
        files["log.txt"] = _encoded(study.redactor.message(_decoded((folder / "log.txt").read_bytes())))
    return files


def table_files(study: SharedStudy) -> dict[str, bytes]:
    """The tables, the layout and the manifest by name. Files that people keep in the folder stay out."""
    folder = study.path("")
    names = ["looks.json", *study.manifest.get("checksums", [path.name for path in folder.glob("*.tsv*")])]
    files = {name: shared_file(folder / name, study.redactor) for name in names if study.has(name)}
    # With no study file named, the scores are not checked against the redacted copy of it.
    files["layout.json"] = _json({**study.layout, "study_file": ""})
    manifest = study.manifest.copy()
    if "checksums" in manifest:
        manifest["checksums"] = _renewed(manifest["checksums"], folder, files)
    files["manifest.json"] = _json(manifest)
    return files


def _changed_scalars(node: yaml.Node, shared: Any) -> Iterator[tuple[yaml.Node, str]]:
    if isinstance(node, yaml.MappingNode):
        pairs = {key.value: (key, value) for key, value in node.value}.values()
        for (key, value), (shared_key, shared_value) in zip(pairs, shared.items(), strict=True):
            yield from _changed_scalars(key, shared_key)
            yield from _changed_scalars(value, shared_value)
    elif isinstance(node, yaml.SequenceNode):
        for item, shared_item in zip(node.value, shared, strict=True):
            yield from _changed_scalars(item, shared_item)
    elif node.value != shared:
        yield node, shared


def shared_yaml(text: str, redactor: Redactor) -> str:
    """A study file, which keeps its comments and its layout."""
    values = yaml.load(text, yaml.BaseLoader)
    redactor.learn([values])
    root = yaml.compose(text, yaml.BaseLoader)
    assert root
    changed = {node.end_mark.index: shared for node, shared in _changed_scalars(root, redactor.value(values))}
    parts, reached = [], 0
    for token in yaml.scan(text, yaml.BaseLoader):
        if isinstance(token, yaml.ScalarToken):  # whose place, unlike a node's, leaves out its anchor
            start, end = token.start_mark.index, token.end_mark.index
            scalar = text[start:end]
            if end in changed:
                scalar = json.dumps(changed[end], ensure_ascii=False) + scalar[len(scalar.rstrip()) :]
            parts += [redactor.message(text[reached:start]), scalar]
            reached = end
    return "".join([*parts, redactor.message(text[reached:])])
