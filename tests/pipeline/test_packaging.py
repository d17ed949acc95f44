import ast
import json
import re
import subprocess
import sys
import sysconfig
import venv
from fnmatch import fnmatch
from pathlib import Path

import pytest

import runspread
from runspread.cli import COMMANDS
from runspread.pipeline.adapters import TEXT_STAGES


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield from (getattr(node, "module", None) or alias.name for alias in node.names)


def test_workers_do_not_import_the_package(root):
    # These two load it from its folder, to score with the code of the commands.
    sharing = {root / "scripts/scorers/builtin.py", root / "scripts/scorers/analogy.py"}
    workers = set((root / "scripts").rglob("*.py")) - sharing
    assert len(workers) > 10
    assert not [path for path in workers if any(name.split(".")[0] == "runspread" for name in imports(path))]


def test_each_rule_shows_the_script_that_its_adapter_names(root):
    text = "".join(path.read_text() for path in (root / "workflow/rules").glob("*.smk"))
    rules = dict(re.findall(r"^rule (\w+):\n(.*?)(?=^rule |\Z)", text, re.M | re.S))
    assert {"train", "translate", "postprocess", "evaluate", "aggregate", "report"} <= rules.keys()
    for stage in TEXT_STAGES.values():
        for action, rule in stage.rules.items():
            assert f"/{stage.worker} {action} " in rules[rule]


def test_each_rule_shows_what_its_runs_read_and_write(root, toy):
    toy.set("defaults.train", {"toolkit": "opennmt", "epochs": 1})
    toy.set("defaults.translate", {"checkpoint": "metric"})
    toy.set("defaults.tokenise", {"tokeniser": "moses"})
    toy.set("defaults.bpe", {"merges": 10})
    toy.set("defaults.entities", {"tagger": "spacy"})
    toy.set("defaults.embed", {"size": 8})
    text = "".join(path.read_text() for path in (root / "workflow/rules").glob("*.smk"))
    text = text.replace(
        "=TEXT", "=" + re.search(r"^TEXT = (.*)", (root / "workflow/Snakefile").read_text(), re.M)[1]
    )
    rules = dict(re.findall(r"^rule (\w+):\n(.*?)(?=^rule |\Z)", text, re.M | re.S))
    runs = toy.plan().runs.values()
    assert len({run.stage for run in runs}) >= 11
    for run in runs:
        made_by = "".join(re.findall(r"made_by=\[(.*?)\]", rules[run.stage], re.S))
        assert all(f'"{parent.stage}"' in made_by for parent in run.parents)
        files = re.findall(r'"(.*?)/?"', re.search(r"of=\[(.*?)\]", rules[run.stage], re.S)[1])
        assert all(any(fnmatch(name, file) for file in files) for name in run.outputs.values())


def test_each_command_is_a_public_function():
    assert set(COMMANDS) == set(runspread.__all__) - {"InputError", "InputWarning"}
    assert all(callable(getattr(runspread, name)) for name in COMMANDS)


def test_bundled_environments_are_pinned(root):
    for path in (root / "envs").glob("*.yaml"):
        listed = re.findall(r"^ +- ([^\s#]+)", path.read_text(), re.MULTILINE)
        assert [spec for spec in listed if "=" not in spec and spec not in ("pip", "pip:")] == [
            "conda-forge"
        ], path


@pytest.fixture(scope="module")
def installed(root, tmp_path_factory):
    """The wheel, in a new venv that borrows this one's dependencies but cannot see the checkout."""
    folder = tmp_path_factory.mktemp("installed")
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, root]
    subprocess.run(build, check=True, capture_output=True)
    venv.create(folder / "a venv")
    python = folder / "a venv/bin/python"
    install = [sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", "--no-index"]
    subprocess.run([*install, *folder.glob("*.whl")], check=True, capture_output=True)
    (next(folder.glob("a venv/lib/*/site-packages")) / "borrowed.pth").write_text(
        sysconfig.get_path("purelib")
    )
    return python


@pytest.mark.xdist_group("wheel")
@pytest.mark.parametrize("example", ["own-command", "outputs"])
def test_examples_run_from_an_installed_wheel(installed, tmp_path, example):
    def call(*words):
        answer = subprocess.run(
            [installed, "-m", "runspread", *words], cwd=tmp_path, capture_output=True, text=True
        )
        assert answer.returncode == 0, answer.stderr
        return answer.stdout

    call("init", "my study", "--example", example)
    assert "Copying the source" in call("run", "my study/study.yaml", "--cores", "2")
    job = json.loads(next(Path(tmp_path).glob("results/evaluate/*/*/job.json")).read_text())
    assert "a venv/lib" in job["launch"]["command"]


@pytest.mark.xdist_group("wheel")
def test_the_notebook_runs_from_an_installed_wheel(installed, root, tmp_path, monkeypatch):
    import nbformat
    from nbclient import NotebookClient

    kernel = {
        "argv": [str(installed), "-m", "ipykernel_launcher", "-f", "{connection_file}"],
        "language": "python",
    }
    (tmp_path / "kernels/wheel").mkdir(parents=True)
    (tmp_path / "kernels/wheel/kernel.json").write_text(json.dumps(kernel | {"display_name": "wheel"}))
    for name in ("JUPYTER_PATH", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"):
        monkeypatch.setenv(name, str(tmp_path))
    notebook = nbformat.read(root / "examples/compare.ipynb", as_version=4)
    where = (
        "from pathlib import Path; print(Path(runspread.__file__).with_name('py.typed').resolve(strict=True))"
    )
    notebook.cells.append(nbformat.v4.new_code_cell(where))
    NotebookClient(notebook, kernel_name="wheel", resources={"metadata": {"path": str(tmp_path)}}).execute()
    nbformat.write(notebook, tmp_path / "executed.ipynb")
    *outputs, last = (output for cell in notebook.cells for output in cell.get("outputs", []))
    shown = [output.get("data", {}) for output in outputs]
    assert "a venv/lib" in last["text"]
    assert sum("image/png" in data for data in shown) == 2
    assert sum("</table>" in data.get("text/html", "") for data in shown) == 6
    assert not [output for output in outputs if output.get("name") == "stderr"]
