"""Results as plain sentences."""

import math

from .results import Comparison, Dependence

_CLAIMS = {
    "new-items": "for new runs and new sentences",
    "test-set": "for new runs on this test set",
    "these-runs": "for these runs only, on new sentences",
}


def decimals(*values: float | None) -> int:
    """Two decimals, or more where the largest value needs them to show two digits."""
    largest = max((abs(value) for value in values if value and math.isfinite(value)), default=1.0)
    return min(max(2, 1 - math.floor(math.log10(largest))), 8)


def show_p(p: float | None) -> str:
    return (
        "-"
        if p is None or math.isnan(p)
        else f"{p:.3f}"
        if p >= 0.001
        else f"{p:.1e}"
        if p > 1e-99
        else "<1e-99"
    )


def show_interval(ci: list[float | None], digits: int) -> str:
    return "-" if ci[0] is None else f"{ci[0]:.{digits}f} to {ci[1]:.{digits}f}"


def verdict(result: Comparison, alpha: float, descriptive: bool) -> str:
    """``descriptive`` is for metrics on which neither direction is better."""
    system, baseline, difference = result.system, result.baseline, result.difference
    digits = decimals(difference, *result.ci)
    if result.identical:
        return f"{system} and {baseline} are identical: all their scores are the same."
    if result.p is None:
        single = [
            name for name, runs in ((system, result.runs), (baseline, result.baseline_runs)) if runs < 2
        ]
        reason = (
            f"with one run of {' and of '.join(single)}"
            if single
            else "since the difference does not vary from run to run"
        )
        return (
            f"No verdict: {system} differs from {baseline} by {difference:+.{digits}f}, but "
            f"{reason} there is "
            "no telling whether that is the method or the luck of a run."
        )
    evidence = f"{100 - 100 * alpha:g}% interval {show_interval(result.ci, digits)}, p = {show_p(result.p)}"
    if result.p != result.p_unadjusted:
        evidence += f" after Holm's correction for {result.comparisons} comparisons"
    claim = _CLAIMS[result.claim]
    if len(result.run_factors) > 1:
        claim = claim.replace("new runs", f"new levels of {' and '.join(result.run_factors)}")
    if result.averaged_over:
        claim += f", averaged over the present levels of {' and '.join(result.averaged_over)}"
    if result.p >= alpha:
        return (
            f"The difference of {difference:+.{digits}f} between {system} and {baseline} is not significant "
            f"{claim}: it could be luck ({evidence})."
        )
    if descriptive:
        direction = "higher" if difference > 0 else "lower"
    else:
        direction = "better" if (difference > 0) == result.higher_is_better else "worse"
    return f"{system} is {direction} than {baseline} by {abs(difference):.{digits}f}, {claim} ({evidence})."


def dependence_verdict(result: Dependence, alpha: float) -> str:
    name, p = result.name, result.p
    if p is None:
        return (
            f"Whether the difference depends on {name} cannot be tested: that needs two levels, and "
            f"runs that vary."
        )
    if p >= alpha:
        return f"There is no evidence that the difference depends on {name} (p = {show_p(p)})."
    slope = "" if result.slope is None else f": it changes by {result.slope:+.3g} for each unit"
    return f"The difference depends on {name}{slope} (p = {show_p(p)})."
