"""As on Windows: with no module that only Unix has, no package that only studies need, and cp1252."""

import json
import os
import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

manual = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[1] / "manual/reader.py")))
BLOCKED = ("fcntl", "pwd", "grp", "resource", "snakemake", "rattler", "rouge_score")
SCORES = "system,seed,score\na,1,1\na,2,1.2\n通义🙂,1,3\n通义🙂,2,3.3\n"


@pytest.fixture
def laptop(root, tmp_path):
    """Runs a shell script there. A file that is opened with no encoding is an error."""
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text(
        f"import sys, warnings\nsys.modules.update(dict.fromkeys({BLOCKED}))\n"
        "warnings.filterwarnings('error', category=EncodingWarning, module='runspread')\n"
    )
    (tmp_path / "resources").symlink_to(root / "resources")
    variables = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": str(tmp_path / "site"),
        "PYTHONIOENCODING": "cp1252",
        "PYTHONWARNDEFAULTENCODING": "1",
    }

    def run(script):
        done = subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=variables, capture_output=True)
        assert done.returncode == 0, (done.stdout + done.stderr)[-3000:].decode("cp1252", "replace")
        return done.stdout

    return run


@pytest.mark.parametrize("guide", ["guide-outputs.md", "guide-logs.md"])
def test_a_guide_prints_what_it_shows(root, laptop, guide):
    blocks = list(manual.blocks(root / "docs" / guide))
    steps = {"sh": "{}", "python": "python - <<'END'\n{}END\n"}
    script = "".join(steps[block.language].format(block.text) for block in blocks if block.language in steps)
    cat = 'cat() { iconv -f utf-8 -t cp1252//TRANSLIT "$@"; }'  # the files are UTF-8 on any console
    printed = laptop(f"{cat}\nexec 2>&1\n{script}").decode("cp1252")
    for block in blocks:
        if not block.language:
            manual.check_output(block, printed)


def test_names_survive_in_every_form_of_output(laptop, tmp_path):
    (tmp_path / "t.csv").write_text(SCORES, encoding="utf-8")
    command = "runspread compare t.csv --baseline a"
    assert json.loads(laptop(f"{command} --json"))[0]["system"] == "通义🙂"
    assert b"&#36890;&#20041;&#128578;" in laptop(f"{command} --markdown")


def test_rouge_with_stems_needs_no_rouge_score(laptop, tmp_path):
    (tmp_path / "通.txt").write_text("the cats were running\n")
    (tmp_path / "reference.txt").write_text("the cat was run\n")
    printed = laptop(
        "runspread score 通.txt --references reference.txt --metric rouge1:stem=true --per-sentence"
    )
    output, _, _, score, *_ = printed.decode("utf-8").split("\n")[1].split("\t")
    assert (output, float(score)) == ("通.txt", 75)


def test_a_small_comparison_loads_only_what_it_uses(tmp_path):
    (tmp_path / "t.csv").write_text(SCORES, encoding="utf-8")
    program = "import sys; from runspread.cli import main; main(); print(*sys.modules, file=sys.stderr)"
    command = [sys.executable, "-c", program, "compare", "t.csv", "--baseline", "a"]
    loaded = set(subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr.split())
    slow = {"scipy.optimize", "scipy.sparse", "scipy.linalg", "scipy.stats", "pyarrow", "numpy.f2py.rules"}
    slow |= {"matplotlib", "jinja2", "yaml", "pydantic", "runspread.tables.logs"}
    assert "pandas" in loaded and loaded & slow == set()
