"""With GPUs that only a stand-in for nvidia-smi knows of."""

import json
import os
import shutil
import sys

import pytest

from runspread.pipeline.environments import bundled_names
from runspread.system.locations import worker_module

TOOL = """#!{python} -S
import sys
gpus = {gpus!r}
if sys.argv[1] == "-L":
    for n, gpu in enumerate(gpus):
        print(f"GPU {{n}}: {{gpu['name']}} (UUID: {{gpu['uuid']}})")
        for m, uuid in enumerate(gpu.get("instances", ())):
            print(f"  MIG 3g.40gb     Device  {{m}}: (UUID: {{uuid}})")
else:
    for n, gpu in enumerate(gpus):
        gpu.update({{"index": str(n), "power.limit": "100", "power.draw": "50"}})
        print(", ".join(gpu[field] for field in sys.argv[1].partition("=")[2].split(",")))
"""
H100 = {"name": "NVIDIA H100", "compute_cap": "9.0"}
_gpu = worker_module("_gpu", "_folder", "_lock")


@pytest.fixture
def machine(tmp_path, monkeypatch):
    def install(*gpus):
        listed = [{"uuid": f"GPU-test-{os.getpid()}-{n}", **gpu} for n, gpu in enumerate(gpus)]
        (tmp_path / "nvidia-smi").write_text(TOOL.format(python=sys.executable, gpus=listed))
        (tmp_path / "nvidia-smi").chmod(0o755)
        return [gpu["uuid"] for gpu in listed]

    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    return install


def given_gpu(toy, run):
    return json.loads(next(toy.folder.glob(f"results/train/*/{run}/model/weights")).read_text())["gpu"]


def test_cuda_with_no_gpu_is_an_error(toy):
    toy.set("defaults.train.device", "cuda")
    toy.env["CUDA_VISIBLE_DEVICES"] = ""
    assert "this machine has no GPU" in toy.run(status=2).stderr
    assert toy.ledger() == []


def test_local_runs_never_share_a_gpu(machine, toy):
    """Two GPUs, and two commands that each want both."""
    names = machine(H100, H100)
    toy.set("defaults.train.device", "cuda")
    toy.set("factors.seed.levels", [3, 4])
    toy.set("name", "second")
    shutil.copy(toy.file, toy.folder / "second.yaml")
    toy.set("factors.seed.levels", [1, 2])
    toy.set("name", "first")
    toy.tell("hold")
    commands = [toy.start("run", file, "--cores", "4") for file in ("study.yaml", "second.yaml")]
    toy.wait_for(
        lambda: len(list(toy.folder.glob("results/train/*/*/attempts.json"))) == 4 and len(toy.ledger()) >= 2
    )
    together = toy.ledger()
    toy.tell("hold", on=False)
    assert [command.wait() for command in commands] == [0, 0]
    assert sorted(given_gpu(toy, run) for run in together) == names
    for record in toy.records("train").values():
        assert record["energy_joules"] == pytest.approx(50 * record["seconds"], rel=0.5)


def test_each_mig_instance_takes_one_job_also_with_j(machine, toy):
    instances = [f"MIG-test-{os.getpid()}-{n}" for n in range(2)]
    machine({**H100, "instances": instances})
    toy.set("defaults.train.device", "cuda")
    toy.tell("hold")
    command = toy.start("run", "-j", "4")
    toy.wait_for(lambda: len(toy.ledger()) == 2)
    together, begun = toy.ledger(), list(toy.folder.glob("results/train/*/*/launch.log"))
    toy.tell("hold", on=False)
    assert command.wait() == 0
    assert len(begun) == 2 and sorted(given_gpu(toy, run) for run in together) == instances


