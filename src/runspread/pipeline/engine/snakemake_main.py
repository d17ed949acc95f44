"""Snakemake's command, as the controller starts it."""

import atexit
import gc
import logging
import signal
import sys


def collect_rarely() -> None:
    """Modules, a plan and a graph of jobs are many small objects, none of them garbage. Searching them for
    cycles would take over a third of the start, and as much again at the exit."""
    gc.set_threshold(200_000, 50, 50)
    atexit.register(gc.freeze)


def _without_traceback(record: logging.LogRecord) -> bool:
    """Of a file that Snakemake itself cannot write, the error's last line says all."""
    if getattr(record, "exception", "") in ("OSError", "PermissionError"):
        cause = record.getMessage().strip().splitlines()[-1].partition(": ")[2]
        record.msg, record.args = f"error: {cause}. Check the space and the permissions there.", ()
    return True


if __name__ == "__main__":
    collect_rarely()
    logging.raiseExceptions = False  # or each line that a full disk keeps out of its log gets a traceback
    logging.getLogger("snakemake.logging").addFilter(_without_traceback)
    if {"-n", "--dry-run", "--dryrun"} & set(sys.argv):  # which has no jobs to end, so `| head` may stop it
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    from snakemake.cli import main

    sys.argv[0] = "snakemake"
    main()
