"""What every toolkit must do, in its real environment. To add a toolkit, add it to SYSTEMS."""

import fnmatch
import subprocess
import time
from pathlib import Path

import pytest
import sacrebleu
import yaml

from runspread.pipeline.adapters import TOOLKITS

pytestmark = pytest.mark.xdist_group("contract")

HERE = Path(__file__).resolve().parent
DEMO = HERE.parents[1] / "resources" / "demo"
SENTENCES = 60
RESPACED = "The  merchant\u2028(a newcomer)\rrepaired\x0cthe bicycle."  # the first test sentence
# Model-written lines that trip decoders: empty, blank, spaced, broken by other than \n, unknown, too long.
AWKWARD = ["", " \t", RESPACED, "Ωμέγα ☃ a|b <unk>", "the car " * 70]

# 450 is no multiple of 200, so the last checkpoint is not a regular one.
SCHEDULE = {"updates": 450, "checkpoint_interval": 200, "learning_rate": 0.005}
TRANSFORMER = {
    **SCHEDULE,
    **{"layers": 1, "size": 48, "heads": 4, "feed_forward": 96, "warmup": 50, "batch_words": 512},
    **{"dropout": 0.02, "label_smoothing": 0},
}
LSTM = {
    **SCHEDULE,
    **{"toolkit": "opennmt", "layers": 1, "size": 48, "dropout": 0.02, "batch_sentences": 32},
    **{"optimiser": "adam", "learning_rate": 0.01},
    # With the paper's attention and initialisation, so small a model needs far more updates.
    "options": {"global_attention": "mlp", "param_init": 0, "param_init_glorot": True},
}
BPE = {"bpe": {"merges": 500}}
SYSTEMS = {
    "sockeye3-torch113": {**BPE, "train": {**TRANSFORMER, "toolkit": "sockeye3"}},
    "sockeye3-torch111": {**BPE, "train": {**TRANSFORMER, "toolkit": "sockeye3", "env": "sockeye3-torch111"}},
    "sockeye3-torch29": {**BPE, "train": {**TRANSFORMER, "toolkit": "sockeye3", "env": "sockeye3-torch29"}},
    "sockeye1": {**BPE, "train": {**TRANSFORMER, "toolkit": "sockeye1"}},
    "lstm": {"entities": {"tagger": "spacy"}, "train": LSTM},
    "lstm-torch29": {"train": {**LSTM, "env": "opennmt2-torch29"}},
    "lstm-w2v": {
        "embed": {"pretrained": str(DEMO.parent / "popovic2023-small" / "stand-in-vectors.txt"), "size": 24},
        "train": LSTM,
    },
    "huggingface": {
        "train": {**SCHEDULE, "toolkit": "huggingface", "folder": "bart", "batch_sentences": 32, "warmup": 50}
        | {"options": {"dropout": 0.02}}
    },
}
SYSTEMS["huggingface5"] = {"train": SYSTEMS["huggingface"]["train"] | {"env": "huggingface5-torch29"}}
RUNS = {"first": {}, "again": {"repeat": 2}, "other-seed": {"seed": 0}}
DECODINGS = {
    "usual": {},
    "second": {"rank": 2},
    "greedy-last": {"beam": 1, "batch_size": 1, "checkpoint": "last"},
    "by-metric": {"checkpoint": "metric", "checkpoint_metric": "bleu"},
}


def lines(path, count=None):
    return path.read_text(encoding="utf-8").split("\n")[:-1][:count]


def bleu(outputs, *references):
    return sacrebleu.corpus_bleu(outputs, references).score


@pytest.fixture(scope="module")
def finished(study, request):
    """Runs each system's study once."""
    made = {}

    def get(name):
        if name not in made:
            defaults = SYSTEMS[name] | {"translate": {"beam": 3}}
            made[name] = own = study(
                data={
                    "dev": {"source": f"{DEMO}/dev.complex", "target": f"{DEMO}/dev.simple", "lines": "1-30"},
                    "test": {"source": "source.txt", "references": "reference.txt"},
                },
                defaults=defaults | {"evaluate": {"metrics": "bleu", "env": "installed"}},
                factors={
                    "run": {"class": "arbitrary", "stage": "train", "levels": RUNS},
                    "decoding": {"class": "methodological", "stage": "translate", "levels": DECODINGS},
                },
                design="one-at-a-time",
            )
            for file, demo, more in [
                ("source.txt", "test.complex", AWKWARD),
                ("reference.txt", "test.simple.0", ["The car."] * len(AWKWARD)),
            ]:
                (own.folder / file).write_bytes(
                    "\n".join([*lines(DEMO / demo, SENTENCES), *more, ""]).encode()
                )
            if name.startswith("huggingface"):
                python, _ = request.getfixturevalue("t5")
                corpus = [DEMO / "train.complex", DEMO / "train.simple"]
                subprocess.run([python, HERE / "tiny_bart.py", own.folder / "bart", *corpus], check=True)
            own.toolkit, own.name = TOOLKITS[defaults["train"]["toolkit"]], name
            own.run()
        return made[name]

    return get


