"""Snakemake's command, as the controller starts it."""

import atexit
import gc
import sys


def collect_rarely() -> None:
    """Modules, a plan and a graph of jobs are many small objects, none of them garbage. Searching them for
    cycles would take over a third of the start, and as much again at the exit."""
    gc.set_threshold(200_000, 50, 50)
    atexit.register(gc.freeze)


if __name__ == "__main__":
    collect_rarely()
    from snakemake.cli import main

    sys.argv[0] = "snakemake"
    main()
