"""Score word vectors on analogy questions, with the code of the `analogy` command.

It writes what builtin.py does, and `sources`, since its items are the questions and not the file's lines.
"""

import os
from typing import Any

import _protocol
from builtin import _scoring


def score(job: dict[str, Any]) -> None:
    vectors, source = (os.path.abspath(job["inputs"][name]) for name in ("output", "source"))
    with _scoring(job) as notes:
        from runspread import metrics
        from runspread.vectors import scoring
        from runspread.vectors.questions import parse_questions

        questions = parse_questions(_protocol.read_lines(source), "The test set's 'source'")
        chosen: list[Any] = [metrics.parse(spec) for spec in job["settings"]["metrics"]]
        outcomes = scoring.evaluate(vectors, questions, chosen)
        scoring.warn_of_ties("the vectors", outcomes)
        results = []
        for outcome in outcomes:
            if outcome.accuracy() is None:
                raise _protocol.JobError(f"There is no accuracy: {scoring.why_none_known(outcome)}")
            results.append(
                {
                    "score": outcome.accuracy(),
                    "signature": outcome.metric.signature(),
                    "segments": outcome.metric.segment_scores(outcome.stats).tolist(),
                    "stats": outcome.stats.tolist(),
                }
            )
    sources = [question.text for question in questions]
    _protocol.write_json(
        job["outputs"]["scores"], {"results": results, "warnings": notes, "sources": sources}
    )


if __name__ == "__main__":
    _protocol.main({"score": score}, modules=["numpy"])
