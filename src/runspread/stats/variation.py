"""The spread of a small sample.

CV* and the corrected standard deviation follow Belz, Popović and Mille (2022), "Quantified
Reproducibility Assessment of NLP Results", as used by Popović, Arvan, Parde and Belz (2023).
"""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special


def c4(n: int) -> float:
    """The expected ratio of a normal sample's standard deviation to its population's."""
    # The gamma function itself overflows from n = 344.
    return math.sqrt(2 / (n - 1)) * math.exp(math.lgamma(n / 2) - math.lgamma((n - 1) / 2))


def cv_star(n: int, mean: float, sd: float) -> float:
    """In percent, for a scale that starts at 0. NaN for one value, or a mean that is not positive."""
    return 100 * (1 + 1 / (4 * n)) * sd / c4(n) / mean if n > 1 and mean > 0 else math.nan


def describe(values: ArrayLike, start: float = 0.0) -> dict[str, Any]:
    """Size, mean, spread and range. What the sample cannot give is NaN.

    ``start`` is the lowest score of the scale, from which CV* counts the mean.
    ``sd_ci`` is the exact 95% interval for a normal population's standard deviation. ``sd_ci_qra`` is
    Belz et al.'s approximation, which covers less often and goes below zero when n is 4 or less.
    """
    sample = np.asarray(values, dtype=float)
    n = len(sample)
    low, high = (float(sample.min()), float(sample.max())) if n else (math.nan, math.nan)
    mean = low if low == high or not n else float(sample.mean())
    sd = corrected = math.nan
    exact, approximate = [math.nan, math.nan], [math.nan, math.nan]
    if n > 1:
        sd = 0.0 if low == high else float(sample.std(ddof=1))
        corrected = sd / c4(n)
        exact = [sd * math.sqrt((n - 1) / special.chdtri(n - 1, tail)) for tail in (0.025, 0.975)]
        margin = float(special.stdtrit(n - 1, 0.975)) * sd * c4(n) / math.sqrt(2 * (n - 1))
        approximate = [corrected - margin, corrected + margin]
    return {
        "n": n,
        "mean": mean,
        "sd": sd,
        "sd_c4": corrected,
        "cv_star": cv_star(n, mean - start, sd),
        "sd_ci": exact,
        "sd_ci_qra": approximate,
        "min": low,
        "max": high,
    }


def without_nan(value: Any) -> Any:
    """A result as JSON shows it, with None for what could not be computed."""
    if isinstance(value, dict):
        return {key: without_nan(item) for key, item in value.items()}
    if isinstance(value, list):
        return [without_nan(item) for item in value]
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    return value
