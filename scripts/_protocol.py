"""The workers' side of the process boundary: `python work.py WORKER ACTION job.json...`.

A job holds `protocol`, `inputs`, `outputs`, `settings` and `files`. `done.json` is written beside it, last,
so that its presence means a finished run. This file also runs on Python 2.7.
"""

import contextlib
import io
import os
import re
import shutil
import sys
import time
import traceback

import _attempts
import _folder
import _gpu
import _lock
import _machine
import _secrets
from _folder import JobError, read_json, write_bytes, write_json  # noqa: F401 (workers use these)

MYPY = False
if MYPY:
    from typing import Any, Callable, Dict, Iterable, Iterator, List, Optional, Sequence, Tuple  # noqa: F401

    Job = Dict[str, Any]
    Action = Callable[[Job], Optional[Dict[str, Any]]]

PROTOCOL = 1
RECORD_FORMAT = 1
# How programs and their launchers tell of a machine that let them down, or of being stopped.
_MACHINE_TROUBLE = re.compile(
    r"out of memory|OutOfMemory|MemoryError|allocate memory|No space left|quota exceeded"
    r"|Read-only file system|Input/output error|Stale file handle|KeyboardInterrupt"
    r"|\bSIG(KILL|TERM|INT|HUP)\b|\bKilled\b|ConnectionError|ModuleNotFoundError|CUDA.capable device"
)


def read_lines(path):
    # type: (str) -> List[str]
    """Only a line feed ends a line: U+2028, a form feed or a lone carriage return is text."""
    with io.open(path, "rb") as stream:
        lines = stream.read().decode("utf-8").split("\n")
    return lines if lines[-1] else lines[:-1]


def read_evaluation(job):
    # type: (Job) -> Tuple[List[str], Optional[List[str]], List[List[str]]]
    """A scorer's input: the output, the source if the test set has one, and one list for each reference."""
    inputs = job["inputs"]
    count = sum(name.startswith("reference") for name in inputs)
    references = [read_lines(inputs["reference%d" % number]) for number in range(1, count + 1)]
    return (
        read_lines(inputs["output"]),
        read_lines(inputs["source"]) if "source" in inputs else None,
        references,
    )


def write_lines(path, lines):
    # type: (str, Iterable[str]) -> None
    write_bytes(path, "".join(line + "\n" for line in lines).encode("utf-8"))


def write_predictions(job, lines):
    # type: (Job, Sequence[str]) -> None
    """Predictions have exactly one line for each line of input, empty ones included."""
    expected = len(read_lines(job["inputs"]["source"]))
    if len(lines) != expected:
        raise JobError(
            "The model gave %d lines for the %d lines of %s. It must write one line for each."
            % (len(lines), expected, job["inputs"]["source"])
        )
    write_lines(job["outputs"]["output"], lines)


def _check_pins(job, versions):
    # type: (Job, Dict[str, str]) -> None
    wrong = _machine.contradictions(job["environment"]["pins"], versions)
    if wrong:
        raise JobError(
            "This run would not measure environment '%s': %s. The interpreter is %s. Run with conda "
            "switched on, as the default profile does. If it was on, the environment has been changed: "
            "delete its folder, and it will be built again."
            % (job["environment"]["name"], "; ".join(wrong), sys.executable)
        )


@contextlib.contextmanager
def _logging_to(path):
    # type: (str) -> Iterator[None]
    """Only the process that holds the run writes its log, and a later attempt adds to it."""
    streams = (sys.stdout, sys.stderr)
    saved = [os.dup(1), os.dup(2)]
    with io.open(path, "ab") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    try:
        yield
    finally:
        for number, stream, original in zip((1, 2), streams, saved):
            try:
                stream.flush()
            except EnvironmentError:
                pass  # a full disk, which the caller is about to report
            os.dup2(original, number)
            os.close(original)
        try:
            _secrets.mask_log(path)
        except EnvironmentError:
            pass  # the run's own outcome matters more


def _clear(job):
    # type: (Job) -> None
    """A restart keeps nothing of an earlier attempt but its log."""
    for name in os.listdir(job["folder"]):
        path = os.path.join(job["folder"], name)
        if name in _folder.KEPT or name.startswith("."):
            continue
        if os.path.isdir(path) and not os.path.islink(path):
            shutil.rmtree(path)
        else:
            os.remove(path)


