"""What a study's search bought: the chosen settings, the best by budget, and the verdicts without it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..design.design import Design
from ..design.resolver import resolve
from ..errors import InputError
from ..stats.classes import label_levels
from ..stats.planning import expected_best
from ..store.study import StoredStudy
from ..store.tuning import positions
from ..tables.study import read_study
from .comparison import Comparison
from .core import analyse
from .results import Block


@dataclass(frozen=True)
class Search:
    metric: str
    spaces: dict[str, str]
    choices: list[tuple[str, str, int, str, float]]
    """The system, its split, its budget, its setting and that one's dev score."""
    best_of: dict[str, dict[str, list[float]]]
    """By test set and metric, and by system: the expected test score of the best on dev of n trials."""
    untuned: list[tuple[Block, Comparison, Comparison]]
    """Each comparison, and the same with every system at its first trial."""


def _untuned(
    design: Design, blocks: list[Block], study: StoredStudy, first: pd.Series
) -> list[tuple[Block, Comparison, Comparison]]:
    scores = read_study(study, "trials.tsv")
    scores = replace(scores, table=scores.table.take(first.to_numpy()))
    try:
        plain = analyse(resolve(scores, replace(design.request, depends_on=[])), against_baseline=True)
    except InputError:
        return []
    found = {(*b.panel.levels.values(), r.system, r.baseline): r for b in plain.blocks for r in b.comparisons}
    pairs = (
        (b, r, found.get((*b.panel.levels.values(), r.system, r.baseline)))
        for b in blocks
        for r in b.comparisons
    )
    return [(block, tuned, other) for block, tuned, other in pairs if other]


def search(design: Design, blocks: list[Block], study: StoredStudy) -> Search | None:
    if not (tuning := study.layout.get("tuning")) or not study.has("trials.tsv"):
        return None
    factors, rows = study.layout["factors"], study.table("trials.tsv", ["dev_score", "chosen"])
    within, tuned = ([factors[i] for i in own] for own in positions(factors))
    keys = pd.DataFrame(
        {
            "system": label_levels(rows, [f["name"] for f in within if f["kind"] == "methodological"]),
            "split": label_levels(rows, [f["name"] for f in within if f["kind"] != "methodological"]),
            "trial": label_levels(rows, [f["name"] for f in tuned]),
            "title": rows["metric"] + " (" + rows["test_set"] + ")",
            "chosen": rows["chosen"] == "true",
            **{name: pd.to_numeric(rows[name]) for name in ("dev_score", "score")},
        }
    )
    means = keys.dropna().groupby(["title", "system", "split", "trial"], sort=False).mean().reset_index()
    sign, choices = 1 if tuning["higher_is_better"] else -1, {}
    curves: dict[str, dict[str, list[list[float]]]] = {}
    for (title, system, part), own in means.groupby(["title", "system", "split"], sort=False):
        curve = expected_best(own["score"].to_numpy(), sign * own["dev_score"].to_numpy())
        curves.setdefault(str(title), {}).setdefault(str(system), []).append(curve)
        for trial, dev in own.loc[own["chosen"] > 0, ["trial", "dev_score"]].to_numpy():
            choices[system, part] = str(system), str(part), len(own), trial, dev
    best_of = {
        title: {
            system: np.mean(list(zip(*own, strict=False)), axis=1).tolist() for system, own in found.items()
        }
        for title, found in curves.items()
    }
    first = keys["trial"] == keys.groupby("system")["trial"].transform("first")
    spaces = {f["name"]: f.get("ranges") or "; ".join(f["levels"]) for f in tuned}
    return Search(
        tuning["metric"], spaces, list(choices.values()), best_of, _untuned(design, blocks, study, first)
    )
