"""Score one output with runspread's own metrics, on this environment's sacreBLEU.

This is the one worker that uses the package, so that a study and the `score` command share their
code. It loads the package from its folder: putting the folder's parent on the module path would bring
the installed sacreBLEU along, in place of the pinned one.

Like every scorer, it writes `{"results": [...], "warnings": [...]}`, with one result for each metric in
order: `score`, `signature`, and for each sentence a score (`segments`) and additive statistics (`stats`).
`warning_kinds` has the kind of each warning.
"""

import contextlib
import functools
import importlib.util
import os
import sys
import warnings
from collections.abc import Iterator
from typing import Any

import _protocol
import _steps


@functools.cache
def _load_metrics() -> Any:
    bundle = os.path.dirname(os.path.dirname(os.path.abspath(_protocol.__file__)))
    in_wheel = os.path.basename(bundle) == "_bundle" and not os.path.isdir(os.path.join(bundle, "src"))
    package = os.path.dirname(bundle) if in_wheel else os.path.join(bundle, "src", "runspread")
    spec = importlib.util.spec_from_file_location("runspread", os.path.join(package, "__init__.py"))
    assert spec and spec.loader
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[spec.name])
    importlib.import_module("runspread.metrics.checks")
    return sys.modules["runspread.metrics"]


_PREPARED: "dict[tuple[str, str], tuple[Any, list[Any]]]" = {}


@contextlib.contextmanager
def _scoring(job: "dict[str, Any]") -> "Iterator[list[Any]]":
    """In the study's folder, where a metric's files are. Gives a list that collects the warnings."""
    _load_metrics()
    package, notes, here = sys.modules["runspread"], [], os.getcwd()
    os.chdir(job["base"])
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            warnings.simplefilter("always", package.InputWarning)
            warnings.showwarning = lambda message, *_, **__: notes.append(message)
            yield notes
    except package.InputError as error:
        raise _protocol.JobError(str(error))
    except ModuleNotFoundError as error:
        raise _protocol.JobError(
            "Environment '%s' lacks the module '%s', which a metric needs. Set 'evaluate.env' to an "
            "environment that has it, or to 'installed'." % (job["environment"]["name"], error.name)
        )
    finally:
        os.chdir(here)


def _prepared(job: "dict[str, Any]", spec: str, sources: Any, references: Any) -> "tuple[Any, list[Any]]":
    """The references are prepared once for all the jobs of this process."""
    memo = spec, repr([job["inputs"].get("source"), job["inputs"]["reference1"]])
    if memo not in _PREPARED:
        # A pinned environment is there to measure its sacreBLEU, so that does the counting itself.
        native = not job["environment"]["name"].startswith("installed")
        with _scoring(job) as notes:
            _PREPARED[memo] = _load_metrics().parse(spec).prepare(sources, references, native=native), notes
    return _PREPARED[memo]


def score(job: "dict[str, Any]") -> None:
    outputs, sources, references = _protocol.read_evaluation(job)
    results = []
    with _scoring(job) as notes:
        metrics = {spec: _load_metrics().parse(spec) for spec in job["settings"]["metrics"]}
        checker = _load_metrics().checks.Checker(metrics, sources, references)
        notes += checker.of_references()
        notes += [finding.warning for finding in checker.of_output("the output", outputs)]
    for spec in job["settings"]["metrics"]:
        prepared, earlier = _prepared(job, spec, sources, references)
        with _scoring(job) as later:
            result = prepared.score(outputs)
        notes += earlier + later
        results.append(
            {
                "score": result.score,
                "signature": result.signature,
                "segments": result.segments.tolist(),
                "stats": result.stats.tolist(),
            }
        )
    kinds = dict(sorted((str(note), note.kind.value) for note in notes))
    scores = {"results": results, "warnings": list(kinds), "warning_kinds": list(kinds.values())}
    _protocol.write_json(job["outputs"]["scores"], scores)


def select(job: "dict[str, Any]") -> "dict[str, Any]":
    """The checkpoint whose output on the dev set scores best, the earliest on a tie."""
    settings, inputs = job["settings"], job["inputs"]
    references = [_protocol.read_lines(inputs["reference1"])]
    prepared, _ = _prepared(job, settings["metric"], _protocol.read_lines(inputs["source"]), references)
    candidates, scores = _protocol.read_json(inputs["outputs"]), []
    with _scoring(job):
        sign = 1 if _load_metrics().parse(settings["metric"]).higher_is_better else -1
        for candidate in candidates:
            result = prepared.score(
                _steps.apply_steps(candidate["lines"], settings["steps"], settings["language"])
            )
            scores.append({"checkpoint": candidate["checkpoint"], "dev_score": result.score})
    best = max(scores, key=lambda entry: sign * entry["dev_score"])
    selection = {"checkpoint": best["checkpoint"], "signature": result.signature, "candidates": scores}
    _protocol.write_json(job["outputs"]["selection"], selection)
    return selection


if __name__ == "__main__":
    _protocol.main({"score": score, "select": select}, modules=["sacrebleu", "nltk", "numpy"])
