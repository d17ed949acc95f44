import gzip
import json
import shutil
import statistics
import subprocess
import sys
import tarfile

import pytest
import sacrebleu

import runspread


def test_the_tables_hold_sacrebleus_scores_and_their_spread(toy_reference):
    folder, scores = toy_reference.folder, toy_reference.table()
    files = {row["eval_id"]: folder / row["output_file"] for row in toy_reference.table("runs.tsv")}
    references = [(folder / "test.ref").read_text().splitlines()]
    bleu = [row for row in scores if row["metric"] == "bleu"]
    assert list(scores[0]) == [
        *("eval_id", "model_id", "output_id", "test_set", "seed", "cleanup"),
        *("metric", "score", "n_segments", "signature"),
    ]
    assert len(bleu) == 6
    for row in bleu:
        expected = sacrebleu.corpus_bleu(
            files[row["eval_id"]].read_text().splitlines(), references, force=True
        )
        assert float(row["score"]) == pytest.approx(expected.score, abs=1e-9)
    raw = [float(row["score"]) for row in bleu if row["cleanup"] == "raw"]
    wanted = ("bleu", "cleanup=raw", "arbitrary")
    (line,) = [
        r for r in toy_reference.table("summary.tsv") if (r["metric"], r["system"], r["varied"]) == wanted
    ]
    assert [float(line[x]) for x in ("n", "mean", "sd")] == pytest.approx(
        [3, statistics.mean(raw), statistics.stdev(raw)]
    )
    assert (
        len(gzip.decompress(toy_reference.stored("segments.tsv.gz").read_bytes()).splitlines()) == 1 + 12 * 12
    )


def test_a_moved_study_runs_no_job_and_a_new_seed_trains_alone(done):
    again = done.run()
    assert "Nothing to be done" in again.stderr
    assert "3 models: 3 already exist, 0 to make" in again.stderr
    assert "Copying the source" in again.stdout
    shutil.rmtree(done.folder / "results/data")
    done.set("factors.seed.levels", [2, 3, 4])
    done.run()
    assert [name[:5] for name in done.ledger()[3:]] == ["seed4"]
    assert {row["seed"] for row in done.table()} == {"2", "3", "4"}


def test_a_new_label_rewrites_the_tables_alone_and_stays_text(done):
    label = '<script>"a_b" & 50% $(touch x)'
    done.set("factors.cleanup.levels", {label: {"steps": []}})
    assert "evaluate" not in done.run("--show-log").stderr.split("Job stats")[1].split("total")[0]
    assert {row["cleanup"] for row in done.table()} == {label}
    assert '<script>"a_b"' not in done.stored("report.html").read_text()
    assert len(list(done.folder.glob("results/studies/toy/.plan-*"))) == 1


def test_snakemake_itself_exits_with_2_on_a_bad_study(toy, root):
    toy.set("defaults.train.epochs", 3)
    command = [
        sys.executable,
        "-m",
        "snakemake",
        "-s",
        root / "Snakefile",
        "-c1",
        "--config",
        "study=study.yaml",
    ]
    answer = subprocess.run(command, capture_output=True, text=True)
    assert answer.returncode == 2
    assert "defaults.train.epochs: unknown key" in answer.stderr
    assert "Traceback" not in answer.stderr


def test_one_failed_seed_costs_only_itself(toy, toy_reference):
    toy.tell("fail-2")
    answer = toy.run(status=1)
    (failure,) = toy.json("status")["runs"]
    assert (failure["state"], failure["levels"]) == ("failed", {"seed": "2"})
    assert "the loss became NaN" in failure["cause"]
    assert "the loss became NaN" in (toy.folder / failure["log"]).read_text()
    assert "failed: train for seed=2" in answer.stderr
    page = toy.stored("report.html").read_text()
    assert "seed=2" in page[: page.index("<table")]
    assert failure["log"] in page
    assert {row["seed"] for row in toy.table()} == {"1", "3"}
    toy.tell("fail-2", on=False)
    toy.run()
    assert [name[:5] for name in toy.ledger()[3:]] == ["seed2"]
    assert toy.table() == toy_reference.table()


@pytest.mark.parametrize(
    ("fault", "status", "message"),
    [
        ("fail", 1, "exited with status 1. It last said: the loss became NaN"),
        ("short", 1, "gave 11 lines for the 12 lines"),
        ("deaf", 0, "Levels 1, 2 of 'seed' gave the same output"),
    ],
)
def test_a_script_that_misbehaves_gets_a_message(toy, fault, status, message):
    toy.set("factors.seed.levels", [1, 2])
    toy.tell(fault)
    answer = toy.run(status=status)
    assert message in answer.stderr
    assert "Traceback" not in answer.stderr
    assert toy.stored("report.html").exists()


