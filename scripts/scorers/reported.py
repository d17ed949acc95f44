"""Take the scores that a command wrote: a JSON object of numbers, or of lists with one for each item."""

import math
import os
from typing import Any

import _protocol
import _reported


def score(job: "dict[str, Any]") -> None:
    path = job["inputs"]["output"]
    reported = _reported.parse("\n".join(_protocol.read_lines(path)), path)
    again = "To make the run again, delete %s." % os.path.dirname(path)
    results = []
    for name in job["settings"]["metrics"]:
        if name not in reported:
            raise _protocol.JobError(
                "%s has no score '%s'. Set 'evaluate.metrics' to some of: %s. %s"
                % (path, name, ", ".join(reported), again)
            )
        if not _reported.is_usable(reported[name]):
            raise _protocol.JobError(
                "%s: '%s' is not a finite number or a list of them. %s %s"
                % (path, name, _reported.FORM, again),
                by_itself=_reported.has_diverged(reported[name]),
            )
        items = reported[name] if isinstance(reported[name], list) else []
        values = _reported.values(reported[name])
        results.append(
            {
                "score": math.fsum(values) / len(values),
                "signature": "reported:" + name,
                "segments": [float(item) for item in items],
                "stats": [],
            }
        )
    _protocol.write_json(job["outputs"]["scores"], {"results": results, "warnings": []})


if __name__ == "__main__":
    _protocol.main({"score": score})
