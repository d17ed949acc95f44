"""The page, the LaTeX and the paragraph hold the numbers of the commands, and say what those show."""

import re

import pandas as pd
import pytest
from pytest import approx
from scipy import stats

import runspread

pytestmark = [
    pytest.mark.xdist_group("reporting"),
    pytest.mark.filterwarnings("ignore::runspread.InputWarning"),
]


def numbers(text):
    return re.findall(
        r"(?<![\w.])-?\d+(?:\.\d+)?(?:e-\d+)?", re.sub(r"\\phantom\{[^}]*\}", "", text).replace("$-$", "-")
    )


def assert_rounded(shown, exact):
    """Each number is the exact one, to the digits that it shows."""
    assert len(shown) == len(exact)
    for text, value in zip(shown, exact, strict=True):
        mantissa, _, exponent = text.partition("e")
        step = 10.0 ** (int(exponent or 0) - len(mantissa.partition(".")[2]))
        assert float(text) == approx(value, abs=0.500001 * step)


def latex_rows(text):
    rows = (line.removesuffix(r" \\").split(" & ") for line in text.splitlines() if " & " in line)
    return {row[0]: " ".join(row[1:]).replace(r"\phantom{$^*$}", "") for row in rows}


def test_a_tables_numbers_are_those_of_summarise_and_compare(plain, sentences):
    groups = runspread.summarise(sentences, by="system", unit="seed")["groups"]
    groups = {group["levels"]["system"]: group for group in groups}
    shown = {row[0]: row for row in plain.tables["summary"][0]}
    results = {row[0]: " ".join(row[1:]) for row in plain.tables["results"][0]}
    in_latex = latex_rows((plain.paper / "results.tex").read_text())
    in_csv = pd.read_csv(plain.paper / "results.csv", dtype=str).set_index("system")
    for name, group in groups.items():
        exact = [group[key] for key in ("n", "mean", "sd")]
        ci = stats.t.interval(0.95, 3, group["mean"], group["sd"] / 2)
        assert_rounded(
            numbers(" ".join(shown[name][1:])), [*exact, *ci, *map(group.get, ("cv_star", "min", "max"))]
        )
        assert_rounded(numbers(results[name]), exact)
        assert_rounded(numbers(in_latex[name]), exact)
        assert_rounded(in_csv.loc[name, ["n", "mean", "sd"]].tolist(), exact)

    shown = {row[0]: " ".join(row[1:]) for row in plain.tables["comparisons"][0]}
    compared = latex_rows((plain.paper / "comparisons.tex").read_text())
    found = runspread.compare(sentences, run="seed", baseline="base")
    assert [result["p"] < 0.05 for result in found] == [False, True]
    for result in found:
        name, exact = result["system"], [result["difference"], *result["ci"], result["p"]]
        assert result["verdict"] in plain.text
        for row in (shown[name], compared[name]):
            assert_rounded(numbers(row)[:4], [*exact[:3], max(exact[3], 0.001)])
        assert ("*" in in_latex[name]) == ("*" in results[name]) == (result["p"] < 0.05)
        spreads = [groups[system][key] for system in (name, "base") for key in ("mean", "sd")]
        for paragraph in (
            plain.text,
            *((plain.paper / f"methods.{end}").read_text() for end in ("tex", "md")),
        ):
            sentence = re.search(rf"On score, {name} scores (.*?p = [^)]*)", paragraph)[1]
            assert_rounded(numbers(sentence), [*spreads, exact[0], 95, *exact[1:]])


def test_shares_plans_and_dependences_are_those_of_rank_power_and_compare(plain, sentences):
    ranking = runspread.rank(sentences, factor=["system", "prompt", "seed"])
    for row, entry in zip(plain.tables["shares"][0][1:], ranking, strict=True):
        assert row[0] == entry["factor"]
        assert_rounded(numbers(" ".join(row[2:4])), [entry["sd"], 100 * entry["share"]])
    # The best system's pair with the baseline is one of two, and its other pair one of all three.
    plans = {
        name: plan
        for name, family in (("base", 2), ("big", 3))
        for plan in runspread.power(sentences, run="seed", baseline="tuned", alpha=0.05 / family)
        if plan["system"] == name
    }
    shown = [row for row in plain.tables["plans"][0] if row[0] == "tuned"]
    assert_rounded([row[4] for row in shown], [plans[row[1]]["detectable"] for row in shown])
    assert len(shown) == 2
    verdicts = [
        [result["system"], "base", result["depends_on"][0]["verdict"]]
        for name in ("words", "prompt")
        for result in runspread.compare(sentences, run="seed", baseline="base", depends_on=name)
    ]
    assert plain.tables["dependences"][0][1:] == verdicts


