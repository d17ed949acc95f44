import importlib.util
import subprocess
import sys
from importlib.metadata import distribution

import numpy as np
import pytest
import yaml

import runspread


@pytest.fixture(scope="session")
def gensim_data():
    """The folder of test files that gensim ships."""
    return distribution("gensim").locate_file("gensim/test/test_data")


@pytest.fixture(scope="session")
def worker(root):
    """Loads a worker's file as a module."""

    def load(name):
        path, before = root / "scripts" / name, list(sys.path)
        sys.path[:0] = [str(root / "scripts"), str(path.parent)]
        spec = importlib.util.spec_from_file_location(f"worker_{path.stem}", path)
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        sys.path[:] = before
        return module

    return load


@pytest.fixture(scope="session")
def write_vectors():
    def write(path, words, matrix, binary=False):
        matrix = np.asarray(matrix, dtype="<f4")
        rows = [row.tobytes() if binary else " ".join(map(repr, row.tolist())).encode() for row in matrix]
        lines = [word.encode() + b" " + row + b"\n" for word, row in zip(words, rows, strict=True)]
        path.write_bytes(b"%d %d\n" % matrix.shape + b"".join(lines))
        return path

    return write


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """The folder of a finished study: the example, cut down to two seeds of each model."""
    folder = tmp_path_factory.mktemp("trained")
    path = runspread.init(folder, example="word-vectors")
    study = yaml.safe_load(path.read_text(encoding="utf-8"))
    study["factors"] = {name: study["factors"][name] for name in ("model", "seed", "limit")}
    study["factors"]["seed"]["levels"] = [1, 2]
    study["factors"]["limit"]["levels"] = ["all", 500]  # at which some questions are skipped
    study["defaults"]["train"]["epochs"] = 3
    path.write_text(yaml.safe_dump(study, sort_keys=False), encoding="utf-8")
    subprocess.run([sys.executable, "-m", "runspread", "run", "--cores", "1"], cwd=folder, check=True)
    return folder
