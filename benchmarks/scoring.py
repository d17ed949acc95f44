"""Time `runspread score` beside the reference tools, and on ever larger test sets.

    python benchmarks/scoring.py [metrics] [outputs] [file] [growth] [cores]

Every contestant is a whole process, on one core but for the last part. The run fails if the tools disagree
on a score. EASSE takes part if RUNSPREAD_EASSE_ENV names the folder of an environment that has it, and
fastchrf if it is installed. `metrics` and `cores` need a clone of wmt-conference/wmt24-news-systems, at that
path in RUNSPREAD_DATA_MIRROR.

docs/scoring.md has the main results. From the same run, one output with 8 references took these CPU seconds
and peak megabytes, of which about 0.2 s is the start of Python and numpy:

    sentences            359     3,590     35,900
    BLEU             0.26 42  0.93  87   8.6  243
    SARI and BLEU    0.31 49  1.42 118  14.2  306
    chrF             0.21 35  0.56  52   4.7  221
    chrF++           0.26 37  0.97  60  10.8  220
    TER              0.29 40  0.97  79   8.4  220
    all four ROUGEs  0.33 52  1.85 107  16.3  246

The `sacrebleu` command took 0.63 s for the first cell. `cores` took 20.4 s on one core and 13.1 s on two.
"""

import argparse
import json
import os
import platform
import random
import subprocess
import sys
import tempfile
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from runspread.system.display import format_table
from runspread.text import catalogue, named_sets
from runspread.text.lines import read_lines

PARTS = ("metrics", "outputs", "file", "growth", "cores")
SYSTEMS = ("ACCESS", "BTRLTS", "DMASS-DCSS", "Dress-Ls", "EditNTS", "NTS-SARI", "PBMT-R", "SBMT-SARI", "UNMT")
OUTPUTS = "feralvam/easse/easse/resources/data/system_outputs/turkcorpus/test"
WMT24_SYSTEMS = ("Aya23", "Claude-3.5", "GPT-4", "Gemini-1.5-Pro", "ONLINE-B", "ONLINE-W", "Occiglot")
WMT24_SYSTEMS += ("TranssionMT", "Unbabel-Tower70B")
ROUGE = ("rouge1", "rouge2", "rougeL", "rougeLsum")
BIN = Path(sys.executable).parent
CORES = os.sched_getaffinity(0)

