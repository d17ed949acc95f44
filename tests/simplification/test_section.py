"""The report's section on what systems do to the text."""

import csv
import re
import subprocess
import sys
from html.parser import HTMLParser

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from runspread.analysis.simplification import published, systems
from runspread.analysis.simplification.marking import mark
from runspread.analysis.simplification.measures import FEATURES, Measurer
from runspread.reporting.simplification import Output, section
from runspread.reporting.simplification.charts import Bins
from runspread.text import catalogue
from runspread.text.lines import read_lines

SOURCES = [
    "The physician purchased a house.",
    "It rained, and we remained indoors.",
    "Yesterday Ann left town.",
]
SIMPLE = ["The doctor purchased a house.", "It rained. We stayed in.", "Ann left town yesterday."]
REFERENCES = [SIMPLE, ["The doctor bought a house.", "We stayed in.", "Ann left."]]
RUNS = [
    Output("good", "1", {"beam": "5"}, SIMPLE),
    Output("good", "2", {"beam": "1"}, [*SIMPLE[:2], "Ann left."]),
    Output("lazy", "1", {"beam": "5"}, [SIMPLE[0], SOURCES[1], SIMPLE[2]]),
    Output("lazy", "2", {"beam": "1"}, [SIMPLE[0], SOURCES[1], "Ann left."]),
]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)
        self.text += {"tr": "\n", "td": "|", "h3": "\n#", "h4": "\n#", "summary": "\n#"}.get(tag, "")

    def handle_data(self, data):
        self.text += data.replace("\n", " ")

    def row(self, name, table=0):
        return [cell.strip() for cell in re.findall(rf"\n{name}\|(.*)", self.text)[table].split("|")]

    def under(self, heading):
        return self.text.partition(f"#{heading}")[2].partition("\n#")[0]


@pytest.fixture(scope="module")
def page():
    return Page(section(RUNS, SOURCES, REFERENCES))


def test_a_cell_is_the_mean_and_spread_over_runs(page):
    # Of three sentences, 'lazy' copies one in each run. 'good' splits one: (1 + 2 + 1) / 3.
    assert page.row("lazy", 1)[4] == "0.33 ± 0.00"
    assert page.row("good", 1)[2] == "1.33 ± 0.00"
    # Tokenised characters: 30 of 33, 26 of 37, and 25 or 10 of 25. The two means differ by 0.2.
    assert page.row("good", 1)[1] == f"{(30 / 33 + 26 / 37 + 0.7) / 3:.2f} ± {0.2 / 2**0.5:.2f}"
    assert page.row("source, unchanged", 1)[1:5] == ["1.00"] * 4


def test_samples_are_of_their_kind(page):
    assert re.findall(r"Line (\d)", page.under("One word changed")) == ["1"]
    assert re.findall(r"Line (\d)", page.under("Split")) == ["2"]
    assert "2 of 2 runs wrote this" in page.under("Split")
    assert re.findall(r"Line (\d)", page.text.partition("#Where runs disagree most")[2].split("\n#")[1]) == [
        "3"
    ]


def test_a_gap_is_traced_to_the_one_sentence_that_differs(page):
    levels = re.search(r"#beam \d against beam \d(.*)", page.text)[1]
    assert re.findall(r"Line (\d)", levels) == ["3"]
    single = Page(
        section(
            [Output("one", r.system, {"k": r.system + "!"}, r.lines) for r in RUNS[::2]], SOURCES, REFERENCES
        )
    )
    single = single.under("k good! against k lazy!")
    gap, points = re.search(r"\+([\d.]+) SARI.*Line 2 · ([\d.]+) points", single).groups()
    assert float(points) == pytest.approx(float(gap), abs=0.006)


def test_marks_leave_the_text_as_it_was_written():
    source, output = mark(
        "Today, the old R&amp;D physician (Ann) left.", "The R&amp;D doctor (Ann) left now."
    )
    assert (
        "".join(span.space + span.text for span in source) == "Today, the old R&amp;D physician (Ann) left."
    )
    marks = [(span.label, span.text) for span in (*source, *output) if span.label != "copy"]
    assert marks == [
        ("delete", "Today"),
        ("delete", "old"),
        ("replace", "physician"),
        ("replace", "doctor"),
        ("add", "now"),
    ]


def test_length_groups_and_histograms_count_every_sentence_once():
    sources = ["x" * length for length in (10, 1, 9, 2, 8, 3, 7, 4, 6, 5)]
    measurer = Measurer(sources, [], 10)
    measured = measurer.output(["xxx"] * 10)
    assert measurer.group_names == ["1–2", "3–4", "5–6", "7–8", "9–10"]
    assert measured.scores["exact-copies"].tolist() == [0.1, 0, 0.5, 0, 0, 0]
    (shares,) = Bins("compression-ratio", "", 2).shares(
        systems.System("", [systems.MeasuredOutput("", {}, [], measured)])
    )
    assert {k: share for k, share in enumerate(shares) if share} == {
        3: 30,
        4: 10,
        5: 10,
        6: 10,
        7: 10,
        10: 10,
        15: 10,
        19: 10,
    }


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=200)
@given(
    st.lists(st.sampled_from(["a", "dr", "3.5", "7", ".", ".", "!", "?", '"', "'", ")", "’", "é"])).map(
        " ".join
    )
)
def test_sentences_are_counted_as_punkt_counts_them(punkt, line):
    from nltk.tokenize import sent_tokenize

    assert Measurer(["a"], [], 1)._sentences(line) == sent_tokenize(line)