@pytest.mark.parametrize(
    ("named", "expected"),
    [("MIG-b", ["MIG-b"]), ("1", ["GPU-y"]), ("GPU-x,1", ["MIG-a", "MIG-b", "GPU-y"]), ("-1", [])],
)
def test_visible_devices_narrow_the_gpus(machine, monkeypatch, named, expected):
    machine({**H100, "uuid": "GPU-x", "instances": ["MIG-a", "MIG-b"]}, {**H100, "uuid": "GPU-y"})
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", named)
    assert [gpu["uuid"] for gpu in _gpu.visible()] == expected


@pytest.mark.parametrize(
    ("environment", "capability", "advice"),
    [
        ("sockeye3-torch113-cuda", "8.9", None),
        ("sockeye3-torch113-cuda", "9.0", "env: sockeye3-torch29'"),
        ("opennmt2-torch113-cuda", "12.0", "env: opennmt2-torch29'"),
        ("opennmt2-torch29-cuda", "6.1", "env: opennmt2-torch113'"),
        ("sockeye3-torch29-cuda", "10.3", None),
        ("sockeye1-mxnet141-cuda", "7.5", None),
        ("sockeye1-mxnet141-cuda", "8.0", "No bundled environment"),
        ("custom-12345678", "9.0", None),
    ],
)
def test_a_refusal_names_an_environment_that_can(environment, capability, advice):
    said = _gpu.refusal(environment, {"name": "GPU", "compute_capability": capability})
    assert advice in said if advice else said is None


def test_every_cuda_environment_is_on_record(root):
    recorded = json.loads((root / "envs/gpus.json").read_text())
    assert set(recorded) == {name for name in bundled_names() if name.endswith("-cuda")}


@pytest.mark.parametrize(("toolkit", "name"), [("sockeye3", "sockeye3"), ("opennmt", "opennmt2")])
@pytest.mark.parametrize(
    ("devices", "expected"),
    [
        (("cpu", None), ("torch113", "torch113")),
        (("cuda", None), ("torch29-cuda", "torch29-cuda")),
        (("cuda", "cpu"), ("torch29-cuda", "torch29")),
        (("cpu", "cuda"), ("torch113", "torch29-cuda")),
    ],
)
def test_the_default_environment_on_a_gpu_can_use_a_current_one(demo, toolkit, name, devices, expected):
    demo.set("defaults.train", {"toolkit": toolkit, "updates": 1, "device": devices[0]})
    demo.set("defaults.translate.device", devices[1])
    chain = demo.plan().rows[0].chain
    for run, build in zip((chain.model, chain.raw), expected, strict=True):
        assert run.environment.name == f"{name}-{build}"
        assert not _gpu.refusal(run.environment.name, {"name": "H100", "compute_capability": "9.0"})


@pytest.mark.conda
def test_a_gpu_that_is_too_new_is_refused_before_anything_is_built(machine, demo, tmp_path):
    machine(H100)
    demo.set("defaults.train.device", "cuda")
    demo.set("defaults.train.env", "sockeye3-torch113")
    said = demo.run("--conda-prefix", tmp_path / "envs", status=2).stderr
    assert "cannot use the NVIDIA H100" in said and "env: sockeye3-torch29" in said
    assert not list(tmp_path.glob("envs/*"))


def test_in_a_clusters_job_the_refusal_is_final(machine, monkeypatch):
    machine(H100)
    monkeypatch.setenv("RUNSPREAD_ALLOCATED", "1")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    with pytest.raises(Exception, match="env: opennmt2-torch29") as raised:
        _gpu.claim("opennmt2-torch113-cuda")
    assert raised.value.cause == "error"


def test_deterministic_arithmetic_makes_new_runs_only_where_it_changes_something(machine, toy):
    on_cpu = toy.keys("translate")
    toy.set("defaults.train.deterministic", True)
    assert toy.keys("translate") == on_cpu
    toy.set("defaults.train.device", "cuda")
    exact = toy.keys("train")
    assert all(run.settings["deterministic"] for run in toy.plan().runs.values() if run.stage == "translate")
    toy.set("defaults.train.deterministic", False)
    off = toy.keys("train")
    toy.set("defaults.train.deterministic", ...)
    assert off == toy.keys("train") != exact