def test_arguments_stay_arguments_and_only_a_line_feed_ends_a_line(toy):
    awkward = "a b; touch gotcha $(touch gotcha) `x` 'q' \"r\" {not} *"
    toy.set("factors.seed.levels", [1])
    toy.set(
        "defaults.train.command",
        ["python", "toy.py", "train", "{seed}", "{model}", "{text}", "{{x}}={rates}", "{rates}"],
    )
    toy.set("defaults.train.options", {"text": awkward, "rates": [0.5, 2]})
    source = toy.folder / "test.src"
    source.write_text(source.read_text().replace("large", "la\u2028r\x85g\x0ce"), encoding="utf-8")
    toy.run()
    (weights,) = toy.folder.glob("results/train/*/*/model/weights")
    assert json.loads(weights.read_text())["arguments"] == [awkward, "{x}=0.5,2", "0.5", "2"]
    assert not (toy.folder / "gotcha").exists()
    assert {row["n_segments"] for row in toy.table()} == {"12"}


def test_lines_that_an_incidental_factor_changes_are_counted(toy):
    code = (
        "import sys; open(sys.argv[1], 'w').write('b\\n' * int(sys.argv[2]) + 'a\\n' * (12 - "
        "int(sys.argv[2])))"
    )
    toy.set("defaults.translate", {"command": ["python", "-c", code, "{output}", "{batch}"]})
    batch = {"class": "incidental", "stage": "translate", "setting": "options.batch", "levels": [1, 8]}
    toy.set("factors", {"batch": batch})
    assert "7 of 12 lines differ between 8 and 1" in toy.run().stderr
    assert len(toy.ledger()) == 1


def test_a_command_can_report_scores_with_no_data(toy):
    code = (
        "import json, sys; json.dump(dict(accuracy=90 + int(sys.argv[1]), hit=[1, 0, 1, 1]), "
        "open(sys.argv[2], 'w'))"
    )
    train = {"toolkit": "command", "command": ["python", "-c", code, "{seed}", "{scores}"]}
    toy.set("data", ...)
    toy.set("defaults", {"train": train, "evaluate": {"metrics": ["accuracy", "hit"]}})
    toy.set("factors.cleanup", ...)
    toy.run()
    assert [float(row["score"]) for row in toy.table()] == [91, 0.75, 92, 0.75, 93, 0.75]


def test_existing_outputs_need_no_training(tmp_path, projects):
    project = projects(runspread.init(tmp_path, "outputs").parent)
    data = project.folder / "data"
    shutil.copy(data / "small.seed1.txt", data / "small.seed2.txt")
    (data / "large.seed3.txt").unlink()
    project.env["RUNSPREAD_CACHE"] = str(tmp_path / "cache")
    answer = project.run()
    assert "no output file for: system=large, seed=3" in answer.stderr
    assert "Levels 1, 2 of 'seed' gave the same output" in answer.stderr
    assert len({row["model_id"] for row in project.table()}) == 5
    assert not (tmp_path / "cache").exists()
    (data / "large.seed1.txt").write_text("one line\n")
    assert "large.seed1.txt has 1 lines, but its test set has 200" in project.run(status=2).stderr


def test_a_version_that_contradicts_its_pin_fails_the_run(done, root):
    folder = next(done.folder.glob("results/evaluate/*/seed1-*"))
    job = json.loads((folder / "job.json").read_text())
    job["environment"]["pins"]["sacrebleu"] = "1.5.1"
    (folder / "job.json").write_text(json.dumps(job))
    (folder / "done.json").unlink()
    (folder / ".done.json").unlink()
    worker = [
        sys.executable,
        root / "scripts/work.py",
        root / "scripts/scorers/builtin.py",
        "score",
        folder / "job.json",
    ]
    answer = subprocess.run(worker, capture_output=True, text=True)
    assert answer.returncode == 1
    assert f"sacrebleu is pinned to 1.5.1 but {sacrebleu.__version__} was found" in answer.stderr
    assert not (folder / "done.json").exists()


