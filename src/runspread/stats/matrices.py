"""From a formula and its columns to a fitted model's tables."""

import itertools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..errors import InputError, warn
from .formula import Formula, Variable, expand
from .levels import Levels, combine, parents
from .mixed import Fit, fit_mixed, likelihood_ratio, orthonormalise, two_sided_p

_MAX_CELLS = 100_000_000
_MAX_CORRELATED = 10
Term = tuple[Variable, ...]


class RandomEffect(NamedTuple):
    group: str
    effect: str
    codes: np.ndarray
    slope: np.ndarray | None

    @property
    def name(self) -> str:
        return self.group if self.slope is None else f"{self.effect}|{self.group}"

    def column(self) -> np.ndarray:
        return np.ones(len(self.codes)) if self.slope is None else self.slope


@dataclass(frozen=True)
class ModelMatrices:
    response: np.ndarray
    columns: np.ndarray
    names: list[str]
    terms: list[Term]
    """The term that each column belongs to."""
    numeric: frozenset[Variable]
    blocks: list[list[RandomEffect]]
    """The effects in one block are correlated."""

    @property
    def effects(self) -> list[RandomEffect]:
        return [effect for block in self.blocks for effect in block]

    @property
    def places(self) -> list[list[int]]:
        place = itertools.count()
        return [[next(place) for _ in block] for block in self.blocks]

    def fit(self, reml: bool) -> Fit:
        groups, slopes = [e.codes for e in self.effects], [e.slope for e in self.effects]
        return fit_mixed(
            self.response, self.columns, groups, reml=reml, slopes=slopes, correlated=self.places
        )


def _columns(
    text: str, formula: Formula, values: Sequence[np.ndarray | Levels], rows: int
) -> tuple[np.ndarray, list[str], list[Term]]:
    """Treatment coding against the alphabetically first level, with R's names for the columns."""
    if not re.sub(r"[1+ ]", "", text):
        return np.ones((1, rows)), ["(Intercept)"], [()]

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
    parsed = expand(text)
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
    blocks: list[list[RandomEffect]] = []
    for term in formula.random:
        group, codes = ":".join(term.group), combine([levels[column].codes for column in term.group])
        codes = next((block[0].codes for block in blocks if _alike(codes, block[0].codes)), codes)
        columns, names, _ = _columns(term.effects, formula, values, len(response))
        slopes = [None if name == "(Intercept)" else own for name, own in zip(names, columns, strict=True)]
        blocks.append([RandomEffect(group, n, codes, own) for n, own in zip(names, slopes, strict=True)])
        _check_last(blocks)
    return ModelMatrices(response, *_columns(formula.fixed, formula, values, len(response)), numeric, blocks)


def _alike(a: np.ndarray, b: np.ndarray) -> bool:
    return a.max() == b.max() and parents(a, b) is not None


def _check_last(blocks: list[list[RandomEffect]]) -> None:
    *earlier, block = blocks
    if not block:
        raise InputError("A random term has nothing that varies. Use (1|group) or (1 + x|group).")
    group, codes = block[0].group, block[0].codes
    shown = f"({' + '.join('1' if own.slope is None else own.effect for own in block)}|{group})"
    size = codes.max() + 1
    if size < 2:
        raise InputError(f"{shown} has only one level, so it has no variance. Drop it from the formula.")
    if size == len(codes):
        raise InputError(f"{shown} has one row per level, so it is the residual. Drop it from the formula.")
    if size * len(block) >= len(codes):
        raise InputError(
            f"{shown} has as many effects as there are rows, so no residual is left. Drop a slope."
        )
    if len(block) > _MAX_CORRELATED:
        raise InputError(
            f"The term on {group} has {len(block)} correlated effects, and the limit is {_MAX_CORRELATED}. "
            f"For a variable with many levels, use (1|{group}) + (1|{group}:variable)."
        )
    if group == "residual":
        raise InputError("'residual' names the model's own last variance. Rename that column.")
    for other in (own for known in earlier for own in known if own.codes is codes):
        if other.effect in [own.effect for own in block]:
            theirs = f"({'1' if other.slope is None else other.effect}|{other.group})"
            raise InputError(f"{theirs} and {shown} group the rows in the same way. Drop one of them.")


def correlation_table(design: ModelMatrices, fit: Fit) -> list[dict[str, Any]]:
    effects, sds = design.effects, np.sqrt(fit.variances)
    return [
        {
            "group": effects[a].group,
            "term": effects[a].effect,
            "other": effects[b].effect,
            "correlation": float(np.clip(fit.random[a, b] / sds[a] / sds[b], -1, 1))
            if sds[a] * sds[b]
            else None,
        }
        for block in design.places
        for a, b in itertools.combinations(block, 2)
    ]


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


def _spans(large: list[RandomEffect], small: list[RandomEffect]) -> bool:
    independent, _ = orthonormalise(np.array([effect.column() for effect in (*large, *small)]))
    return max(independent) < len(large) and _alike(small[0].codes, large[0].codes)


def nested_test(null: ModelMatrices, alternative: ModelMatrices, fitted: Fit | None = None) -> dict[str, Any]:
    """The likelihood-ratio test of two nested models. ``fitted`` is the alternative's ML fit, if at hand.

    A variance cannot be negative, so for one variance alone ``p_boundary`` halves p (Self and Liang 1987).
    """
    independent, _ = orthonormalise(np.vstack([alternative.columns, null.columns]))
    within = all(any(_spans(large, small) for large in alternative.blocks) for small in null.blocks)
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
    one_variance = df == 1 and len(small.variances) < len(large.variances)
    boundary = (p / 2 if statistic else 1.0) if one_variance else None
    return {"chi2": statistic, "df": df, "p": p, "p_boundary": boundary}
