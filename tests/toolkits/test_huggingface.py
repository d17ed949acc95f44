"""R3F's loss against Transformers' own and SciPy's, and what only this toolkit does."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import entropy

HERE = Path(__file__).resolve().parent
DEMO = HERE.parents[1] / "resources" / "demo"

pytestmark = [pytest.mark.conda, pytest.mark.slow]


@pytest.fixture(scope="module")
def bart(t5, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bart")
    subprocess.run(
        [t5[0], HERE / "tiny_bart.py", folder, DEMO / "train.complex", DEMO / "train.simple"], check=True
    )
    return folder


@pytest.fixture(scope="module", params=["t5", "bart"])
def fixed_batch(request, t5, bart, tmp_path_factory):
    saved = tmp_path_factory.mktemp("r3f") / "predictions.npz"
    command = [
        t5[0],
        HERE.parents[1] / "scripts/work.py",
        HERE / "r3f_batch.py",
        t5[1] if request.param == "t5" else bart,
        saved,
    ]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout), np.load(saved)


def test_with_lambda_zero_the_loss_is_the_plain_one(fixed_batch):
    losses, _ = fixed_batch
    assert losses["zero"] == losses["plain"] == pytest.approx(losses["transformers"], rel=1e-6)


@pytest.mark.parametrize("noise", ["normal", "uniform"])
def test_the_extra_term_is_lambda_times_the_symmetric_divergence(fixed_batch, noise):
    losses, arrays = fixed_batch
    real = arrays["labels"] != -100
    assert not real.all()
    p, q = (softmax(arrays[name][real].astype(float), axis=1) for name in ("clean", noise))
    expected = 3 * (entropy(p, q, axis=1) + entropy(q, p, axis=1)).sum() / len(real)
    print(f"{noise}: the worker adds {losses[noise] - losses['plain']:.7f}, SciPy gives {expected:.7f}")
    assert expected > 1e-3
    assert losses[noise] - losses["plain"] == pytest.approx(expected, rel=1e-3)


@pytest.fixture(scope="module")
def trained(study, bart):
    levels = {"plain": {}, "zero": {"objective": "r3f", "r3f_lambda": 0}, "one": {"objective": "r3f"}}
    return study(
        defaults={
            "train": {"toolkit": "huggingface", "folder": str(bart), "updates": 5, "learning_rate": 0.01}
        },
        factors={"loss": {"class": "methodological", "stage": "train", "levels": levels}},
    ).run("--until", "train")


def test_r3f_changes_the_weights_unless_lambda_is_zero(trained):
    weights = {
        trained.read(run, "job")["settings"].get("r3f_lambda"): checksum
        for run in trained.runs("train")
        for file, checksum in trained.read(run)["checksums"].items()
        if file.endswith(".safetensors")
    }
    assert weights[None] == weights[0] != weights[1]


def test_a_misspelt_option_of_the_model_gets_a_suggestion(trained):
    message = trained.failure(
        trained.runs("train")[0], "toolkits/huggingface.py", "train", options={"dropuot": 0}
    )
    assert "Did you mean 'dropout'?" in message
