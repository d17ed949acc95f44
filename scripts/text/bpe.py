"""Learn subwords and split a corpus into them, with subword-nmt or SentencePiece."""

import functools
import io
import os
import random
from typing import Any, Callable

import _protocol
import _steps

Splitter = Callable[[str], str]


def _spaced(path: str) -> "list[str]":
    # subword-nmt cuts at spaces alone and toolkits cut at any whitespace. A piece that held a tab or
    # U+2028 would fall apart later, away from its "@@".
    return [" ".join(line.split()) for line in _protocol.read_lines(path)]


def _learn_merges(lines: "list[str]", settings: "dict[str, Any]") -> "tuple[bytes, int]":
    from subword_nmt.learn_bpe import learn_bpe

    codes = io.StringIO()
    if any(len(word) > 1 for line in lines for word in line.split()):
        learn_bpe(lines, codes, settings["merges"])
    merges = codes.getvalue().count("\n") - 1  # the first line is a header
    if merges < 1:
        raise _protocol.JobError(
            "No pair of characters occurs twice in the training text, so BPE has nothing to learn. "
            "Give more text, or switch BPE off with 'bpe: {merges: 0}'."
        )
    return codes.getvalue().encode("utf-8"), merges


def _by_merges(path: str, dropout: float) -> Splitter:
    from subword_nmt.apply_bpe import BPE

    codes = io.StringIO("\n".join(_protocol.read_lines(path)))
    bpe = BPE(codes, glossaries=[_steps.UNKNOWN])  # in pieces it would no longer be the unknown symbol
    return functools.partial(bpe.segment, dropout=dropout)


def _learn_pieces(lines: "list[str]", settings: "dict[str, Any]") -> "tuple[bytes, int]":
    import sentencepiece

    model = io.BytesIO()
    try:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(lines),
            model_writer=model,
            model_type=settings["method"].rpartition("-")[2],
            vocab_size=settings["vocabulary"],
            hard_vocab_limit=False,
            character_coverage=1.0,
            normalization_rule_name="identity",  # NFKC would write text that the references do not have
            max_sentence_length=2**20,
            unk_piece="<none>",
            user_defined_symbols=[_steps.UNKNOWN],
            num_threads=1,  # their number changes the pieces
            minloglevel=1,
        )
    except (RuntimeError, ValueError) as error:
        reason = str(error).rpartition("] ")[2].partition(" Increase")[0]
        raise _protocol.JobError("SentencePiece stopped: %s Under 'bpe', raise 'vocabulary'." % reason)
    return model.getvalue(), len(sentencepiece.SentencePieceProcessor(model_proto=model.getvalue()))


def _merged(word: str, scores: "dict[str, float]", dropout: float) -> "list[str]":
    """BPE dropout (Provilkov et al. 2020). SentencePiece's own gives other pieces in each process, whatever
    its seed."""
    before, unknown, after = word.partition(_steps.UNKNOWN)
    if unknown:
        return [*_merged(before, scores, dropout), unknown, *_merged(after, scores, dropout)]
    pieces = list(word)
    while True:
        pairs = enumerate(map(str.__add__, pieces, pieces[1:]))
        kept = [(scores[pair], -i) for i, pair in pairs if pair in scores and random.random() >= dropout]
        if not kept:
            return pieces
        i = -max(kept)[1]
        pieces[i : i + 2] = [pieces[i] + pieces[i + 1]]


def _by_pieces(path: str, dropout: float) -> Splitter:
    import sentencepiece

    model = sentencepiece.SentencePieceProcessor(model_file=path)
    if not dropout:
        return lambda line: " ".join(model.encode(line, out_type=str))
    scores = {model.id_to_piece(i): model.get_score(i) for i in range(len(model)) if not model.is_control(i)}
    return lambda line: " ".join(
        piece for word in line.split() for piece in _merged(_steps.BOUNDARY + word, scores, dropout)
    )


def learn(job: "dict[str, Any]") -> "dict[str, Any]":
    """What is learned is one file, or a folder with one for each side."""
    settings, learned = job["settings"], job["outputs"]["learned"]
    method, unit = (_learn_pieces, "pieces") if "method" in settings else (_learn_merges, "merges")
    if settings.get("joint", True):
        model, size = method(
            [line for _, path in sorted(job["inputs"].items()) for line in _spaced(path)], settings
        )
        _protocol.write_bytes(learned, model)
        return {unit: size}
    os.makedirs(learned, exist_ok=True)
    sizes = {}
    for side, path in job["inputs"].items():
        model, sizes["%s_%s" % (side, unit)] = method(_spaced(path), settings)
        _protocol.write_bytes(os.path.join(learned, side), model)
    return sizes


def apply(job: "dict[str, Any]") -> None:
    settings, learned = job["settings"], job["inputs"]["learned"]
    method = _by_pieces if "method" in settings else _by_merges
    random.seed(settings.get("seed"))
    for side, path in sorted(job["outputs"].items()):
        model = learned if settings.get("joint", True) else os.path.join(learned, side)
        lines = _spaced(job["inputs"][side]) * settings.get("samples", 1)
        _protocol.write_lines(path, map(method(model, settings.get("dropout", 0)), lines))


if __name__ == "__main__":
    _protocol.main({"learn": learn, "apply": apply})
