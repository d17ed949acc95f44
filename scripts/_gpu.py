"""Gives a job one GPU to itself, if its environment can use it. This file also runs on Python 2.7."""

import os
import re
import subprocess
import threading
import time

import _folder
import _lock

MYPY = False
if MYPY:
    from typing import Any, Dict, List, Optional  # noqa: F401

    Gpu = Dict[str, str]

_BUILDS = os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "envs", "gpus.json")
# What cuBLAS and MXNet read on import. RUNSPREAD_DETERMINISTIC is for a user's own command.
DETERMINISTIC = {
    "CUBLAS_WORKSPACE_CONFIG": ":4096:8",
    "MXNET_ENFORCE_DETERMINISM": "1",
    "MXNET_CUDNN_AUTOTUNE_DEFAULT": "0",
    "RUNSPREAD_DETERMINISTIC": "1",
}


def _ask(*flags):
    # type: (*str) -> List[str]
    try:
        return subprocess.check_output(("nvidia-smi",) + flags).decode().splitlines()
    except (EnvironmentError, subprocess.CalledProcessError):
        return []


def _query(*fields):
    # type: (*str) -> List[List[str]]
    lines = _ask("--query-gpu=" + ",".join(fields), "--format=csv,noheader,nounits")
    rows = [[cell.strip() for cell in line.split(",")] for line in lines]
    return [row for row in rows if len(row) == len(fields)]


def _instances():
    # type: () -> Dict[str, List[Gpu]]
    """The MIG instances of each GPU that is divided. Only `-L` lists them, each under its GPU."""
    found = {}  # type: Dict[str, List[Gpu]]
    parent = ""
    for line in _ask("-L"):
        match = re.match(r"\s*(MIG +\S+)?.*\(UUID: (\S+)\)", line)
        if match and match.group(1):
            found.setdefault(parent, []).append({"uuid": match.group(2), "mig": match.group(1).split()[1]})
        elif match:
            parent = match.group(2)
    return found


def visible():
    # type: () -> List[Gpu]
    """The GPUs and MIG instances that this process may use, as CUDA_VISIBLE_DEVICES narrows them."""
    rows = _query("index", "uuid", "name", "power.limit")
    # A query of its own, since an older driver refuses this field.
    capabilities = dict((row[0], row[1]) for row in _query("uuid", "compute_cap")) if rows else {}
    instances = _instances() if rows else {}
    allowed = [name.strip() for name in os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",") if name.strip()]
    found = []
    for index, uuid, name, watts in rows:
        whole = {"index": index, "uuid": uuid, "name": name, "power_limit_watts": watts}
        if re.match(r"\d+\.\d+$", capabilities.get(uuid, "")):
            whole["compute_capability"] = capabilities[uuid]
        for gpu in [dict(whole, **instance) for instance in instances.get(uuid, [])] or [whole]:
            named = any(n == index or uuid.startswith(n) or gpu["uuid"].startswith(n) for n in allowed)
            if named or "CUDA_VISIBLE_DEVICES" not in os.environ:
                found.append(gpu)
        # MIG-GPU-UUID/1/0, the older spelling, which a newer driver takes but does not list.
        known = [gpu["uuid"] for gpu in found]
        found += [dict(whole, uuid=n) for n in allowed if n.startswith("MIG-%s/" % uuid) and n not in known]
    return found


def runs_on(built, capability):
    # type: (List[str], str) -> bool
    """Code that was compiled for X.y runs on X.z, for z from y up."""
    major, minor = map(int, capability.split("."))
    return any(int(x) == major and int(y) <= minor for x, y in (each.split(".") for each in built))


def refusal(environment, gpu):
    # type: (str, Gpu) -> Optional[str]
    """Why a bundled environment cannot use a GPU. None if it can, or if either is unknown."""
    builds, capability = _folder.read_json(_BUILDS), gpu.get("compute_capability")
    if environment not in builds or not capability or runs_on(builds[environment], capability):
        return None
    toolkit = environment.partition("-")[0] + "-"
    able = [name for name in sorted(builds) if name.startswith(toolkit) and runs_on(builds[name], capability)]
    fix = (
        "Set 'env: %s' beside 'device'." % able[-1][: -len("-cuda")]
        if able
        else "No bundled environment of this toolkit can. Use another GPU, 'device: cpu' or your own 'env'."
    )
    return (
        "The environment '%s' cannot use the %s, of compute capability %s: it is built for %s to %s. %s"
        % ((environment, gpu["name"], capability, builds[environment][0], builds[environment][-1], fix))
    )


def usable(environment, gpus):
    # type: (str, List[Gpu]) -> List[Gpu]
    if not gpus:
        raise _folder.JobError(
            "'device: cuda' is set, but this machine has no GPU that nvidia-smi shows. Set "
            "'device: cpu', or run on a GPU node, as with '--profile slurm'."
        )
    able = [gpu for gpu in gpus if not refusal(environment, gpu)]
    if not able:
        raise _folder.JobError(str(refusal(environment, gpus[0])))
    return able


def _open_lock(gpu):
    # type: (Gpu) -> int
    """Not in the temporary folder, which differs between jobs and users. Every user can read it."""
    path = "/tmp/runspread-gpu-%s.lock" % gpu["uuid"].replace("/", "-")
    mask = os.umask(0o022)
    try:
        return os.open(path, os.O_RDONLY | (0 if os.path.exists(path) else os.O_CREAT), 0o644)
    finally:
        os.umask(mask)


_CLAIMED = []  # type: List[Gpu]


def claim(environment):
    # type: (str) -> Gpu
    """Waits for a GPU that no other process on this machine holds, and hides the rest."""
    if _CLAIMED:  # by an earlier run of this process
        return _CLAIMED[0]
    gpus, given = visible(), os.environ.get("CUDA_VISIBLE_DEVICES")
    if os.environ.get("RUNSPREAD_ALLOCATED") and given:  # the scheduler chose it
        return usable(environment, gpus[:1])[0] if gpus else {"index": given}
    locks = [(gpu, _open_lock(gpu)) for gpu in usable(environment, gpus)]
    while True:
        for gpu, lock in locks:
            if _lock.try_lock(lock):
                _lock.HELD.append(lock)
                os.environ["CUDA_VISIBLE_DEVICES"] = gpu["uuid"]
                _CLAIMED.append(gpu)
                return gpu
        time.sleep(0.5)


class Meter(object):
    """The energy that one GPU draws, from its own power readings. A MIG instance has none."""

    def __init__(self, gpu):
        # type: (Gpu) -> None
        self._query = ["--query-gpu=power.draw", "--format=csv,noheader,nounits"]
        self._query.append("--id=" + gpu.get("uuid", gpu["index"]))
        self._started, self._stop = time.time(), threading.Event()
        self._watts = []  # type: List[float]
        self._thread = threading.Thread(target=self._sample)
        self._thread.daemon = True
        self._thread.start()

    def _sample(self):
        # type: () -> None
        while not self._query[-1].startswith("--id=MIG-"):
            try:
                self._watts.append(float(_ask(*self._query)[0]))
            except (IndexError, ValueError):
                return  # this GPU does not say
            if self._stop.wait(10):
                return

    def joules(self):
        # type: () -> Optional[float]
        seconds = time.time() - self._started
        self._stop.set()
        self._thread.join(5)
        return seconds * sum(self._watts) / len(self._watts) if self._watts else None
