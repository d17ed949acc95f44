"""Apply the post-processing steps, in their order, to one output."""

from typing import Any

import _protocol
import _steps


def postprocess(job: "dict[str, Any]") -> "dict[str, int]":
    before = _protocol.read_lines(job["inputs"]["output"])
    after = _steps.apply_steps(before, job["settings"]["steps"], job["settings"]["language"])
    _protocol.write_lines(job["outputs"]["output"], after)
    return {"changed_lines": sum(old != new for old, new in zip(before, after))}


if __name__ == "__main__":
    _protocol.main({"postprocess": postprocess})
