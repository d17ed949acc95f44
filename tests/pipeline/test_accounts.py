"""What differs between people's accounts, networks and file systems."""

import os
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from runspread.pipeline.engine import conda_mirror
from runspread.store.runs import holding, is_held

MIRROR = "http://127.0.0.1:9/conda"
# Another machine, on a file system whose flock does not reach it.
ELSEWHERE = """
import fcntl, socket, sys
fcntl.flock = lambda *_: None
socket.gethostname = lambda: sys.argv[2]
import _lock
_lock._BEAT_SECONDS, _lock._DEAD_SECONDS = 0.1, 3
"""


def on_node(root, folder, host, code):
    command = [sys.executable, "-c", ELSEWHERE + code, folder, host]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(command, cwd=root / "scripts", text=True, **pipes)


def test_nodes_that_share_no_locks_still_take_turns(root, tmp_path):
    (tmp_path / "count").write_text("0")
    code = """
import time
for _ in range(5):
    with _lock.holding(sys.argv[1]):
        count = int(open(sys.argv[1] + "/count").read())
        time.sleep(0.02)
        with open(sys.argv[1] + "/count", "w") as stream:
            stream.write(str(count + 1))
"""
    nodes = [on_node(root, tmp_path, host, code) for host in ("login1", "login2", "login2", "node3")]
    assert [(node.communicate(), node.returncode)[1] for node in nodes] == [0] * 4
    assert (tmp_path / "count").read_text() == "20"


def test_another_nodes_claim_is_named_and_lapses_when_it_dies(root, tmp_path):
    code = "with _lock.holding(sys.argv[1]):\n    print('in', flush=True)\n    input()"
    first = on_node(root, tmp_path, "login1", code)
    assert first.stdout.readline() == "in\n" and is_held(str(tmp_path))
    second = on_node(root, tmp_path, "login2", code)
    assert "Waiting for a process on login1" in second.stderr.readline()
    first.kill()
    first.communicate()
    assert second.communicate("\n", timeout=60)[0] == "in\n"
    assert os.listdir(tmp_path) == [".lock"]


def test_a_claim_from_before_a_power_cut_holds_nothing_up(tmp_path):
    stale = tmp_path / ".lock@elsewhere@1.1@abc"
    stale.touch()
    os.utime(stale, (time.time() - 100,) * 2)
    with holding(str(tmp_path)):
        assert not stale.exists()


def test_folders_that_snakemake_would_take_for_our_profile_are_left_alone(toy, toy_reference):
    (toy.folder / "default").mkdir()
    (toy.folder / "profiles/default").mkdir(parents=True)
    (toy.folder / "profiles/default/config.yaml").write_text("executor: slurm\n")
    toy.run()
    assert toy.table() == toy_reference.table()


@pytest.fixture
def condarc(tmp_path, monkeypatch):
    monkeypatch.setattr(conda_mirror, "_FILES", [str(tmp_path / ".condarc")])
    for name in ("CONDA_CHANNELS", "CONDA_CHANNEL_ALIAS"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path / ".condarc"


@pytest.mark.parametrize(
    "text",
    [
        f"channel_alias: {MIRROR}/",
        f"custom_channels: {{conda-forge: '{MIRROR}'}}\nchannel_alias: http://127.0.0.1:9/other",
        f"channels: [bioconda, '{MIRROR}/conda-forge/', defaults]",
        f"mirrored_channels: {{conda-forge: ['{MIRROR}/conda-forge']}}\nchannels:",
    ],
)
def test_a_mirror_is_found_however_it_is_set(condarc, text):
    assert conda_mirror.conda_forge(conda_mirror.user_settings()) == "conda-forge"
    condarc.write_text(text)
    assert conda_mirror.conda_forge(conda_mirror.user_settings()) == f"{MIRROR}/conda-forge"


@pytest.fixture
def empty_server():
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

        do_HEAD = do_GET

    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield f"127.0.0.1:{http.server_port}", asked
        http.shutdown()


def test_conda_is_installed_from_the_users_mirror(demo, empty_server, tmp_path):
    address, asked = empty_server
    (tmp_path / ".condarc").write_text(f"custom_channels: {{conda-forge: 'http://me:hush@{address}/m'}}")
    demo.env |= {"CONDARC": str(tmp_path / ".condarc"), "RUNSPREAD_CACHE": str(tmp_path / "cache")}
    demo.env |= {"PATH": os.defpath, "no_proxy": "127.0.0.1"}
    said = demo.run(status=2).stderr
    assert asked and all(path.startswith("/m/conda-forge/") for path in asked)
    assert f"{address}/m/conda-forge" in said and "hush" not in said and "Traceback" not in said


@pytest.mark.conda
def test_a_users_channels_stay_out_of_bundled_environments(toy, empty_server, tmp_path):
    address, asked = empty_server
    (tmp_path / ".condarc").write_text(f"channels: ['http://{address}/mine']\npinned_packages: [python=3.9]")
    toy.env["CONDARC"] = str(tmp_path / ".condarc")
    toy.set("factors.seed.levels", [1])
    toy.set("defaults.postprocess.env", "text-v1")
    said = toy.run("--conda-prefix", tmp_path / "envs").stderr
    assert "Building the environment text-v1 (1 of 1)" in said and asked == []
    assert [record["versions"]["python"] for record in toy.records("postprocess").values()] == ["3.11.17"]
