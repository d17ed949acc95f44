"""A study with `published:`, and the report of a reproduction. The texts and numbers are model-written."""

import json
from pathlib import Path

import pytest
import yaml

import runspread
from runspread import InputError
from runspread.pipeline.plan.planner import Plan

STUDY = """
name: again
data:
  outputs: "{system}.{version}.txt"
  test: {source: source.txt, references: labels.txt}
defaults:
  evaluate: {metrics: [accuracy]}
factors:
  system: {class: methodological, levels: [base, new]}
  version: {class: incidental, levels: [v2, v1]}
"""
PUBLISHED = """
published:
  by: <b>The paper</b>
  scores:
    - {accuracy: 60.0}
    - {system: new, accuracy: 80.0}
"""


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    labels = ["yes", "no"] * 5
    Path("source.txt").write_text("".join(f"Sentence {number}.\n" for number in range(10)))
    Path("labels.txt").write_text("\n".join(labels))
    for name, right in {"base.v1": 6, "new.v1": 8, "base.v2": 9, "new.v2": 7}.items():
        wrong = ["no" if label == "yes" else "yes" for label in labels[right:]]
        Path(f"{name}.txt").write_text("\n".join([*labels[:right], *wrong]))

    def write(published):
        Path("study.yaml").write_text(STUDY + published)
        return "study.yaml"

    return write


def test_run_ends_with_the_levels_under_which_it_reproduced(study, capfd):
    assert runspread.run(study(PUBLISHED), cores=1) == 0
    printed = capfd.readouterr().out
    assert "The one finding is contradicted." in printed
    assert "Every published number is matched to the last digit under version=v1." in printed
    page = Path("results/studies/again/report.html").read_text(encoding="utf-8")
    assert "Do the findings of &lt;b&gt;The paper&lt;/b&gt; hold?" in page
    findings = runspread.reproduction("study.yaml")["incidental_findings"]
    assert {f["levels"]["version"]: f["outcome"] for f in findings} == {"v2": "contradicted", "v1": "holds"}
    with pytest.raises(InputError, match="'published' changed"):
        runspread.reproduction(study(PUBLISHED.replace("80.0", "50.0")))
    assert runspread.run("study.yaml", cores=1) == 0
    assert "The one finding holds." in capfd.readouterr().out


def test_published_numbers_enter_no_key(study):
    assert Plan(study(PUBLISHED)).runs.keys() == Plan(study("")).runs.keys()


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ("[{system: old, accuracy: 1}]", "has no level 'old'"),
        ("[{acuracy: 1}]", "Did you mean 'accuracy'"),
        ("[{version: v1, accuracy: 1}]", "is incidental"),
        ("[{accuracy: 1 ± 2}]", "Give one number"),
        ("[{accuracy: nan}]", "Give one number"),
        ("[{system: new}]", "has no score"),
        ("[{accuracy: 1}, {system: base, accuracy: 2}]", "same system"),
        ("[{test_set: dev, accuracy: 1}]", "is no test set"),
        ("[]", "is empty"),
        ("{scores: {accuracy: 1}, scale: [1, -1]}", "lowest and then the highest"),
    ],
)
def test_a_fault_in_published_is_refused_before_anything_runs(study, entries, message):
    with pytest.raises(InputError, match=rf"study\.yaml.*line 11.*{message}"):
        Plan(study(f"published: {entries}\n"))


def test_popovic2023_has_the_numbers_of_its_table_3(root):
    rows = (root / "resources/popovic2023/table3.csv").read_text(encoding="utf-8").splitlines()
    printed = [
        [float(cell) for cell in row.split(",")[7:9]] for row in rows if ",Nisioi et al. 2017,," in row
    ]
    scores = yaml.safe_load((root / "config/popovic2023.yaml").read_bytes())["published"]["scores"]
    assert [[entry["sari-nts"], entry["bleu-nts"]] for entry in scores] == printed


def test_a_report_leads_with_the_findings_and_keeps_names_as_text(tmp_path, cli):
    rows = [
        {"study": "paper", "system": "<i>a_%", "bleu": 31.5},
        {"study": "paper", "system": "b", "bleu": 29.5},
    ]
    for system, mean in (("<i>a_%", 27), ("b", 30)):
        rows += [{"study": "ours", "system": system, "seed": n, "bleu": mean + n * n / 20} for n in range(4)]
    (tmp_path / "t.json").write_text(json.dumps(rows))
    page, paper = tmp_path / "r.html", tmp_path / "paper"
    done = cli("report", tmp_path / "t.json", "--original", "paper", "--output", page, "--paper", paper)
    assert done.status == 0, done.err
    html = page.read_text(encoding="utf-8")
    assert html.index("<dt>Do the findings") == html.index("<dt>") and "<i>a_" not in html
    assert "The one finding is contradicted." in html
    assert r"\textless{}i\textgreater{}a\_\% beats b" in (paper / "reproduction.tex").read_text(
        encoding="utf-8"
    )
    assert "belz-etal-2022-quantified" in (paper / "references.bib").read_text(encoding="utf-8")
    assert (paper / "figures/reproduction-bleu.pdf").is_file()
    assert (
        cli("report", tmp_path / "t.json", "--original", "paper", "--scale", 0, 5, "--output", page).status
        == 2
    )
