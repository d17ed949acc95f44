import argparse
from collections.abc import Iterator
from typing import Any

from ..commands.fit import fit
from ..reporting.numbers import decimals, show_p
from ..system.display import format_table
from .analysis import add_table_arguments, report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--formula", metavar="F", required=True, help="such as 'score ~ system + (1|item) + (1|run)'"
    )
    parser.add_argument("--ml", action="store_true", help="maximum likelihood in place of REML")
    parser.add_argument("--null", metavar="F", help="a smaller model, for a likelihood-ratio test")
    parser.add_argument(
        "--item", metavar="TERM", help="the random term whose share is the reliability coefficient"
    )
    add_table_arguments(parser, fit, skip=["item"])


def tiny(row: dict[str, Any]) -> bool:
    return row["se"] < 1e-4


def _show(model: dict[str, Any]) -> Iterator[str]:
    singular = ", singular" if model["singular"] else ""
    yield (
        f"{model['formula']}\n{model['method']}, {model['n']:,} rows, log-likelihood "
        f"{model['loglik']:.3f}{singular}"
    )
    yield format_table(
        ["random term", "levels", "variance", "sd", "share %"],
        (
            [term, model["n_levels"].get(term), variance, variance**0.5, share and 100 * share]
            for (term, variance), share in zip(
                model["variances"].items(), model["shares"].values(), strict=True
            )
        ),
        decimals(model["variances"]["residual"]) + 2,
    )
    if model["correlations"]:
        keys = ["group", "term", "other", "correlation"]
        yield format_table(keys, ([row[key] for key in keys] for row in model["correlations"]), 3)
    if model["reliability"] is not None:
        yield (
            f"Reliability coefficient: {model['reliability']:.3f} ({model['reliability_label']}). It "
            f"describes sentence scores, not the corpus score."
        )
    if model["fixed"]:
        yield format_table(
            ["fixed effect", "estimate", "se", "df", "t", "effect size", "p"],
            (
                [
                    row["term"],
                    *(f"{row[key]:.3g}" if tiny(row) else row[key] for key in ("estimate", "se")),
                    *(row[key] for key in ("df", "t")),
                    f"{row['effect_size']:.3g}" if tiny(row) else row["effect_size"],
                    show_p(row["p"]),
                ]
                for row in model["fixed"]
            ),
            max((decimals(row["se"]) for row in model["fixed"] if not tiny(row)), default=2),
        )
    if model["f_tests"]:
        yield format_table(
            ["type II test", "F", "df", "denominator df", "p"],
            (
                [row["term"], row["f"], row["num_df"], row["den_df"], show_p(row["p"])]
                for row in model["f_tests"]
            ),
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


def main(args: argparse.Namespace) -> int:
    return report(fit, args, _show)
