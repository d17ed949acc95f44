import os
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from runspread.cli import main
from runspread.pipeline.engine.snakemake_main import collect_rarely

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"

collect_rarely()
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # tests run side by side, and idle threads spin

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")

if SHARED.is_dir():
    os.environ.setdefault("RUNSPREAD_DATA_MIRROR", str(SHARED / "data"))
    os.environ.setdefault("NLTK_DATA", str(SHARED / "data/converted/nltk_data"))


@pytest.fixture(scope="session")
def write_nltk_data():
    """An untrained Punkt model, which ends a sentence at every full stop, and two stop words."""

    def write(folder):
        tables = folder / "tokenizers/punkt_tab/english"
        tables.mkdir(parents=True)
        for name in ("abbrev_types.txt", "collocations.tab", "ortho_context.tab", "sent_starters.txt"):
            (tables / name).touch()
        (folder / "corpora/stopwords").mkdir(parents=True)
        (folder / "corpora/stopwords/english").write_text("the\na\n")
        return folder

    return write


@pytest.fixture(scope="session", autouse=True)
def _no_downloads(write_nltk_data, tmp_path_factory):
    """Every process finds NLTK's data, and this one's downloads go to a closed port of this machine."""
    import nltk

    from runspread.text import catalogue

    catalogue._HOST = "http://127.0.0.1:9"
    if not SHARED.is_dir():
        os.environ["NLTK_DATA"] = str(write_nltk_data(tmp_path_factory.mktemp("nltk_data")))
        nltk.data.path.insert(0, os.environ["NLTK_DATA"])


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the public data and expected values in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def write_log():
    return runpy.run_path(str(ROOT / "benchmarks/logs.py"))["write_log"]


@pytest.fixture(scope="module")
def browsers():
    with runpy.run_path(str(ROOT / "tests/browsers.py"))["Browsers"]() as started:
        yield started


@pytest.fixture(params=["chromium", "firefox"])
def first_screen(browsers, request):
    """What a page shows at 1280 × 800, as it opens."""
    return lambda path: browsers.first_screen(request.param, path)


@pytest.fixture
def cli(capsys):
    """Runs the command in this process; gives its status, standard output and standard error."""

    def call(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return call
