import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

import runspread
from runspread.analysis.core import analyse
from runspread.analysis.design import find_design
from runspread.analysis.request import Request
from runspread.analysis.standings import add_standings


def lead(rows):
    table = [{"system": f"s{n}", "run": run, "score": x} for (n, run), x in np.ndenumerate(np.array(rows))]
    request = Request()
    return analyse(find_design(request.scores(table), request), add_standings).blocks[0].lead


def answer(write, rows, metric="bleu"):
    table = [
        {"system": f"s{n}", "seed": seed, "metric": metric, "score": score}
        for n, row in enumerate(rows)
        for seed, score in enumerate(row)
    ]
    return write(table).text


def test_the_leaders_p_is_welchs_corrected_over_all_pairs():
    rows = [[1, 2, 3], [9, 10, 12], [4, 6, 5]]
    ps = [stats.ttest_ind(rows[1], rows[n], equal_var=False).pvalue for n in (2, 0)]
    found = lead(rows)
    assert found.system == "s1"
    assert [rival.p for rival in found.rivals] == pytest.approx(multipletests([*ps, 1], method="holm")[1][:2])


@pytest.mark.filterwarnings("ignore:Runs? .* fell far below")
def test_the_best_of_equal_systems_is_seldom_said_to_beat_any():
    random = np.random.default_rng(0)
    leads = [lead(random.normal(size=(8, 5))) for _ in range(200)]
    assert np.mean([any(rival.p < 0.05 for rival in found.rivals) for found in leads]) <= 0.06


@pytest.mark.parametrize(
    ("rows", "metric", "said"),
    [
        ([[30, 31, 30.5], [20, 21, 20.4]], "ter", "Best: s1"),
        ([[10, 11, 10.4], [30, 31, 30.5], [30.2, 31.1, 30]], "bleu", "over s2 could be luck"),
        ([[10], [30]], "bleu", "No verdict on its lead of 20.00 over s0"),
        ([[1, 2, 4], [1, 2, 4]], "bleu", "It ties with s1, score for score."),
    ],
)
def test_the_answer_claims_what_the_runs_show(write, rows, metric, said):
    assert said in answer(write, rows, metric)


def test_where_lower_is_better_the_lower_system_has_the_lead_in_every_condition(tmp_path):
    rows = [
        {"system": system, "domain": domain, "seed": seed, "ter": level + seed / 10}
        for system, level in (("worse", 40), ("better", 30))
        for domain in ("news", "speech")
        for seed in range(3)
    ]
    page = runspread.report(rows, factor="domain", output=tmp_path / "report.html").read_text()
    assert "better scores lower than worse by 10.00 in all 2 conditions" in page
