"""Whether a study's tools can split its text into words. In some scripts, spaces do not."""

from ...errors import warn
from ...metrics import Metric
from ...metrics.checks import drops_letters_unasked, splits_characters
from ..adapters.kinds import TextStage, Toolkit
from ..study.checked import Study
from ..study.factors import Cell


def check_text_stages(study: Study, cell: Cell, toolkit: Toolkit, stages: list[TextStage]) -> None:
    sides = [f"{corpus} {side}" for corpus, side in study.corpora.unspaced if corpus == "train"]
    sides += [f"source of {name[7:]}" for name, _ in study.corpora.unspaced if name.startswith("source:")]
    names = [stage.name for stage in stages]
    if sides and "tokenise" in names:
        cause, key = "Moses' tokeniser cannot find its words", study.origin("tokenise", cell, ("tokeniser",))
    elif sides and "bpe" in toolkit.stages and "bpe" not in names and not toolkit.decodes_any_model:
        cause, key = "each sentence would be one word", ("defaults", "bpe")
    else:
        return
    raise study.document.error(
        key,
        f"the {sides[0]} is in a script without spaces, so {cause}. Use 'tokeniser: none', and under 'bpe' a "
        "'method' such as sentencepiece-unigram with a 'vocabulary'.",
    )


def check_metric(study: Study, cell: Cell, test_set: str, metric: Metric) -> None:
    references = ("train", "target") if study.held_out else (f"references:{test_set}", "reference1")
    if references in study.corpora.beyond_ascii and drops_letters_unasked(metric):
        raise study.document.error(
            study.origin("evaluate", cell, ("metrics",)),
            f"'{metric.spec}' drops every letter but a to z, and the references of {test_set} have many "
            "others. Check the study's 'language', or give the metric tokeniser=letters to keep them, or "
            "tokeniser=rouge to drop them.",
        )
    over_words = "tokeniser" in metric.settings or metric.name == "ter"
    if references not in study.corpora.unspaced or not over_words:
        return
    if not splits_characters(metric.spec):
        key = study.origin("evaluate", cell, ("metrics",))
        fix = "asian=true,normalise=true" if metric.name == "ter" else "tokeniser=char"
        message = (
            f"the references of {test_set} are in a script without spaces, so '{metric.spec}' would count "
            f"whole clauses as words. Check the study's 'language', or give the metric {fix}."
        )
        if metric.was_given("tokeniser") or metric.was_given("asian"):
            warn(f"{study.document.place(key)}: {message}")
        else:
            raise study.document.error(key, message)
