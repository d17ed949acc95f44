import json
import re
import shutil
import subprocess

import pytest
from sacrebleu import corpus_bleu, sentence_bleu
from scipy.stats import ttest_rel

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
    dropouts = ["decoder_dropout", "decoder_dropout_hidden", "encoder_dropout"]
    with browsers.visit(write(table, factor=[*dropouts, "learning_rate", "delta_scheme"]).path) as page:
        origins = page.locator("#all-scores .origin").all_text_contents()
        assert sum(int(origin.split()[2].replace(",", "")) for origin in origins) == 337_284
        assert "most with learning_rate" in page.text_content("#variance")


def test_a_term_tells_its_meaning_when_it_is_touched(browsers, outputs):
    with browsers.visit(outputs.path, 390, has_touch=True) as page:
        for term, meaning in (("SARI", "simplification"), ("luck", "another seed"), ("interval", "range")):
            button = page.locator(f'#answer .term:visible:text-is("{term}")').first
            button.tap()
            box, shown = button.bounding_box(), page.locator("#meaning").bounding_box()
            assert meaning in page.inner_text("#meaning")
            assert 0 <= shown["y"] - box["y"] < 50 and 0 <= shown["x"] <= 390 - shown["width"]
            page.keyboard.press("Escape")
            assert page.locator("#meaning").is_hidden()


def test_the_slices_follow_the_chosen_pair_and_the_address_keeps_it(browsers, domains, domain_scores):
    scores = domain_scores.pivot_table("score", ["domain", "item"], "system")
    with browsers.visit(domains.path) as page:
        page.select_option("#first", label="steady & sure")
        page.select_option("#second", label="flips")
        page.click('nav [href="#variance"]')
        page.wait_for_url("**#variance&first=*")
        address = page.url
        page.goto("about:blank")
        page.goto(address)
        assert "The difference depends on domain" in page.inner_text("#slices")
        rows = [row.locator("th, td").all_text_contents() for row in page.locator("#slices tbody tr").all()]
        assert [row[:2] for row in rows] == [
            ["chat (40 sentences)", "steady & sure is better"],
            ["law (40 sentences)", "could be luck"],
            ["news (40 sentences)", "flips is better"],
        ]
        for (_, _, difference, interval, _), (_, part) in zip(rows, scores.groupby("domain"), strict=True):
            low, high = (float(end.replace("−", "-")) for end in interval.split(" to "))
            test = ttest_rel(part["steady & sure"], part["flips"])
            plain = test.confidence_interval()
            assert float(difference.replace("−", "-")) == pytest.approx(sum(plain) / 2, abs=0.006)
            assert low < plain.low + 0.006 and plain.high - 0.006 < high


def test_every_item_can_be_read_whole_with_its_differences_marked(browsers, domains, domain_scores):
    scores = domain_scores.pivot_table("score", "item", "system")
    gains = (scores["flips"] - scores["weak"]).sort_values(ascending=False)
    with browsers.visit(domains.path) as page:
        page.select_option("#first", label="flips")
        page.select_option("#second", label="weak")
        side = page.locator("#evidence > div").first
        source, target, *_ = side.locator("dl").first.locator("bdi").all_text_contents()
        assert (
            source == domain_scores.query("item == @gains.index[0]")["source"].iloc[0] and len(source) > 900
        )
        assert target == "the <b>target</b>"
        assert side.locator("dl").first.locator("mark").all_text_contents() == ["flips", "好", "weak", "坏"]
        names = side.evaluate("""(side) => {
          const [names, next] = [[], side.querySelectorAll("button")[1]];
          for (;; next.click()) {
            names.push(...[...side.querySelectorAll("dt:first-child")].map((term) => term.textContent));
            if (next.getAttribute("aria-disabled") === "true") return names;
          }
        }""")
        assert names == [f"item {item}" for item in gains[gains > 0].index]


