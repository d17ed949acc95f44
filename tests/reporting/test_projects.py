"""A paper's main and ablation tables, and learning curves. The tests' values are SciPy's."""

import re
import runpy
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import runspread
from runspread.analysis.overview import overview
from runspread.design.request import Request
from runspread.design.selection import load
from runspread.reporting import latex
from runspread.reporting.contents import Report
from runspread.reporting.drawing.lines import _within
from runspread.store.study import StoredStudy

SYSTEMS = {"bow": 0.0, "ours": 0.08, "ours_no_bigram": 0.03}


def table_of(scores, **levels):
    rows = pd.MultiIndex.from_product(list(levels.values()), names=list(levels))
    return pd.DataFrame({"accuracy": scores.ravel()}, rows).reset_index()


def over_tasks(count):
    gains = np.array(list(SYSTEMS.values()))[:, None, None]
    scores = 0.6 + gains + np.random.default_rng(1).normal(0, 0.02, (3, count, 3))
    return scores, table_of(scores, system=SYSTEMS, task=[f"set{n}" for n in range(count)], seed=[13, 21, 42])


def report_of(table, **options):
    request, report = Request(**options), Report(StoredStudy())
    report.fill(overview(load(table, request, keep_dev=True), request, report.study))
    return report


def holm(ps):
    order = np.argsort(ps, axis=None)
    adjusted = np.maximum.accumulate(ps.ravel()[order] * np.arange(ps.size, 0, -1))
    return adjusted[np.argsort(order)].reshape(ps.shape)


@pytest.mark.parametrize("options", [{}, {"over": "task"}])
def test_the_main_table_has_each_task_their_average_and_one_family(options):
    scores, table = over_tasks(3)
    (grid,) = report_of(table.assign(epoch=2), baseline="bow", step="epoch", **options).tables["results"]
    assert grid.header == ["System", "set0", "set1", "set2", "Average"]
    runs = np.concatenate([scores, scores.mean(axis=1, keepdims=True)], axis=1)
    for row, own in zip(grid.rows, runs, strict=True):
        expected = [f"{task.mean():.3f} ± {task.std(ddof=1):.3f}" for task in own]
        assert [cell.rstrip("*") for cell in row[1:]] == expected
    raw = stats.ttest_ind(scores[1:], scores[:1], axis=2, equal_var=False).pvalue
    stars = [[cell.endswith("*") for cell in row[1:4]] for row in grid.rows[1:]]
    assert stars == (holm(raw) < 0.05).tolist() != (raw < 0.05).tolist()
    assert all(part in grid.caption for part in ("3 seeds (13, 21, 42)", "last epoch (2)", "Welch's t test"))


def test_the_ablation_table_has_each_change_from_the_full_system():
    scores, table = over_tasks(3)
    (grid,) = report_of(table, baseline="bow", over="task").tables["ablation"]
    full, variant = scores.mean(axis=1)[1:]
    low, high = stats.ttest_ind(variant, full, equal_var=False).confidence_interval()
    change, interval = grid.rows[1][2].rstrip("*"), grid.rows[1][3]
    assert [row[0] for row in grid.rows] == ["ours", "ours_no_bigram"]
    numbers = [float(text) for text in (change, *interval.split(" to "), grid.rows[1][5].rstrip("*"))]
    expected = [variant.mean() - full.mean(), low, high, scores[2, 0].mean() - scores[1, 0].mean()]
    assert numbers == pytest.approx(expected, abs=6e-4)


