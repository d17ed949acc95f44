import shutil
import subprocess

import pytest
from sacrebleu import sentence_bleu

pytestmark = pytest.mark.xdist_group("reporting")

OPEN_ALL = "document.querySelectorAll('details').forEach((one) => (one.open = true))"
SMALLEST_LABEL = """Math.min(...[...document.querySelectorAll("figure *, svg text")]
  .filter((one) => one.checkVisibility() && one.firstChild?.nodeType === Node.TEXT_NODE)
  .map((one) => parseFloat(getComputedStyle(one).fontSize) * (one.getScreenCTM?.().a ?? 1)))"""
SCROLLING = """[...document.querySelectorAll("body *")]
  .filter((one) => getComputedStyle(one).overflowX === "auto" && one.scrollWidth > one.clientWidth)
  .map((one) => one.firstElementChild.tagName)"""


@pytest.fixture(scope="module")
def bless(write, shared):
    pattern = shared / "data/converted/bless/{system}/p{prompt}.seed{seed}.txt"
    return write(pattern, test_set="asset", metric=["sari", "bleu"])


@pytest.fixture(scope="module")
def outputs(write, root):
    source, *references = (root / "resources/demo" / f"test.{end}" for end in ("complex", "simple.0"))
    pattern = root / "resources/outputs/{system}.seed{run}.txt"
    return write(pattern, source=source, references=references, metric=["sari", "bleu"])


def column(page, number):
    return page.locator(f"#all-scores tbody tr:visible td:nth-child({number})").all_text_contents()


def test_the_first_screen_of_twelve_systems(first_screen, twelve, twelve_scores):
    means = twelve_scores.groupby("system")["score"].mean().sort_values()
    best, second = means.index[:2]
    screen = first_screen(twelve.path)
    assert (screen.systems, screen.scores) == (list(means.index), [f"{mean:.2f}" for mean in means])
    assert (screen.figures, screen.runs, screen.intervals, screen.warnings) == (1, 60, 12, [])
    assert (
        screen.title == "12 systems on 4 test sets, by TER"
        and "news, speech, social and talks" in screen.design
    )
    first, luck, _, elsewhere = screen.answers
    assert first.startswith(f"“{best}” leads by") and f"but “{second}” could be the best" in first
    assert luck.startswith("No, it could be luck.") and "average over 4 test sets" in first
    assert "loses by more than luck to “s03” on “talks”" in elsewhere
    assert screen.height <= 8000 and screen.duel.startswith("The difference could be luck.")


def test_the_first_screen_of_bless(first_screen, bless):
    screen = first_screen(bless.path)
    assert screen.systems == ["flan-t5-large", "flan-t5-base", "flan-t5-xl"]
    assert (screen.title, screen.figures, screen.runs) == ("3 systems on asset, by SARI and BLEU", 1, 27)
    first, *rest = screen.answers
    assert first.startswith("“flan-t5-large” leads") and "“flan-t5-base” or “flan-t5-xl” could be" in first
    assert "to “flan-t5-xl” on BLEU" in rest[-1]


@pytest.mark.parametrize("name", ["twelve", "outputs", "awkward"])
def test_on_a_phone_only_tables_scroll_sideways_and_labels_can_be_read(browsers, name, request):
    with browsers.visit(request.getfixturevalue(name).path, 390) as page:
        page.evaluate(OPEN_ALL)
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        assert set(page.evaluate(SCROLLING)) <= {"TABLE"}
        assert page.evaluate(SMALLEST_LABEL) >= 10


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_axe_finds_no_serious_fault(browsers, twelve, outputs, theme):
    for report in (twelve, outputs):
        with browsers.visit(report.path, color_scheme=theme) as page:
            paper = page.evaluate("getComputedStyle(document.body).backgroundColor")
            assert (paper == "rgb(255, 255, 255)") == (theme == "light")
            page.evaluate(OPEN_ALL)
            # The rows of a table are alike, and checking their contrast is slow.
            page.evaluate(
                "document.querySelectorAll('tbody tr:nth-child(n+4)').forEach((row) => row.remove())"
            )
            assert browsers.serious_faults(page) == []


@pytest.mark.parametrize("width", [390, 660, 820])
def test_the_bar_does_not_cover_the_heading_that_it_leads_to(browsers, twelve, width):
    with browsers.visit(twelve.path, width) as page:
        page.click('nav [href="#variance"]')
        heading, picker = (page.locator(one).bounding_box() for one in ("#variance h2", ".picker"))
        bar = page.locator("header").bounding_box() or picker
        assert 0 < bar["y"] + bar["height"] <= heading["y"] < 200


def test_any_two_are_compared_on_the_chosen_test_set(browsers, twelve, twelve_scores):
    means = twelve_scores.query("test_set == 'talks'").groupby("system")["score"].mean()
    with browsers.visit(twelve.path) as page:
        page.click('[data-show="4"]')
        assert (
            page.locator(".answers strong:visible")
            .first.text_content()
            .startswith("“s03” is the clear winner")
        )
        for first, second in (("s05", "s09"), ("s09", "s05")):
            page.select_option("#first", label=first)
            page.select_option("#second", label=second)
            said = page.text_content("#duel").replace("−", "-")
            assert said.startswith("s09 is better. TER on talks")
            assert f"a difference of {means[first] - means[second]:+.2f} " in said
            low, high = map(float, said.partition("interval ")[2].partition(",")[0].split(" to "))
            assert low < means[first] - means[second] < high
        assert page.locator("#duels tbody tr").count() == 5


