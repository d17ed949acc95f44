"""A look after every run: error spending (Lan and DeMets 1983), with repeated intervals and p values
(Jennison and Turnbull 2000). A look's nominal level depends on its number alone, so no earlier look need be
known."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import scipy
from scipy import special

from .estimates import Estimate

FIRST, MOST_RUNS = 3, 200
# Of an error rate α, αt² is spent on differences by the share t of the budget, and αt on equivalence.
_POWERS = {2: 2.0, 1: 1.0}
_ALPHAS = np.array([1e-6, 1e-4, 1e-3, 0.004, 0.01, 0.025, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75, 0.95])
_STEP = 0.1  # of the grid, in standard deviations of one run


def nominal_levels(alpha: float, budget: int, sides: int) -> np.ndarray:
    """For the looks from FIRST on, by integrating the normal random walk (Armitage, McPherson and Rowe
    1969)."""
    reach = round(8 * np.sqrt(budget) / _STEP)
    x = np.arange(-reach, reach + 1) * _STEP
    distance = np.abs(x) if sides == 2 else x
    kernel = np.exp(-((np.arange(-70, 71) * _STEP) ** 2) / 2)
    spent = np.diff(alpha * (np.arange(FIRST, budget + 1) / budget) ** _POWERS[sides], prepend=0)
    mass, bounds = np.exp(-(x**2) / (2 * FIRST)), [-special.ndtri(spent[0] / sides) * np.sqrt(FIRST)]
    mass /= mass.sum()
    for share in spent[1:]:
        mass *= np.clip((bounds[-1] - distance) / _STEP + 0.5, 0, 1)

        def excess(bound: float, mass: np.ndarray = mass, share: float = share) -> float:
            return sides * mass @ special.ndtr(x - bound) - share

        bounds.append(scipy.optimize.brentq(excess, -x[-1], x[-1] + 8, xtol=1e-6))
        mass = np.convolve(mass, kernel / kernel.sum(), "same")
    return sides * special.ndtr(-np.array(bounds) / np.sqrt(np.arange(FIRST, budget + 1)))


@cache
def _table(budget: int, sides: int) -> np.ndarray:
    """Looks × error rates, of the levels' logarithms."""
    return np.log([nominal_levels(alpha, budget, sides) for alpha in _ALPHAS]).T


@dataclass(frozen=True)
class Look:
    runs: int
    budget: int

    def _logs(self, sides: int) -> tuple[np.ndarray, np.ndarray]:
        """Of error rates and their levels, continued in proportion to the smallest, and up to 1."""
        levels, alphas = _table(self.budget, sides)[self.runs - FIRST], np.log(_ALPHAS)
        return np.r_[alphas[0] - 700, alphas, 0], np.r_[levels[0] - 700, levels, 0]

    def level(self, alpha: float, sides: int = 2) -> float:
        return float(np.exp(np.interp(np.log(alpha), *self._logs(sides))))

    def p(self, nominal: float, sides: int = 2) -> float:
        """The least error rate over all looks at which this one would decide."""
        alphas, levels = self._logs(sides)
        return float(np.exp(np.interp(np.log(max(nominal, 1e-300)), levels, alphas)))

    def hopeless(self, now: Estimate, endless: Estimate, margin: float, alpha: float) -> bool:
        """Whether the variance that is left with `endless` runs rules out both answers, wherever more runs
        may move the difference."""
        last, reach = Look(self.budget, self.budget), 2 * np.sqrt(max(now.se**2 - endless.se**2, 0))
        apart, alike = endless.margin(last.level(alpha, 2)), endless.margin(2 * last.level(alpha, 1))
        return bool(abs(now.value) + reach < apart and max(abs(now.value) - reach, 0) + alike > margin)