@pytest.mark.parametrize(
    ("names", "rows"),
    [
        (["LSTM", "Full", "w/o attention"], ["Full", "w/o attention"]),
        (["LSTM", "BART", "BART - copy"], ["BART", "BART - copy"]),
        (["LSTM", "bert", "bert-notes"], []),
    ],
)
def test_variants_are_known_by_their_names(names, rows):
    table = over_tasks(1)[1].replace(dict(zip(SYSTEMS, names, strict=True)))
    assert [
        row[0] for grid in report_of(table, baseline="LSTM").tables["ablation"] for row in grid.rows
    ] == rows


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_a_main_table_of_36_tasks_fits_a_page(tmp_path):
    table = over_tasks(36)[1]
    table["system"] += "_microsoft_deberta_v3_xlarge"
    (grid,) = report_of(table, over="task").tables["results"]
    start = r"\documentclass[11pt,a4paper]{article}\usepackage[margin=2.5cm]{geometry}\usepackage{booktabs}"
    text = latex.table(grid, "main")
    (tmp_path / "main.tex").write_text(f"{start}\\begin{{document}}\n{text}\\end{{document}}")
    log = subprocess.run(
        ["pdflatex", "-halt-on-error", "main"], cwd=tmp_path, capture_output=True, text=True
    ).stdout
    assert (
        "(1 page" in log and not re.search("Overfull|too large", log) and text.count(r"\begin{tabular}") == 1
    )


def curves(lead):
    scores = 0.5 + np.random.default_rng(2).normal(0, 0.01, (2, 4, len(lead))) + [[0 * lead], [lead]]
    steps = 100 * np.arange(1, len(lead) + 1)
    return scores, table_of(scores, system=["old", "<new>"], seed=range(4), step=steps)


def test_a_lead_holds_from_the_step_after_the_last_that_does_not_show_it():
    scores, table = curves(np.array([0.1, 0.1, 0, 0.1, 0.1, 0.1]))
    report = report_of(table, baseline="old")
    (block,) = report.blocks
    assert (stats.ttest_ind(*scores, equal_var=False).pvalue < 0.05).tolist() == [1, 1, 0, 1, 1, 1]
    assert "<new> is ahead of old from step 400 to step 600." in report.curves[block].chart.caption
    curve = block.curves.systems["old"]
    assert list(curve.means.values()) == pytest.approx(scores[0].mean(axis=0))
    assert curve.intervals[200] == pytest.approx(stats.ttest_1samp(scores[0, :, 1], 0).confidence_interval())
    assert "<new>" in "".join(ElementTree.fromstring(report.curves[block].svg).itertext())


def test_a_mean_is_never_that_of_the_runs_that_are_left():
    table = curves(np.full(6, 0.1))[1].query("not (seed == 0 and system == 'old' and step > 400)")
    with pytest.warns(runspread.InputWarning, match="stopped early"):
        report = report_of(table, baseline="old")
    assert max(report.blocks[0].curves.systems["old"].means) == 400
    assert "to step 400, the last that all their runs have" in report.answer()


def test_the_many_looks_raise_no_false_alarms(root):
    benchmark, random = runpy.run_path(str(root / "benchmarks/steps.py")), np.random.default_rng(0)
    ours, each_step = np.mean([benchmark["wrong_claims"](np.zeros(20), 0, random) for _ in range(40)], axis=0)
    assert ours <= 0.125 and each_step > 0.35


def test_the_page_and_the_paper_have_the_curves(tmp_path):
    page = runspread.report(
        curves(np.full(3, 0.1))[1], output=tmp_path / "r.html", paper=tmp_path
    ).read_text()
    assert "Learning curves" in page and "<new>" not in re.sub(r"(?s)<script.*?</script>", "", page)
    assert "figures/curves-accuracy.pdf" in (tmp_path / "figures.tex").read_text()
    assert (tmp_path / "figures/curves-accuracy.svg").exists()


@given(st.lists(st.integers(-5, 5), min_size=2, max_size=8))
def test_a_line_that_is_cut_off_keeps_its_course(heights):
    pieces = list(_within(list(enumerate(heights)), -2.5, 2.5))
    points = [point for piece in pieces for point in piece]
    assert all(
        abs(y) <= 2.5 and y == pytest.approx(np.interp(x, range(len(heights)), heights)) for x, y in points
    )
    assert {(x, y) for x, y in enumerate(heights) if abs(y) < 2.5} <= set(points)
