"""Against a real Slurm, with no accounting, in namespaces of its own that have no network."""

import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

import runspread

pytestmark = pytest.mark.slurm


class Cluster:
    def __init__(self, folder, settings):
        self.folder, self.settings, self.daemons = folder, settings, []
        self.holder = subprocess.Popen(["unshare", "--net", "--mount", "sleep", "infinity"])
        self.prefix = ["nsenter", f"--target={self.holder.pid}", "--net", "--mount", "--wd=."]

    def ask(self, *words):
        return subprocess.run(
            [*self.prefix, *map(str, words)], capture_output=True, text=True, check=True
        ).stdout

    def start(self, wait_for):
        folder, host = self.folder, socket.gethostname().split(".")[0]
        wait_for(lambda: Path(f"/proc/{self.holder.pid}/comm").read_text() == "sleep\n")
        folder.chmod(0o755)
        for name in ("etc", "state", "spool"):
            (folder / name).mkdir()
        for number in range(2):
            self.ask(
                "mknod", folder / f"gpu{number}", "c", 1, 3
            )  # stand-ins: Slurm only checks that they exist
        (folder / "etc/gres.conf").write_text(f"Name=gpu Type=h100 File={folder}/gpu[0-1]\n")
        settings = {
            "ClusterName": "test",
            "SlurmctldHost": f"{host}(127.0.0.1)",
            "SlurmUser": "root",
            "AuthInfo": f"socket={folder}/munge.sock,cred_expire=10",  # a requeued job waits so long
            "StateSaveLocation": folder / "state",
            "SlurmdSpoolDir": folder / "spool",
            "SlurmctldPidFile": folder / "slurmctld.pid",
            "SlurmdPidFile": folder / "slurmd.pid",
            "ProctrackType": "proctrack/linuxproc",
            "TaskPlugin": "task/none",
            "MailProg": "/bin/true",
            "SelectType": "select/cons_tres",
            "SelectTypeParameters": "CR_Core_Memory",
            "SlurmdParameters": "config_overrides",
            "SchedulerParameters": "batch_sched_delay=0",
            "MinJobAge": 3600,
            "KillWait": 2,
            "GresTypes": "gpu",
            "NodeName": f"{host} NodeAddr=127.0.0.1 CPUs=3 RealMemory=8000 Gres=gpu:h100:2",
            "PartitionName": "main Nodes=ALL Default=YES MaxTime=60 State=UP\nPartitionName=other Nodes=ALL",
        }
        settings |= self.settings
        (folder / "etc/slurm.conf").write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        self.ask("mount", "--bind", folder / "etc", "/etc/slurm")
        self.ask("ip", "link", "set", "lo", "up")
        self.ask(
            "ip", "address", "add", "127.0.0.2/8", "dev", "lo"
        )  # name lookup wants one besides 127.0.0.1
        self.ask("mungekey", "--create", f"--keyfile={folder}/munge.key")
        munge = [f"--{name}={folder}/munge.{end}" for name, end in MUNGE_FILES.items()]
        for words in (["munged", "--foreground", "--force", *munge], ["slurmctld", "-D"], ["slurmd", "-D"]):
            with (folder / f"{words[0]}.log").open("w") as log:
                self.daemons.append(subprocess.Popen([*self.prefix, *words], stdout=log, stderr=log))
            wait_for((folder / "munge.sock").exists, 30)
        sinfo = [*self.prefix, "sinfo", "--noheader", "--format=%t"]
        wait_for(lambda: "idle\n" in subprocess.run(sinfo, capture_output=True, text=True).stdout, 90)

    def stop(self):
        if len(self.daemons) == 3:
            subprocess.run([*self.prefix, "scancel", "--user=root", "--signal=KILL", "--full"], check=False)
        for process in [*reversed(self.daemons), self.holder]:
            process.terminate()
            process.wait()

    def jobs(self, project, rule):
        """Every job that the project has submitted for a rule, as scontrol describes it."""
        lines = self.ask("scontrol", "--oneliner", "show", "job").splitlines()
        mine = [
            line for line in lines if f"WorkDir={project.folder} " in line and f"Comment=rule_{rule}" in line
        ]
        return [dict(word.split("=", 1) for word in line.split() if "=" in word) for line in mine]

    def preempt_everything(self):
        self.ask("sbatch", "--wait", "--cpus-per-task=3", "--mem=100", "--output=/dev/null", "--wrap=true")

    def attach(self, project):
        project.prefix = self.prefix
        return project


