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
        if _reported.has_diverged(reported[name]):
            raise _protocol.JobError(
                "%s: '%s' is not a finite number, but NaN, null or infinite, as when a training diverges. %s"
                % (path, name, again),
                by_itself=True,
            )
        if not _reported.is_usable(reported[name]):
            raise _protocol.JobError(
                "%s: '%s' is not a finite number or a list of them. %s %s"
                % (path, name, _reported.FORM, again)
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
    warnings = [
        "'%s' is NaN, so the training has probably diverged. Its scores count all the same." % name
        for name, value in reported.items()
        if name.endswith("loss") and isinstance(value, float) and math.isnan(value)
    ]
    _protocol.write_json(job["outputs"]["scores"], {"results": results, "warnings": warnings})


if __name__ == "__main__":
    _protocol.main({"score": score})
