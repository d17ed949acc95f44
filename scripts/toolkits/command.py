"""Run the user's own command. No shell reads it, so each argument arrives as it was written.

The user's environment may have any Python, so this file also runs on 2.7.
"""

import io
import os
import re
import shutil
import signal
import subprocess
import sys

import _folder
import _lock
import _protocol
import _reported

MYPY = False
if MYPY:
    from typing import Any, Dict, List, Optional  # noqa: F401

_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{([^{}]*)\}")
_LAST_LINES, _LONGEST_CAUSE = 200, 600
_OUT_OF_MEMORY = re.compile(r"out of memory|OutOfMemory|MemoryError|allocate memory|\bOOM\b")
# A launcher, such as torchrun, ends with an exception of its own that only says that its child failed.
_EXCEPTION = re.compile(
    r"(\[\w+\]: )?(?!.*(ChildFailedError|CalledProcessError))[\w.]*(Error|Exception|Interrupt)(: |$)"
)
_NOT_A_NUMBER = re.compile(r"\bloss\b.{0,20}\bnan\b|\bnan\b.{0,20}\bloss\b", re.IGNORECASE)


def _text(value):
    # type: (Any) -> str
    if isinstance(value, list):
        return ",".join(_text(item) for item in value)
    return ("%s" % value).lower() if isinstance(value, bool) else "%s" % value


def expand(command, values):
    # type: (List[str], Dict[str, Any]) -> List[str]
    """A list becomes several arguments where its placeholder is a whole word."""
    words = []
    for word in command:
        whole = values.get(word[1:-1]) if word.startswith("{") and word.endswith("}") else None
        if isinstance(whole, list):
            words += [_text(item) for item in whole]
        else:
            words.append(
                _PLACEHOLDER.sub(lambda m: _text(values[m.group(1)]) if m.group(1) else m.group(0)[0], word)
            )
    return words


def _cause(lines):
    # type: (List[str]) -> str
    """The line that says why a command failed. Progress bars, hints and launchers often write after it."""
    exceptions = [line for line in lines if _EXCEPTION.match(line)]
    signs = [line for line in lines if _OUT_OF_MEMORY.search(line) or _NOT_A_NUMBER.search(line)]
    last = (exceptions or lines or [""])[-1]
    said = [last] if last in signs else signs[-1:] + [last]
    return " ... ".join(line.strip()[:_LONGEST_CAUSE] for line in said)


def _call(job, raw):
    # type: (Dict[str, Any], str) -> None
    settings = job["settings"]
    paths = dict(
        (name, os.path.abspath(path)) for name, path in dict(job["outputs"], **job["inputs"]).items()
    )
    references = [paths["reference%d" % n] for n in range(1, len(paths) + 1) if "reference%d" % n in paths]
    values = dict(settings.get("options", {}), references=references, **paths)  # type: Dict[str, Any]
    values.update(job.get("allocation", {}).get("spellings", {}))
    values.update(
        output=raw, scores=raw, seed=settings["seed"], threads=settings["threads"], device=settings["device"]
    )
    words = expand(settings["command"], values)
    environment = dict(os.environ, RUNSPREAD_RESUME="1" if job["resume"] else "0")
    # `python` then means something even where runspread's own environment was never activated.
    environment["PATH"] = os.environ.get("PATH", "") + os.pathsep + os.path.dirname(sys.executable)
    log = os.path.join(job["folder"], "log.txt")
    log_start = os.path.getsize(log)  # what earlier attempts said is not this one's
    shared = {"pass_fds": _lock.HELD} if sys.version_info[0] > 2 else {}  # type: Dict[str, Any]
    try:
        with io.open(os.devnull, "rb") as nothing:
            status = subprocess.call(words, cwd=job["base"], env=environment, stdin=nothing, **shared)
    except OSError as error:
        raise _protocol.JobError(
            "The program '%s' could not be started: %s. Correct the first word of 'command', or name an "
            "environment that has it with 'env'." % (words[0], error.strerror)
        )
    if status:
        said = _cause(_folder.tail(log, _LAST_LINES, log_start).splitlines())
        how = "was killed by signal %d" % -status if status < 0 else "exited with status %d" % status
        is_killed = status in (-signal.SIGKILL, 128 + signal.SIGKILL)
        if is_killed:
            how += ", as when a machine runs out of memory"
        failure = _protocol.JobError(
            "The command '%s' %s.%s" % (" ".join(words[:2]), how, said and " It last said: " + said)
        )
        if is_killed or said.startswith("MemoryError"):
            failure.cause = "memory"
        # A shell gives 126 and 127 for a program that it cannot start, and more for one that a signal ended.
        failure.by_itself = 0 < status < 126 or status == 255
        raise failure