MUNGE_FILES = {"key-file": "key", "socket": "sock", "pid-file": "pid", "seed-file": "seed"}
QUICK = (
    "run",
    "--profile",
    "slurm",
    "--slurm-init-seconds-before-status-checks",
    "2",
    "--seconds-between-status-checks",
    "2",
)


@contextmanager
def running_cluster(projects, **settings):
    tools = ("slurmctld", "slurmd", "sbatch", "munged", "ip", "nsenter", "unshare")
    if os.geteuid() or not all(map(shutil.which, tools)):
        pytest.skip("needs root, and Debian's slurmctld, slurmd, slurm-client, munge and iproute2")
    if subprocess.run(["unshare", "--net", "--mount", "true"], capture_output=True).returncode:
        pytest.skip("needs the right to make network and mount namespaces")
    with tempfile.TemporaryDirectory(prefix="slurm-") as folder:
        cluster = Cluster(Path(folder), settings)
        try:
            cluster.start(projects.wait_for)
            yield cluster
        finally:
            cluster.stop()


@pytest.fixture(scope="module")
def slurm(projects):
    with running_cluster(projects) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def harsh(projects):
    """It preempts, hides the partitions that it preempts from, caps memory, and forgets a job at once."""
    partitions = [
        "urgent Nodes=ALL Default=YES PriorityTier=9",
        "cancel Nodes=ALL PreemptMode=CANCEL Hidden=YES",
        "requeue Nodes=ALL PreemptMode=REQUEUE Hidden=YES",
        "small Nodes=ALL MaxMemPerNode=1500",
    ]
    settings = {"PreemptType": "preempt/partition_prio", "PreemptMode": "REQUEUE", "MinJobAge": 2}
    with running_cluster(projects, PartitionName="\nPartitionName=".join(partitions), **settings) as cluster:
        yield cluster


@pytest.mark.conda
@pytest.mark.xdist_group("demo")
def test_the_demo_gives_the_scores_of_a_local_run(slurm, demo, demo_done):
    demo.set("factors.seed.levels", [1])
    demo.call("prepare")
    slurm.attach(demo).call(*QUICK)
    assert demo.table() == [row for row in demo_done.table() if row["seed"] == "1"]
    assert [len(slurm.jobs(demo, rule)) for rule in ("train", "translate", "")] == [2, 2, 4]


def test_requests_reach_the_scheduler_and_a_restart_submits_no_duplicate(slurm, toy):
    runspread.init(toy.folder / "example", "outputs")
    profile = shutil.move(toy.folder / "example/slurm", toy.folder) + "/config.yaml"
    text = Path(profile).read_text().replace("# slurm_partition: gpu", "slurm_partition: other")
    Path(profile).write_text(
        text.replace("# slurm_account", "slurm_account").replace("# gpu_model", "gpu_model")
    )
    toy.set("defaults.train.device", "cuda")
    toy.set("defaults.translate.device", "cpu")
    toy.tell("hold")
    first = slurm.attach(toy).start(*QUICK)
    toy.wait_for(lambda: len(toy.ledger()) == 2 and len(slurm.jobs(toy, "train")) == 3)
    os.killpg(first.pid, signal.SIGKILL)
    first.wait()
    assert sorted(job["JobState"] for job in slurm.jobs(toy, "train")) == ["PENDING", "RUNNING", "RUNNING"]
    assert [run["state"] for run in toy.json("status")["runs"]] == ["running"] * 3
    log = toy.folder / "second.log"
    with log.open("w") as stream:
        second = toy.start(*QUICK, stderr=stream)
    toy.wait_for(lambda: log.read_text().count("not submitted again") == 3)
    toy.tell("hold", on=False)
    assert second.wait(600) == 0, log.read_text()
    jobs = slurm.jobs(toy, "train")
    assert len(jobs) == len(toy.ledger()) == 3
    keys = ("TresPerJob", "MinMemoryNode", "TimeLimit", "Partition", "Account")
    assert {tuple(job[key] for key in keys) for job in jobs} == {
        ("gres:gpu:h100:1", "1000M", "00:10:00", "other", "my-project")
    }
    assert not any("TresPerJob" in job for job in slurm.jobs(toy, "translate"))
    assert {
        json.loads(path.read_text())["gpu"] for path in toy.folder.glob("results/train/*/*/model/weights")
    } == {"0", "1"}


