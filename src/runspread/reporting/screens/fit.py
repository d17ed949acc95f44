"""What `fit` shows."""

from collections.abc import Iterator
from typing import Any

from ...stats.estimates import Spread
from ..drawing.chart import Chart, Mark, Row
from ..numbers import decimals, show_p
from ..views import Part, View, table


def _is_tiny(row: dict[str, Any]) -> bool:
    return row["se"] < 1e-4


def _parts(model: dict[str, Any]) -> Iterator[Part]:
    singular = ", singular" if model["singular"] else ""
    yield (
        f"{model['formula']}\n{model['method']}, {model['n']:,} rows, log-likelihood "
        f"{model['loglik']:.3f}{singular}"
    )
    yield table(
        ["random term", "levels", "variance", "sd", "share %"],
        (
            [term, model["n_levels"].get(term), variance, variance**0.5, share and 100 * share]
            for (term, variance), share in zip(
                model["variances"].items(), model["shares"].values(), strict=True
            )
        ),
        decimals(model["variances"]["residual"]) + 2,
        f"Variances of {model['formula']}.",
    )
    if model["correlations"]:
        keys = ["group", "term", "other", "correlation"]
        yield table(keys, ([row[key] for key in keys] for row in model["correlations"]), 3, "Correlations.")
    if model["reliability"] is not None:
        yield (
            f"Reliability coefficient: {model['reliability']:.3f} ({model['reliability_label']}). It "
            f"describes sentence scores, not the corpus score."
        )
    if model["fixed"]:
        yield table(
            ["fixed effect", "estimate", "se", "df", "t", "effect size", "p"],
            (
                [
                    row["term"],
                    *(f"{row[key]:.3g}" if _is_tiny(row) else row[key] for key in ("estimate", "se")),
                    *(row[key] for key in ("df", "t")),
                    f"{row['effect_size']:.3g}" if _is_tiny(row) else row["effect_size"],
                    show_p(row["p"]),
                ]
                for row in model["fixed"]
            ),
            max((decimals(row["se"]) for row in model["fixed"] if not _is_tiny(row)), default=2),
            f"Fixed effects of {model['formula']}, with Satterthwaite's t tests.",
        )
    if model["f_tests"]:
        yield table(
            ["type II test", "F", "df", "denominator df", "p"],
            (
                [row["term"], row["f"], row["num_df"], row["den_df"], show_p(row["p"])]
                for row in model["f_tests"]
            ),
            caption=f"Type II tests of {model['formula']}.",
        )
    if test := model["lrt"]:
        halved = (
            ""
            if test["p_boundary"] is None
            else f" ({show_p(test['p_boundary'])}, given that no variance is negative)"
        )
        yield (
            f"Likelihood ratio against {test['null']}, by ML: "
            f"chi2({test['df']}) = {test['chi2']:.2f}, p = {show_p(test['p'])}{halved}."
        )


def _chart(model: dict[str, Any]) -> Chart:
    """The fixed effects but the intercept, which is on another scale. Without any, the variances."""
    rows = []
    for effect in model["fixed"]:
        if "intercept" not in effect["term"].lower():
            estimate, margin = effect["estimate"], Spread(effect["se"], effect["df"]).margin(0.05)
            rows.append(Row(effect["term"], [Mark(estimate, "mean")], (estimate - margin, estimate + margin)))
    if rows:
        return Chart(rows, "estimate, with its 95% interval", "", rules=[(0, False)])
    bars = [Row(term, bar=(variance**0.5, "blue")) for term, variance in model["variances"].items()]
    return Chart(bars, "standard deviation", "")


def fit_view(model: dict[str, Any]) -> View:
    return View(list(_parts(model)), chart=_chart(model))