def test_provenance_traces_a_score_and_keeps_no_secret(toy):
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for words in (["init", "-q"], ["add", "study.yaml"], ["commit", "-qm", "study"]):
        subprocess.run([*git, *words], check=True)
    commit = subprocess.check_output(["git", "rev-parse", "HEAD"], text=True).strip()
    toy.set("factors.seed.levels", [1, 2])
    toy.env["HF_TOKEN"] = "hush-hush-1234"
    toy.run()
    first, *_, last = toy.table()
    chain = runspread.provenance(first["eval_id"])
    (model,) = [run for run in chain["runs"] if run["stage"] == "train"]
    assert model["origin"]["git"] == {"commit": commit, "dirty": True}
    assert (model["settings"]["seed"], model["versions"]["sacrebleu"]) == (1, sacrebleu.__version__)
    assert float(first["score"]) in [entry["score"] for entry in chain["scores"]]
    digest = subprocess.check_output(["sha256sum", "train.src"], text=True).split()[0]
    assert digest in toy.call("provenance", first["eval_id"]).stdout
    differences = runspread.provenance(first["eval_id"], last["eval_id"])["differences"]
    assert {(d["class"], d["factor"]) for d in differences if d["factor"]} == {
        ("arbitrary", "seed"),
        ("methodological", "cleanup"),
    }
    assert not [p for p in toy.folder.glob("results/**/*") if p.is_file() and b"hush-hush" in p.read_bytes()]


def test_verify_tells_a_repeat_from_a_difference_and_sees_a_changed_file(done):
    assert done.json("verify", "--sample", "1")["same"]
    done.tell("unseeded")
    (chain,) = done.json("verify", "--sample", "1", status=1)["chains"]
    stages = {stage["stage"]: stage for stage in chain["stages"]}
    assert [stages[name]["same"] for name in ("data", "train", "translate", "evaluate")] == [
        True,
        False,
        False,
        False,
    ]
    assert 1 <= stages["translate"]["lines"] <= 12
    assert stages["evaluate"]["points"]["bleu"] != 0
    output = done.table("runs.tsv")[0]["output_file"]
    (done.folder / output).write_text("edited\n")
    assert runspread.verify(sample=0)["changed"] == [output]


def test_a_truncated_output_is_not_scored(done):
    output = done.folder / done.table("runs.tsv")[0]["output_file"]
    output.write_bytes(output.read_bytes()[:-9])
    done.set("defaults.evaluate.metrics", ["chrf"])
    assert "is missing or has changed since it was made" in done.run(status=1).stderr
    assert len(done.table()) == 5


def test_a_colleague_rebuilds_every_table_from_a_pack(done, tmp_path):
    with tarfile.open(runspread.pack()) as archive:
        assert not [name for name in archive.getnames() if "/model" in name or name.endswith("target.txt")]
    subprocess.run(["tar", "-xzf", archive.name, "-C", tmp_path, "--one-top-level=colleague"], check=True)
    folder = tmp_path / "colleague/toy/results/studies/toy"
    tables = [path.name for path in folder.glob("*.tsv*")]
    for name in tables:
        (folder / name).unlink()
    assert runspread.rebuild(tmp_path / "colleague/toy") == [folder]
    assert len(tables) == 7
    assert all((folder / name).read_bytes() == done.stored(name).read_bytes() for name in tables)


def test_only_clean_deletes_and_only_what_no_study_uses(done):
    done.set("factors.seed.levels", [1, 2])
    assert runspread.clean()["unused"] == []  # the stored tables still show seed 3
    done.run("--forceall")
    assert len(done.ledger()) == 3
    unused = [run["folder"] for run in runspread.clean()["unused"]]
    assert {folder.split("/")[-1][:5] for folder in unused} == {"seed3"}
    assert len(done.records("train")) == 3
    runspread.clean(delete=True)
    assert sorted(name[:5] for name in done.records("train")) == ["seed1", "seed2"]
    assert done.plan().missing() == []


def test_each_released_format_opens_and_retrains_nothing(root, tmp_path, projects):
    stored = sorted((root / "tests/pipeline/stored").iterdir())
    assert stored
    for folder in stored:
        project = projects(shutil.copytree(folder, tmp_path / folder.name))
        before = [(row["model_id"], row["metric"], float(row["score"])) for row in project.table()]
        assert runspread.summarise(project.stored("scores.tsv").parent)["groups"]
        project.run()  # which scores again where runspread's own Python is another than the release's
        assert project.ledger() == []
        assert project.json("verify", "--sample", "0")["changed"] == []
        after = [
            (row["model_id"], row["metric"], pytest.approx(float(row["score"]))) for row in project.table()
        ]
        assert before == after