def test_only_a_cause_that_can_pass_is_tried_again_and_with_more(slurm, toy):
    """Seed 1 runs into its time limit, seed 2 is killed as the kernel kills for memory, seed 3 has a bug."""
    toy.set("defaults.train.time", "1m")
    for fault in ("hold-1", "greedy-2", "fail-3"):
        toy.tell(fault)
    answer = slurm.attach(toy).call(*QUICK, status=1)
    tries = {
        seed: [
            (job["TimeLimit"], job["MinMemoryNode"])
            for job in slurm.jobs(toy, f"train_wildcards_path_seed{seed}")
        ]
        for seed in (1, 2, 3)
    }
    first = ("00:01:00", "1000M")
    assert tries == {1: [first, ("00:02:00", "1000M")], 2: [first, ("00:01:00", "2000M")], 3: [first]}
    assert {name[:5]: record["resumed"] for name, record in toy.records("train").items()} == {
        "seed1": True,
        "seed2": False,
    }
    assert "failed: train for seed=3" in answer.stderr
    assert {row["seed"] for row in toy.table()} == {"1", "2"}


def in_partition(name):
    return (*QUICK, "--default-resources", f"slurm_partition={name}")


@pytest.mark.xdist_group("harsh")
@pytest.mark.parametrize("mode", ["cancel", pytest.param("requeue", marks=pytest.mark.slow)])
def test_a_preempted_training_goes_on_from_its_checkpoint(harsh, toy, toy_reference, mode):
    toy.tell("hold")
    command = harsh.attach(toy).start(
        *in_partition(mode), "--retries", "0", stderr=subprocess.PIPE, text=True
    )
    toy.wait_for(lambda: len(list(toy.folder.glob("results/train/*/*/model/checkpoint"))) == 3)
    harsh.preempt_everything()
    said = command.communicate(timeout=300)[1]
    assert command.returncode == 0, said
    assert [record["resumed"] for record in toy.records("train").values()] == [True] * 3
    assert [row["score"] for row in toy.table()] == [row["score"] for row in toy_reference.table()]


@pytest.mark.xdist_group("harsh")
def test_memory_grows_up_to_the_limit_and_a_request_beyond_it_is_named(harsh, toy):
    toy.set("factors.seed.levels", [1])
    toy.set("defaults.translate.memory", "2GB")
    toy.tell("greedy-1")
    said = harsh.attach(toy).call(*in_partition("small"), status=1).stderr
    assert len(toy.records("train")) == 1
    assert "failed: translate" in said and "It asked for 2000 MB" in said
    assert harsh.ask("squeue", "--noheader", "--all") == ""


@pytest.mark.slow
@pytest.mark.conda
@pytest.mark.parametrize("mode", ["cancel", "requeue"])
def test_the_demo_ends_with_every_score_though_it_is_preempted(harsh, demo, mode):
    demo.call("prepare")
    command = harsh.attach(demo).start(*in_partition(mode), stderr=subprocess.PIPE, text=True)
    demo.wait_for(lambda: any(demo.folder.glob("results/train/*/*/model/training_state")), 600)
    harsh.preempt_everything()
    said = command.communicate(timeout=1500)[1]
    assert command.returncode == 0, said
    assert len([row for row in demo.table() if row["score"]]) == 96
    assert any(record["resumed"] for record in demo.records("train").values())


@pytest.mark.slow
@pytest.mark.conda
def test_the_demo_stops_alike_locally_on_slurm_and_after_a_kill(slurm, projects, tmp_path):
    found = {}
    for how in ("locally", "killed", "slurm"):
        project = projects(runspread.init(tmp_path / how).parent)
        project.set("factors.seed.levels", [1, 2, 3, 4])
        project.set("stopping", {"factor": "seed", "metric": "sari", "margin": 1})
        if how == "killed":  # it starts with the models of the first look
            models = shutil.ignore_patterns("seed4-*")
            shutil.copytree(
                tmp_path / "locally/results/train", project.folder / "results/train", ignore=models
            )
            process = project.start("run", "--cores", "2")
            project.wait_for(lambda own=project: any(own.folder.glob("results/train/*/seed4-*/log.txt")), 900)
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        slurm.attach(project).call(*QUICK) if how == "slurm" else project.run()
        found[how] = json.loads(project.stored("layout.json").read_text())["stopping"]["looks"]
    assert found["locally"] == found["killed"] == found["slurm"]
    assert {look["runs"] for look in found["locally"]} == {3, 4}
