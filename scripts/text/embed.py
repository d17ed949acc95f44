"""Give each word of the training text a vector: its pretrained one, joined to a skip-gram one.

The output is a folder with `source.words` and `source.npy`, line for row, and the same for the target.
"""

import gzip
import os
import re
import zlib
from typing import Any, Iterator

import _protocol

_NUMBER = re.compile(rb"[-+.,\deE]+|[-+]?(?i:nan|inf)")


def _text_record(line: bytes, size: int) -> "tuple[bytes, list[float]]":
    cells = line.rsplit(None, size)  # a few published files have words with a space in them
    if len(cells) != size + 1:
        raise ValueError("it does not have %d numbers" % size)
    return cells[0], [float(cell) for cell in cells[1:]]


def _binary_records(stream: Any, size: int) -> "Iterator[tuple[bytes, Any]]":
    import numpy

    while True:
        word = b"".join(iter(lambda: stream.read(1).strip(b" "), b"")).strip()
        data = stream.read(4 * size)
        if not word and not data:
            return
        if len(data) < 4 * size:
            raise ValueError("the file ends in the middle of it")
        yield word, numpy.frombuffer(data, "<f4")


def _records(stream: Any) -> "tuple[int | None, Iterator[tuple[bytes, Any]]]":
    """The number of vectors, if a header gives one, and each word with its vector."""
    head = stream.readline(1 << 20).removeprefix(b"\xef\xbb\xbf")
    cells = head.split()
    if len(cells) < 2:
        raise ValueError("it is neither a header nor a word with numbers")
    counted = len(cells) == 2 and all(cell.isdigit() for cell in cells)
    count, size = (int(cells[0]), int(cells[1])) if counted else (None, len(cells) - 1)
    start = stream.tell() - (0 if counted else len(head))
    stream.seek(start)
    # Packed numbers may hold a line feed or a space anywhere, but do not spell out two numbers before it.
    numbers = stream.readline(1 << 20).split()[1:]
    is_text = len(numbers) >= min(size, 2) and all(map(_NUMBER.fullmatch, numbers))
    stream.seek(start)
    if is_text or not counted:
        return count, (_text_record(line, size) for line in stream if line.strip())
    return count, _binary_records(stream, size)


def read_pretrained(path: str, wanted: "set[str]") -> "dict[str, Any]":
    """Keeps only the words that are wanted, since such a file can be larger than the job's memory."""
    import numpy

    found: "dict[str, Any]" = {}
    number = 0
    try:
        with open(path, "rb") as raw:
            count, records = _records(gzip.GzipFile(fileobj=raw) if raw.peek(2)[:2] == b"\x1f\x8b" else raw)
            for written, vector in records:
                word = written.decode("utf-8", "replace")
                if word in wanted and word not in found:
                    found[word] = numpy.array(vector, "float32")
                    if not numpy.isfinite(found[word]).all():
                        raise ValueError("it has a number that is not finite")
                number += 1
        if count is not None and number < count:
            raise ValueError("the file ends there, though its header promises %d" % count)
    except (ValueError, EOFError, OSError, zlib.error) as error:
        raise _protocol.JobError(
            "%s: vector %d cannot be read: %s. Under 'embed', 'pretrained' takes a whole file in word2vec's "
            "text or binary format." % (path, number + 1, error)
        )
    if not found:
        raise _protocol.JobError(
            "%s has no word of the training text. Under 'embed', name 'pretrained' vectors of the same "
            "language and casing." % path
        )
    return found


def pretrained_half(words: "list[str]", vectors: "dict[str, Any]", random: Any) -> Any:
    """A word that the file lacks gets normal noise, as large as the numbers that the file has."""
    import numpy

    known = numpy.stack(list(vectors.values()))
    half = random.normal(0, known.std(), (len(words), known.shape[1])).astype("float32")
    for row, word in enumerate(words):
        if word in vectors:
            half[row] = vectors[word]
    return half


def skip_gram_half(words: "list[str]", sentences: "list[list[str]]", settings: "dict[str, Any]") -> Any:
    from gensim.models import Word2Vec

    model = Word2Vec(
        sentences,
        sg=1,
        hs=1,
        min_count=1,
        vector_size=settings["size"],
        workers=settings["threads"],
        **{name: settings[name] for name in ("window", "epochs", "negative", "seed")},
    )
    return model.wv[words]


def learn(job: "dict[str, Any]") -> "dict[str, Any]":
    import numpy

    settings, folder = job["settings"], job["outputs"]["learned"]
    sides = {
        name: [line.split() for line in _protocol.read_lines(path)]
        for name, path in sorted(job["inputs"].items())
    }
    words = {name: sorted({word for line in lines for word in line}) for name, lines in sides.items()}
    if min(map(len, words.values())) < 2:  # gensim's hierarchical softmax would hang
        raise _protocol.JobError("A side of 'data: train' has fewer than two words. Check its files.")
    path = job["files"].get("pretrained")
    vectors = read_pretrained(path, {word for own in words.values() for word in own}) if path else {}
    random = numpy.random.default_rng(settings["seed"])
    os.makedirs(folder)
    details = {}
    for name, own in words.items():
        halves = [pretrained_half(own, vectors, random)] if vectors else []
        halves += [skip_gram_half(own, sides[name], settings)] if settings["size"] else []
        joined = numpy.hstack(halves)
        if settings["normalise"]:
            joined /= numpy.maximum(numpy.linalg.norm(joined, axis=1, keepdims=True), 1e-12)
        _protocol.write_lines(os.path.join(folder, name + ".words"), own)
        numpy.save(os.path.join(folder, name + ".npy"), joined)
        details[name] = {"words": len(own), "pretrained": sum(word in vectors for word in own)}
    return details


if __name__ == "__main__":
    _protocol.main({"learn": learn}, modules=["gensim", "numpy"])
