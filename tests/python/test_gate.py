"""`--require not-worse`, and the comment for a pull request."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from markdown_it import MarkdownIt
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.power import TTestPower

import runspread


def answers(tasks=4, items=200, loss=None, seed=0, names=("main", "new")):
    """`loss` has the second system's for each task's number."""
    random, frames = np.random.default_rng(seed), []
    for task in range(tasks):
        for name in names:
            chance = 0.65 - ((loss or {}).get(task, 0) if name != "main" else 0)
            scores = (random.random(items) < chance).astype(float)
            frames.append(
                pd.DataFrame({"system": name, "task": f"t{task}", "item": range(items), "score": scores})
            )
    return pd.concat(frames, ignore_index=True)


def gate(table, **options):
    return runspread.compare(table, **{"baseline": "main", "fixed": True, "require": "not-worse"} | options)


def outcomes(results):
    return {check["task"]: check["outcome"] for result in results for check in result["checks"]}


def test_a_task_has_scipys_one_sided_p_under_statsmodels_holm():
    table = answers(loss={2: 0.2})
    (result,) = gate(table)
    wide = table.pivot(index=["task", "item"], columns="system", values="score")
    ps = [stats.ttest_rel(task.new, task.main, alternative="less").pvalue for _, task in wide.groupby("task")]
    overall = stats.ttest_rel(wide.new, wide.main, alternative="less").pvalue
    expected = multipletests([overall, *ps], method="holm")[1]
    assert [check["p"] for check in result["checks"]][1:] == pytest.approx(expected[1:], rel=0.02)
    assert (result["worse"], result["met"], outcomes([result])["t2"]) == (True, False, "worse")


def test_the_loss_that_could_be_missed_is_statsmodels():
    table = answers()
    (result,) = gate(table)
    first = table[table.task == "t0"].pivot(index="item", columns="system", values="score")
    size = TTestPower().solve_power(nobs=200, alpha=0.05 / 5, power=0.8, alternative="larger")
    assert result["met"]
    assert result["checks"][1]["detectable"] == pytest.approx(size * (first.new - first.main).std(), rel=1e-3)


def test_identical_answers_pass_and_still_could_miss_something():
    table = answers(tasks=1, names=["main"])
    result = gate(pd.concat([table, table.assign(system="new")]))
    assert result[0]["met"] and 0.02 < result[0]["checks"][0]["detectable"] < 0.04
    assert "could have missed" in str(result)


def test_a_small_loss_on_every_task_is_found_in_their_mean():
    found = outcomes(gate(answers(tasks=20, loss=dict.fromkeys(range(20), 0.04), seed=2)))
    assert found[None] == "worse" and list(found.values()).count("passed") >= 19


def test_a_gain_passes_and_is_a_loss_where_lower_is_better():
    table = answers(loss={1: -0.3})
    assert gate(table)[0]["met"]
    assert gate(table, lower_is_better=True)[0]["worse"]


def test_the_gate_rests_on_every_metric_and_the_headline_on_the_first():
    first, second = answers(tasks=1), answers(tasks=1, loss={0: 0.3})
    table = pd.concat([first.assign(metric="acc"), second.assign(metric="f1")])
    assert [result["met"] for result in gate(table)] == [True, False]
    comment = runspread.compare(
        table, baseline="main", fixed=True, require="non-inferior", margin=0.2
    ).to_markdown()
    verdict, headline, others = comment.split("\n\n")[:3]
    assert verdict == "The gate fails. Not shown to be non-inferior: f1."
    assert headline.startswith("acc: ") and "1 worse (f1)" in others


@pytest.mark.filterwarnings("ignore::runspread.InputWarning")
def test_what_was_not_tested_does_not_pass():
    table = answers()
    is_new = table.system == "new"
    lacks_a_task = gate(table[~(is_new & (table.task == "t1"))])
    assert [result["met"] for result in lacks_a_task].count(False) == 1
    assert lacks_a_task[-1]["checks"][0]["outcome"] == "not_compared"
    assert "Not cleared: new on t1" in str(lacks_a_task)
    assert set(outcomes(gate(table, fixed=None)).values()) == {"no_test"}
    unanswered = table.assign(score=table.score.mask(is_new & (table.task == "t3") & (table.item < 120)))
    assert outcomes(gate(unanswered))["t3"] == "missing_scores"
    assert outcomes(gate(table[~(is_new & (table.item >= 80))]))["t0"] == "missing_scores"
    assert gate(table[~(is_new & (table.item >= 198))])[0]["met"]
    runs = {"main": [40.0, 41.0, 40.5], "new": [42.0, 43.0, 42.2, None]}
    assert outcomes(gate(runs, run="row", fixed=None)) == {None: "failed_runs"}


def test_a_task_that_went_from_all_right_to_all_wrong_does_not_pass():
    table = answers()
    table.loc[table.task == "t0", "score"] = (table.system == "main").astype(float)
    assert outcomes(gate(table))["t0"] != "passed"


def test_the_comment_shows_what_got_worse_and_folds_the_rest(cli, tmp_path):
    name = "@team <b>x|y</b> *z*"
    answers(tasks=20, loss={7: 0.3}, names=("main", name)).to_csv(tmp_path / "t.csv", index=False)
    flags = ["--baseline", "main", "--fixed", "--require", "not-worse", "--markdown"]
    done = cli("compare", tmp_path / "t.csv", *flags)
    shown, folded = done.out.split("<details>")
    assert done.status == 1 and "on t7" in done.err
    assert re.findall(r"\| (t\d+) \|", shown) == ["t7"] and len(re.findall(r"\| t\d+ \|", folded)) == 20
    page = MarkdownIt("commonmark").enable("table").render(done.out)
    assert "<b>" not in page and "<em>" not in page and "@team" not in page


def test_the_guides_job_posts_its_comment_and_fails_with_the_gate(root, tmp_path):
    guide = (root / "docs/guide-python.md").read_text(encoding="utf-8")
    *_, compare, post = yaml.safe_load(re.search(r"```yaml\n(.*?)```", guide, re.S)[1])["jobs"]["scores"][
        "steps"
    ]
    answers(loss={1: 0.3}).to_csv(tmp_path / "scores.csv", index=False)
    variables = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PR": "7",
    }

    def shell(script):
        return subprocess.run(
            ["bash", "-ec", script], cwd=tmp_path, env=variables, capture_output=True, text=True
        )

    assert shell(compare["run"]).returncode == 1
    posted = shell(f'gh() {{ cat "$5"; }}; {post["run"]}').stdout
    assert posted.startswith("The gate fails. Worse than main: new on the mean of tasks and t1.")
