"""The metrics, found by name.

This package also runs inside pinned scorer environments. Importing it needs numpy alone; a metric imports
its other libraries when it is prepared.
"""

from importlib import import_module

from ..errors import InputError, suggest
from ..system.entry_points import load_plugin, plugin_names, plugin_package
from .base import Metric, Prepared, Result
from .options import split_spec

__all__ = ["NAMES", "Metric", "Prepared", "Result", "parse", "variants"]

_CLASSES = {
    "sari": "simplification.sari.Sari",
    "sari-legacy": "simplification.sari.LegacySari",
    "sari-xu": "simplification.sari.XuSari",
    "sari-nts": "simplification.sari.NtsSari",
    "sari-hf": "simplification.sari.HuggingFaceSari",
    "bleu": "overlap.bleu.Bleu",
    "bleu-nts": "overlap.bleu.NtsBleu",
    "chrf": "overlap.chrf.Chrf",
    "chrf++": "overlap.chrf.ChrfPlusPlus",
    "ter": "overlap.ter.Ter",
    "rouge1": "overlap.rouge.Rouge1",
    "rouge2": "overlap.rouge.Rouge2",
    "rougeL": "overlap.rouge.RougeL",
    "rougeLsum": "overlap.rouge.RougeLsum",
    "bertscore": "neural.bertscore.BertScore",
    "accuracy": "labels.Accuracy",
    "macro-f1": "labels.MacroF1",
    "mcc": "labels.Matthews",
    "pearson": "labels.Pearson",
    "rmse": "labels.Rmse",
    "f1-token": "overlap.best_reference.TokenF1",
    "fkgl": "simplification.readability.Fkgl",
    "lexical-complexity": "simplification.readability.LexicalComplexity",
    "compression-ratio": "simplification.features.CompressionRatio",
    "sentence-splits": "simplification.features.SentenceSplits",
    "levenshtein-similarity": "simplification.features.LevenshteinSimilarity",
    "exact-copies": "simplification.features.ExactCopies",
    "additions-proportion": "simplification.features.AdditionsProportion",
    "deletions-proportion": "simplification.features.DeletionsProportion",
    "delete-f1": "simplification.transformations.TransformationF1",
    "move-f1": "simplification.transformations.TransformationF1",
    "replace-f1": "simplification.transformations.TransformationF1",
    "copy-f1": "simplification.transformations.TransformationF1",
    "samsa": "simplification.samsa.Samsa",
    "samsa-dep": "simplification.samsa.DependencySamsa",
    "column": "own.Column",
    "python": "own.Function",
}
NAMES = tuple(_CLASSES)
_BY_SPELLING = {name.lower(): name for name in NAMES}


def parse(spec: str) -> Metric:
    """The metric that ``NAME``, ``NAME:option=value,...`` or a signature stands for. Reads no file."""
    from .overlap import sacre_signatures

    theirs = isinstance(spec, str) and sacre_signatures.is_signature(spec)
    metric = _metric(spec, *(sacre_signatures.read(spec) if theirs else split_spec(spec)))
    if "runspread" not in metric.record:  # a signature's score stands, whatever it called its language
        metric.check_language()
    return metric


def _metric(spec: str, typed: str, given: dict[str, str]) -> Metric:
    name = _BY_SPELLING.get(typed, typed)
    if name in _CLASSES or name == "analogy":  # which is not among NAMES, since it scores no text
        module, kind = _CLASSES.get(name, "analogy.Analogy").rsplit(".", 1)
        return getattr(import_module(f".{module}", __name__), kind)(name, given)
    added = {name.lower(): name for name in plugin_names("metrics")}
    if typed not in added:
        raise InputError(f"There is no metric '{spec.partition(':')[0]}'. {suggest(typed, [*NAMES, *added])}")
    metric = load_plugin("metrics", added[typed], Metric)(typed, given)
    metric.package = plugin_package("metrics", added[typed])
    return metric


def variants(name: str) -> list[str]:
    """The metrics that papers report under the same heading as this one, itself first."""
    heading = name.partition("-")[0]
    others = [other for other in NAMES if other != name and other.partition("-")[0] == heading]
    # samsa-dep approximates SAMSA, and is never to be reported under that heading.
    return [name, *others] if heading in NAMES and heading != "samsa" else [name]