def _marks(name):
    return [pytest.mark.conda] if name == "sockeye3-torch113" else [pytest.mark.conda, pytest.mark.slow]


@pytest.fixture(scope="module", params=[pytest.param(name, marks=_marks(name)) for name in SYSTEMS])
def system(request, finished):
    return finished(request.param)


def model(system, run="first"):
    return system.folder / system.row(run=run, decoding="usual")["model_dir"]


def decodings(system, **wanted):
    """The runs that decoded with the first model and with these settings."""
    jobs = {run: system.read(run, "job") for run in system.runs("translate")}
    own = [
        run for run, job in jobs.items() if system.folder / job["inputs"]["model"] == model(system) / "model"
    ]
    return [run for run in own if wanted.items() <= jobs[run]["settings"].items()]


def test_every_bundled_toolkit_is_under_contract():
    decoders = {name for name, toolkit in TOOLKITS.items() if toolkit.translate and toolkit.trains} - {
        "command"
    }
    assert decoders == {system["train"]["toolkit"] for system in SYSTEMS.values()}


def test_learns_the_demo_task(system):
    references = [lines(DEMO / f"test.simple.{number}", SENTENCES) for number in range(4)]
    copying = bleu(lines(DEMO / "test.complex", SENTENCES), *references)
    learned = bleu(system.output(run="first", decoding="usual")[:SENTENCES], *references)
    print(f"{system.name}: BLEU {learned:.1f}; copying the source has {copying:.1f}")
    assert learned > copying + 20
    assert system.read(model(system))["details"]["parameters"] > 10_000


def test_the_same_seed_repeats_its_bytes_and_another_does_not(system):
    def weights(run):
        checksums = system.read(model(system, run))["checksums"]
        return {
            f: c for f, c in checksums.items() if any(fnmatch.fnmatch(f, w) for w in system.toolkit.weights)
        }

    assert model(system) != model(system, "again")
    assert len(weights("first")) >= 3
    assert weights("first") == weights("again")
    assert not set(weights("first").values()) & set(weights("other-seed").values())
    assert system.output(run="first", decoding="usual") == system.output(run="again", decoding="usual")


@pytest.mark.parametrize("decoding", DECODINGS)
def test_gives_one_line_for_each_line(system, decoding):
    output = system.output(run="first", decoding=decoding)
    assert len(output) == SENTENCES + len(AWKWARD)
    assert output[SENTENCES : SENTENCES + 2] == ["", ""]
    assert output[SENTENCES + 2] == output[0] != ""


def test_decoding_choices_reuse_the_model(system):
    assert len(system.runs("train")) == len(RUNS)
    first, second = (system.output(run="first", decoding=name)[:SENTENCES] for name in ("usual", "second"))
    assert sum(a != b for a, b in zip(first, second, strict=True)) > 0.8 * SENTENCES
    # The second may well score higher, but it is the first that greedy search comes close to.
    greedy = system.output(run="first", decoding="greedy-last")[:SENTENCES]
    assert 30 < bleu(second, greedy) < bleu(first, greedy)


def test_a_decoding_is_the_same_alone_as_after_others_in_one_process(system):
    shared = [
        run
        for run in decodings(system)
        if system.read(run, "job")["settings"]["checkpoint"] in ("perplexity", "last")
    ]
    last = max(shared, key=lambda run: (run / "done.json").stat().st_mtime_ns)
    assert sum((run / "launch.log").exists() for run in shared) == (1 if system.toolkit.shares_process else 3)
    folder, command = system.variant(last, system.toolkit.worker, "predict", "alone")
    subprocess.run(command, cwd=system.folder, check=True)
    assert system.read(folder)["checksums"] == system.read(last)["checksums"]


