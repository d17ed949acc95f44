import gzip
import itertools
import json
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def expected():
    return lambda name: pd.read_csv(Path(__file__).with_name("expected") / f"{name}.csv")


@pytest.fixture(scope="session")
def long_table():
    """From each system's runs × items to the table that a user would have."""

    def make(**systems):
        return pd.DataFrame(
            {"system": name, "run": run, "item": item + 1, "score": score}
            for name, runs in systems.items()
            for (run, item), score in np.ndenumerate(np.asarray(runs, dtype=float))
        )

    return make


@pytest.fixture(scope="session")
def simulation(root):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(root / "benchmarks")
        patch.setenv("OPENBLAS_NUM_THREADS", "1")
        return runpy.run_path(str(root / "benchmarks/error_rates.py"))


@pytest.fixture
def study(tmp_path):
    """A finished study of 2 sizes × 4 seeds × 2 clean-ups × 2 scorers, on a test and a dev set.

    `big` adds 3, `tidy` adds 1, and the scorer changes nothing but the signature.
    """
    random = np.random.default_rng(5)
    folder = tmp_path / "results/studies/toy"
    folder.mkdir(parents=True)
    scores, segments = [], []
    for test_set in ("test", "dev"):
        difficulty = random.normal(40, 8, 30)
        for size, seed in itertools.product(("small", "big"), "1234"):
            model = difficulty + 3 * (size == "big") + random.normal(0, 1) + random.normal(0, 1, 30)
            for cleanup in ("raw", "tidy"):
                values = model + (cleanup == "tidy") * random.normal(1, 0.2, 30)
                for scorer in ("new", "old"):
                    ids = [f"{size}{seed}", cleanup + test_set, scorer]
                    key = {"eval_id": "-".join(ids), "metric": "rouge1"}
                    scores.append(
                        key
                        | {"model_id": ids[0], "output_id": "-".join(ids[:2]), "test_set": test_set}
                        | {"size": size, "seed": seed, "cleanup": cleanup, "scorer": scorer}
                        | {"score": values.mean(), "signature": f"rouge1:scorer={scorer}"}
                    )
                    segments += [
                        key | {"segment": i, "score": v, "stats": ""} for i, v in enumerate(values, 1)
                    ]
    factors = [
        ("size", "methodological", "train", "small"),
        ("seed", "arbitrary", "train", "1"),
        ("cleanup", "methodological", "postprocess", "raw"),
        ("scorer", "incidental", "evaluate", "new"),
    ]
    pd.DataFrame(scores).to_csv(folder / "scores.tsv", sep="\t", index=False)
    pd.DataFrame(segments).to_csv(folder / "segments.tsv.gz", sep="\t", index=False)
    pd.DataFrame(factors, columns=["name", "class", "stage", "baseline"]).to_csv(
        folder / "factors.tsv", sep="\t", index=False
    )
    sources = "".join(f"test\t{i}\t{'word ' * i}.\n" for i in range(1, 31))
    (folder / "sources.tsv.gz").write_bytes(gzip.compress(f"test_set\tsegment\tsource\n{sources}".encode()))
    (folder / "manifest.json").write_text(json.dumps({"format": 1, "name": "toy"}))
    return folder
