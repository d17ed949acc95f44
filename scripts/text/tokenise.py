"""Tokenise every file of a corpus with Moses' rules."""

from typing import Any

import _protocol


def tokenise(job: "dict[str, Any]") -> None:
    from sacremoses import MosesTokenizer

    settings = job["settings"]
    for name, path in job["inputs"].items():
        moses = MosesTokenizer(lang=settings.get(name + "_language", settings["language"]))
        lines = _protocol.read_lines(path)
        tokenised = (moses.tokenize(line, return_str=True, escape=settings["escape"]) for line in lines)
        _protocol.write_lines(job["outputs"][name], tokenised)


if __name__ == "__main__":
    _protocol.main({"apply": tokenise})
