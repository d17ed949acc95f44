"""How many cores this process may use, and workers on them that end when it does."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

T = TypeVar("T")

# Snakemake gives a job's threads in the first.
_ALLOWANCES = ("OMP_NUM_THREADS", "SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE")


def cores() -> int:
    """As many as the affinity, the container and the job allow. One in a worker of the caller's own pool."""
    from multiprocessing import parent_process

    from joblib import cpu_count

    allowed = [int(given) for name in _ALLOWANCES if (given := os.environ.get(name, "")).isdecimal()]
    return 1 if parent_process() or os.name != "posix" else min([cpu_count(), *filter(None, allowed)])


def _follow(parent: int) -> None:
    """A worker whose parent was killed would wait for ever to hand in its result."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def in_processes(function: Callable[..., T], tasks: Iterable[tuple[Any, ...]], workers: int) -> Iterator[T]:
    """Each task's result, in order. loky's workers neither copy this process nor run its script again."""
    from multiprocessing import resource_tracker

    from joblib import Parallel, delayed

    options = {"idle_worker_timeout": 10, "initializer": _follow, "initargs": (os.getpid(),)}
    with Parallel(workers, "loky", return_as="generator", batch_size=1, max_nbytes=None, **options) as pool:
        # Workers inherit the mask, so Ctrl-C reaches this process alone, which ends them. The tracker comes
        # first because its start lifts the mask.
        resource_tracker.ensure_running()
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            results = pool(delayed(function)(*task) for task in tasks)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        yield from results
