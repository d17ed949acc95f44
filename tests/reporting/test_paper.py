import csv
import os
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

from runspread import __version__, metrics
from runspread.reporting import latex, methods
from runspread.reporting.emissions import Overrides, emissions
from runspread.reporting.markup import Grid
from runspread.store.study import RunRecord, StoredStudy

pytestmark = pytest.mark.xdist_group("reporting")


TEX = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape"]


def needs_tex():
    if not all(map(shutil.which, ("pdflatex", "bibtex", "pdftotext"))):
        pytest.skip("needs pdflatex, bibtex and pdftotext (texlive-latex-recommended, poppler-utils)")


def compiled(paper):
    """The text of the preview, as TeX sets it."""
    needs_tex()
    tex = [*TEX, "preview"]
    for command in (tex, ["bibtex", "preview"], tex, tex, ["pdftotext", "-layout", "preview.pdf"]):
        done = subprocess.run(command, cwd=paper, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0, done.stdout[-2000:]
    assert "undefined" not in (paper / "preview.log").read_text(errors="replace")
    return " ".join((paper / "preview.txt").read_text().split())


def test_awkward_levels_stay_text_in_latex(awkward):
    text = compiled(awkward.paper)
    # TeX's default font draws an underscore as a rule, which is no character.
    for level in ("<script>", "a b & 50%", "=1+1", r"\input{y}", "[U+4E2D]", "a--b"):
        assert re.search(f"{re.escape(level)}.{{0,60}} 3 \\d\\d\\.\\d+ ±", text), level


def test_a_studys_paper_compiles_with_every_reference(study, write):
    paper = write(study.folder, with_paper=True).paper
    entries = [cite for cite in vars(methods).values() if isinstance(cite, methods.Cite)]
    entries += [*methods._METRICS.values(), *(tool[3] for tool in methods._TOOLS)]
    (paper / "references.bib").write_text(methods.bibtex(entries))
    (paper / "methods.tex").write_text((paper / "methods.tex").read_text() + r"\nocite{*}")
    text = compiled(paper)
    for expected in (
        "We varied pairs (30, 120) and seed (1, 2, 3)",
        "Clark, 1973",
        "Biometrika",
        "The fixed settings",
    ):
        assert expected in text
    assert "Overfull \\hbox" not in (paper / "preview.log").read_text(errors="replace")


def test_a_table_of_results_marks_the_best_its_ties_and_the_direction(twelve, twelve_scores):
    text = (twelve.paper / "results.tex").read_text()
    means = twelve_scores.groupby(["test_set", "system"])["score"].mean()
    assert sorted(re.findall(r"\\textbf\{([\d.]+)\}", text)) == sorted(
        f"{low:.2f}" for low in (*means.groupby("test_set").min(), means.groupby("system").mean().min())
    )
    assert {line[:3] for line in text.splitlines() if r"\underline" in line} <= {"s11", "s12"}
    assert text.count(r"\underline") == 4 and r"TER $\downarrow$" in text
    assert text.startswith(r"% Needs \usepackage{booktabs}")
    everything = "".join(path.read_text() for path in twelve.paper.glob("*.tex"))
    labels = re.findall(r"\\label\{(.*?)\}", everything)
    assert len(set(labels)) == len(labels) == everything.count(r"\caption{")
    assert not re.search(r"(?<![\w$-])-\d", (twelve.paper / "comparisons.tex").read_text())


def test_digits_line_up_in_a_table_of_one_column(tmp_path):
    cells = ["9.50 ± 10.25*", "-119.25 ± 0.75", "3.00", "42.00 ± 1.00†"]
    grid = Grid("Scores.", ["System", "x"], [["a", cell] for cell in cells], "lr", {(1, 1): "tied"})
    table = latex.table(grid, "x")
    assert r"\begin{table}" in table
    preamble = r"\documentclass{article}\usepackage{booktabs}\pagestyle{empty}\begin{document}"
    (tmp_path / "preview.tex").write_text(preamble + table + r"\end{document}")
    needs_tex()
    for command in ([*TEX, "preview"], ["pdftotext", "-bbox", "preview.pdf"]):
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    words = re.findall(
        r'xMax="([\d.]+)"[^>]*>.?(?:9.50|119.25|3.00|42.00)<', (tmp_path / "preview.html").read_text()
    )
    assert list(map(float, words)) == pytest.approx([float(words[0])] * 4, abs=0.3)


def test_everything_fits_the_acls_style(twelve, awkward, study, write, tmp_path):
    if not (style := os.environ.get("ACL_STYLE_FILES")):
        pytest.skip("needs ACL_STYLE_FILES, a clone of acl-org/acl-style-files")
    for n, page in enumerate((twelve, awkward, write(study.folder, with_paper=True))):
        paper = shutil.copytree(page.paper, tmp_path / str(n))
        for name in ("acl.sty", "acl_natbib.bst"):
            shutil.copy(os.path.join(style, name), paper)
        text = (paper / "preview.tex").read_text().replace("{article}", "{article}\\usepackage{acl,times}")
        text = re.sub(r".*(geometry|sloppy|bibliographystyle).*\n", "", text)
        (paper / "preview.tex").write_text(text.replace(r"\documentclass", r"\documentclass[11pt]"))
        assert "Bold: the best" in compiled(paper).replace("- ", "")
        assert "Overfull \\hbox" not in (paper / "preview.log").read_text(errors="replace")


def test_r3f_and_chrf_plus_plus_are_cited(copied, write):
    for path in copied.root.glob("results/train/*/*/job.json"):
        copied.edit(path, lambda job: job["settings"].update(objective="r3f"))
    assert "Representational Collapse" in write(copied.folder).files["references.bib"]
    page = write([{"seed": seed, "metric": "chrf++", "score": 50 + seed} for seed in range(3)])
    assert "chrF++ (Popović, 2017)" in page.text


def test_the_methods_give_the_signature_of_any_metric(write):
    signatures = {name: f"{name}:refs=1,runspread={__version__}" for name in (*metrics.NAMES, "analogy")}
    rows = [
        {"system": system, "seed": seed, "metric": name, "signature": signature, "score": level + seed / 50}
        for name, signature in signatures.items()
        for system, level in (("a", 0.4), ("b", 0.6))
        for seed in (1, 2, 3)
    ]
    page = write(rows)
    assert [name for name, text in signatures.items() if f"with the signature {text}" not in page.text] == []
    assert page.text.count("in sacreBLEU's form") == len(["bleu", "chrf", "chrf++", "ter"])


def test_awkward_levels_stay_text_in_html_and_svg(awkward, awkward_names):
    assert awkward.tags.count("script") == 1 and "i" not in awkward.tags
    assert [row[0] for row in awkward.tables["results"][0][1:]] == awkward_names
    (figure,) = awkward.paper.glob("figures/runs-*.svg")
    labels = {"".join(element.itertext()) for element in ElementTree.parse(figure).iter()}
    assert {name for name in awkward_names if len(name) < 30} <= labels
    assert figure.with_suffix(".pdf").read_bytes().startswith(b"%PDF")


def test_awkward_levels_stay_text_in_spreadsheets_and_markdown(awkward):
    for name in ("results", "comparisons", "scores"):
        with (awkward.paper / f"{name}.csv").open(newline="", encoding="utf-8") as stream:
            cells = {cell for row in csv.reader(stream) for cell in row}
        assert {"'=1+1", "'@SUM(A1)", "<script>", "a_b & 50%"} <= cells
        assert not [cell for cell in cells if re.match(r"[=@+]|-\D", cell)]
    rows = [line for line in (awkward.paper / "results.md").read_text().splitlines() if line.startswith("|")]
    assert {len(re.findall(r"(?<!\\)\|", row)) for row in rows} == {4}
    assert rows[2].startswith("| &lt;script&gt; |")


def test_the_copy_buttons_hold_the_files(awkward):
    assert len(awkward.files) == 12
    for name, text in awkward.files.items():
        assert text.split() == (awkward.paper / name).read_text().split()


def footprint(*records, **given):
    return {
        q.name: q for q in emissions([RunRecord("train", {}, done) for done in records], Overrides(**given))
    }


def test_100_hours_at_245_watts(write):
    page = write([1, 2, 3], hours=100, watts=245, carbon_intensity=0.321)
    assert ["Emissions", "7.86 kg CO2e", "energy × carbon intensity"] in page.tables["appendix"][-1]
    assert ["Mean power", "245 W", "given with --watts"] in page.tables["appendix"][-1]


@pytest.mark.parametrize("absent", ["hours", "watts", "carbon_intensity"])
def test_a_missing_input_gives_unknown(absent):
    given = {"hours": 100, "watts": 245, "carbon_intensity": 0.321, absent: None}
    assert str(footprint(**given)["Emissions"]) == "unknown"


def test_measured_energy_comes_before_the_power_limit_and_after_a_flag():
    limited = {"seconds": 1800, "earlier_seconds": 1800, "hardware": {"gpu": {"power_limit_watts": "700.00"}}}
    measured = limited | {"seconds": 3600, "earlier_seconds": 0, "energy_joules": 1_080_000}  # 0.3 kWh
    found = footprint(measured, limited, carbon_intensity=0.5)
    assert [str(quantity) for quantity in found.values()][:3] == ["2.00 hours", "500 W", "1.00 kWh"]
    assert "measured" in found["Mean power"].source and "limit" in found["Mean power"].source
    assert str(footprint(measured, watts=100)["Energy"]) == "0.100 kWh"
    unknown = {"seconds": 60, "hardware": {"gpu": {"power_limit_watts": "[N/A]"}}}
    found = footprint(measured, unknown, carbon_intensity=0.5)
    assert (str(found["Emissions"]), str(found["Emissions of those runs"])) == ("unknown", "0.150 kg CO2e")


def test_the_checklist_and_the_appendix_come_from_the_records(copied, read_page):
    from runspread.pipeline.engine.study_report import study_files

    for path in copied.root.glob("results/train/*/*/done.json"):
        gpu = {"hardware": {"gpu": {"name": "Test GPU"}}, "details": {"parameters": 1234567}, "seconds": 3600}
        copied.edit(path, lambda record, gpu=gpu: record.update(gpu))
    page = read_page(study_files(StoredStudy(copied.folder))[0]["report.html"])
    assert "Parameters: 1,234,567 (30); 1,234,567 (120)" in page.text and "6.0 h of it on a GPU" in page.text
    assert "[AUTHOR: say how the settings were chosen" in page.text
    _, varying, fixed, *others = page.tables["appendix"]
    assert ["train", "options.pairs", "30, 120"] in varying and ["train", "device", "cpu"] in fixed
    assert ["scoring sari", "tokeniser", "13a"] in others[0]
