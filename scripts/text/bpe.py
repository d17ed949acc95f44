"""Learn one set of byte-pair merges for source and target, and apply it, with subword-nmt."""

import io
from typing import Any

import _protocol


def _spaced(path: str) -> "list[str]":
    # subword-nmt cuts at spaces alone and toolkits cut at any whitespace. A piece that held a tab or
    # U+2028 would fall apart later, away from its "@@".
    return [" ".join(line.split()) for line in _protocol.read_lines(path)]


def learn(job: "dict[str, Any]") -> "dict[str, int]":
    from subword_nmt.learn_bpe import learn_bpe

    lines = [line for _, path in sorted(job["inputs"].items()) for line in _spaced(path)]
    codes = io.StringIO()
    if any(len(word) > 1 for line in lines for word in line.split()):
        learn_bpe(lines, codes, job["settings"]["merges"])
    merges = codes.getvalue().count("\n") - 1  # the first line is a header
    if merges < 1:
        raise _protocol.JobError(
            "No pair of characters occurs twice in the training text, so BPE has nothing to learn. "
            "Give more text, or switch BPE off with 'bpe: {merges: 0}'."
        )
    _protocol.write_bytes(job["outputs"]["learned"], codes.getvalue().encode("utf-8"))
    return {"merges": merges}


def apply(job: "dict[str, Any]") -> None:
    from subword_nmt.apply_bpe import BPE

    codes = io.StringIO("\n".join(_protocol.read_lines(job["inputs"]["learned"])))
    bpe = BPE(codes, glossaries=["<unk>"])  # in pieces it would no longer be the unknown symbol
    for name, path in job["outputs"].items():
        _protocol.write_lines(path, (bpe.segment(line) for line in _spaced(job["inputs"][name])))


if __name__ == "__main__":
    _protocol.main({"learn": learn, "apply": apply})
