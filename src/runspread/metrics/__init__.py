"""The metrics, found by name.

This package also runs inside pinned scorer environments. Importing it needs numpy alone; a metric imports
its other libraries when it is prepared.
"""

from importlib import import_module

from ..entry_points import load_plugin, plugin_names, plugin_package
from ..errors import InputError, suggest
from .base import Metric, Prepared, Result
from .options import split_spec

__all__ = ["NAMES", "Metric", "Prepared", "Result", "parse", "variants"]

_CLASSES = {
    "sari": "sari.Sari",
    "sari-legacy": "sari.LegacySari",
    "sari-xu": "sari.XuSari",
    "sari-nts": "sari.NtsSari",
    "sari-hf": "sari.HuggingFaceSari",
    "bleu": "bleu.Bleu",
    "bleu-nts": "bleu.NtsBleu",
    "chrf": "chrf.Chrf",
    "chrf++": "chrf.ChrfPlusPlus",
    "ter": "ter.Ter",
    "rouge1": "rouge.Rouge1",
    "rouge2": "rouge.Rouge2",
    "rougeL": "rouge.RougeL",
    "rougeLsum": "rouge.RougeLsum",
    "bertscore": "bertscore.BertScore",
    "accuracy": "labels.Accuracy",
    "macro-f1": "labels.MacroF1",
    "mcc": "labels.Matthews",
    "pearson": "labels.Pearson",
    "rmse": "labels.Rmse",
    "f1-token": "overlap.TokenF1",
    "fkgl": "readability.Fkgl",
    "lexical-complexity": "readability.LexicalComplexity",
    "compression-ratio": "features.CompressionRatio",
    "sentence-splits": "features.SentenceSplits",
    "levenshtein-similarity": "features.LevenshteinSimilarity",
    "exact-copies": "features.ExactCopies",
    "additions-proportion": "features.AdditionsProportion",
    "deletions-proportion": "features.DeletionsProportion",
    "delete-f1": "transformations.TransformationF1",
    "move-f1": "transformations.TransformationF1",
    "replace-f1": "transformations.TransformationF1",
    "copy-f1": "transformations.TransformationF1",
    "samsa": "samsa.Samsa",
    "samsa-dep": "samsa.DependencySamsa",
    "column": "own.Column",
    "python": "own.Function",
}
NAMES = tuple(_CLASSES)
_BY_SPELLING = {name.lower(): name for name in NAMES}


def parse(spec: str) -> Metric:
    """The metric that ``NAME``, ``NAME:option=value,...`` or a signature stands for. Reads no file."""
    from . import sacre_signatures

    theirs = isinstance(spec, str) and sacre_signatures.is_signature(spec)
    metric = _metric(spec, *(sacre_signatures.read(spec) if theirs else split_spec(spec)))
    if "runspread" not in metric.record:  # a signature's score stands, whatever it called its language
        metric.check_language()
    return metric


def _metric(spec: str, typed: str, given: dict[str, str]) -> Metric:
    name = _BY_SPELLING.get(typed, typed)
    if name in _CLASSES or name == "analogy":  # which is not among NAMES, since it scores no text
        module, kind = _CLASSES.get(name, "analogy.Analogy").split(".")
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