def _perform(job, action, modules, attempts):
    # type: (Job, Action, Sequence[str], _attempts.Attempts) -> Dict[str, Any]
    versions = _machine.installed_versions()
    _check_pins(job, versions)
    _folder.check_inputs(job["inputs"].values())
    _folder.check_declared(job["file_states"])
    # Numeric libraries read these on import. The thread count changes sums, so it is a setting.
    for name in ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ[name] = str(job["settings"].get("threads", 1))
    if job["environment"]["prefix"]:
        os.environ["PATH"] = (
            os.path.join(job["environment"]["prefix"], "bin") + os.pathsep + os.environ["PATH"]
        )
    job["resume"] = attempts.may_resume(job["allocation"].get("resume", "never"))
    if not job["resume"]:
        _clear(job)
    hardware = _machine.hardware()
    if job["settings"].get("device") == "cuda":
        hardware["gpu"] = _gpu.claim(job["environment"]["name"])
        os.environ.update(_gpu.DETERMINISTIC if job["settings"].get("deterministic") else {})
    meter = _gpu.Meter(hardware["gpu"]) if "gpu" in hardware else None
    started = time.time()
    details = action(job) or {}
    versions.update(_machine.imported_versions(modules))
    _check_pins(job, versions)
    resumed = bool(details.pop("resumed", False))
    return {
        "format": RECORD_FORMAT,
        "passes_false_options": True,  # a record without this may be of a run that dropped them
        "stage": job["stage"],
        "key": job["key"],
        "environment": job["environment"]["name"],
        "interpreter": sys.executable,
        "versions": versions,
        "hardware": hardware,
        "started": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(started)),
        "seconds": time.time() - started,
        "earlier_seconds": attempts.earlier_seconds(),
        "energy_joules": meter and meter.joules(),
        "resumed": resumed,
        "origin": job.get("origin"),
        "checksums": _folder.checksums(job["folder"], job["outputs"].values()),
        "details": details,
    }


def _failed_by_itself(job, error, message, last_lines):
    # type: (Job, BaseException, str, str) -> bool
    """Whether the failure is the run's own outcome, such as a loss that became NaN. Any other is worth
    another try."""
    if _MACHINE_TROUBLE.search(message) or _MACHINE_TROUBLE.search(last_lines):
        return False
    if isinstance(error, JobError):
        return error.by_itself
    is_numeric = isinstance(error, (ArithmeticError, AssertionError, RuntimeError, ValueError))
    return is_numeric and job["stage"] in ("train", "translate")


def _note_failure(job, error, attempts, log_start):
    # type: (Job, BaseException, _attempts.Attempts, int) -> str
    """Gives the message. `log_start` is where this attempt's part of the log begins."""
    explained = isinstance(error, JobError) or getattr(error, "errno", None) in _folder.DISK_FULL
    cause = "memory" if isinstance(error, MemoryError) else getattr(error, "cause", "error")
    message = "%s" % error if explained else "%s: %s" % (type(error).__name__, error)
    if getattr(error, "errno", None) in _folder.DISK_FULL:
        message += ". Free some space, and run the study again."
    message = _secrets.masked(message)
    try:
        last_lines = _folder.tail(attempts.log, 30, log_start)
        attempts.entries[-1]["by_itself"] = _failed_by_itself(job, error, message, last_lines)
        attempts.fail(cause, message)
        if not explained:
            traceback.print_exc()
        sys.stderr.write("error: %s\n" % message)
    except EnvironmentError:
        pass
    return message


def execute(job, action, modules=()):
    # type: (Job, Action, Sequence[str]) -> bool
    """Do one run, unless another process has, and say whether it is now finished.

    `modules` have their versions checked again once the action has imported them. With `job["resume"]`
    an action finds what an earlier attempt left, and returns `resumed: true` if it went on from there.
    """
    if job.get("protocol") != PROTOCOL:
        sys.exit("error: this worker speaks protocol %d, not %r." % (PROTOCOL, job.get("protocol")))
    folder = job["folder"]
    log = os.path.join(folder, "log.txt")
    with _lock.holding(folder) as claim:
        if _folder.finished(folder):
            return True
        attempts = _attempts.Attempts(folder)
        attempts.begin(watch_slurm=bool(job["allocation"]))
        with _logging_to(log):
            log_start = os.path.getsize(log)
            try:
                record = _perform(job, action, modules, attempts)
                if not os.path.exists(claim):
                    raise JobError(
                        "Another machine took this run over while this job was silent, and its file system's "
                        "locks do not reach across machines. Run the study again."
                    )
                _folder.finish(folder, record)
                return True
            except (Exception, SystemExit) as error:
                message = _note_failure(job, error, attempts, log_start)
    sys.stderr.write("%s\nThe run failed: %s\nIts log is %s\n" % (_folder.tail(log, 15), message, log))
    return False


def _try_job(path, action, modules):
    # type: (str, Action, Sequence[str]) -> bool
    try:
        return execute(read_json(path), action, modules)
    except EnvironmentError as error:  # the run's folder cannot be locked or written, so it never began
        sys.stderr.write("%s: %s\n" % (error.filename or os.path.dirname(path), error.strerror or error))
        return os.path.exists(os.path.join(os.path.dirname(path), _folder.DONE))


def main(actions, modules=()):
    # type: (Dict[str, Action], Sequence[str]) -> None
    """Several jobs share one start-up. One that fails does not stop the others."""
    if len(sys.argv) < 3 or sys.argv[1] not in actions:
        sys.exit("usage: %s %s job.json..." % (sys.argv[0], "|".join(sorted(actions))))
    action, paths = actions[sys.argv[1]], sys.argv[2:]
    succeeded = [_try_job(path, action, modules) for path in paths]
    _lock.release_held()
    sys.exit(0 if all(succeeded) else 1)
