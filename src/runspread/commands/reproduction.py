"""Whether reruns bear out published scores."""

from ..analysis.reproduction import assess
from ..design.request import Names, Request, Source, Where
from ..design.sides import read_sides
from ..errors import InputError
from ..reporting.reproduction.records import assessment_record
from ..reporting.reproduction.screen import view
from ..reporting.words.lacks import as_error
from ..reporting.words.notes import warn_of
from ..results import Sections
from ..text.inputs import Text, Texts
from .current import check_current


def reproduction(
    table: Source,
    *,
    original: Source | float | None = None,
    study: str | None = None,
    scale: tuple[float, float] | None = None,
    margin: float | None = None,
    system: Names = None,
    run: Names = None,
    item: str | None = None,
    score: str | None = None,
    by: Names = None,
    factor: Names = None,
    claim: str = "new-items",
    paired: bool = False,
    fixed: bool | Names = None,
    document: Text | None = None,
    fold: str | None = None,
    shared: Names = None,
    rater: str | None = None,
    step: str | None = None,
    at: str | float | None = None,
    over: str | None = None,
    collapsed: float | None = None,
    higher_is_better: bool = False,
    lower_is_better: bool = False,
    alpha: float = 0.05,
    dev: Source | None = None,
    correction: str = "holm",
    where: Where = None,
    wide: str | None = None,
    metric: Names = None,
    source: Text | None = None,
    references: Texts | None = None,
    test_set: str | None = None,
) -> Sections:
    """Set one or more reproductions against the original's scores.

    Args:
        table: the reruns, as ``compare`` takes them. The other options are also those of ``compare``.
        original: a level of the column ``study``, or a table of its own. A study may have ``published:``.
        study: the column that names the original and each reproduction, if it is not called study.
        scale: the lowest and highest possible score. CV* shifts the scale to start at 0.
        margin: the smallest difference from a published score that matters.

    Returns:
        ``findings``, with the ``outcome`` of each pair of systems: holds, contradicted or undecided.
        ``scores``, with each ``original``, our ``mean``, the ``range`` of one more run, ``p``, ``cv_star``.
        ``correlations``, with ``pearson`` and ``spearman``. docs/guide-reproduction.md has the method.

    Example:
        >>> reruns = {"system": ["a"] * 3 + ["b"] * 3, "seed": [1, 2, 3] * 2}
        >>> reruns["bleu"] = [30.2, 30.5, 30.3, 27.9, 28.4, 28.0]
        >>> result = reproduction(reruns, original={"system": ["a", "b"], "bleu": [30.4, 25.1]})
        >>> result["findings"][0]["outcome"], [score["outcome"] for score in result["scores"]]
        ('holds', ['undecided', 'different'])
    """
    request = Request.of(locals())
    check_current(table)
    check_current(original)
    sides = read_sides(table, request)
    if sides.original is None:
        raise InputError(
            "Name the published scores with --original: a level of the column 'study', or a table of their "
            "own. A study can hold them under 'published'."
        )
    assessment = assess(sides)
    if assessment.faults:
        raise as_error(assessment.faults[0])
    warn_of(assessment.notes)
    return Sections(assessment_record(assessment), lambda: view(assessment), main="scores")
