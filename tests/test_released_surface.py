"""What a program can rely on, as one list of names for each command. Losing one of them fails.

To record a release, run this file with that release's Python: `python THIS_FILE > released_surface.json`.
"""

import inspect
import json
import re
import subprocess
import sys
import tempfile
from contextlib import chdir, redirect_stdout
from io import StringIO
from pathlib import Path

import runspread
from runspread.cli import main

TEXTS = "--source data/test.complex --references data/test.simple.0"
STUDY = "results/studies/own-command"
CALLS = [
    "status",
    "provenance {0}",
    "provenance {0} {1}",
    "verify --sample 1 --cores 2",
    "clean",
    f"score data/test.simple.1 {TEXTS} --metric sari --metric bleu --per-sentence",
    f"explain data/test.simple.1 {TEXTS} --metric bleu --published 50.0",
    f"explain data/test.simple.1 {TEXTS} --metric bleu --metric bleu:lowercase=true",
    "analogy vectors.txt questions.txt --per-question",
    f"summarise {STUDY}",
    f"summarise {STUDY} --by pairs",
    f"compare {STUDY} --depends-on length",
    "compare table.csv --baseline a --dev dev --depends-on prompt",
    f"power {STUDY}",
    f"rank {STUDY}",
    "fit table.csv --formula score~system+(1|seed) --null score~1+(1|seed)",
    f"report {STUDY} --paper paper",
    "popovic2023",
]


def keys(value, path=""):
    if isinstance(value, list):
        return {key for item in value for key in keys(item, path)}
    items = value.items() if isinstance(value, dict) else ()
    return {found for key, item in items for found in (f"{path}.{key}", *keys(item, f"{path}.{key}"))}


def printed(*words):
    with redirect_stdout(StringIO()) as stream:
        try:
            assert main(words) == 0, words
        except SystemExit as stop:
            assert stop.code == 0, words
    return stream.getvalue()


def arguments(function):
    for position, given in enumerate(inspect.signature(function).parameters.values()):
        if given.kind == given.POSITIONAL_OR_KEYWORD:
            yield f"argument {position}: {given.name}"
        yield f"argument {given.name}" + ("" if given.default is given.empty else f"={given.default!r}")


def write_inputs():
    runspread.init(".", "own-command")
    run = [sys.executable, "-m", "runspread", "run", "--cores", "2"]
    subprocess.run(run, check=True, capture_output=True)
    Path("vectors.txt").write_text("4 2\nman 1 0\nking 1 1\nwoman 0.9 0.1\nqueen 0.9 1.1\n")
    Path("questions.txt").write_text(": royal\nman king woman queen\n")
    rows = [
        f"{system},{prompt},{seed},{(seed * 7 + ord(prompt) * ord(system)) % 11 + seed},{seed % 3}\n"
        for system in "ab"
        for prompt in "xy"
        for seed in range(4)
    ]
    Path("table.csv").write_text("system,prompt,seed,score,dev\n" + "".join(rows))


def surface():
    write_inputs()
    found = {name: set() for name in runspread.__all__}
    for name in found:
        if inspect.isfunction(function := getattr(runspread, name)):
            flags = re.findall(r"^  (?:-\w, )?(--[\w-]+)", printed(name, "--help"), re.M)
            found[name] = {*arguments(function), *flags}
    header, *rows = (line.split("\t") for line in Path(STUDY, "scores.tsv").read_text().splitlines())
    ids = [row[header.index("eval_id")] for row in (rows[0], rows[-1])]
    for call in CALLS:
        name, *words = call.format(*ids).split()
        result = keys(json.loads(printed(name, *words, "--json")))
        found[name] |= {f"key {key}" for key in result if not re.search(r"\.(versions|hardware)\.", key)}
    for path in [*Path(STUDY).glob("*.[ct]sv"), *Path("paper").glob("*.csv")]:
        columns = re.split("[\t,]", path.read_text(encoding="utf-8-sig").splitlines()[0])
        found[path.as_posix()] = set(columns)
    found["files"] = {path.as_posix() for folder in (STUDY, "paper") for path in Path(folder).glob("[!.]*")}
    schema = json.loads(next(Path().glob("*.schema.json")).read_text())
    found["study keys"] = {
        match[1] for key in keys(schema) if (match := re.search(r"properties\.(\w+)$", key))
    }
    return {name: sorted(names) for name, names in sorted(found.items())}


def test_nothing_of_the_last_release_is_lost(tmp_path, monkeypatch):
    released = json.loads(Path(__file__).with_name("released_surface.json").read_text())
    monkeypatch.chdir(tmp_path)
    now = surface()
    assert released.keys() - now.keys() == set()
    assert [(name, lost) for name in released for lost in released[name] if lost not in now[name]] == []


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        print(json.dumps(surface(), indent=1))
