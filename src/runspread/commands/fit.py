"""Fit a linear mixed model."""

from typing import Any

import numpy as np

from ..design.model_frame import item_term, model_frame
from ..design.request import Names, Request, Source, Where, as_list
from ..design.selection import load
from ..errors import InputError, warn
from ..reporting.screens.fit import fit_view
from ..results import Sections
from ..stats.formula import Formula, parse_formula
from ..stats.levels import Levels
from ..stats.matrices import (
    ModelMatrices,
    build_matrices,
    coefficient_table,
    correlation_table,
    f_table,
    nested_test,
    reliability_label,
)
from ..stats.mixed import Fit
from ..tables.table import Table
from ..text.inputs import Text, Texts
from .current import check_current


def _variables(
    table: Table, formulas: list[Formula], categorical: list[str]
) -> tuple[dict[str, np.ndarray], dict[str, Levels]]:
    """Each as numbers, as levels or as both."""
    variables = [variable for formula in formulas for variable in formula.variables]
    numeric = [formulas[0].response] + [
        v.column
        for v in variables
        if not v.forced_category
        and table.column(v.column) not in categorical
        and table.is_numeric(table.column(v.column))
    ]
    grouping = [v.column for v in variables if v.forced_category or v.column not in numeric]
    grouping += [column for formula in formulas for column in formula.groupings]
    numbers = {name: table.numbers(table.column(name)) for name in numeric}
    return numbers, {name: table.levels(table.column(name)) for name in grouping}


def _columns(
    table: Table, formulas: list[Formula], categorical: list[str]
) -> tuple[dict[str, np.ndarray], dict[str, Levels], int]:
    """The variables on the rows that have them all, and how many rows do not."""
    numbers, levels = _variables(table, formulas, categorical)
    gaps = {name: np.isnan(values) for name, values in numbers.items()}
    for name, own in levels.items():
        # In a study an empty level means that the factor does not apply, and that is a level like any other.
        if (blank := [code for code, level in enumerate(own.names) if level in ("", "NA")]) and table.column(
            name
        ) not in categorical:
            gaps[name] = np.isin(own.codes, blank)
    gaps = {name: gap for name, gap in gaps.items() if gap.any()}
    if not gaps:
        return numbers, levels, 0
    complete = ~np.any(list(gaps.values()), axis=0)
    if not complete.any():
        raise InputError(f"{table.name}: no row has a value for all of: {', '.join(gaps)}.")
    missing = int((~complete).sum())
    warn(f"{table.name}: {missing:,} of {len(table):,} rows are left out, as they lack {' or '.join(gaps)}.")
    return (
        {name: values[complete] for name, values in numbers.items()},
        {name: own.take(complete) for name, own in levels.items()},
        missing,
    )


def _random_part(design: ModelMatrices, model: Fit, item: str | None) -> dict[str, Any]:
    terms = {effect.name: int(effect.codes.max()) + 1 for effect in design.effects}
    variances = dict(zip(terms, model.variances.tolist(), strict=True)) | {"residual": model.residual}
    # A slope's variance is in other units, and makes the intercept's depend on where its covariate is zero.
    sloped = any(effect.slope is not None for effect in design.effects)
    shares = {term: None if sloped else own / sum(variances.values()) for term, own in variances.items()}
    reliability = shares.get(item_term(list(terms), item) or "")
    if model.singular:
        zero = [term for term, variance in variances.items() if variance < 1e-8 * model.residual]
        cause = f"the variance of {' and of '.join(zero)} is estimated at zero"
        warn(f"The fit is singular: {cause if zero else 'some random effects are perfectly correlated'}.")
    return {
        "singular": model.singular,
        "variances": variances,
        "correlations": correlation_table(design, model),
        "shares": shares,
        "n_levels": terms,
        "reliability": reliability,
        "reliability_label": None if reliability is None else reliability_label(reliability),
    }


def fit(
    table: Source,
    formula: str,
    *,
    ml: bool = False,
    null: str | None = None,
    item: str | None = None,
    where: Where = None,
    wide: str | None = None,
    metric: Names = None,
    source: Text | None = None,
    references: Texts | None = None,
    test_set: str | None = None,
) -> Sections:
    """Fit a linear mixed model by REML, with Satterthwaite's tests, as lme4 and lmerTest do.

    Args:
        table: a study, a pattern of output files, or a table: a path, a DataFrame or a list of dicts.
        formula: in lme4's notation: ``score ~ system + (1 + system|item) + (1|run)``.
        ml: maximum likelihood in place of REML.
        null: a smaller model. ``lrt`` is then the likelihood-ratio test against it, always by ML.
        item: the random term whose share is the reliability coefficient, if it is not called ``item``.
        where, wide, metric, source, references, test_set: as for ``compare``.

    Returns:
        A dict of ``loglik``, ``variances`` and their ``shares``, the ``fixed`` effects, type II ``f_tests``,
        the ``reliability`` coefficient, and whether the fit is ``singular``.

    Example:
        >>> import runspread
        >>> scores = [1, 2, 4, 4, 6, 6, 7, 7, 10, 2, 5, 5]
        >>> table = {"item": sorted("abcd" * 3), "seed": [1, 2, 3] * 4, "score": scores}
        >>> round(runspread.fit(table, "score ~ 1 + (1|item) + (1|seed)")["variances"]["item"], 2)
        5.5
    """
    request = Request(
        where=where,
        wide=wide,
        metric=as_list(metric),
        source=source,
        references=references,
        test_set=test_set,
    )
    formulas = [parse_formula(text) for text in ([formula] if null is None else [formula, null])]
    if formulas[0].response != formulas[-1].response:
        raise InputError("The formula and the null model must have the same response.")
    names = [name for own in formulas for name in own.columns]
    check_current(table)
    scores = load(table, request, names)
    numbers, levels, missing = _columns(model_frame(scores, names), formulas, scores.factor_names)
    design, *smaller = (build_matrices(own, numbers, levels) for own in formulas)
    model = design.fit(reml=not ml)
    fitted = {
        "formula": formula,
        "method": "ML" if ml else "REML",
        "n": len(design.response),
        "missing": missing,
        "loglik": model.loglik,
        **_random_part(design, model, item),
        "fixed": coefficient_table(design, model),
        "f_tests": f_table(design, model),
        "lrt": {"null": null, **nested_test(smaller[0], design, model if ml else None)} if smaller else None,
    }
    return Sections(fitted, lambda: fit_view(fitted), main="fixed")
