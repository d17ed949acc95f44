"""The manual's commands print what it shows, and its links lead somewhere. reader.py has the rules."""

import inspect
import os
import re
import runpy
import shutil
import subprocess
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

import runspread
from runspread.cli import COMMANDS, command_parser, forwarding, parse

manual = SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("reader.py"))))
ROOT = manual.ROOT
README, DOCS = ROOT / "README.md", ROOT / "docs"
PAGES = [README, *sorted(DOCS.glob("*.md"))]
# One guide trains the demo, so tests/pipeline/test_training_guide.py follows it.
GUIDES = [README, *sorted(set(DOCS.glob("guide-*.md")) - {DOCS / "guide-training.md"})]


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.fixture
def reader(tmp_path, monkeypatch, capfd):
    return manual.Reader(tmp_path, monkeypatch, capfd)


@each(GUIDES)
def test_every_block_of_a_guide_runs_and_prints_what_is_shown(page, reader):
    reader.follow(manual.blocks(page))


@each([page for page in PAGES if manual.marked(page, "run")])
def test_the_marked_blocks_of_another_page_run(page, reader):
    reader.follow(manual.marked(page, "run"))


@each([page for page in PAGES if not page.name.startswith("guide-") and page != README])
def test_no_command_on_another_page_is_left_unrun(page):
    for block in manual.blocks(page):
        if block.note.startswith("run by "):
            manual.check_test_exists(block)
        elif block.language in ("sh", "bash", "console", "python") and not block.file:
            assert block.note == "run", f"{block.place} needs <!-- run --> or <!-- run by FILE::TEST -->"


@pytest.mark.slow
def test_the_explanations_of_published_scores_are_as_shown(request, shared, reader):
    shutil.copy(shared / "data/senisioi/NeuralTextSimplification/predictions/NTS_default_b5_h1", ".")
    chosen = manual.marked(DOCS / "scoring.md", f"run by {request.node.nodeid}")
    assert len(chosen) == 4
    reader.follow(block._replace(note="") for block in chosen)


@pytest.mark.slow
@pytest.mark.conda
def test_the_readme_sets_up_a_fresh_clone(request, tmp_path):
    subprocess.run(["git", "clone", "--quiet", ROOT, tmp_path], check=True)
    script = "".join(block.text for block in manual.marked(README, f"run by {request.node.nodeid}"))
    # `make test` is these very tests, so it is only planned. pip is that of the venv which `make run` makes.
    script = script.replace("make test", "make --dry-run test") + "runspread --version"
    path = f"{tmp_path / '.venv/bin'}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-ec", script], cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-3000:]
    assert (tmp_path / "results/studies/demo/report.html").is_file()
    assert list(tmp_path.glob(".venv/lib/*/site-packages/runspread/_bundle/Snakefile"))


@pytest.mark.parametrize(
    "text",
    [
        "```bash\nrunspread --version\n```",
        "```sh\nrunspread score missing.txt --metric fkgl\n```",
        "```sh\nfalse | cat\n```",
        "```sh\necho p = 0.051\n```\n\n```\np = 0.05\n```",
        "```sh\necho Best: a\n```\n\n<!-- varies -->\n```\nThe score moves most with 3\n```",
        "<!-- run by tests/manual/test_manual.py::test_that_is_gone -->\n```sh\nmake\n```",
        "```sh\necho 'name: a' > study.yaml\n```\n\n```yaml\nname: b\n```",
    ],
)
def test_a_block_that_is_wrong_or_that_nothing_runs_is_a_fault(reader, text):
    Path("page.md").write_text(text)
    with pytest.raises(AssertionError, match=r"page\.md, line"):
        reader.follow(manual.blocks(Path("page.md")))


def inline(page, *kinds):
    return [child for token in manual.tokens(page) for child in token.children or () if child.type in kinds]


@cache
def flags(command):
    from snakemake.cli import get_argument_parser

    module, parser = command_parser(command)
    forwards = getattr(module, "parse", None) is forwarding.parse
    return set(re.findall(r"--[\w-]+", parser.format_help())) | (
        {flag for action in get_argument_parser()._actions for flag in action.option_strings}
        if forwards
        else set()
    )


def test_every_command_and_flag_in_the_manual_exists():
    for page in PAGES:
        named = [code.content.removeprefix("runspread ").split() for code in inline(page, "code_inline")]
        for block in manual.blocks(page):
            if block.language == "sh":
                whole = [
                    w[1:] for _, parts in manual.commands(block) for w in parts if w[:1] == ["runspread"]
                ]
                assert all(parse(words) for words in whole), block.place
                named += whole
            elif block.language == "python":
                compile(block.text, block.place, "exec")
            elif block.language == "yaml":
                assert yaml.safe_load(block.text), block.place
        for command, *words in filter(None, named):
            if command in COMMANDS:
                assert {word for word in words if word.startswith("--")} <= flags(command), page.name


def test_the_benchmarks_that_the_manual_names_exist():
    named = {name for page in PAGES for name in re.findall(r"benchmarks/\w+\.py", page.read_text("utf-8"))}
    assert named and [name for name in named if not (ROOT / name).is_file()] == []


@cache
def anchors(page):
    """As GitHub makes them."""
    found = manual.tokens(page)
    titles = (found[i + 1].content for i, token in enumerate(found) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    for link in inline(page, "link_open", "image"):
        path, _, anchor = (link.attrGet("href") or link.attrGet("src")).partition("#")
        if "://" not in path:
            yield (page.parent / path).resolve() if path else page, anchor


def test_every_link_leads_somewhere():
    broken = [
        f"{page.name}: {target.name}#{anchor}"
        for page in PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_readme_links_to_every_page():
    assert set(PAGES[1:]) - {target for target, _ in links(README)} == set()


def test_the_pages_that_the_code_names_exist():
    files = [*ROOT.glob("src/**/*.py"), *ROOT.glob("config/*.yaml"), *ROOT.glob("resources/*/README.md")]
    named = {name for file in files for name in re.findall(r"docs/[\w-]+\.md", file.read_text("utf-8"))}
    assert named and [name for name in named if not (ROOT / name).is_file()] == []


def test_help_groups_every_command_under_the_guides_titles(cli):
    printed = cli("--help").out
    assert re.findall(r"^  ([a-z]\w+)  ", printed, re.M) == list(COMMANDS)
    for guide in DOCS.glob("guide-*.md"):
        title = guide.read_text(encoding="utf-8").split("\n")[0].removeprefix("# ")
        assert re.search(rf"^{title}.*docs/{guide.name}", printed, re.M)


def test_the_reference_has_every_function_and_keyword():
    text = (DOCS / "reference.md").read_text(encoding="utf-8")
    shared = dict(re.findall(r"^\| (\w+ options) \|(.*)", text, re.M))
    for name in runspread.__all__:
        row = re.search(rf"^\| \[?`{name}\b.*", text, re.M)
        assert row, name
        if inspect.isfunction(function := getattr(runspread, name)):
            groups = row[0] + " table options, text options" * ("(table" in row[0])
            described = row[0] + "".join(keywords for group, keywords in shared.items() if group in groups)
            words = re.findall(r"\w+", described)
            assert [key for key in inspect.signature(function).parameters if key not in words] == [], name


def test_the_manual_has_at_most_32000_words():
    """As `wc -w` counts them, so code and the bars of tables count too."""
    assert sum(len(page.read_text(encoding="utf-8").split()) for page in PAGES) <= 32_000
