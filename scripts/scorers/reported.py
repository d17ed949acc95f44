"""Take the scores that a command wrote: a JSON object of numbers, or of lists with one for each item."""

import math
from typing import Any

import _protocol


def _is_score(value: Any) -> bool:
    return isinstance(value, (int, float)) and math.isfinite(value)


def score(job: "dict[str, Any]") -> None:
    path = job["inputs"]["output"]
    form = 'Have the command write JSON such as {"accuracy": 91.5}.'
    try:
        reported = _protocol.read_json(path)
    except ValueError as error:
        raise _protocol.JobError("%s is not JSON (%s). %s" % (path, error, form))
    if not isinstance(reported, dict):
        raise _protocol.JobError("%s holds no names. %s" % (path, form))
    results = []
    for name in job["settings"]["metrics"]:
        if name not in reported:
            raise _protocol.JobError(
                "%s has no score '%s'. Set 'evaluate.metrics' to some of: %s."
                % (path, name, ", ".join(reported))
            )
        items = reported[name] if isinstance(reported[name], list) else []
        values = items or [reported[name]]
        if not all(_is_score(value) for value in values):
            raise _protocol.JobError(
                "%s: '%s' is not a finite number or a list of them. %s" % (path, name, form)
            )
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
