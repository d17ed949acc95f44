"""How often runspread finds a difference, where there is none and where there is one.

    python benchmarks/error_rates.py [--replicates 2000] [--outputs FOLDER] [--wmt FOLDER] [--hans FILE]
                                     [--runs FILE] [--only NAME]

--outputs holds outputs for the ASSET test set as MODEL/RUN.txt, such as those of BLESS (Kew et al. 2023).
--wmt is the txt folder of wmt-conference/wmt24-news-systems. --hans is the CSV file of accuracies by run
in tommccoy1/hans. --runs has the columns system, run, task and score, with 20 runs of each system, as from
IBM/model-recycling. --only takes a row's name, or `sequential`. Everything is seeded.
"""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # before numpy loads

import argparse
import itertools
import math
import time
import warnings
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import designs
import numpy as np
import pandas as pd
import questions
import scorers
import sequential

import runspread
from runspread.system.display import format_table

ITEMS, RUNS, ALPHA = 359, 5, 0.05
MOST_FALSE_ALARMS, LEAST_POWER = 0.065, 0.58
Scenario = Callable[[np.random.Generator], pd.DataFrame]


def sentence_scores(
    random: np.random.Generator,
    seed_sd: float,
    run_share: float,
    item_by_system_sd: float = 0.0,
    difference: float = 0.0,
    runs: tuple[int, int] = (RUNS, RUNS),
    missing: float = 0.0,
) -> pd.DataFrame:
    """A score is item + run + item-by-system + residual. ``seed_sd`` is the corpus score's sd over seeds, and
    ``run_share`` the share of that variance which all of a run's sentences have in common."""
    system = np.repeat([0, 1], runs)
    scores = (
        random.normal(30, 10, ITEMS)
        + random.normal(difference * system, seed_sd * run_share**0.5)[:, None]
        + random.normal(0, item_by_system_sd, (2, ITEMS))[system]
        + random.normal(0, seed_sd * ((1 - run_share) * ITEMS) ** 0.5, (len(system), ITEMS))
    )
    run, item = np.nonzero(random.random(scores.shape) >= missing)
    return pd.DataFrame({"system": system[run], "run": run, "item": item, "score": scores[run, item]})


