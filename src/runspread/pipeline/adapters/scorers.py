"""The scorers of text: for each, its worker, its environment and its metrics."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from ... import metrics
from ...errors import InputError, suggest
from ...metrics.options import format_value, join_spec
from ...metrics.tokens.nltk_data import PUNKT
from .kinds import MetricRequest, Scorer


def _builtin(text: str) -> MetricRequest:
    metric = metrics.parse(text)
    return MetricRequest(
        metric.spec, metric.revision, tuple(Path(file) for file in metric.files), metric.package
    )


# For each metric of another tool: the options that its worker reads, with the values that the tool has.
Supported = Mapping[str, Mapping[str, tuple[str, ...]]]

_TEXT = {"lowercase": ("true", "false"), "tokeniser": ("13a", "intl", "moses")}
_SARI = {**_TEXT, "deletion": ("f1", "precision"), "average": ("corpus", "paper")}
_EASSE: Supported = {
    "sari": _SARI,
    "sari-legacy": {**_SARI, "lowercase": ("false",)},
    "bleu": {**_TEXT, "smoothing": ("exp", "floor", "add-k", "none"), "average": ("corpus", "sentence")},
    "fkgl": {**_TEXT, "lowercase": ("true",)},
    "f1-token": _TEXT,
    "compression-ratio": _TEXT,
    "sentence-splits": _TEXT,
    "levenshtein-similarity": _TEXT,
    "exact-copies": _TEXT,
    "additions-proportion": _TEXT,
    "deletions-proportion": _TEXT,
}
_NLTK: Supported = {
    "bleu-nts": {"lowercase": ("true", "false"), "tokeniser": ("nltk",)},
    "sari-nts": {"lowercase": ("true",), "tokeniser": ("space",), "brackets": ("penn",)},
    "sari": {"lowercase": ("true",), "tokeniser": ("13a",)},
}


def _external(scorer: str, supported: Supported, text: str) -> MetricRequest:
    """Spells out each option, since the worker cannot import the package to learn the defaults."""
    metric = metrics.parse(text)
    if metric.name not in supported:
        raise InputError(
            f"The scorer '{scorer}' has no metric '{metric.name}'. {suggest(metric.name, supported)}"
        )
    options, defaults = supported[metric.name], metrics.parse(metric.name).settings
    for key, value in metric.settings.items():
        if format_value(value) not in (allowed := options.get(key, (format_value(defaults[key]),))):
            fix = "The environment decides that." if key == "nltk" else f"It has: {', '.join(allowed)}."
            raise InputError(
                f"The scorer '{scorer}' has no {key}={format_value(value)} for {metric.name}. {fix}"
            )
    return MetricRequest(join_spec(metric.name, {key: metric.settings[key] for key in options}))


ADAPTERS = [
    Scorer(
        name="runspread",
        worker="scorers/builtin.py",
        environment="sacrebleu260",
        revision=1,
        packages=("sacrebleu", "nltk", "rouge-score", "wordfreq", "transformers", "spacy"),
        request=_builtin,
    ),
    Scorer(
        name="easse",
        worker="scorers/easse_scorer.py",
        environment=None,
        revision=1,
        packages=("easse", "tseval", "sacrebleu", "nltk"),
        request=partial(_external, "easse", _EASSE),
    ),
    Scorer(
        name="nltk",
        worker="scorers/nltk_scorer.py",
        environment="nltk-py27",
        revision=1,
        packages=("nltk",),
        request=partial(_external, "nltk", _NLTK),
        implied_by=("nltk-py27", "nltk-381", "nltk-py311"),
        fetches={"bleu-nts": PUNKT},
    ),
]