def test_the_sample_logs_show_each_question_with_its_target_and_both_answers(browsers, write, root):
    logs = root / "resources/harness/logs"
    with browsers.visit(write(logs).path) as page:
        item = page.locator("#evidence dl").first
        task, number = re.fullmatch(r"(\w+), item (\d+)", item.locator("dt").first.text_content()).groups()
        (file,) = logs.glob(f"*__gpt2/samples_{task}_*")
        row = next(r for r in map(json.loads, file.read_text().splitlines()) if r["doc_id"] == int(number))
        question, target, right, wrong = item.locator("bdi").all_text_contents()
        assert question == row["arguments"]["gen_args_0"]["arg_0"] and target == right != wrong


def test_on_a_phone_a_rows_name_and_its_answer_are_seen_together(browsers, outputs):
    with browsers.visit(outputs.path, 390) as page:
        page.evaluate(OPEN_ALL)
        for table in ("#duels", "#slices", "#seeds"):
            cells = page.locator(f"{table} tbody tr:visible").first.locator("th:visible, td:visible").all()
            boxes = [cell.bounding_box() for cell in cells]
            assert len(boxes) > 4 and all(0 <= box["x"] <= 390 - box["width"] for box in boxes)


def test_focus_never_hides_under_the_pinned_column(browsers, twelve):
    with browsers.visit(twelve.path, 390) as page:
        buttons = page.locator("#overview thead button")
        buttons.last.focus()
        for place in reversed(range(buttons.count() - 1)):
            page.keyboard.press("Shift+Tab")
            page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
            pinned, focused = (
                one.bounding_box() for one in (page.locator("#overview th").first, buttons.nth(place))
            )
            assert focused["x"] >= pinned["x"] + pinned["width"] - 1


def test_in_print_headers_repeat_and_none_is_stranded(browsers, twelve, tmp_path):
    if not shutil.which("pdftotext"):
        pytest.skip("needs pdftotext (poppler-utils)")
    with browsers.visit(twelve.path) as page:
        page.pdf(path=tmp_path / "page.pdf")
        headers = {"".join(header.split()) for header in page.locator("thead").all_text_contents()}
    command = ["pdftotext", "-layout", tmp_path / "page.pdf", "-"]
    sheets = subprocess.run(command, capture_output=True, text=True).stdout.split("\f")[:-1]
    with_scores = [sheet for sheet in sheets if re.search(r"\brow \d+", sheet)]
    assert len(with_scores) > 2 and all("provenance" in sheet for sheet in with_scores)
    assert not headers & {"".join(sheet.strip().splitlines()[-1].split()) for sheet in sheets}


def test_wmt24_has_its_groups_its_domains_and_all_its_lines_in_under_5_mb(browsers, write, shared):
    folder = shared / "data/wmt-conference/wmt24-news-systems/txt"
    report = write(folder / "system-outputs/en-de/{system}.txt", test_set="wmt24:en-de", metric="bleu")
    assert report.path.stat().st_size < 5_000_000
    assert "“ONLINE-W”, “GPT-4”, “Claude-3.5” and “Gemini-1.5-Pro” cannot be told apart" in report.text
    assert all(total == len(items) for total, items in report.results["blocks"][0]["leads"].values())
    files = [
        "references/en-de.refA.txt",
        "system-outputs/en-de/GPT-4.txt",
        "system-outputs/en-de/ONLINE-B.txt",
    ]
    texts = [(folder / file).read_text().split("\n") for file in ["documents/en-de.docs", *files]]
    with browsers.visit(report.path) as page:
        page.goto(f"{page.url}#first=GPT-4&second=ONLINE-B")
        for domain in ("news", "social"):
            lines = [line for line in zip(*texts, strict=True) if line[0].startswith(domain)]
            _, references, *outputs = zip(*lines, strict=True)
            first, second = (corpus_bleu(output, [references]).score for output in outputs)
            row = page.locator("#slices tr", has_text=domain)
            row.get_by_text(f"{first - second:+.2f}".replace("-", "−"), exact=True).wait_for(timeout=2000)
