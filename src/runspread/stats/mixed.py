"""Linear mixed models, by ML or REML, and tests on them.

The tests follow Kuznetsova, Brockhoff and Christensen (2017), "lmerTest Package: Tests in Linear Mixed
Effects Models": Satterthwaite's degrees of freedom, from the curvature of the deviance.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from ..errors import InputError
from .likelihood import Deviance
from .search import SINGULAR, CorrelatedOptimiser, NoResidualError, Optimiser


@dataclass(frozen=True)
class Fit:
    loglik: float
    random: np.ndarray
    """The covariance matrix of the random terms."""
    parameters: int
    """How many of its entries were estimated."""
    residual: float
    singular: bool
    kept: list[int]
    """The fixed-effect columns that earlier ones do not already span. The rest were dropped."""
    triangle: np.ndarray
    """R in the QR decomposition of those columns."""
    coefficients: np.ndarray
    covariance: np.ndarray
    residual_df: int
    covariance_slopes: np.ndarray
    """The covariance's derivatives along uncorrelated variance parameters of unit sampling variance."""

    @property
    def variances(self) -> np.ndarray:
        return self.random.diagonal()

    def t_test(self, contrast: np.ndarray) -> tuple[float, float, float]:
        """The estimate of a combination of coefficients, its standard error and its degrees of freedom."""
        variance = float(contrast @ self.covariance @ contrast)
        uncertainty = np.square(self.covariance_slopes @ contrast @ contrast / variance).sum()
        df = 2 / (uncertainty + 2 / self.residual_df)
        return float(contrast @ self.coefficients), math.sqrt(variance), float(df)

    def f_test(self, contrasts: np.ndarray) -> tuple[float, float, float]:
        """F, its denominator degrees of freedom (Fai and Cornelius 1996) and p."""
        _, directions = np.linalg.eigh(contrasts @ self.covariance @ contrasts.T)
        estimate, se, dfs = np.array([self.t_test(row) for row in directions.T @ contrasts]).T
        if np.ptp(dfs) < 1e-8:
            df = float(dfs.mean())
        else:
            df = 2.0 if dfs.min() <= 2 else 2 + len(dfs) / float((1 / (dfs - 2)).sum())
        statistic = float(np.square(estimate / se).mean())
        return statistic, df, float(special.fdtrc(len(dfs), df, statistic))


def two_sided_p(estimate: float, se: float, df: float) -> float:
    return float(2 * special.stdtr(df, -abs(estimate) / se))


def orthonormalise(columns: np.ndarray) -> tuple[list[int], np.ndarray]:
    """Gram-Schmidt on the rows of ``columns``, in place. Gives the independent ones, now first, and R."""
    kept: list[int] = []
    triangle = np.zeros((len(columns), len(columns)))
    for j, column in enumerate(columns):
        rank, before = len(kept), math.sqrt(column @ column)
        basis, after, projection = columns[:rank], before, np.zeros(rank)
        for _ in range(2 if rank else 0):
            shares = basis @ column
            column -= np.dot(shares, basis)
            projection += shares
            after = math.sqrt(column @ column)
            if after > 1e-2 * before:  # little cancelled, so a second pass would change nothing
                break
        if after > 1e-10 * before:
            np.divide(column, after, out=columns[rank])
            triangle[:rank, rank], triangle[rank, rank] = projection, after
            kept.append(j)
    return kept, triangle[: len(kept), : len(kept)]


def _standardised(
    slopes: Sequence[np.ndarray | None], blocks: Sequence[Sequence[int]], rows: int
) -> tuple[list[np.ndarray | None], np.ndarray]:
    """Each block's columns made orthogonal, with a mean square of one, and the matrix that undoes that."""
    weights, undo = list(slopes), np.eye(len(slopes))
    for block in blocks:
        if any(slopes[k] is not None for k in block):
            columns = np.array([np.ones(rows) if slopes[k] is None else slopes[k] for k in block])
            kept, triangle = orthonormalise(columns)
            if len(kept) < len(block):
                raise InputError(
                    "A random slope is zero throughout, or follows from its term's other effects. Drop it."
                )
            undo[np.ix_(block, block)] = np.linalg.inv(triangle) * math.sqrt(rows)
            for k, column in zip(block, columns, strict=True):
                weights[k] = None if slopes[k] is None else column * math.sqrt(rows)
    return weights, undo


def fit_mixed(
    response: np.ndarray,
    fixed: Sequence[np.ndarray] | np.ndarray,
    groups: Sequence[np.ndarray],
    *,
    reml: bool = True,
    floor: float = 0.0,
    slopes: Sequence[np.ndarray | None] = (),
    correlated: Sequence[Sequence[int]] = (),
) -> Fit:
    """``fixed`` lists the design's columns, and ``groups`` each random term's level codes, from 0 with no
    gaps.

    ``floor`` is a share of the response's variation that is added to the residual, for callers that need
    variance components even where the terms fit exactly. ``slopes`` has each term's covariate, or None for an
    intercept, and ``correlated`` divides the terms into blocks.
    """
    columns = np.array([*fixed, response], dtype=float)
    rows = columns.shape[1]
    kept, triangle = orthonormalise(columns)
    if not kept or kept.pop() != len(fixed):
        raise NoResidualError
    count, length = len(kept), float(triangle[-1, -1])
    blocks = correlated or [[k] for k in range(len(groups))]
    weights, unscale = _standardised(slopes or [None] * len(groups), blocks, rows)
    # With no random term, one that is held at zero leaves ordinary least squares.
    deviance = Deviance(groups or [np.zeros(rows, dtype=np.intp)], columns[: count + 1], reml, floor, weights)
    try:
        several = any(len(block) > 1 for block in blocks)
        search = CorrelatedOptimiser(deviance, rows, blocks) if several else Optimiser(deviance, rows)
        x = search.minimise() if groups else np.zeros(1)
        at, derivatives = search.at(x), search.covariance_slopes(x, count)
    except np.linalg.LinAlgError:
        raise NoResidualError from None

    factor = search.factor(x)[: len(groups), : len(groups)]
    back = np.linalg.inv(triangle[:-1, :-1])
    rescaling = deviance.df * math.log(length) + reml * np.log(triangle.diagonal()[:-1]).sum()
    residual = at.residual_variance * length**2
    return Fit(
        loglik=float(-at.deviance / 2 - rescaling),
        random=(unscale @ factor) @ (unscale @ factor).T * residual,
        parameters=sum(math.comb(len(block) + 1, 2) for block in blocks),
        residual=residual,
        singular=bool((factor.diagonal() ** 2 < SINGULAR).any()),
        kept=kept,
        triangle=triangle[:-1, :-1],
        coefficients=back @ (triangle[:-1, -1] + length * at.coefficients),
        covariance=length**2 * back @ at.covariance @ back.T,
        residual_df=deviance.df,
        covariance_slopes=length**2 * back @ derivatives @ back.T,
    )


def likelihood_ratio(null: Fit, alternative: Fit) -> tuple[float, int, float]:
    """Wilks's (1938) statistic, degrees of freedom and p, for nested models fitted by ML."""
    df = len(alternative.kept) + alternative.parameters - len(null.kept) - null.parameters
    statistic = 2 * (alternative.loglik - null.loglik)
    statistic = statistic if statistic > 1e-8 else 0.0
    return statistic, df, float(special.chdtrc(df, statistic))
