"""What a cross-validation adds to the one estimator.

Its items lie within its folds, so the variance over folds holds theirs. And its training sets overlap, so
that variance is too small, which Nadeau and Bengio (2003) correct.
"""

from dataclasses import replace

import numpy as np

from .arrays import filled, group_means, merged_rows
from .estimates import Square
from .items import ItemSet
from .levels import combine
from .samples import RunAxis, Sample
from .terms import ITEMS, Analysed, Term, analysed


def _folds(sample: Sample) -> tuple[RunAxis, float]:
    """The axis, and the items that a fold trains on for each one that it tests."""
    assert sample.folds is not None and sample.folds.held_out is not None
    return sample.folds, 1 / sample.folds.held_out - 1


def _documents_cross_folds(sample: Sample) -> bool:
    documents, (axis, trained) = sample.item_set.documents, _folds(sample)
    if documents is None or sample.items is None or sample.item_set.new_tasks:
        return False
    present = ~np.isnan(merged_rows(sample.items, axis.codes))
    folds_of_document = (group_means(present.astype(float), documents) > 0).sum(axis=0)
    return bool(folds_of_document.max() > max(present.sum(axis=0).max(), len(axis.levels) / (trained + 1)))


def has_enough_units(sample: Sample) -> bool:
    axis, trained = _folds(sample)
    if len(axis.levels) < 2 or not trained:
        return False
    if sample.item_set.new_tasks:
        return sample.item_set.task_count != 1
    return sample.item_set.fit.usable or not _documents_cross_folds(sample)


def _across_documents(sample: Sample) -> list[Term]:
    """Folds do not show the luck of a document that lies in several of them."""
    assert sample.items is not None
    item_means = np.nanmean(sample.items, axis=0)[None]
    by_document, by_item = sample.item_set.fit, replace(sample.item_set, documents=None).fit
    return [
        Term(frozenset([ITEMS]), 0, False, by_document.deviations(item_means), by_document.df),
        Term(
            frozenset([ITEMS, _folds(sample)[0].name]), 0, False, by_item.deviations(item_means), by_item.df
        ),
    ]


def _has_three_folds(sample: Sample) -> bool:
    """With a score for each of its items, which are independent."""
    item_set = sample.item_set
    is_plain = sample.items is not None and item_set.documents is None and item_set.tasks is None
    return is_plain and len(_folds(sample)[0].levels) == 3


def _within_folds(sample: Sample) -> Term:
    assert sample.items is not None
    axis = _folds(sample)[0]
    rows = merged_rows(sample.items, axis.codes)
    sizes = (~np.isnan(rows)).sum(axis=1, keepdims=True)
    residuals = np.nan_to_num(rows - np.nanmean(rows, axis=1, keepdims=True))
    deviations = residuals / np.sqrt(sizes * np.maximum(sizes - 1, 1)) / len(rows)
    return Term(frozenset([ITEMS, axis.name]), 0, False, deviations, max(float((sizes - 1).sum()), 1.0))


def analysed_over_folds(sample: Sample) -> Analysed:
    """A label that stays the same within each fold merely names that fold's training, and is dropped."""
    fold, _ = _folds(sample)
    axes = [axis for axis in sample.axes if combine([fold.codes, axis.codes]).max() >= len(fold.levels)]
    runs = replace(sample, axes=(fold, *axes), items=None, item_set=ItemSet())
    tasks = sample.item_set.tasks
    if sample.item_set.new_tasks and tasks is not None and sample.items is not None:
        by_task = filled(group_means(sample.items, tasks))
        return analysed(replace(runs, items=by_task, item_set=ItemSet(by_task.shape[1])), new_items=True)
    analysis = analysed(runs, new_items=False)
    if _documents_cross_folds(sample):
        return analysis._replace(terms=analysis.terms + _across_documents(sample))
    if _has_three_folds(sample):
        return analysis._replace(terms=[*analysis.terms, _within_folds(sample)])
    return analysis


def with_overlap(squares: list[Square], sample: Sample) -> list[Square]:
    """There are k - 1 degrees of freedom however often k folds are repeated, since repetitions bring no new
    data. Random splits count as folds of their size."""
    axis, trained = _folds(sample)
    count = len(axis.levels)
    over_folds = next(square for square in squares if square.axes == {axis.name})
    others = [square for square in squares if square is not over_folds]
    variance, df = over_folds.variance, min(max(trained, 1), count - 1)
    if _has_three_folds(sample):
        # Three folds often agree better than their items allow. The items' variance then stands, and soon
        # brings its degrees of freedom. The steep power only keeps p from jumping where it takes over.
        items = next(square for square in others if square.axes == {axis.name, ITEMS})
        others.remove(items)
        if items.variance > variance:
            df = min(df / max(variance / items.variance, 0.01) ** 8, max(items.df, df))
            variance = items.variance
    return [over_folds._replace(variance=variance * (1 + count / trained), df=df), *others]