def test_a_line_of_a_batch_is_what_it_would_be_alone(system):
    """Padding changes the order of sums, which can tip a close choice."""
    (run,) = decodings(system, checkpoint="perplexity", rank=1, batch_size=32)
    folder, command = system.variant(run, system.toolkit.worker, "predict", "single", batch_size=1)
    subprocess.run(command, cwd=system.folder, check=True)
    batched, alone = lines(run / "output.txt"), lines(folder / "output.txt")
    assert len(set(alone)) > 0.8 * SENTENCES
    assert sum(a != b for a, b in zip(batched, alone, strict=True)) <= 2


def test_each_checkpoint_rule_chooses_its_checkpoint(system):
    def chosen(rule):
        (run,) = decodings(system, checkpoint=rule, rank=1)
        return system.read(run)["details"]["checkpoint"]

    kept = {
        c["checkpoint"]: c["dev_perplexity"] for c in system.read(model(system))["details"]["checkpoints"]
    }
    assert len(kept) == 3 and 1 < min(kept.values()) < kept[min(kept)]
    assert chosen("perplexity") == min(kept, key=kept.get)
    assert chosen("last") == max(kept)
    (each,) = decodings(system, checkpoint="each")
    source = system.folder / system.read(each, "job")["inputs"]["source"]
    assert [line.replace("@@ ", "") for line in lines(source)] == lines(DEMO / "dev.complex", 30)
    scores = {
        one["checkpoint"]: bleu([x.replace("@@ ", "") for x in one["lines"]], lines(DEMO / "dev.simple", 30))
        for one in system.read(each, "outputs")
    }
    assert scores.keys() == kept.keys()
    assert scores[chosen("metric")] == max(scores.values())


def test_goes_on_from_its_last_checkpoint(system):
    folder, command = system.variant(
        model(system), system.toolkit.worker, "train", "resumed", updates=120, checkpoint_interval=20
    )

    def saved():
        files = [path for path in folder.rglob("*") if "00000" not in path.name]  # Sockeye's initial weights
        found = [f for f in files for w in system.toolkit.weights if fnmatch.fnmatch(f, f"{folder}/{w}")]
        return sorted(found, key=lambda path: path.stat().st_mtime_ns)

    with subprocess.Popen(command, cwd=system.folder) as worker:
        while worker.poll() is None and len(saved()) < 2:
            time.sleep(0.01)
        time.sleep(0.05)
        worker.kill()
    assert not (folder / "done.json").exists()
    first = saved()[0]
    written = first.stat().st_mtime_ns
    subprocess.run(command, cwd=system.folder, check=True)
    record = system.read(folder)
    assert record["resumed"] and first.stat().st_mtime_ns == written
    perplexities = [checkpoint["dev_perplexity"] for checkpoint in record["details"]["checkpoints"]]
    assert len(perplexities) == 6 and perplexities[-1] < perplexities[1]


def test_never_falls_back_to_the_cpu(system, monkeypatch):
    """A scheduler has promised a GPU, so it is the toolkit itself that must find none."""
    monkeypatch.setenv("RUNSPREAD_ALLOCATED", "1")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "99")
    assert "GPU" in system.failure(model(system), system.toolkit.worker, "train", device="cuda")


@pytest.mark.parametrize("value", [3, False])
def test_names_an_option_that_it_does_not_have(system, value):
    message = system.failure(model(system), system.toolkit.worker, "train", options={"zeal": value})
    assert "zeal" in message and "'options'" in message


@pytest.mark.conda
def test_a_false_option_reaches_sockeye_or_is_refused(finished):
    system = finished("sockeye3-torch113")
    arguments = model(system), system.toolkit.worker, "train"
    folder, command = system.variant(*arguments, "false", updates=2, options={"tf32": False, "amp": False})
    subprocess.run(command, cwd=system.folder, check=True)
    usual, given = (yaml.safe_load((f / "model/args.yaml").read_text()) for f in (model(system), folder))
    assert (usual["tf32"], given["tf32"], given["amp"]) == (True, False, False)
    assert "'optimizer' is no switch" in system.failure(*arguments, options={"optimizer": False})


def test_trains_with_deterministic_algorithms_alone(system):
    """On the CPU, which shows only that the switch reaches the toolkit without harm."""
    folder, command = system.variant(
        model(system), system.toolkit.worker, "train", "exact", updates=2, deterministic=True
    )
    subprocess.run(command, cwd=system.folder, check=True)
    assert system.read(folder)["details"]["checkpoints"]


@pytest.mark.conda
@pytest.mark.slow
def test_the_same_settings_give_sockeye_1_and_3_the_same_parameters(finished):
    old, new = finished("sockeye1"), finished("sockeye3-torch113")
    assert old.read(model(old))["details"]["parameters"] == new.read(model(new))["details"]["parameters"]
