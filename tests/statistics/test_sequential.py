"""compare --max-runs."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import runspread
from runspread import InputError
from runspread.stats.sequential import Look, nominal_levels


def table(**systems):
    rows = [(name, run, score) for name, scores in systems.items() for run, score in enumerate(scores)]
    return pd.DataFrame(rows, columns=["system", "run", "score"])


def ask(frame, **options):
    return runspread.compare(frame, baseline="a", **{"max_runs": 10, "margin": 1} | options)


@pytest.mark.parametrize(("sides", "power"), [(2, 2), (1, 1)])
def test_the_levels_spend_the_error_rate_as_planned(sides, power):
    """Against SciPy's multivariate normal distribution."""
    looks = np.arange(3, 8)
    bounds = stats.norm.isf(nominal_levels(0.05, 7, sides) / sides)
    covariance = np.sqrt(np.minimum.outer(looks, looks) / np.maximum.outer(looks, looks))
    for n in (2, 5):
        lowest = -bounds[:n] if sides == 2 else np.full(n, -np.inf)
        inside = stats.multivariate_normal(cov=covariance[:n, :n], seed=0).cdf(bounds[:n], lower_limit=lowest)
        assert 1 - inside == pytest.approx(0.05 * (looks[n - 1] / 7) ** power, abs=2e-4)
    assert Look(5, 7).level(0.03, sides) == pytest.approx(nominal_levels(0.03, 7, sides)[2], rel=0.01)


def test_the_first_look_is_welchs_test_at_what_it_may_spend():
    a, b = [50.0, 51.0, 49.5], [53.0, 54.5, 53.2]
    (result,), welch = ask(table(a=a, b=b)), stats.ttest_ind(b, a, equal_var=False)
    assert result["p"] == pytest.approx(welch.pvalue / 0.3**2) and welch.pvalue < 0.05
    assert result["ci"] == pytest.approx(list(welch.confidence_interval(1 - 0.05 * 0.3**2)))
    assert result["decision"] == "continue"


NOISE = np.array([0.3, -0.2, 0.1, -0.3, 0.2, -0.1, 0.25, -0.25, 0.0, 0.05])


@pytest.mark.parametrize(
    ("runs", "gain", "spread", "decision"),
    [
        (2, 50, 1, "continue"),
        (3, 5, 1, "different"),
        (5, 0, 1, "equivalent"),
        (9, 0.5, 10, "continue"),
        (10, 0.5, 10, "undecided"),
    ],
)
def test_each_decision(runs, gain, spread, decision):
    (result,) = ask(table(a=50 + spread * NOISE[:runs], b=50 + gain + spread * NOISE[::-1][:runs]))
    assert result["decision"] == decision and f"runs: {decision}." in result["verdict"]
    assert (decision == "different") == bool(result["ci"][0] and result["ci"][0] > 0)


def test_a_decided_system_keeps_its_answer_while_the_baseline_goes_on():
    b = 55 + NOISE[4:7]
    early, late = (ask(table(a=50 + NOISE[:runs], b=b))[0] for runs in (3, 9))
    assert early == late and early["decision"] == "different"


def test_a_test_set_that_is_too_small_ends_it():
    random = np.random.default_rng(0)
    own = random.normal(0, 10, 20)
    rows = [
        (system, run, item, sign * (own[item] - own.mean()) + random.normal(0, 0.2))
        for system, sign in (("a", 1), ("b", -1))
        for run in range(3)
        for item in range(20)
    ]
    (result,) = ask(pd.DataFrame(rows, columns=["system", "run", "item", "score"]))
    assert result["decision"] == "undecided" and "test set is too small" in result["verdict"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_runs": 4}, "over 4 runs"),
        ({"max_runs": 2}, "from 3 to 200"),
        ({"fixed": True}, "counts runs"),
        ({"fold": "run"}, "independent seeds"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        ask(table(a=NOISE[:5], b=NOISE[5:]), **options)
