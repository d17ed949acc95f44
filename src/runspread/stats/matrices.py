"""From a formula and its columns to a fitted model's tables."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError, warn
from .formula import Formula, Variable
from .levels import Levels, combine
from .likelihood import parents
from .mixed import Fit, fit_mixed, likelihood_ratio, orthonormalise, two_sided_p

_MAX_CELLS = 100_000_000
Term = tuple[Variable, ...]


@dataclass(frozen=True)
class ModelMatrices:
    response: np.ndarray
    columns: np.ndarray
    names: list[str]
    terms: list[Term]
    """The term that each column belongs to."""
    numeric: frozenset[Variable]
    groups: dict[str, np.ndarray]

    def fit(self, reml: bool) -> Fit:
        return fit_mixed(self.response, self.columns, list(self.groups.values()), reml=reml)


def _fixed_columns(
    formula: Formula, values: Sequence[np.ndarray | Levels], rows: int
) -> tuple[np.ndarray, list[str], list[Term]]:
    """Treatment coding against the alphabetically first level, with R's names for the columns."""
    if not re.sub(r"[1+ ]", "", formula.fixed):
        return np.ones((1, rows)), ["(Intercept)"], [()]
    import formulaic.errors

    frame, labels = pd.DataFrame(index=range(rows)), {}
    for i, (variable, value) in enumerate(zip(formula.variables, values, strict=True)):
        if isinstance(value, Levels):
            if len(value.names) < 2:
                raise InputError(f"'{variable.column}' has only one level, so drop it from the formula.")
            value = value.sorted(numerically=variable.forced_category)
            labels[i] = value.names
            frame[f"v{i}"] = pd.Categorical.from_codes(value.codes, pd.RangeIndex(len(value.names)))
        else:
            frame[f"v{i}"] = value
    try:
        parsed: Any = formulaic.Formula(formula.fixed)
    except (formulaic.errors.FormulaicError, TypeError) as error:
        reason = str(error).splitlines()[0]
        raise InputError(
            f"The formula's fixed effects cannot be expanded ({reason}). Write out each term."
        ) from None
    used = [[int(i) for i in re.findall(r"v(\d+)", str(term))] for term in parsed]
    width = sum(np.prod([float(len(labels.get(i, "1"))) for i in term]) for term in used)
    if width > 2_000 or width * rows > _MAX_CELLS:
        raise InputError(
            f"The fixed effects need about {width:,.0f} columns of {rows:,} rows, which is too many. "
            "Make the variable with the most levels a random term: (1|name)."
        )
    matrix = parsed.get_model_matrix(frame, output="numpy", context={})
    names, terms = [], []
    for column in matrix.model_spec.column_names:
        parts = sorted((int(i), level) for i, level in re.findall(r"v(\d+)(?:\[(?:T\.)?(\d+)\])?", column))
        shown = [formula.variables[i].label + (labels[i][int(level)] if level else "") for i, level in parts]
        names.append(":".join(shown) or "(Intercept)")
        terms.append(tuple(formula.variables[i] for i, _ in parts))
    return np.asarray(matrix, dtype=float).T, names, terms


def build_matrices(
    formula: Formula, numbers: Mapping[str, np.ndarray], levels: Mapping[str, Levels]
) -> ModelMatrices:
    """A fixed effect is numeric if its column is in ``numbers`` and the formula does not say ``factor()``."""
    response = numbers[formula.response]
    numeric = frozenset(v for v in formula.variables if v.column in numbers and not v.forced_category)
    values = [numbers[v.column] if v in numeric else levels[v.column] for v in formula.variables]
    groups: dict[str, np.ndarray] = {}
    for term in formula.random:
        name, codes = ":".join(term), combine([levels[column].codes for column in term])
        size = codes.max() + 1
        if size < 2:
            raise InputError(
                f"(1|{name}) has only one level, so it has no variance. Drop it from the formula."
            )
        if size == len(codes):
            raise InputError(
                f"(1|{name}) has one row per level, so it is the residual. Drop it from the formula."
            )
        if name == "residual":
            raise InputError("'residual' names the model's own last variance. Rename that column.")
        for other, known in groups.items():
            if known.max() + 1 == size and parents(codes, known) is not None:
                raise InputError(
                    f"(1|{other}) and (1|{name}) group the rows in the same way. Drop one of them."
                )
        groups[name] = codes
    return ModelMatrices(response, *_fixed_columns(formula, values, len(response)), numeric, groups)


