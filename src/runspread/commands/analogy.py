"""Score word vectors on analogy questions."""

import os
from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any

from ..errors import InputError, warn
from ..metrics.analogy import Analogy
from ..tables import patterns
from ..text.inputs import Text, one_text
from ..text.lines import StrPath, describe
from ..vectors.questions import AnalogyQuestion, parse_questions
from ..vectors.scoring import Outcome, evaluate, warn_of_ties, why_none_known


def _is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def _values(option: str, given: Any) -> list[str]:
    values: dict[str, None] = {}
    for value in given if _is_list(given) else [given]:
        try:
            values[str(Analogy.options[option].read(str(value)))] = None
        except ValueError as fix:
            raise InputError(f"--{option} cannot be '{value}'. {fix}") from None
    if not values:
        raise InputError(f"--{option} is empty. Give at least one value.")
    return list(values)


def _files(vectors: Any) -> list[tuple[StrPath, dict[str, str]]]:
    """Each file, with the levels of its pattern's fields."""
    files: list[tuple[StrPath, dict[str, str]]] = []
    for given in vectors if isinstance(vectors, list | tuple) else [vectors]:
        if not isinstance(given, str | os.PathLike):
            raise InputError(
                f"The vectors must be a path, a pattern or a list of paths, not {type(given).__name__}. "
                "Write them to a file, for example with gensim's save_word2vec_format."
            )
        files += patterns.match(given) if patterns.is_pattern(given) else [(given, {})]
    if not files:
        raise InputError("There are no vectors. Name at least one file.")
    return files


def _counts(outcome: Outcome, among: list[int]) -> dict[str, Any]:
    answered = int(outcome.counted[among].sum())
    return {
        "accuracy": outcome.accuracy(among),
        "correct": int(outcome.correct[among].sum()),
        "answered": answered,
        "skipped": len(among) - answered,
    }


def _record(outcome: Outcome, questions: Sequence[AnalogyQuestion], per_question: bool) -> dict[str, Any]:
    sections: dict[str, list[int]] = {}
    for index, question in enumerate(questions):
        sections.setdefault(question.section, []).append(index)
    record = {
        **_counts(outcome, list(range(len(questions)))),
        "signature": outcome.metric.signature(),
        "settings": dict(outcome.metric.settings),
        "candidates": outcome.candidates,
        "tied": int(outcome.tied.sum()),
        "sections": [{"section": name, **_counts(outcome, among)} for name, among in sections.items()],
    }
    if per_question:
        record["questions"] = [
            {"section": question.section, "question": question.text, "answer": answer, "score": score}
            for question, answer, score in zip(questions, outcome.answers, outcome.scores, strict=True)
        ]
    return record


def analogy(
    vectors: StrPath | Sequence[StrPath],
    questions: Text,
    *,
    limit: int | str | Sequence[int | str] = 300_000,
    case: str | Sequence[str] = "upper",
    locale: str = "en",
    unknown: str = "skip",
    per_question: bool = False,
) -> Any:
    """A record with ``accuracy`` in percent, ``correct``, ``answered``, ``skipped`` and ``signature``.

    Given a list or a pattern of vectors, or a list of limits or cases, it returns a list with a record for
    each combination. docs/word-vectors.md describes the rules and the other keys.

    Args:
        vectors: a word2vec, GloVe or fastText .vec file, a list of them, or a pattern.
        questions: a file, or its lines.
        limit: how many words, from the top of the file, are known and are candidates; or ``all``.
        case: ``none``, ``lower``, ``upper`` or ``fold``, for the vectors' words and the questions alike.
        locale: whose rules of case apply.
        unknown: ``skip`` a question with an unknown word, or count it ``wrong``.
        per_question: add ``questions``, with each one's answer and score.
    """
    options = {"limit": limit, "case": case, "locale": locale, "unknown": unknown}
    metrics = [
        Analogy("analogy", dict(zip(options, values, strict=True)))
        for values in product(*(_values(option, given) for option, given in options.items()))
    ]
    files, text = _files(vectors), one_text(questions, "questions")
    asked = parse_questions(text.read(), text.name)
    records = []
    for path, levels in files:
        outcomes = evaluate(path, asked, metrics)
        warn_of_ties(path, outcomes)
        for outcome in outcomes:
            if not outcome.known.any():
                warn(f"{describe(path)}: {why_none_known(outcome)}")
            record = _record(outcome, asked, per_question)
            records.append({**record, "vectors": os.fspath(path), "levels": levels})
    several = any(map(_is_list, [vectors, *options.values()])) or patterns.is_pattern(vectors)
    return records if several else records[0]
