"""The search for a mixed model's variances."""

from collections.abc import Sequence

import numpy as np
from scipy import optimize

from ..errors import InputError, warn
from .likelihood import Deviance, Evaluated

SINGULAR = 1e-8  # lme4 calls a fit singular below 1e-4 on the scale of standard deviations
_LARGEST = 25.0  # ln(1 + ratio × rows per level); beyond it the residual is lost in rounding
_ROUGH = "The mixed model did not converge, so its estimates are rough. Try it with fewer terms."


class NoResidualError(InputError):
    """The terms reproduce the response exactly, so the likelihood has no maximum."""

    def __init__(self) -> None:
        super().__init__(
            "The model's terms reproduce the scores exactly, so no residual variance is left. Runs may be "
            "copies of each other, or rows repeated. Remove the copies, or drop a term."
        )


class Optimiser:
    """Minimises the deviance over x = sqrt(levels) × ln(1 + ratio × rows per level).

    For a balanced design the deviance is then convex, with a curvature near one in each direction.
    """

    def __init__(self, deviance: Deviance, rows: int) -> None:
        self.deviance, self.rows = deviance, rows
        self.levels = np.array(deviance.sizes, dtype=float)
        self.scale = np.sqrt(self.levels)

    def ratios(self, x: np.ndarray) -> np.ndarray:
        return np.expm1(x / self.scale) * self.levels / self.rows

    def factor(self, x: np.ndarray) -> np.ndarray:
        """The Cholesky factor of the terms' covariance matrix, over the residual variance."""
        return np.diag(np.sqrt(self.ratios(x)))

    def at(self, x: np.ndarray) -> Evaluated:
        found = self.deviance(self.ratios(x))
        return found._replace(gradient=found.gradient * np.exp(x / self.scale) * self.scale / self.rows)

    def objective(self, x: np.ndarray) -> tuple[float, np.ndarray]:
        try:
            return self.at(x)[:2]
        except np.linalg.LinAlgError:  # a trial step went so far that rounding swamps the residual
            return 1e3 * self.rows, np.ones(len(x))

    def descend(self, start: np.ndarray, tolerance: float = 1e-6) -> optimize.OptimizeResult:
        return optimize.minimize(
            self.objective,
            np.clip(start, 0, _LARGEST - 5) * self.scale,
            jac=True,
            method="L-BFGS-B",
            bounds=optimize.Bounds(0 * self.scale, _LARGEST * self.scale),
            options={"ftol": 1e-15, "gtol": tolerance, "maxiter": 500, "maxcor": 20},
        )

    def start(self) -> np.ndarray:
        """The analysis-of-variance values of a balanced crossed design. The response has unit length."""
        between = self.deviance.between
        left = 1 - between.sum() if between.sum() < 1 else (1 - between.max()) / 2
        residual = max(left, 1e-6) / max(self.rows - 1 - (self.levels - 1).sum(), self.rows / 4)
        return np.log(np.maximum(between / np.maximum(self.levels - 1, 1) / residual, 1))

    def minimise(self) -> np.ndarray:
        best = self.descend(self.start())
        if self.rows < 1_000:  # the likelihood of a small unbalanced table can have several maxima
            others = (self.descend(np.log1p(ratio * self.rows / self.levels)) for ratio in (0, 1, 30))
            best = min(best, *others, key=lambda found: found.fun)
        unexplained = self.deviance(self.ratios(best.x)).residual_variance * self.deviance.df
        if unexplained < 1e-9 or (best.x > (_LARGEST - 1) * self.scale).any():
            raise NoResidualError
        if np.abs(best.jac[(best.x > 0) | (best.jac < 0)]).max(initial=0) > 0.05:
            warn(_ROUGH)
        return best.x

    def steps(self, x: np.ndarray) -> dict[int, float]:
        """A variance estimated at zero is taken as known, as lmerTest takes it."""
        return {k: min(1e-3, x[k] / 2) for k in np.flatnonzero(self.ratios(x) >= SINGULAR).tolist()}

    def covariance_slopes(self, x: np.ndarray, fixed: int) -> np.ndarray:
        """By central differences."""
        free = list(steps := self.steps(x))
        hessian, slopes = np.zeros((len(free), len(free))), np.zeros((len(free), fixed, fixed))
        for i, (k, step) in enumerate(steps.items()):
            for sign in (1, -1):
                moved = x + sign * step * (np.arange(len(x)) == k)
                at = self.at(moved)
                hessian[i] += sign * at.gradient[free] / (2 * step)
                slopes[i] += sign * at.covariance / (2 * step)
        curvature, directions = np.linalg.eigh((hessian + hessian.T) / 2)
        curved = curvature > 1e-7
        return np.einsum("kd,kab->dab", directions[:, curved] * np.sqrt(2 / curvature[curved]), slopes)


class CorrelatedOptimiser(Optimiser):
    """Minimises over the entries of each block's Cholesky factor, from the variances of an uncorrelated fit.

    The entries are free, as the factor's signs do not matter. Each row is scaled by its starting size, which
    again gives a curvature near one.
    """

    def __init__(self, deviance: Deviance, rows: int, blocks: Sequence[Sequence[int]]) -> None:
        super().__init__(deviance, rows)
        self.entries = tuple(np.array([(a, b) for block in blocks for a in block for b in block if b <= a]).T)
        plain = Optimiser(deviance, rows)
        ratios = plain.ratios(plain.descend(plain.start(), tolerance=1e-2).x)
        self.sds = np.sqrt(ratios + 0.1 * self.levels / rows)
        self.unit = (np.sqrt(ratios + self.levels / rows) / self.scale / 2)[self.entries[0]]

    def factor(self, x: np.ndarray) -> np.ndarray:
        factor = np.zeros((len(self.levels), len(self.levels)))
        factor[self.entries] = x * self.unit
        return factor

    def at(self, x: np.ndarray) -> Evaluated:
        found = self.deviance.correlated(self.factor(x))
        return found._replace(gradient=found.gradient[self.entries] * self.unit)

    def steps(self, x: np.ndarray) -> dict[int, float]:
        return dict.fromkeys(range(len(x)), 1e-3)

    def minimise(self) -> np.ndarray:
        sds = [self.sds, *([np.ones(len(self.sds))] if self.rows < 1_000 else [])]
        found = (
            optimize.minimize(
                self.objective,
                np.diag(own)[self.entries] / self.unit,
                jac=True,
                method="BFGS",
                options={"gtol": 1e-6},
            )
            for own in sds
        )
        best = min(found, key=lambda own: own.fun)
        if self.at(best.x).residual_variance * self.deviance.df < 1e-9:
            raise NoResidualError
        if np.abs(best.jac).max() > 0.05:
            warn(_ROUGH)
        return best.x