def _keep(job, raw):
    # type: (Dict[str, Any], str) -> None
    is_text = job["outputs"]["output"].endswith(".txt")
    if not os.path.isfile(raw):
        placeholder = "{output}" if is_text else "{scores}"
        raise _protocol.JobError(
            "The command ended without writing the file that it was given as %s." % placeholder,
            by_itself=True,
        )
    with io.open(raw, "rb") as stream:
        data = stream.read()
    try:
        text = data.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        line = data[: error.start].count(b"\n") + 1
        raise _protocol.JobError("%s, line %d, is not UTF-8. Have the command write UTF-8." % (raw, line))
    if is_text:
        lines = text.split("\n")
        _protocol.write_predictions(job, lines if lines[-1] else lines[:-1])
    else:
        _reported.parse(text, job["settings"].get("scores", "The file that the command wrote as {scores}"))
        _protocol.write_bytes(job["outputs"]["output"], text.encode("utf-8"))
    os.remove(raw)


def _copy_scores(model, name, raw):
    # type: (str, str, str) -> None
    """The file that the study names with 'scores' stays where the command put it."""
    if not os.path.isfile(os.path.join(model, name)):
        written = [
            os.path.relpath(os.path.join(folder, file), model)
            for folder, _, files in os.walk(model)
            for file in files
            if file.endswith(".json")
        ]
        raise _protocol.JobError(
            "The command ended without writing %s into {model}, which is %s. Its JSON files are: %s. Correct "
            "'scores', or have the command evaluate."
            % (name, model, ", ".join(sorted(written)[:12]) or "none")
        )
    shutil.copyfile(os.path.join(model, name), raw)


def _times(job):
    # type: (Dict[str, Any]) -> Dict[str, Optional[float]]
    """When each file that the command names was last written."""
    paths = dict((name, os.path.join(job["base"], name)) for name in job.get("named_files", []))
    return dict((name, os.path.getmtime(p) if os.path.exists(p) else None) for name, p in paths.items())


def run(job):
    # type: (Dict[str, Any]) -> Dict[str, Any]
    before = _times(job)
    model = job["outputs"].get("model")
    if model and not os.path.isdir(model):
        os.mkdir(model)
    resumed = bool(job["resume"] and model and os.listdir(model))
    command = job["settings"]["command"]
    if command:  # a study that only decodes has nothing to train
        raw = os.path.abspath(os.path.join(job["folder"], "written"))
        if os.path.exists(raw):
            os.remove(raw)
        _call(job, raw)
        if "scores" in job["settings"]:
            _copy_scores(job["outputs"]["model"], job["settings"]["scores"], raw)
        if "output" in job["outputs"]:
            _keep(job, raw)
        elif model and not os.path.isfile(model) and not os.listdir(model):
            raise _protocol.JobError("The command ended without writing anything into the folder {model}.")
    wrote = sorted(name for name, time in _times(job).items() if time != before[name])
    return {"resumed": resumed, "wrote": wrote} if wrote else {"resumed": resumed}


if __name__ == "__main__":
    _protocol.main({"train": run, "predict": run})
