"""Rebuild Tables 4 and 5 of Popović, Arvan, Parde and Belz (2023) from its Tables 3 and 6."""

from decimal import ROUND_DOWN, Decimal
from typing import Any

import pandas as pd

from ..stats.equal_cv import feltz_miller, krishnamoorthy_lee
from ..stats.variation import describe
from ..system.locations import BUNDLE

_METRICS = ("sari", "bleu")
_MODELS = ("LSTM", "LSTM-w2v", "Transformer")
# For each row of Table 4: its rows of Table 3, and whether it takes in the seed search of Table 6.
_ROWS = {
    ("LSTM", "all"): ([1, 2, 3, 4, 5, 9], True),
    ("LSTM", "random seed"): ([], True),
    ("LSTM", "other"): ([1, 2, 3, 4, 5, 9], False),
    ("LSTM-w2v", "all"): (list(range(10, 17)), False),
    ("Transformer", "all"): (list(range(17, 33)), False),
    ("Transformer", "v1"): (list(range(17, 25)), False),
    ("Transformer", "v3"): (list(range(25, 33)), False),
    ("LSTM", "all (with row 6 restored)"): ([1, 2, 3, 4, 5, 6, 9], True),
    ("LSTM", "other (with row 6 restored)"): ([1, 2, 3, 4, 5, 6, 9], False),
}
_PRINTED = {"mean": "avg", "sd_c4": "dev", "cv_star": "cv"}


def _read(name: str) -> pd.DataFrame:
    return pd.read_csv(BUNDLE / "resources" / "popovic2023" / f"{name}.csv")


def _agreement(value: float, printed: float) -> str:
    exact, shown = Decimal(f"{value:.9f}"), Decimal(f"{printed:.2f}")
    if abs(exact - shown) <= Decimal("0.005"):
        return "rounds" if abs(exact - shown) < Decimal("0.005") else "tie"
    return "truncates" if exact.quantize(shown, ROUND_DOWN) == shown else "differs"


def _table5(
    samples: dict[tuple[str, str], pd.DataFrame], printed4: Any, everything: pd.DataFrame
) -> list[dict[str, Any]]:
    rebuilt, every_row = [], everything.groupby("model")
    for row in _read("table5_printed").to_dict("records"):
        test = feltz_miller if row["test"] == "feltz-miller" else krishnamoorthy_lee
        groups = [samples[model, "all"] for model in _MODELS]
        summaries = {
            "rows": [describe(group[row["metric"]]) for group in groups],
            "models": [
                describe(own.groupby("trained_model_id")[row["metric"]].mean()) for _, own in every_row
            ],
            "cv_in_percent": [
                {"n": len(every_row.get_group(model)), "mean": cell["avg"], "sd": cell["avg"] * cell["cv"]}
                for model in _MODELS
                for cell in [printed4[model, "all", row["metric"]]]
            ],
        }
        entry = {
            "test": row["test"],
            "metric": row["metric"],
            "printed": {k: row[k] for k in ("statistic", "p")},
        }
        for name, own in summaries.items():
            n, mean, sd = ([group[key] for group in own] for key in ("n", "mean", "sd"))
            result = test(n, mean, sd)
            entry[name] = {"statistic": result.statistic, "p": result.p, "n": list(map(int, n))}
        rebuilt.append(entry)
    return rebuilt


def popovic2023() -> dict[str, Any]:
    """``table4`` and ``table5``, each row beside its ``printed`` values. docs/examples.md has the
    details."""
    table3, table6 = _read("table3"), _read("table6")
    table6 = table6.assign(model="LSTM", trained_model_id="lstm_" + table6["variant"])
    printed4: Any = _read("table4_printed").set_index(["model", "subset", "metric"]).to_dict("index")
    samples = {
        key: pd.concat([table3[table3["row"].isin(rows)], *([table6] if seeds else [])])
        for key, (rows, seeds) in _ROWS.items()
    }
    table4 = []
    for (model, subset), rows in samples.items():
        for metric in _METRICS:
            ours, cells = describe(rows[metric]), printed4.get((model, subset, metric))
            printed = cells and {key: cells[column] for key, column in _PRINTED.items()}
            agreement = printed and {key: _agreement(ours[key], value) for key, value in printed.items()}
            table4.append(
                {
                    "model": model,
                    "subset": subset,
                    "metric": metric,
                    **ours,
                    "printed": printed,
                    "agreement": agreement,
                }
            )
    return {"table4": table4, "table5": _table5(samples, printed4, pd.concat([table3, table6]))}