def coefficient_table(design: ModelMatrices, fit: Fit) -> list[dict[str, Any]]:
    """The effect size is the estimate over the residual standard deviation, as in Hagmann et al. (2023)."""
    if dropped := [name for j, name in enumerate(design.names) if j not in fit.kept]:
        warn(f"Other fixed effects already determine {', '.join(dropped)}, so the model leaves that out.")
    table = []
    for j, contrast in zip(fit.kept, np.eye(len(fit.kept)), strict=True):
        estimate, se, df = fit.t_test(contrast)
        table.append(
            {
                "term": design.names[j],
                "estimate": estimate,
                "se": se,
                "df": df,
                "t": estimate / se,
                "p": two_sided_p(estimate, se, df),
                "effect_size": estimate / fit.residual**0.5,
            }
        )
    return table


def f_table(design: ModelMatrices, fit: Fit) -> list[dict[str, Any]]:
    """Type II tests as lmerTest makes them: each term after all the terms that do not contain it.

    By SAS's rule, a term contains another if it has the same numeric variables and further categorical ones.
    """
    terms = [design.terms[j] for j in fit.kept]
    table = []
    for term in dict.fromkeys(filter(None, terms)):
        later = [set(term) < set(other) and not (set(other) - set(term)) & design.numeric for other in terms]
        order = np.argsort(
            [2 * late + (other == term) for late, other in zip(later, terms, strict=True)], kind="stable"
        )
        triangle = np.linalg.qr(fit.triangle[:, order])[1]
        sequential = (triangle / triangle.diagonal()[:, None])[:, np.argsort(order)]
        contrasts = sequential[[terms[j] == term for j in order]]
        statistic, df, p = fit.f_test(contrasts)
        name = ":".join(variable.label for variable in term)
        table.append({"term": name, "f": statistic, "num_df": len(contrasts), "den_df": df, "p": p})
    return table


def reliability_label(coefficient: float) -> str:
    """The bands of Koo and Li (2016), Journal of Chiropractic Medicine 15."""
    return ("poor", "moderate", "good", "excellent")[sum(coefficient >= edge for edge in (0.5, 0.75, 0.9))]


def nested_test(null: ModelMatrices, alternative: ModelMatrices, fitted: Fit | None = None) -> dict[str, Any]:
    """The likelihood-ratio test of two nested models. ``fitted`` is the alternative's ML fit, if at hand.

    A variance cannot be negative, so for one variance alone ``p_boundary`` halves p (Self and Liang 1987).
    """
    independent, _ = orthonormalise(np.vstack([alternative.columns, null.columns]))
    within = all(
        any(
            codes.max() == other.max() and parents(codes, other) is not None
            for other in alternative.groups.values()
        )
        for codes in null.groups.values()
    )
    if not within or max(independent, default=-1) >= len(alternative.columns):
        raise InputError(
            "The null model has a term that the formula lacks. --null must be the smaller model."
        )
    small, large = null.fit(reml=False), fitted or alternative.fit(reml=False)
    statistic, df, p = likelihood_ratio(small, large)
    if not df:
        raise InputError(
            "The null model is the same as the formula. Leave out of --null the term to be tested."
        )
    one_variance = df == 1 and len(small.kept) == len(large.kept)
    boundary = (p / 2 if statistic else 1.0) if one_variance else None
    return {"chi2": statistic, "df": df, "p": p, "p_boundary": boundary}