def test_a_studys_numbers_are_those_of_the_commands(study, read_page):
    page = read_page((study.folder / "report.html").read_text())
    groups = [g for g in runspread.summarise(study.folder)["groups"] if g["levels"]["varied"] == "arbitrary"]
    rows = [row for table in page.tables["summary"] for row in table[1:]]
    groups.sort(key=lambda group: (group["levels"]["metric"] != "sari", -group["mean"]))
    assert len(groups) == 4
    for row, group in zip(rows, groups, strict=True):
        assert_rounded(row[1:4], [group[key] for key in ("n", "mean", "sd")])
    assert [result["verdict"] in page.text for result in runspread.compare(study.folder)] == [True, True]


def test_the_page_compare_and_comparisons_csv_give_one_p_for_each_question(
    study, read_page, write, sentences
):
    stored = pd.read_csv(study.folder / "comparisons.csv")
    found = runspread.compare(study.folder, depends_on="length")
    page = read_page((study.folder / "report.html").read_text())
    assert stored["p"].tolist() == approx([result["p"] for result in found], rel=1e-5)
    for result in found:
        assert result["verdict"] in page.text and result["depends_on"][0]["verdict"] in page.text

    options = {"baseline": "base", "depends_on": ["words", "prompt"]}
    found, page = (
        runspread.compare(sentences, run="seed", **options),
        write(sentences, with_paper=True, **options),
    )
    assert pd.read_csv(page.paper / "comparisons.csv")["p"].tolist() == approx(
        [r["p"] for r in found], rel=5e-3
    )
    asked = [dependence for result in found for dependence in result["depends_on"]]
    assert [dependence["comparisons"] for dependence in asked] == [4] * 4
    assert sorted(row[2] for row in page.tables["dependences"][0][1:]) == sorted(d["verdict"] for d in asked)


def test_files_have_rows_for_copying_and_for_a_held_out_reference(write, root):
    source, *references = (
        root / "resources/demo" / f"test.{end}" for end in ("complex", "simple.0", "simple.1")
    )
    pattern = root / "resources/outputs/{system}.seed{run}.txt"
    options = {"source": source, "references": references, "metric": "bleu", "baseline": "small"}
    page = write(pattern, **options)
    assert runspread.compare(pattern, **options)[0]["verdict"] in page.text
    from sacrebleu import corpus_bleu

    sources, first, second = (path.read_text().splitlines() for path in (source, *references))
    shown = {row[0]: row[2] for row in page.tables["results"][0]}
    assert_rounded(
        [shown["copy the source"], shown["held-out reference"]],
        [corpus_bleu(sources, [first, second]).score, corpus_bleu(first, [second]).score],
    )
    assert page.tables["all-scores"][0][1][-1] == "large.seed1.txt"
    assert str(root) not in page.html and "<h1>2 systems, by BLEU</h1>" in page.html
    assert page.text.index("What the systems do to the text") < page.text.index("Every score")
    assert len(set(page.ids)) == len(page.ids)


def test_a_reversal_is_found_and_its_cause_named(write, sentences):
    plain = write(sentences, baseline="base")
    means = sentences.groupby(["system", "prompt"])["score"].mean()
    rows = plain.tables["conditions"][0][1:]
    assert [row[4] for row in rows] == ["holds", "reversed", "holds", "holds"]
    differences = [
        means[system, p] - means["base", p] for system in ("big", "tuned") for p in ("short", "long")
    ]
    assert_rounded([row[2].lstrip("+") for row in rows], differences)
    assert (
        "Where prompt is “long”, it is reversed: “base” leads" in plain.text and "shrinks" not in plain.text
    )


def test_sockeye_1s_lead_in_the_papers_table_is_among_the_verdicts(table3):
    verdicts = table3.first_screen
    # Rows 21 and 29 of the paper's Table 3 differ by 3.04, and rows 18 and 26 by 4.27.
    assert "“Sockeye v1” scores better than “Sockeye v3” by 3.04 to 4.27 in 4 of 8 conditions" in verdicts
    assert "Where postprocessing is “detokenised” or “detokenised_unk_removed”, the gap shrinks" in verdicts
    assert "are confounded" in table3.text


def test_a_setting_of_one_system_is_set_against_the_other_systems_runs(write):
    rows = [("plain", "", seed, 50 + seed) for seed in (0, 1, 2)]
    rows += [
        ("r3f", weight, seed, 50 + seed + gain)
        for weight, gain in (("0.1", 2), ("5", -1))
        for seed in (0, 1, 2)
    ]
    page = write(
        pd.DataFrame(rows, columns=["system", "weight", "seed", "score"]), baseline="plain", factor="weight"
    )
    assert [row[1:3] + row[4:] for row in page.tables["conditions"][0][1:]] == [
        ["weight=0.1", "+2.00", "holds"],
        ["weight=5", "-1.00", "reversed"],
    ]


@pytest.mark.parametrize(
    ("scores", "shown"),
    [
        ([30.123, 32.123, 34.123], "32.1 ± 2.0"),
        ([0.9112, 0.9134, 0.9156], "0.9134 ± 0.0022"),
        ([100, 150, 200], "150 ± 50"),
    ],
)
def test_rounding_follows_the_spread(write, scores, shown):
    assert write(scores).tables["results"][0][1][2] == shown