def test_users_text_stays_text():
    odd = '</div><script src="x">{{ 1 }}<img onerror=x>'
    runs = [Output(odd + str(k % 2), odd, {odd: odd + str(k // 2)}, [odd + "y" * k]) for k in range(4)]
    page = Page(section(runs, [odd], [[odd + " z"]], odd))
    assert not page.tags & {"script", "img", "link"} and not page.attributes & {"src", "href", "onerror"}
    assert page.row(re.escape(odd + "0"))[0] == "2"


LINE = st.lists(
    st.sampled_from(["", "cat", "the", ".", "<b>", "猫", "\t", "\n", "<skipped>"]), max_size=4
).map(" ".join)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data(), st.integers(0, 6))
def test_any_small_input_gives_a_page_without_nan(punkt, data, size):
    text = st.lists(LINE, min_size=size, max_size=size)
    name = st.sampled_from("ab")
    runs = st.lists(
        st.builds(Output, name, name, st.dictionaries(name, name), text | st.just(["x"])), max_size=4
    )
    html = section(data.draw(runs), data.draw(text), data.draw(st.lists(text, max_size=3)))
    assert "<p" in html and not re.search(r"\b(nan|inf)\b", html)


def test_what_is_missing_is_explained(no_punkt):
    text = Page(
        section([Output("a", "1", {}, ["Wait... what?!"]), Output("b", "1", {}, [])], ["Wait."], [])
    ).text
    for reason in ("Without Punkt", "There are no references", "takes two runs", "for each source: 1 output"):
        assert reason in text
    assert "without the source" in section(RUNS, [], REFERENCES)


def test_sampling_runs_is_said_and_keeps_every_system(monkeypatch):
    monkeypatch.setattr(systems, "FULL_BUDGET", 1)
    page = Page(section(RUNS, SOURCES, REFERENCES))
    assert "use 4 of the 4 runs, and the rest uses 2" in page.text
    assert (page.row("good")[0], page.row("good", 1)[0]) == ("1–2", "1")
    assert "±" in page.row("good")[1] and "±" not in page.row("good", 1)[1] + page.row("lazy", 1)[1]


def test_a_small_report_loads_no_slow_library():
    code = (
        "import sys; from runspread.reporting.simplification import Output, section;"
        f"section({RUNS!r}, {SOURCES!r}, {REFERENCES!r}); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "jinja2" in loaded.split() and not {"nltk", "scipy", "pandas", "wordfreq"} & set(loaded.split())


def test_a_failed_download_leaves_published_systems_out(monkeypatch):
    monkeypatch.delenv("RUNSPREAD_DATA_MIRROR", raising=False)
    assert "Could not download" in published.find(SOURCES, "pwkp").note


def test_published_systems_come_by_text_or_by_a_name_that_fits(poster):
    sources, _, outputs = poster
    found = published.find(sources, None)
    assert found.outputs["Hybrid"] == outputs["Hybrid"] and "Licence: GPL-3.0" in found.note
    assert published.find([line.upper() for line in sources], "turkcorpus-legacy").outputs == found.outputs
    assert not published.find(sources[::-1], "turkcorpus-legacy").outputs


def test_the_scores_are_those_of_easse(poster, shared):
    sources, references, _ = poster
    measurer = Measurer(sources, references, 0)
    with (shared / "expected/metrics/easse_scores.csv").open() as stream:
        rows = [row for row in csv.DictReader(stream) if row["test_set"] == "turkcorpus_test_legacy"]
    specs = {"sari": "sari", "bleu": "bleu:lowercase=true", "fkgl": "fkgl", "sari_del": "sari:part=delete"}
    specs |= {f"sari_{part}": f"sari:part={part}" for part in ("add", "keep")}
    specs |= {spec.replace("-", "_"): spec for spec, *_ in FEATURES if spec != "lexical-complexity"}
    assert len(rows) > 4
    for row in rows[:5]:
        lines = read_lines(catalogue.fetch(f"feralvam/easse/easse/resources/data/{row['output_file']}"))
        scores = measurer.output(lines, aligned=False).scores
        for key, spec in specs.items():
            assert scores[spec][0] == pytest.approx(float(row[key])), (row["output_file"], key)


def test_a_reference_is_scored_against_the_others_where_both_have_text():
    first, second = ["The cat sat down here.", "", "Go."], ["The cat sat down here.", "Dogs bark.", ""]
    measured = Measurer(["A cat sat.", "Dogs howl.", "Go."], [first, second], 0).reference(0)
    assert measured.scores["bleu:lowercase=true"][0] == pytest.approx(100)
    assert measured.scores["exact-copies"][0] == 0.5
