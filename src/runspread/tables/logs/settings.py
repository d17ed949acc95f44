"""A log's settings as flat text, without those that cannot matter and without secrets."""

import json
import re
import zlib
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

from ...store.redaction import Redactor
from ...system.locations import worker_module
from .evaluation import Json, Settings

_CANNOT_MATTER = re.compile(
    "|".join(
        [
            # Time, and the names that a call gets
            r"date|time|timestamp|created|(start|end)_time|total_evaluation_time_\w+|(job|run|eval)_id",
            # Paths that hold nothing of the model or the task
            r"(cache|output|log|download|offload|work|te?mp|save)_(dir|folder|path)|config_source",
            # The device, and how the work is spread over it
            r"devices?|device_map\w*|gpus?|n(um)?_gpus|\w*(gpu|cpu|dataset)_memory\w*|max_memory\w*",
            r"parallelize|use_accelerate|\w+_parallel(_size)?|[tdp]p_size|swap_space|enforce_eager|compile",
            r"low_cpu_mem_usage|mem_fraction_static|distributed_executor_backend|is_async|cpu_offload_gb",
            r"(\w+_)?batch(_?sizes?)?|max_num_(seqs|batched_tokens)|num_workers|dataset_loading_processes",
            # The seed, and the number of repeats
            r"(\w+_)?seeds?|bootstrap_iters",
            # Connections, caches and what is logged
            r"\w*concurrent\w*|\w+_connections|max_(tasks|subprocesses|sandboxes)|\w*retr(y|ies)\w*",
            r"(\w+_)?timeout|(fail_on_error|continue_on_fail)|verify_certificate|sandbox_(cleanup|prebuilt)",
            r"(use_|no_)?cache|cache_prompt|enable_prefix_caching|local_files_only",
            r"log_\w+|verbose|score_display|disable_log_\w+|notification|acp_server",
            # Permissions
            r"trust_(remote_code|dataset)|unsafe_code|(\w*auth_|hf_)?token|(api_?)?key",
        ]
    )
)
_CHANGES_TRAINING = re.compile(
    r"((?!.*(eval|val|test|predict))\w+_)?batch(_?sizes?)?|(\w+_)?seeds?|n(um)?_gpus|key|time"
    r"|log_(?!every|dir|folder|path|level|interval|steps?|freq|file|model|name)\w+"
)
_ONLY_DESCRIBES_TRAINING = re.compile(
    r"(run|exp|experiment|job)_?(name|id)|(run|exp|experiment|root|default_root|ckpt|checkpoint)_dir"
    r"|dirpath|loggers?|wandb\w*|hydra|tags|notes|version|pin_memory|enable_progress_bar|accelerator"
)
_WHERE_IT_WRITES = re.compile(r"(out|outputs?|save|results?|logs?)(_?(dir|folder|path|file|to))?")
_DEFAULTS = (("revision", "main"), ("dtype", "auto"))
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")  # as in <function f at 0x7f…>
_DECIMAL = re.compile(r"-?\d+\.\d*")
_LONGEST_SHOWN = 48
_is_secret = worker_module("_secrets").is_secret

Matters = Callable[[str, str], bool]
"""Says whether a setting with this name and value can change a score."""


@lru_cache(4096)
def _matters(name: str, value: str) -> bool:
    if (name, value) in _DEFAULTS or _CANNOT_MATTER.fullmatch(name.lower()):
        return False
    return not _is_secret(name, value)


def of_training(name: str, value: str) -> bool:
    """Whether a training's setting matters. Its batch size does, and its seed names the run."""
    if (place := _WHERE_IT_WRITES.fullmatch(name.lower())) and (place[2] or "/" in value):
        return False
    if _CHANGES_TRAINING.fullmatch(name.lower()):
        return True
    return _matters(name, value) and not _ONLY_DESCRIBES_TRAINING.fullmatch(name.lower())


def _plain(value: Any) -> str:
    """The same text for a value that was typed on a command line and for one that was stored as JSON."""
    text = _ADDRESS.sub("", value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
    if _DECIMAL.fullmatch(text):
        return repr(float(text)).removesuffix(".0")
    return {"True": "true", "False": "false", "None": ""}.get(text, text)


def _leaves(name: str, value: Any, matters: Matters) -> Iterator[tuple[str, str]]:
    last = name.rpartition(".")[2]
    if isinstance(value, list) and any(isinstance(part, dict) for part in value):
        value = {str(place): part for place, part in enumerate(value)}
    if isinstance(value, dict):
        if matters(last, ""):
            for key, inner in value.items():
                yield from _leaves(f"{name}.{key}" if name else str(key), inner, matters)
    elif value is not None and value != [] and (text := _plain(value)) and matters(last, text):
        yield name, text


def flat(settings: Json | None, prefix: str = "", matters: Matters = _matters) -> Settings:
    """Nested names are joined by dots. A setting that is empty counts as not given."""
    return dict(_leaves(prefix, settings or {}, matters))


def without(settings: Json | None, *names: str) -> Json:
    return {name: value for name, value in (settings or {}).items() if name not in names}


def summed_up(settings: Settings) -> str:
    """Several settings as the value of one."""
    return " ".join(f"{name}:{value}" for name, value in sorted(settings.items())) or "none"


def without_secrets(text: str) -> str:
    """Two texts that differ only in a secret become equal. Any other stays as it is."""
    redacted = Redactor().text(text)
    return re.sub(r"REDACTED\d+", "REDACTED", redacted) if "REDACTED" in redacted else text


def is_readable(value: str) -> bool:
    return len(value) <= _LONGEST_SHOWN and value.isprintable()


def shown(value: str) -> str:
    """A value that does not fit in a name is given by its checksum."""
    return value if is_readable(value) else f"#{zlib.crc32(value.encode(errors='replace')):08x}"