def variants(
    random: np.random.Generator, seed_sd: float, metric: str | None, models: int = RUNS
) -> pd.DataFrame:
    """Four post-processed variants of each trained model. Their noise is a tenth of the seed's; or, with
    ``metric``, their shared shifts and noise are those of the Sockeye 1 rows of Popović et al.'s Table 3."""
    shifts, noise = np.zeros(4), seed_sd / 10
    if metric:
        table3 = pd.read_csv(Path(__file__).parents[1] / "resources/popovic2023/table3.csv")
        printed = table3[metric][table3["implementation"] == "Sockeye v1"].to_numpy().reshape(2, 4)
        shifts, noise = printed.mean(axis=0), float((printed[0] - printed[1]).std(ddof=1) / 2**0.5)
    run, variant = np.divmod(np.arange(8 * models), 4)
    scores = random.normal(0, seed_sd, 2 * models)[run] + random.normal(shifts[variant], noise)
    return pd.DataFrame({"system": run // models, "run": run, "variant": variant, "score": scores})


SCENARIOS: dict[str, Scenario] = {
    "sari_share0": partial(sentence_scores, seed_sd=0.3, run_share=0),
    "bleu_share40": partial(sentence_scores, seed_sd=1.2, run_share=0.4),
    "sari_share50": partial(sentence_scores, seed_sd=0.3, run_share=0.5),
    "bleu_share90": partial(sentence_scores, seed_sd=1.2, run_share=0.9),
    "sari_share0_itemxsystem": partial(sentence_scores, seed_sd=0.3, run_share=0, item_by_system_sd=5.1),
    "variants_near_duplicate": partial(variants, seed_sd=0.3, metric=None),
    "variants_sari_v1_like": partial(variants, seed_sd=0.3, metric="sari"),
    "variants_bleu_v1_like": partial(variants, seed_sd=1.2, metric="bleu"),
    "variants_of_one_model": partial(variants, seed_sd=0.3, metric=None, models=1),
    "two_runs": partial(sentence_scores, seed_sd=1.2, run_share=0.9, runs=(2, 2)),
    "three_runs": partial(sentence_scores, seed_sd=0.3, run_share=0.5, runs=(3, 3)),
    "two_against_ten": partial(sentence_scores, seed_sd=1.2, run_share=0.9, runs=(2, 10)),
    "a_tenth_missing": partial(
        sentence_scores, seed_sd=1.2, run_share=0.5, item_by_system_sd=5.1, missing=0.1
    ),
    "power_bleu_share40_delta2": partial(sentence_scores, seed_sd=1.2, run_share=0.4, difference=2),
}


def rejects(table: pd.DataFrame, **options: Any) -> bool:
    if "variant" in table:
        options["factor"] = "variant"
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", runspread.InputWarning)
        (result,) = runspread.compare(table, baseline="0", **options)
    return result["p"] is not None and result["p"] < ALPHA


def rejection_rate(name: str, replicates: int, **options: Any) -> float:
    random = np.random.default_rng(zlib.crc32(name.encode()))
    return sum(rejects(SCENARIOS[name](random), **options) for _ in range(replicates)) / replicates


def _pairs_found(table: pd.DataFrame) -> float:
    """The share of pairs that a leaderboard tells apart."""
    board = runspread.leaderboard(table)
    return sum(len(row["beats"]) for row in board) / (len(board) * (len(board) - 1) / 2)


def _within_margin(table: pd.DataFrame, key: str) -> float:
    """System 1 is moved down to the margin, so that with no gain the claim is false."""
    moved = table.assign(score=table["score"] - 2.5 * table["system"])
    return bool(runspread.compare(moved, baseline="0", margin=2.5)[0][key])


def _has_slope(table: pd.DataFrame) -> float:
    return runspread.fit(table, formula="score ~ x + (1 + x|run)")["fixed"][1]["p"] < ALPHA


class Design(NamedTuple):
    draw: Callable[..., pd.DataFrame]
    sizes: dict[str, Any]
    gain: float
    """With none, the row has no power."""
    options: dict[str, Any]
    remedy: float | None = None
    """The power, in percent, of the best known test that holds its error rate there."""
    finds: Callable[..., float] = rejects


_DOCUMENTS, _FOLDS, _TASKS = {"document": "document"}, {"fold": "fold"}, {"over": "task"}
_NEW_TASKS, _PROMPTS, _FIXED = _TASKS | {"claim": "new-tasks"}, {"shared": "prompt"}, {"fixed": "0"}
_NOISY, _TEN = {"run_sds": (0.7, 3), "items": 1000}, {"runs": [5] * 10}
DESIGNS = {
    "accuracy, 30 items": Design(designs.right_or_wrong, {"items": 30}, 0.6, {}, 64),
    "accuracy, 200 items": Design(designs.right_or_wrong, {"items": 200}, 0.3, {}, 77),
    "accuracy, seeds that agree": Design(
        designs.right_or_wrong, {"runs": 3, "noise_sd": 0.05, "run_sd": 0.01}, 0.5, {}, 61
    ),
    "20 documents": Design(designs.in_documents, {}, 3.5, _DOCUMENTS, 69),
    "8 unequal documents": Design(designs.in_documents, {"documents": 8, "spread": 1.2}, 6, _DOCUMENTS, 61),
    "12 documents, fixed systems": Design(
        designs.in_documents, {"documents": 12, "runs": 1}, 6, _DOCUMENTS | {"fixed": True}
    ),
    "10 folds": Design(designs.in_folds, {}, 0.5, _FOLDS, 62),
    "10 folds, unstable learner": Design(designs.in_folds, {"neighbour": True}, 0.6, _FOLDS, 77),
    "10 x 10 folds": Design(designs.in_folds, {"repeats": 10}, 0.5, _FOLDS, 87),
    "10 x 10 folds, unstable learner": Design(
        designs.in_folds, {"repeats": 10, "neighbour": True}, 0.6, _FOLDS, 93
    ),
    "3 x 5 folds of whole documents": Design(
        designs.in_folds, {"repeats": 3, "folds": 5, "documents": "within"}, 1, _FOLDS | _DOCUMENTS
    ),
    "3 x 10 folds across documents": Design(
        designs.in_folds, {"repeats": 3, "documents": "across"}, 1, _FOLDS | _DOCUMENTS
    ),
    "3 x 5 folds, tuned": Design(designs.tuned_in_folds, {}, 0.6, _FOLDS),
    "both collapse, the rest compared": Design(designs.collapsing, {}, 2.5, {"collapsed": 38}, 80),
    "one collapses, the rest compared": Design(
        designs.collapsing, {"rates": (0, 0.2)}, 2.5, {"collapsed": 38}
    ),
    "one collapses, the mean compared": Design(
        designs.collapsing, {"rates": (0, 0.2), "of_mean": True}, 2.5, {}
    ),
    "2 noisy runs against 10": Design(designs.plain, _NOISY | {"runs": (10, 2)}, 9, {}, 26),
    "3 noisy runs against 10": Design(designs.plain, _NOISY | {"runs": (10, 3)}, 9, {}, 73),
    "3 noisy runs against 3": Design(designs.plain, _NOISY | {"runs": (3, 3)}, 9, {}),
    "3 runs against 3": Design(designs.plain, {"runs": (3, 3)}, 2.5, {}),
    "2 noisy runs against 6, with holes": Design(
        designs.plain, {"runs": (6, 2), "run_sds": (0.7, 3), "missing": 0.1}, 9, {}
    ),
    "fixed baseline, 5 runs": Design(designs.plain, {"runs": (1, 5), "run_sds": (0, 0.7)}, 2.5, _FIXED, 87),
    "fixed baseline, 3 noisy runs": Design(designs.plain, {"runs": (1, 3), "run_sds": (0, 2)}, 6, _FIXED, 66),
    "one run of a varying baseline": Design(designs.plain, {"runs": (1, 5), "run_sds": (2, 2)}, 6, {}),
    "both fixed": Design(designs.plain, {"runs": (1, 1), "run_sds": (0, 0)}, 2.5, {"fixed": True}),
    "4 prompts x 3 seeds": Design(designs.with_prompts, {}, 4, _PROMPTS, 87),
    "4 prompts, paired unasked": Design(designs.with_prompts, {}, 4, {"run": ["prompt", "run"]}, 81),
    "3 prompts that matter": Design(designs.with_prompts, {"prompts": 3, "prompt_sd": 2}, 8, _PROMPTS, 67),
    "4 prompts that matter, 2 seeds": Design(designs.with_prompts, {"seeds": 2, "prompt_sd": 2}, 6, _PROMPTS),
    "5 prompts x 2 seeds": Design(designs.with_prompts, {"prompts": 5, "seeds": 2}, 4, _PROMPTS, 70),
    "4 prompts, staggered seeds": Design(designs.staggered, {}, 6, _PROMPTS),
    "8 prompts, 2 noisy seeds": Design(
        designs.with_prompts, {"prompts": 8, "seeds": 2, "run_sd": 3}, 15, _PROMPTS
    ),
    "8 new tasks": Design(designs.in_tasks, {}, 2.5, _NEW_TASKS, 75),
    "these 8 tasks": Design(designs.in_tasks, {"these": True}, 1.5, _TASKS, 97),
    "4 new tasks, in documents": Design(
        designs.in_tasks, {"tasks": 4, "documents": True}, 6, _NEW_TASKS | _DOCUMENTS
    ),
    "these 4 tasks, in documents": Design(
        designs.in_tasks, {"tasks": 4, "these": True, "documents": True}, 3, _TASKS | _DOCUMENTS
    ),
    "10 systems": Design(designs.plain, _TEN | {"run_sds": [0.7] * 10}, 0.7, {}, 45, _pairs_found),
    "10 noisy systems": Design(designs.plain, _TEN | {"run_sds": [2] * 10}, 1.5, {}, 41, _pairs_found),
    "equivalence, 3 runs": Design(
        designs.plain, {"runs": (3, 3)}, 2.5, {"key": "equivalent"}, 65, _within_margin
    ),
    "equivalence, 5 runs": Design(designs.plain, {}, 2.5, {"key": "equivalent"}, 93, _within_margin),
    "non-inferiority, 5 runs": Design(designs.plain, {}, 2.5, {"key": "non_inferior"}, 97, _within_margin),
    "random slopes": Design(designs.with_slopes, {}, 1.2, {}, 90, _has_slope),
}


_WINNER, _GIVEN = questions.names_a_winner, {"fixed": True}
DESIGNS |= {
    "winner, 8 systems x 3 runs": Design(questions.field, {}, 4, {}, 59, _WINNER),
    "winner, 12 systems x 5 runs": Design(questions.field, {"systems": 12, "runs": 5}, 4, {}, None, _WINNER),
    "winner, two tied leaders": Design(
        questions.two_leaders, {"systems": 4, "spread": 0.5}, 4, {}, None, _WINNER
    ),
    "the leader's interval": Design(
        questions.field, {"systems": 12}, 0, {}, None, questions.misses_the_leader
    ),
    "effects in a 2 x 4 grid": Design(questions.grid, {}, 2, {}, 96, questions.finds_an_effect),
    "4 test sets x 3 metrics": Design(
        questions.many_outcomes, {}, 2, {}, None, questions.finds_on_the_first_metric
    ),
    "unequal categories": Design(questions.categories, {}, 0.2, {}, None, questions.finds_a_category),
    **{
        f"a task of 5 items, gain {gain}": Design(
            questions.small_task, {"ahead": gain}, 0, {"truth": gain}, None, questions.misses_the_gain
        )
        for gain in (0.05, 0.08)
    },
    "the seed draws the split": Design(questions.drawn_splits, {}, 0.5, {}),
    "3 folds": Design(designs.in_folds, {"folds": 3}, 0.6, _FOLDS),
    "3 unsteady folds": Design(questions.unsteady_folds, {}, 0.15, _FOLDS),
    "failed calls": Design(questions.failed_calls, {}, 0.08, _GIVEN, 73),
    "rare disasters": Design(questions.disasters, {}, 1, _GIVEN),
    "safe plans from 3 runs": Design(
        questions.field, {"systems": 2}, 0, {}, None, questions.safe_plan_is_weak
    ),
}
_HUMAN, _VOTED = {"human": "human"}, scorers.first_two_differ
DESIGNS |= {
    "3 raters rate everything": Design(scorers.ratings, {"raters": 3}, 0.4, {}, 36),
    "5 raters rate everything": Design(scorers.ratings, {}, 0.4, {}, 78),
    "2 of 10 raters for each item": Design(scorers.ratings, {"raters": 10, "each": 2}, 0.4, {}, 92),
    "2 of 10 raters for each output": Design(
        scorers.ratings, {"raters": 10, "each": 2, "of": "system item"}, 0.4, {}, 78
    ),
    "1 of 4 raters for each output": Design(
        scorers.ratings, {"raters": 4, "each": 1, "of": "system item"}, 0.8, {}
    ),
    "5 raters for each system": Design(scorers.ratings, {"of": "system"}, 0.4, {}, 20),
    "3 raters x 3 seeds": Design(scorers.ratings, {"raters": 3, "runs": 3}, 0.8, {}),
    "2 of 10 raters, 3 seeds": Design(
        scorers.ratings, {"raters": 10, "runs": 3, "each": 2, "of": "system run item"}, 0.5, {}
    ),
    "a judge, 50 labels": Design(scorers.judged, {}, 0.3, _HUMAN, 81),
    "a judge, 15 labels": Design(scorers.judged, {"labels": 15}, 0.6, _HUMAN),
    "a judge of right or wrong": Design(scorers.judged, {"right_or_wrong": True}, 0.4, _HUMAN),
    "a judge, 3 seeds, 40 documents": Design(
        scorers.judged, {"runs": 3, "documents": 40, "items": 400}, 0.5, _HUMAN
    ),
    "votes on 100 prompts": Design(scorers.votes, {}, 0.6, {}, 83, _VOTED),
    "votes on 13 prompts by 8 voters": Design(
        scorers.votes, {"prompts": 13, "each": 100, "voters": 8}, 1.5, {}, None, _VOTED
    ),
    "pass@4": Design(scorers.answers, {}, 0.5, {"metric": "pass@4"}),
}


def of_real_runs(path: Path) -> dict[str, Design]:
    runs, options = pd.read_csv(path), {"over": "task"}
    return {
        "real runs, winner": Design(
            questions.dealt_runs, {"runs": runs, "sizes": (4, 5)}, 0, options, None, _WINNER
        ),
        "real runs, over the tasks": Design(
            questions.dealt_runs, {"runs": runs, "sizes": (2, 5)}, 0, options
        ),
    }


def design_rates(name: str, replicates: int, known: dict[str, Design] = DESIGNS) -> tuple[float, float]:
    """False alarms, and power from half as many replicates. Any pair found is a false alarm."""
    own, random = known[name], np.random.default_rng(zlib.crc32(name.encode()))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", runspread.InputWarning)
        false, true = (
            np.array([own.finds(own.draw(random, gain, **own.sizes), **own.options) for _ in range(count)])
            for gain, count in ((0, replicates), (own.gain, replicates // 2 if own.gain else 0))
        )
    return float((false > 0).mean()), float(true.mean()) if own.gain else math.nan


def dealt_documents(folder: Path, replicates: int) -> tuple[int, float]:
    """Two real systems' outputs for each document go to two made-up systems, by the toss of a coin."""
    files = sorted(folder.glob("system-outputs/en-de/*.txt"))
    runs = scored_runs(files, "bleu", references=folder / "references/en-de.refA.txt")
    document = pd.factorize(np.array((folder / "documents/en-de.docs").read_text().splitlines()))[0]
    runs["document"], random, found = document[runs["item"]], np.random.default_rng(0), []
    for _ in range(replicates):
        first, second = random.choice(len(files), 2, replace=False)
        table = runs[runs["run"].isin([first, second])]
        system = (table["run"] == first) ^ (random.random(document.max() + 1) < 0.5)[table["document"]]
        found.append(rejects(table.assign(system=system.astype(int), run=0), fixed=True, document="document"))
    return replicates, float(np.mean(found))


def scored_runs(outputs: list[Path], metric: str, **texts: Any) -> pd.DataFrame:
    """Outputs as runs, sentence by sentence, with the statistics of the corpus metric."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", runspread.InputWarning)
        scored = runspread.score(
            outputs, metric=metric, **(texts or {"test_set": "asset"}), per_sentence=True
        )
    return pd.DataFrame(
        {
            "run": run,
            "item": item,
            "score": score,
            "stats": " ".join(map(str, stats)),
            "signature": row["signature"],
        }
        for run, row in enumerate(scored)
        for item, (score, stats) in enumerate(zip(row["segments"], row["stats"], strict=True))
    )


def split_runs(table: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Every way to call half of the runs another system."""
    runs = table["run"].nunique()
    for half in itertools.combinations(range(runs), runs // 2):
        yield table.assign(system=table["run"].isin(half).astype(int))


def shuffle_sentences(table: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    """Deals each sentence's outputs to the runs at random, and calls half of the runs another system."""
    run = random.permuted(table["run"].to_numpy().reshape(table["run"].nunique(), -1), axis=0).ravel()
    return table.assign(run=run, system=run % 2)


def corpus_rates(folder: Path, metric: str, replicates: int) -> dict[str, tuple[int, float]]:
    models = sorted(filter(Path.is_dir, folder.iterdir()))
    tables = [scored_runs(sorted(model.glob("*.txt")), metric) for model in models]
    random = np.random.default_rng(0)
    verdicts = {
        f"{metric}, split runs of {model.name}": list(map(rejects, split_runs(table)))
        for model, table in zip(models, tables, strict=True)
    }
    verdicts[f"{metric}, split runs of all models"] = list(itertools.chain(*verdicts.values()))
    shuffled = (shuffle_sentences(tables[i % len(tables)], random) for i in range(replicates))
    verdicts[f"{metric}, shuffled sentences"] = list(map(rejects, shuffled))
    return {name: (len(own), float(np.mean(own))) for name, own in verdicts.items()}


def _print_designs(chosen: dict[str, Design], rates: list[tuple[float, float]]) -> None:
    rows = []
    for name, (false, power) in zip(chosen, rates, strict=True):
        remedy = chosen[name].remedy
        met = false <= MOST_FALSE_ALARMS and (remedy is None or 100 * power >= remedy - 10)
        rows.append(
            (name, 100 * false, 100 * power if chosen[name].gain else None, remedy, "yes" if met else "NO")
        )
    print(
        format_table(
            ["design", "false alarms %", "power %", "remedy's power %", "within its limits"], rows, 1
        )
    )


def _print_series(series: dict[str, sequential.Series], rates: list[tuple[float, float, float]]) -> None:
    found = dict(zip(series, rates, strict=True))
    fixed, rows = sequential.fixed_runs(found["run scores, at the margin"][0], 1), []
    for name, (different, equivalent, runs) in found.items():
        wrong = equivalent if series[name].gain else different
        saved = 100 * (1 - runs / fixed) if name.startswith("run scores") else None
        met = wrong <= MOST_FALSE_ALARMS and (
            saved is None or saved >= {0: 0, 1: 20, 2: 45}[int(series[name].gain)]
        )
        rows.append((name, 100 * different, 100 * equivalent, runs, saved, "yes" if met else "NO"))
    header = [
        "looking after every run",
        "different %",
        "equivalent %",
        "runs",
        "saved %",
        "within its limits",
    ]
    print(format_table(header, rows, 1), f"A fixed design of equal power has {fixed:.1f} runs.", sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--replicates", type=int, default=2_000)
    parser.add_argument("--outputs", type=Path, metavar="FOLDER")
    parser.add_argument("--wmt", type=Path, metavar="FOLDER")
    parser.add_argument("--hans", type=Path, metavar="FILE")
    parser.add_argument("--runs", type=Path, metavar="FILE")
    parser.add_argument(
        "--only", choices=[*SCENARIOS, *DESIGNS, "sequential"], action="append", metavar="NAME"
    )
    args = parser.parse_args()
    started, count = time.perf_counter(), args.replicates
    scenarios = [name for name in SCENARIOS if name in (args.only or SCENARIOS)]
    chosen = {name: design for name, design in DESIGNS.items() if name in (args.only or DESIGNS)}
    chosen |= of_real_runs(args.runs) if args.runs else {}

    with ProcessPoolExecutor() as pool:
        _print_designs(chosen, list(pool.map(partial(design_rates, replicates=count, known=chosen), chosen)))
        if "sequential" in (args.only or ["sequential"]):
            series = sequential.SERIES | (sequential.of_hans(args.hans) if args.hans else {})
            _print_series(series, list(pool.map(partial(sequential.rates, replicates=count), series.items())))
            searches = pool.map(partial(sequential.search_rates, replicates=count // 4), sequential.FIELDS)
            header = ["search for a winner", "named %", "trainings", "fixed in advance, as often"]
            print(format_table(header, list(searches), 1))
        dealt = args.wmt and pool.submit(dealt_documents, args.wmt, count)
        found = pool.map(partial(rejection_rate, replicates=count), scenarios)
        rates = {name: (count, rate) for name, rate in zip(scenarios, found, strict=True)}
        for own in pool.map(
            partial(corpus_rates, args.outputs, replicates=count), ("bleu", "sari") if args.outputs else ()
        ):
            rates |= own
        rates |= {"bleu, WMT24's documents dealt at random": dealt.result()} if dealt else {}
    met = {
        name: rate >= LEAST_POWER if name.startswith("power") else rate <= MOST_FALSE_ALARMS
        for name, (_, rate) in rates.items()
    }
    rows = [(name, n, 100 * rate, "yes" if met[name] else "NO") for name, (n, rate) in rates.items()]
    print(format_table(["scenario", "replicates", "rejected %", "within its limit"], rows))
    print(f"{time.perf_counter() - started:.0f} wall s")


if __name__ == "__main__":
    main()