# A process inherits its parent's peak memory, so a small one starts each contestant.
METER = """
import os, sys, time
start = time.perf_counter()
_, status, used = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print("", time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss, file=sys.stderr)
sys.exit(bool(status))
"""
# Each prints its scores in the order of runspread's.
PEER = """
import json, sys, time
def read(path):
    with open(path, encoding="utf-8", newline="\\n") as stream:
        return [line.strip() for line in stream]
metrics, texts, outputs = json.loads(sys.argv[1])
source, *references = map(read, texts)
"""
SACREBLEU = f"""{PEER}
from sacrebleu.metrics import BLEU, CHRF, TER
scorer = {{
    "bleu": lambda: BLEU(references=references, force=True),
    "chrf": lambda: CHRF(references=references),
    "chrf++": lambda: CHRF(references=references, word_order=2),
    "ter": lambda: TER(references=references),
}}[metrics[0]]()
print(json.dumps([scorer.corpus_score(read(path), None).score for path in outputs]))
"""
ROUGE_SCORE = f"""{PEER}
from rouge_score.rouge_scorer import RougeScorer
scorer, scores = RougeScorer(metrics), []
for path in outputs:
    found = list(map(scorer.score, references[0], read(path)))
    scores += [100 * sum(one[name].fmeasure for one in found) / len(found) for name in metrics]
print(json.dumps(scores))
"""
# It has sentence scores only.
FASTCHRF = f"""{PEER}
from fastchrf import pairwise_chrf
wanted = [[line] for line in references[0]]
found = [pairwise_chrf([[line] for line in read(path)], wanted) for path in outputs]
print(json.dumps([sentence[0][0] for output in found for sentence in output]))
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
    done = subprocess.run(
        [sys.executable, "-S", "-c", METER, *map(str, command)], capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(f"{command[0]} failed:\n{done.stderr}")
    wall, cpu, kilobytes = map(float, done.stderr.split()[-3:])
    return Timing(wall, cpu, kilobytes / 2**10, done.stdout)


def race(commands: list[list[object]], repeats: int) -> list[Timing]:
    """Each command's run of median CPU time. They take turns, so that a busy spell slows them alike."""
    rounds = [[timed(*command) for command in commands] for _ in range(repeats)]
    return [sorted(runs, key=lambda run: run.cpu)[repeats // 2] for runs in zip(*rounds, strict=True)]


def edited(line: str, vocabulary: list[str], rng: random.Random) -> str:
    """So that outputs made from one published system share few whole lines."""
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


def peer(code: str, outputs: list[Path], texts: list[Path], *metrics: str) -> list[object]:
    return [sys.executable, "-c", code, json.dumps([metrics, texts, outputs], default=str)]


def scores_of(timing: Timing) -> list[float]:
    return [row["score"] for row in json.loads(timing.printed)]


def check_agreement(name: str, expected: list[float], found: list[float]) -> None:
    if max(abs(a - b) for a, b in zip(expected, found, strict=True)) > 1e-6:
        sys.exit(f"runspread and {name} disagree.")


def wmt24() -> tuple[list[Path], list[Path]]:
    test_set = named_sets.find("wmt24:en-de")
    texts = [catalogue.fetch(key) for key in (test_set.source, *test_set.references)]
    outputs = [texts[0].parents[1] / f"system-outputs/en-de/{name}.txt" for name in WMT24_SYSTEMS]
    if not all(map(Path.exists, outputs)):
        sys.exit(f"WMT24's outputs are not in {outputs[0].parent}. See --help.")
    return outputs, texts


def each_metric() -> None:
    outputs, texts = wmt24()
    contests = [(("bleu",), "sacreBLEU", SACREBLEU), (("chrf",), "sacreBLEU", SACREBLEU)]
    if find_spec("fastchrf"):
        contests.append((("chrf",), "fastchrf", FASTCHRF))
    else:
        print("fastchrf is left out: it is not installed.")
    contests += [((metric,), "sacreBLEU", SACREBLEU) for metric in ("chrf++", "ter")]
    contests += [(metrics, "rouge-score", ROUGE_SCORE) for metrics in (*zip(ROUGE), ROUGE)]
    rows = []
    for metrics, name, code in contests:
        by_sentence = code is FASTCHRF
        command = ours(outputs, texts, *metrics) + ["--per-sentence"] * by_sentence
        own, other = race([command, peer(code, outputs, texts, *metrics)], 1 if "ter" in metrics else 5)
        segments = (score for row in json.loads(own.printed) for score in row["segments"])
        check_agreement(name, json.loads(other.printed), list(segments) if by_sentence else scores_of(own))
        label = ", ".join(metrics) + ", by sentence" * by_sentence
        rows.append((label, f"{name} {version(name)}", own.cpu, other.cpu, other.cpu / own.cpu))
    print(format_table(["9 outputs of WMT24", "beside", "our CPU s", "its CPU s", "ratio"], rows), "\n")


def many_outputs(outputs: list[Path], texts: list[Path], easse_outputs: int) -> None:
    commands = [ours(outputs, texts, "sari", "bleu"), peer(SACREBLEU, outputs, texts, "bleu")]
    sample = outputs[:easse_outputs]
    if folder := os.environ.get("RUNSPREAD_EASSE_ENV"):
        commands.append([Path(folder, "bin/python"), *peer(EASSE, sample, texts)[1:]])
    own, sacrebleu, *easse = race(commands, repeats=3)
    scores = scores_of(own)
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


def grown(path: Path, copies: int, target: Path) -> Path:
    """Each copy gets its own spelling of the long words, so the vocabulary grows with the text."""
    lines = [
        " ".join(f"{word}x{copy}" if len(word) > 7 else word for word in line.split())
        for copy in range(copies)
        for line in read_lines(path)
    ]
    return write(target, lines)


def growth(output: Path, texts: list[Path], folder: Path) -> None:
    sizes = [
        [grown(path, copies, folder / f"grown.{copies}.{i}") for i, path in enumerate([output, *texts])]
        for copies in (1, 10, 100)
    ]
    rows = []
    for metrics in (("bleu",), ("sari", "bleu"), ("chrf",), ("chrf++",), ("ter",), ROUGE):
        timings = race([ours(files[:1], files[1:], *metrics) for files in sizes], repeats=3)
        used = [value for timing in timings for value in (timing.cpu, round(timing.megabytes))]
        rows.append((", ".join(metrics), *used, timings[2].cpu / timings[1].cpu))
    heads = [head for files in sizes for head in (f"{len(read_lines(files[0]))}: CPU s", "MB")]
    print(format_table(["sentences", *heads, "last step"], rows), "\n")


def on_all_cores() -> None:
    outputs, texts = wmt24()
    command, rows = ours(outputs * 5, texts, "ter", "chrf++"), []
    for cores in (CORES, {max(CORES)}):
        os.sched_setaffinity(0, cores)
        (timing,) = race([command], repeats=3)
        rows.append((len(cores), timing.wall, scores_of(timing)))
    check_agreement("itself on one core", *(row[2] for row in rows))
    print(format_table(["cores, TER and chrF++ of 45 outputs", "wall s"], [row[:2] for row in rows]))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", default=PARTS, help="all of them, if none is named")
    parser.add_argument("--outputs", type=int, default=500)
    parser.add_argument("--easse-outputs", type=int, default=15, help="how many of them EASSE scores")
    args = parser.parse_args()
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"there is no part '{min(unknown)}'. Choose from {', '.join(PARTS)}.")
    os.sched_setaffinity(0, {max(CORES)})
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
        print(f"{platform.machine()}, {len(CORES)} cores, Python {platform.python_version()}")
        print(f"{len(distinct) / (len(outputs) * len(lines)):.1%} of the edited lines are distinct.\n")
        parts = {
            "metrics": each_metric,
            "outputs": lambda: many_outputs(outputs, texts, args.easse_outputs),
            "file": lambda: one_file(outputs[0], texts),
            "growth": lambda: growth(outputs[0], texts, Path(scratch)),
            "cores": on_all_cores,
        }
        for name in args.parts:
            parts[name]()


if __name__ == "__main__":
    main()
