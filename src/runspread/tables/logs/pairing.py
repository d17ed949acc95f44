"""Makes an id mean the same item in every log of a task, or finds that the logs have other items."""

from dataclasses import replace

import numpy as np

from .evaluation import Evaluation, grouped
from .items import Items, with_occurrences


def _shared(first: Items, other: Items, hashes: str) -> tuple[np.ndarray, np.ndarray]:
    """Each side's hashes of one kind, for the ids that both have. Empty if either has none."""
    left, right = getattr(first, hashes), getattr(other, hashes)
    if left is None or right is None:
        return np.empty(0), np.empty(0)
    if np.array_equal(first.ids, other.ids):
        return left, right
    _, here, there = np.intersect1d(first.ids, other.ids, return_indices=True)
    return left[here], right[there]


def _agree(first: Items, other: Items, hashes: str) -> bool:
    return np.array_equal(*_shared(first, other, hashes))


def _with_ids_of(first: Items, other: Items) -> Items | None:
    """`other`, in which each question has the id that it has in `first`. None if they share few."""
    if _agree(first, other, "questions"):
        return other
    assert first.questions is not None and other.questions is not None
    known = dict(zip(with_occurrences(first.questions.tolist()), first.ids.tolist(), strict=True))
    questions = with_occurrences(other.questions.tolist())
    if 2 * sum(question in known for question in questions) >= min(len(known), len(questions)):
        ids = [
            known.get(question) or f"{own_id} (another)"
            for question, own_id in zip(questions, other.ids, strict=True)
        ]
        return replace(other, ids=np.array(ids))
    targets, their_targets = _shared(first, other, "targets")
    if len(set(targets)) > 1 and np.array_equal(targets, their_targets):  # the same items in other words
        return other
    return None


def _note_difference(kinds: list[list[Evaluation]], key: str) -> None:
    if len(kinds) > 1:
        for place, kind in enumerate(kinds, 1):
            for evaluation in kind:
                evaluation.asked = evaluation.asked | {key: str(place)}


def _by_questions(evaluations: list[Evaluation]) -> list[list[Evaluation]]:
    kinds: list[tuple[Items, list[Evaluation]]] = []
    for evaluation in evaluations:
        assert evaluation.items is not None
        for first, members in kinds:
            if items := _with_ids_of(first, evaluation.items):
                evaluation.items = items
                members.append(evaluation)
                break
        else:
            kinds.append((evaluation.items, [evaluation]))
    return [members for _, members in kinds]


def _by_prompts(evaluations: list[Evaluation]) -> list[list[Evaluation]]:
    kinds: list[tuple[Items, list[Evaluation]]] = []
    for evaluation in evaluations:
        if (items := evaluation.items) and items.prompts is not None:
            fitting = [members for first, members in kinds if _agree(first, items, "prompts")]
            if fitting:
                fitting[0].append(evaluation)
            else:
                kinds.append((items, [evaluation]))
    return [members for _, members in kinds]


def _share_clusters(evaluations: list[Evaluation]) -> None:
    """What one log knows of the items' documents holds for the others too."""
    known: dict[str, int] = {}
    for items in (evaluation.items for evaluation in evaluations):
        if items and items.clusters is not None:
            known = dict(zip(items.ids.tolist(), items.clusters.tolist(), strict=True)) | known
    for evaluation in evaluations if known else ():
        if items := evaluation.items:
            clusters = np.array([known.get(item, hash(item)) for item in items.ids.tolist()])
            evaluation.items = replace(items, clusters=clusters)
            evaluation.stderr = evaluation.items.stderr()


def _free_memory(evaluations: list[Evaluation]) -> None:
    """The hashes are no longer needed, and logs with the same ids can share them."""
    ids = None
    for evaluation in evaluations:
        if items := evaluation.items:
            ids = ids if ids is not None and np.array_equal(ids, items.ids) else items.ids
            evaluation.items = replace(items, ids=ids, questions=None, prompts=None, targets=None)


def pair_items(evaluations: list[Evaluation]) -> None:
    """For the evaluations of one task by one metric."""
    with_items = [evaluation for evaluation in evaluations if evaluation.items]
    with_items.sort(key=lambda evaluation: -(evaluation.count or 0))
    kinds = _by_questions(with_items)
    _note_difference(kinds, "questions")
    for alike in grouped(with_items, lambda evaluation: tuple(evaluation.asked.items())):
        _note_difference(_by_prompts(alike), "prompts")
    for kind in kinds:
        _share_clusters(kind)
        _free_memory(kind)
    if len(kinds) > 1:
        for evaluation in with_items:
            evaluation.items, evaluation.why_no_items = (
                None,
                "its ids stand for other questions in another log",
            )


def note_sizes(evaluations: list[Evaluation]) -> None:
    """Totals cannot be cut down to the items that all have, so it matters how many went into each."""
    if all(evaluation.items for evaluation in evaluations):
        return
    counts = {evaluation.count for evaluation in evaluations}
    if len(counts) == 1 and None not in counts:
        return
    limits_differ = len({evaluation.limit for evaluation in evaluations}) > 1
    for evaluation in evaluations:
        if limits_differ:
            evaluation.asked = evaluation.asked | {"limit": evaluation.limit or "none"}
        elif evaluation.count:
            evaluation.asked = evaluation.asked | {"items": str(evaluation.count)}
