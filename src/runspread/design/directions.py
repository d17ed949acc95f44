"""Whether a higher score is better. Where nothing says so, no system is called better."""

import re
from typing import NamedTuple

from ..metrics import Metric
from ..text.vocabulary import plain_header
from .headers import known_metric


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_HIGHER = _words(
    "score scores value acc accuracy acc_norm exact_match em f1 f1_score fscore f_score f_measure precision "
    "recall correct is_correct auc auroc roc_auc mcc matthews_correlation pearson spearman pearsonr "
    "spearmanr r2 bleu sacrebleu chrf chrf++ sari meteor comet bleurt bertscore rouge rouge1 rouge2 rougel "
    "rougelsum rouge_1 rouge_2 rouge_l cider ndcg mrr map uas las reward win_rate success_rate pass_rate "
    "pass passed resolved solved success"
)
_LOWER = _words(
    "loss nll ppl perplexity cross_entropy bpc bpb bits_per_byte bits_per_character wer cer per der ter "
    "error errors error_rate mse rmse mae squared_error absolute_error brier brier_score ece"
)
_SAYS_WHERE = _words(
    "eval test dev val valid validation train predict metrics summary mean avg average final best root "
    "macro micro weighted balanced overall total corpus sentence word char character token log top1 top5 "
    "epoch step"
)
"""Words that may stand around a known name. Any other, as in loss_reduction, may turn its direction."""
_STATED = re.compile(r"[:,]higher[-_]is[-_]better=(true|false)\b", re.IGNORECASE)


class Direction(NamedTuple):
    higher_is_better: bool | None
    """None where it is unknown."""
    stated: bool
    """Whether more than the score's name says so."""

    @property
    def sign(self) -> int:
        return -1 if self.higher_is_better is False else 1


def without_direction(name: str) -> tuple[str, bool | None]:
    """Splits `NAME:higher-is-better=false` in two."""
    stated = _STATED.search(name)
    return _STATED.sub("", name), None if stated is None else stated[1].lower() == "true"


def _by_name(name: str) -> bool | None:
    """A paper's header may add an arrow, or a percent sign."""
    if ("↑" in name) != ("↓" in name):
        return "↑" in name
    name = re.sub(r"\s*[(\[]?%[)\]]?$", "", name)
    words = [
        word
        for word in re.split(r"[_./]", re.split("[,@]", plain_header(name))[0])
        if word not in _SAYS_WHERE
    ]
    negated = words[:1] == ["neg"]
    core = "_".join(words[1:] if negated else words).removeprefix("byte_")
    for form in (core, core.removesuffix("_score")):
        if form in _HIGHER | _LOWER:
            return (form in _HIGHER) != negated
    return None


def direction_of(name: str, known: Metric | None = None) -> Direction:
    stated = without_direction(name)[1]
    if stated is not None:
        return Direction(stated, True)
    if known := known or known_metric(name):
        return Direction(None if known.descriptive else known.higher_is_better, True)
    return Direction(_by_name(name), False)
