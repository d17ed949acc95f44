"""Post-processing steps. The pipeline's worker, `score` and `explain` all use this one copy."""

import re

MYPY = False
if MYPY:
    from typing import Callable, Dict, List, Match, Sequence  # noqa: F401

UNKNOWN = "<unk>"
BOUNDARY = "\u2581"
_BPE_JOINT = re.compile(r"@@( |$)")
_BYTES = re.compile(r"(?:<0x[0-9A-F]{2}>)+")


def join_bpe(lines, language):
    # type: (Sequence[str], str) -> List[str]
    """Undo subword-nmt's splits, including one that a decoder left open at the end of a line."""
    return [_BPE_JOINT.sub("", line) for line in lines]


def _decoded(match):
    # type: (Match[str]) -> str
    return bytearray.fromhex(re.sub("<0x|>", "", match.group())).decode("utf-8", "replace")


def join_pieces(lines, language):
    # type: (Sequence[str], str) -> List[str]
    """Undo SentencePiece's splits, and decode its pieces for bytes, such as <0xC3>. A text with no word
    boundary in it is not split any more, and keeps its spaces."""
    if any(BOUNDARY in line for line in lines):
        lines = [" ".join(line.replace(" ", "").replace(BOUNDARY, " ").split()) for line in lines]
    return [" ".join(_BYTES.sub(_decoded, line).split()) if _BYTES.search(line) else line for line in lines]


def remove_unk(lines, language):
    # type: (Sequence[str], str) -> List[str]
    """Drop the unknown symbol, also where joining BPE has glued it to a word. Other lines are untouched."""
    return [
        " ".join(word for word in line.replace(UNKNOWN, "").split(" ") if word) if UNKNOWN in line else line
        for line in lines
    ]


def detokenise(lines, language):
    # type: (Sequence[str], str) -> List[str]
    """Moses' detokeniser, which also turns entities such as &apos; back into characters."""
    from sacremoses import MosesDetokenizer

    detokeniser = MosesDetokenizer(lang=language)
    return [detokeniser.detokenize(line.split()) for line in lines]


STEPS = {
    "join-bpe": join_bpe,
    "join-pieces": join_pieces,
    "remove-unk": remove_unk,
    "detokenise": detokenise,
}  # type: Dict[str, Callable[[Sequence[str], str], List[str]]]


def apply_steps(lines, steps, language="en"):
    # type: (Sequence[str], Sequence[str], str) -> List[str]
    for step in steps:
        lines = STEPS[step](lines, language)
    return list(lines)