def test_a_verdict_links_to_the_sentences_behind_it(browsers, outputs, root):
    references = (root / "resources/demo/test.simple.0").read_text().splitlines()
    with browsers.visit(outputs.path) as page:
        page.select_option("#shown-block", label="BLEU")
        page.locator(".answers [data-pair]:visible").click()
        sides = page.locator("#evidence > div").all()
        for side, ahead, behind in zip(sides, ("large", "small"), ("small", "large"), strict=True):
            line, _, *names = side.locator("dl").first.locator("dt").all_text_contents()
            number, means = int(line.removeprefix("line ")) - 1, []
            assert names == [ahead, behind]
            for name, shown in zip(names, side.locator("dl").first.locator("dd").all()[2:], strict=True):
                texts = [
                    file.read_text().splitlines()[number] for file in root.glob(f"resources/outputs/{name}.*")
                ]
                means.append(sum(sentence_bleu(text, [references[number]]).score for text in texts) / 3)
                assert shown.locator("bdi").text_content() in texts
                assert float(shown.locator("b").text_content()) == pytest.approx(means[-1], abs=0.06)
            assert means[0] > means[1]


def test_after_back_the_controls_are_applied(browsers, twelve):
    with browsers.visit(twelve.path) as page:
        page.select_option("#shown-block", label="TER on talks")
        page.select_option("#second", label="s07")
        page.click("#scores summary")
        page.fill("#filter", "system=s02")
        page.goto("about:blank")
        page.go_back()
        page.locator(".answers strong:visible", has_text="“s03” is the clear winner").wait_for()
        assert page.locator("#duels caption").text_content().startswith("s03 minus s07")
        assert page.text_content("#row-count") == "20 of 240 rows"


def test_the_full_table_sorts_and_filters_and_its_rows_are_no_tab_stops(browsers, table3, outputs):
    assert "<a " not in outputs.html.partition('id="all-scores"')[2].partition("</table>")[0]
    with browsers.visit(table3.path) as page:
        page.click("#scores summary")
        score = page.locator("#all-scores th").all_text_contents().index("score") + 1
        assert len(column(page, score)) == 64
        page.fill("#filter", 'metric=sari "Sockeye v3"')
        page.click('th button:text-is("score")')
        # Rows 25 to 32 of the paper's Table 3.
        ascending = ["28.40", "28.41", "29.49", "29.50", "32.66", "32.70", "32.94", "32.94"]
        assert column(page, score) == ascending
        page.click('th button:text-is("score")')
        assert column(page, score) == ascending[::-1]
        page.fill("#filter", "metric=bleu postprocessing=detokenised")
        assert column(page, score) == ["91.00", "90.95", "84.00", "83.52"]
        assert page.text_content("#row-count") == "4 of 64 rows"


def test_buttons_copy_and_save_and_awkward_levels_run_nothing(browsers, awkward, awkward_names):
    with browsers.visit(awkward.path) as page:
        page.select_option("#first", label=awkward_names[3])
        assert awkward_names[3] in page.locator("#first option").all_text_contents()
        page.click('#paper summary:text-is("Results")')
        page.click('[data-copy="results.tex"]')
        page.get_by_role("button", name="Copied").wait_for()
        assert page.evaluate("navigator.clipboard.readText()") == (awkward.paper / "results.tex").read_text()
        with page.expect_download() as saved:
            page.locator(".save").first.click()
        assert saved.value.path().read_text() == next(awkward.paper.glob("figures/runs-*.svg")).read_text()


def test_in_print_sample_sentences_have_their_systems_names(browsers, outputs, tmp_path):
    if not shutil.which("pdftotext"):
        pytest.skip("needs pdftotext (poppler-utils)")
    with browsers.visit(outputs.path) as page:
        page.pdf(path=tmp_path / "page.pdf")
    text = subprocess.run(["pdftotext", tmp_path / "page.pdf", "-"], capture_output=True, text=True).stdout
    samples = " ".join(text.split()).partition("Sample sentences")[2]
    assert "large From" in samples and "small From" in samples


def test_a_studys_report_opens(browsers, study):
    with browsers.visit(study.folder / "report.html") as page:
        assert page.locator(".screen .label:visible").first.text_content() == "pairs=120"


def test_the_report_of_337284_rows_opens(browsers, write, shared):
    table = shared / "data/converted/empirical_methods/data_hyperparameter-marking_full.csv.gz"
    with browsers.visit(write(table).path) as page:
        origins = page.locator("#all-scores .origin").all_text_contents()
        assert sum(int(origin.split()[2].replace(",", "")) for origin in origins) == 337_284
        assert "most with learning_rate" in page.text_content("#variance")
