"""Time `runspread score` beside sacreBLEU, and beside EASSE where it is installed.

    python benchmarks/scoring.py

Every contestant is timed as a whole process. RUNSPREAD_EASSE_ENV names the folder of an environment
that has EASSE. The test set is TurkCorpus. The outputs are published ones with seeded edits to their words,
so that they share few whole lines. The run fails if the tools disagree on a score.
"""

import argparse
import json
import os
import platform
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from runspread import catalogue, named_sets
from runspread.display import format_table
from runspread.text import read_lines

SYSTEMS = ("ACCESS", "BTRLTS", "DMASS-DCSS", "Dress-Ls", "EditNTS", "NTS-SARI", "PBMT-R", "SBMT-SARI", "UNMT")
OUTPUTS = "feralvam/easse/easse/resources/data/system_outputs/turkcorpus/test"
BIN = Path(sys.executable).parent

PEER = """
import json, sys, time
def read(path):
    with open(path, encoding="utf-8") as stream:
        return [line.strip() for line in stream]
source, references, outputs = read(sys.argv[1]), [read(path) for path in sys.argv[2:10]], sys.argv[10:]
"""
SACREBLEU = f"""{PEER}
from sacrebleu.metrics import BLEU
bleu = BLEU(references=references, force=True)
print(json.dumps([bleu.corpus_score(read(path), None).score for path in outputs]))
"""
EASSE = f"""{PEER}
from easse.bleu import corpus_bleu
from easse.sari import corpus_sari
wall, cpu = time.perf_counter(), time.process_time()
scores = [(corpus_sari(source, o, references), corpus_bleu(o, references)) for o in map(read, outputs)]
print(json.dumps([time.perf_counter() - wall, time.process_time() - cpu, scores]))
"""


class Timing(NamedTuple):
    wall: float
    cpu: float
    megabytes: float
    printed: str


def timed(*command: object) -> Timing:
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=out, stderr=err)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        if process.returncode:
            sys.exit(f"{command[0]} failed:\n{err.read()}")
        megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        return Timing(wall, usage.ru_utime + usage.ru_stime, megabytes, out.read())


def race(commands: list[list[object]], repeats: int) -> list[Timing]:
    """Each command's run of median wall time. They take turns, so that a busy spell slows them alike."""
    rounds = [[timed(*command) for command in commands] for _ in range(repeats)]
    return [sorted(runs)[repeats // 2] for runs in zip(*rounds, strict=True)]


def edited(line: str, vocabulary: list[str], rng: random.Random) -> str:
    words = line.split()
    if words:
        words[rng.randrange(len(words))] = rng.choice(vocabulary)
    if len(words) > 3:
        del words[rng.randrange(len(words))]
    return " ".join(words)


def write(path: Path, lines: list[str]) -> Path:
    path.write_text("".join(line + "\n" for line in lines), encoding="utf-8")
    return path


def ours(outputs: list[Path], texts: list[Path], *metrics: str) -> list[object]:
    source = ["--source", texts[0]] if "sari" in metrics else []
    chosen = [word for metric in metrics for word in ("--metric", metric)]
    return [BIN / "runspread", "score", *outputs, *source, "--references", *texts[1:], *chosen, "--json"]


def check_agreement(name: str, expected: list[float], found: list[float]) -> None:
    if max(abs(a - b) for a, b in zip(expected, found, strict=True)) > 1e-6:
        sys.exit(f"runspread and {name} disagree.")


def many_outputs(outputs: list[Path], texts: list[Path], easse_outputs: int) -> None:
    commands = [ours(outputs, texts, "sari", "bleu"), [sys.executable, "-c", SACREBLEU, *texts, *outputs]]
    sample = outputs[:easse_outputs]
    if folder := os.environ.get("RUNSPREAD_EASSE_ENV"):
        commands.append([Path(folder, "bin/python"), "-c", EASSE, *texts, *sample])
    own, sacrebleu, *easse = race(commands, repeats=3)
    scores = [row["score"] for row in json.loads(own.printed)]
    check_agreement("sacreBLEU", json.loads(sacrebleu.printed), scores[1::2])
    rows = [("runspread, SARI and BLEU", *own[:2]), ("sacreBLEU, BLEU, cached references", *sacrebleu[:2])]
    if easse:
        wall, cpu, pairs = json.loads(easse[0].printed)
        check_agreement("EASSE", [score for pair in pairs for score in pair], scores[: 2 * len(sample)])
        scale = len(outputs) / len(sample)
        rows.append((f"EASSE, SARI and BLEU, scaled from {len(sample)} outputs", wall * scale, cpu * scale))
    else:
        print("EASSE is left out: RUNSPREAD_EASSE_ENV is not set.")
    table = [(name, wall, cpu, wall / own.wall, cpu / own.cpu) for name, wall, cpu in rows]
    print(
        format_table([f"{len(outputs)} outputs", "wall s", "CPU s", "wall ratio", "CPU ratio"], table), "\n"
    )


def one_file(output: Path, texts: list[Path]) -> None:
    rows = []
    for label, given in (("8 references", texts), ("1 reference", texts[:2])):
        commands = [ours([output], given, "bleu"), [BIN / "sacrebleu", *given[1:], "-i", output]]
        for name, timing in zip(("runspread", "sacrebleu"), race(commands, repeats=15), strict=True):
            rows.append((f"{name}, {label}", timing.wall, timing.cpu))
    print(format_table(["BLEU of one file", "wall s", "CPU s"], rows, digits=3), "\n")


def growth(output: Path, texts: list[Path], folder: Path) -> None:
    rows = []
    for copies in (1, 10, 100):
        # Each copy gets its own spelling of the long words, so the vocabulary grows with the text.
        grown = [
            write(
                folder / f"grown.{number}",
                [
                    " ".join(f"{word}x{copy}" if len(word) > 7 else word for word in line.split())
                    for copy in range(copies)
                    for line in read_lines(path)
                ],
            )
            for number, path in enumerate([output, *texts])
        ]
        (timing,) = race([ours(grown[:1], grown[1:], "sari", "bleu")], repeats=3)
        rows.append((len(read_lines(grown[0])), *timing[:3]))
    print(format_table(["sentences, SARI and BLEU", "wall s", "CPU s", "peak MB"], rows))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--outputs", type=int, default=500)
    parser.add_argument("--easse-outputs", type=int, default=15, help="how many of them EASSE scores")
    args = parser.parse_args()
    test_set = named_sets.find("turkcorpus")
    texts = [catalogue.fetch(key) for key in (test_set.source, *test_set.references)]
    systems = [read_lines(catalogue.fetch(f"{OUTPUTS}/{name}")) for name in SYSTEMS]
    vocabulary, rng = " ".join(read_lines(texts[0])).split(), random.Random(0)
    with tempfile.TemporaryDirectory() as scratch:
        outputs, distinct = [], set()
        for number in range(args.outputs):
            lines = [edited(line, vocabulary, rng) for line in systems[number % len(systems)]]
            distinct.update(map(hash, lines))
            outputs.append(write(Path(scratch, f"output.{number}"), lines))
        print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
        print(f"{len(distinct) / (len(outputs) * len(lines)):.1%} of the output lines are distinct.\n")
        many_outputs(outputs, texts, args.easse_outputs)
        one_file(outputs[0], texts)
        growth(outputs[0], texts, Path(scratch))


if __name__ == "__main__":
    main()
