"""Write <unk> for each word of a named entity, as spaCy finds them."""

import html
from typing import Any, Iterable

import _protocol
from _steps import UNKNOWN


def readable(line: str) -> "list[str]":
    """The line's words without the tokeniser's escapes, which the tagger has never seen."""
    return [html.unescape(word) or word for word in line.split()]


def masked(line: str, spans: "Iterable[tuple[int, int]]") -> str:
    """`spans` count characters in the readable words, joined by spaces.

    A word is what a toolkit takes for one, and is replaced whole: decoding copies 'Rome,' back whole too.
    """
    words, spans, start = line.split(), list(spans), 0
    for index, word in enumerate(readable(line)):
        if any(first < start + len(word) and start < end for first, end in spans):
            words[index] = UNKNOWN
        start += len(word) + 1
    return " ".join(words)


def _tagger(settings: "dict[str, Any]") -> Any:
    import spacy

    name, installed = settings["model"], spacy.util.get_installed_models()
    if name not in installed:  # a path would load too, but its contents would be missing from the run's key
        raise _protocol.JobError(
            "The environment has no spaCy model '%s'. It has: %s. Under 'entities', correct 'model' or name "
            "an 'env' that has it." % (name, ", ".join(installed) or "none")
        )
    tagger = spacy.load(name)
    if tagger.lang not in (settings["language"], "xx"):
        raise _protocol.JobError(
            "'%s' reads the language '%s', but the study's is '%s'. Under 'entities', name a 'model' for it "
            "and an 'env' that has it." % (name, tagger.lang, settings["language"])
        )
    known = tagger.pipe_labels.get("ner", [])
    for label in sorted(set(settings["labels"]) - set(known)):
        raise _protocol.JobError(
            "'%s' has no label '%s'. Under 'entities', choose 'labels' from: %s."
            % (name, label, ", ".join(known) or "none, since it finds no entities")
        )
    feeding = [own for own, pipe in tagger.pipeline if "ner" in getattr(pipe, "listening_components", ())]
    tagger.select_pipes(enable=[*feeding, "ner"])
    return tagger


def apply(job: "dict[str, Any]") -> "dict[str, int]":
    if "target_language" in job["settings"]:
        raise _protocol.JobError(
            "The stage 'entities' has one model for both sides, so it cannot translate. Remove it."
        )
    tagger, labels = _tagger(job["settings"]), job["settings"]["labels"]
    sides = {name: _protocol.read_lines(job["inputs"][name]) for name in job["outputs"]}
    distinct = sorted({line for lines in sides.values() for line in lines})
    tagged = tagger.pipe((" ".join(readable(line)) for line in distinct), batch_size=256)
    new = {
        line: masked(line, ((e.start_char, e.end_char) for e in document.ents if e.label_ in labels))
        for line, document in zip(distinct, tagged)
    }
    for name, lines in sides.items():
        _protocol.write_lines(job["outputs"][name], (new[line] for line in lines))
    return {"unknown": sum(new[line].split().count(UNKNOWN) for lines in sides.values() for line in lines)}


if __name__ == "__main__":
    _protocol.main({"apply": apply}, modules=["spacy"])
