"""What the scorers around other people's tools share. This file also runs on Python 2.7.

Each metric arrives as `NAME:option=value,...` with every option that the scorer supports spelled out. Its
statistics are laid out as runspread's own metric of that name lays them out, so either can be resampled.
"""

import platform
import sys

import _machine
import _protocol

MYPY = False
if MYPY:
    from typing import Any, Callable, Dict, List, Optional, Sequence, Tuple  # noqa: F401

    Scores = Tuple[float, List[float], List[List[float]]]  # the corpus, each sentence, their statistics
    Measure = Callable[["Texts", Dict[str, str]], Scores]

JobError = _protocol.JobError


def _trimmed(lines):
    # type: (Sequence[str]) -> List[str]
    return [line.strip() for line in lines]


class Texts(object):
    def __init__(self, job):
        # type: (Dict[str, Any]) -> None
        outputs, sources, references = _protocol.read_evaluation(job)
        self.outputs = _trimmed(outputs)
        self.references = [_trimmed(reference) for reference in references]
        self._sources = _trimmed(sources or [])
        self.fetched = job.get("fetched", {})

    @property
    def sources(self):
        # type: () -> List[str]
        if not self._sources:
            raise JobError("A metric needs the source text, and the test set has none.")
        return self._sources


def mean_of(segments):
    # type: (Sequence[float]) -> Scores
    values = [float(value) for value in segments]
    return sum(values) / len(values), values, [[value, 1] for value in values]


def _score(job, scorer, measures, packages):
    # type: (Dict[str, Any], str, Dict[str, Measure], Sequence[str]) -> None
    texts, versions = Texts(job), _machine.installed_versions()
    record = ["refs=%d" % len(texts.references), "scorer=" + scorer, "python=" + platform.python_version()]
    record += ["%s=%s" % (name, versions[name]) for name in packages if name in versions]
    warnings = []
    if not all(all(reference) for reference in texts.references):
        record.insert(0, "empty-references=keep")
        warnings.append(
            "The scorer '%s' counts an empty reference line as a reference with no words." % scorer
        )
    results = []
    for spec in job["settings"]["metrics"]:
        name, _, options = spec.partition(":")
        try:
            score, segments, stats = measures[name](
                texts, dict(item.split("=") for item in options.split(","))
            )
        except ImportError as error:
            raise JobError(
                "The environment of %s cannot compute %s: %s. Install what is missing there, or name another "
                "environment in 'evaluate.env'." % (sys.executable, name, error)
            )
        signature = ",".join([spec] + record)
        results.append({"score": float(score), "signature": signature, "segments": segments, "stats": stats})
    _protocol.write_json(job["outputs"]["scores"], {"results": results, "warnings": warnings})


def main(scorer, measures, packages):
    # type: (str, Dict[str, Measure], Sequence[str]) -> None
    """The signatures name the versions of `packages`."""
    _protocol.main({"score": lambda job: _score(job, scorer, measures, packages)}, modules=packages)
