"""The workers around NLTK and EASSE, across the process boundary."""

import json
import subprocess
import sys

import numpy as np
import pytest

from runspread import InputError, metrics
from runspread.pipeline.adapters import SCORERS
from runspread.text.lines import read_lines

# Runs a worker's action alone, without the pipeline's records around it.
DRIVER = """
import json, os, runpy, sys
worker, job = sys.argv[1], json.loads(sys.argv[2])
sys.path[:0] = [os.path.dirname(worker), os.path.dirname(os.path.dirname(worker))]
import _protocol
_protocol.main = lambda actions, modules: actions["score"](job)
runpy.run_path(worker, run_name="__main__")
"""


@pytest.fixture
def work(root, tmp_path, write):
    def work(python, scorer, specs, outputs, sources, references):
        inputs = {"output": outputs, "source": sources}
        inputs |= {f"reference{i}": lines for i, lines in enumerate(references, 1)}
        job = {
            "inputs": {name: str(write(name, *lines)) for name, lines in inputs.items()},
            "outputs": {"scores": str(tmp_path / "scores.json")},
            "settings": {"metrics": [SCORERS[scorer].request(spec).spec for spec in specs]},
        }
        command = [python, "-c", DRIVER, root / "scripts" / SCORERS[scorer].worker, json.dumps(job)]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        results = json.loads((tmp_path / "scores.json").read_text())["results"]
        for result in results:
            ours = metrics.parse(result["signature"]).prepare(sources, references).score(outputs)
            assert f"scorer={scorer}" in result["signature"]
            assert ours.score == pytest.approx(result["score"], abs=1e-9), result["signature"]
            assert ours.segments == pytest.approx(result["segments"], abs=1e-9), result["signature"]
            assert ours.stats == pytest.approx(np.array(result["stats"]), abs=1e-9), result["signature"]
        return results

    return work


def test_the_installed_nltk_gives_what_its_signature_gives(work, tiny_nltk_data, tmp_path, monkeypatch):
    monkeypatch.setenv("NLTK_DATA", str(tmp_path / "nltk_data"))
    outputs = ["He said 'an egg' (twice). I cannot go.", "Yes", ""]
    references = [['He said "an egg" twice. I can not go.', "Yes.", "No."], ["He said it.", "", "No way."]]
    results = work(
        sys.executable, "nltk", ["bleu-nts", "sari-nts", "sari"], outputs, references[0][::-1], references
    )
    assert "empty-references=keep" in results[0]["signature"]


SNAKEFILE = """
from contextlib import nullcontext
from pathlib import Path
from runspread.pipeline.engine.conda import share_environments, use_conda
share_environments(workflow)
use_conda(workflow, list(Path(config["envs"]).glob("*.yaml")), lambda name, left: nullcontext())

rule locate:
    output: "{name}.python"
    conda: config["envs"] + "/{name}.yaml"
    shell: "command -v python > {output}"
"""
PINNED = {"nltk-py27": "3.2.2", "nltk-381": "3.8.1", "nltk-py311": "3.10.4"}


@pytest.fixture(scope="module")
def pinned_python(shared, root, tmp_path_factory):
    """Each bundled environment's interpreter, built by Snakemake where a study would build it."""
    folder = tmp_path_factory.mktemp("pinned")
    (folder / "Snakefile").write_text(SNAKEFILE)
    command = [sys.executable, "-m", "snakemake", *(f"{name}.python" for name in PINNED), "--cores", "1"]
    command += ["--sdm", "conda", "--config", f"envs={root / 'envs'}"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return {name: (folder / f"{name}.python").read_text().strip() for name in PINNED}


@pytest.mark.conda
@pytest.mark.xdist_group("nltk")
@pytest.mark.parametrize(("name", "version"), PINNED.items())
def test_each_pinned_nltk_gives_the_scripts_value(work, public, pinned_python, name, version):
    output = "NTS_default_b5_h1"
    rows = public.expected("nts_script.csv")
    row = next(row for row in rows if (row["prediction_file"], row["nltk"]) == (output, version))
    texts = read_lines(public.nts / output), *public.test_set("nts")
    bleu, sari, _ = work(pinned_python[name], "nltk", ["bleu-nts", "sari-nts", "sari"], *texts)
    assert f"nltk={version}" in bleu["signature"]
    assert (bleu["score"], sari["score"]) == pytest.approx((float(row["bleu"]), float(row["sari"])), abs=1e-6)


def test_the_real_easse_gives_what_its_signatures_give(work, easse_python, public):
    sources, references = public.test_set("turkcorpus")
    outputs = read_lines(public.easse / "system_outputs/turkcorpus/test/ACCESS")
    specs = ["sari", "sari-legacy", "sari:average=paper,deletion=precision,tokeniser=intl", "bleu", "fkgl"]
    specs += ["bleu:average=sentence,smoothing=floor,lowercase=true", "bleu:tokeniser=moses", "f1-token"]
    results = work(easse_python, "easse", specs, outputs[:20], sources[:20], [r[:20] for r in references])
    assert len(results) == len(specs) and "easse=" in results[0]["signature"]


@pytest.mark.parametrize(
    ("scorer", "spec", "message"),
    [
        ("easse", "chrf", "no metric 'chrf'"),
        ("easse", "bleu:order=2", "no order=2"),
        ("easse", "sari:tokeniser=none", "It has: 13a"),
        ("nltk", "bleu-nts:nltk=3.8.1", "The environment decides"),
    ],
)
def test_what_a_tool_lacks_is_refused_before_any_job(scorer, spec, message):
    with pytest.raises(InputError, match=message):
        SCORERS[scorer].request(spec)
