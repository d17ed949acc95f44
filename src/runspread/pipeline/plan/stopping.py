"""How many seeds each system of a study with `stopping` needs, as far as the finished runs tell.

The looks are made anew from the stored scores whenever the study is planned, with the seeds in their declared
order. So neither the order in which jobs end nor a kill can change a decision. A seed that failed by itself,
as a diverged one does, gives a look no score, but stays among the study's rows to be counted.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd

from ...analysis.core import analyse
from ...analysis.results import Block
from ...design.request import Request
from ...design.resolver import resolve
from ...errors import InputError, quietly, suggest
from ...reporting.words.lacks import as_error
from ...stats.pairs import Pair
from ...stats.sequential import FIRST, MOST_RUNS
from ...store.layout import LookEntry, Rule, StoppingEntry
from ...store.looks import History
from ...store.runs import finished, read_scores, read_text
from ...tables.rows import system_label
from ...tables.scores import Scores, Segments
from ...tables.table import Table
from ..study.checked import Study
from .identity import StageRun
from .stages import PlannedRow


def _check(study: Study, rows: Sequence[PlannedRow]) -> int:
    """Gives the position of the factor whose levels are the budget."""
    assert study.file.stopping
    names, wanted = [factor.name for factor in study.factors], study.file.stopping
    if wanted.factor not in names:
        raise study.document.error(
            ("stopping", "factor"), f"there is no such factor. {suggest(wanted.factor, names)}"
        )
    position = names.index(wanted.factor)
    factor = study.factors[position]
    others = [own.name for own in study.factors if own is not factor and own.kind in ("arbitrary", "tuned")]
    known = list(rows[0].chain.evaluation.metrics)
    for broken, key, message in (
        (
            factor.kind != "arbitrary" or factor.stage == "split",
            "factor",
            "must be an arbitrary one, such as the seed.",
        ),
        (
            others,
            "factor",
            f"must be the only one that is arbitrary or tuned. Hold {', '.join(others)} at one level, "
            "under 'defaults'.",
        ),
        (
            not FIRST <= len(factor.levels) <= MOST_RUNS,
            "factor",
            f"needs {FIRST} to {MOST_RUNS} levels, as its budget.",
        ),
        (
            not all(row.levels[position] for row in rows),
            "factor",
            "changes nothing in some system. Compare that one in another study.",
        ),
        (
            wanted.until == "baseline" and wanted.margin is None,
            "margin",
            "is missing: give the smallest difference that matters, or else 'until: winner'.",
        ),
        (wanted.metric not in known, "metric", f"is none of the study's. {suggest(wanted.metric, known)}"),
    ):
        if broken:
            raise study.document.error(("stopping", key), message)
    return position


class Stopping:
    def __init__(self, study: Study, rows: Sequence[PlannedRow], labels: dict[str, StageRun]) -> None:
        """`labels` has the run with each test set's documents."""
        assert study.file.stopping
        self._study, self._labels, self._position = study, labels, _check(study, rows)
        wanted = study.file.stopping
        self.rule: Rule = {
            "metric": wanted.metric,
            "test_set": next((name for name in study.test_sets if name != "dev"), "dev"),
            "margin": wanted.margin,
            "seeds": study.factors[self._position].labels,
            "batch": wanted.batch,
        }
        if wanted.until == "winner":
            self.rule["until"] = wanted.until
        self.history = History(study.name)
        self._read = cache(read_scores)
        self._seeds: dict[str, dict[str, list[PlannedRow]]] = defaultdict(dict)
        for row in sorted(rows, key=lambda row: self.rule["seeds"].index(self.seed_of(row))):
            self._seeds[self.system_of(row)].setdefault(self.seed_of(row), []).append(row)
        if len(self._seeds) < 2:
            raise study.document.error(("stopping",), "has nothing to decide. Add a methodological factor.")
        self._budgeted = self._models(rows)
        self._fault = cache(self._find_fault)
        lost_rows = [row for row in rows if self._fault(row.chain.evaluation.run)]
        self.lost = {run.folder for row in lost_rows for run in self._lost_runs(row.chain.evaluation.run)}
        self.failures = self._describe(lost_rows)
        self._failed_seeds = self._set_failed_seeds_aside()
        self.looks: list[LookEntry] = []
        self._counts = dict.fromkeys(self._seeds, FIRST)
        self._open = set(self._seeds)
        self._replay()
        taken = set(map(id, [*self._taken(), *self._failed_seeds]))
        self.rows = [row for row in rows if id(row) in taken]

    def system_of(self, row: PlannedRow) -> str:
        named = zip(self._study.factors, row.levels, strict=True)
        return system_label(
            {factor.name: level for factor, level in named if factor.kind == "methodological"}
        )

    def seed_of(self, row: PlannedRow) -> str:
        return row.levels[self._position]

    @staticmethod
    def _models(rows: Sequence[PlannedRow]) -> set[str]:
        return {row.chain.model_id for row in rows}

    def _find_fault(self, run: StageRun) -> StageRun | None:
        """The run whose counted failure keeps this one from being made."""
        if not self.history.failed or finished(run.folder):
            return None
        # Where what it was made from has been deleted, it is to be tried again.
        if run.folder in self.history.failed and all(finished(parent.folder) for parent in run.parents):
            return run
        return next(filter(None, map(self._fault, run.parents)), None)

    def _lost_runs(self, run: StageRun) -> list[StageRun]:
        parents = [parent for parent in run.parents if self._fault(parent)]
        return [run, *(lost for parent in parents for lost in self._lost_runs(parent))]

    def _describe(self, lost_rows: list[PlannedRow]) -> list[str]:
        factor = self._study.factors[self._position].name
        causes: dict[str, str] = {}
        for row in lost_rows:
            run = self._fault(row.chain.evaluation.run)
            assert run
            seed = f"{factor} {self.seed_of(row)} of {self.system_of(row)}"
            causes.setdefault(seed, self.history.failed[run.folder])
        return [f"{seed}: {cause}" for seed, cause in causes.items()]

    def _deciding(self, rows: list[PlannedRow]) -> list[PlannedRow]:
        """The rows that give a look a score."""
        return [
            row
            for row in rows
            if row.test_set == self.rule["test_set"]
            and self.rule["metric"] in row.chain.evaluation.metrics
            and row.chain.evaluation.run.folder not in self.lost
        ]

    def _set_failed_seeds_aside(self) -> list[PlannedRow]:
        """Takes them out of the order of the looks, and gives their rows."""
        aside = []
        for seeds in self._seeds.values():
            for seed, rows in list(seeds.items()):
                if any(row.chain.evaluation.run.folder in self.lost for row in rows) and not self._deciding(
                    rows
                ):
                    aside += seeds.pop(seed)
        return aside

    def _taken(self) -> list[PlannedRow]:
        seeds = (list(own.values())[: self._counts[system]] for system, own in self._seeds.items())
        return [row for own in seeds for rows in own for row in rows]

    def _scores(self, rows: list[PlannedRow]) -> Scores:
        metric, test_set, factors = self.rule["metric"], self.rule["test_set"], self._study.factors
        rows = self._deciding(rows)
        found = [
            self._read(row.chain.evaluation.run.folder)["results"][row.chain.evaluation.metrics[metric]]
            for row in rows
        ]
        frame = pd.DataFrame(
            [row.levels for row in rows], columns=[factor.name for factor in factors]
        ).assign(
            eval_id=[row.chain.evaluation.run.id for row in rows],
            model_id=[row.chain.model_id for row in rows],
            test_set=test_set,
            metric=metric,
            score=[own["score"] for own in found],
            signature=[own["signature"] for own in found],
        )
        columns = ["name", "class", "stage", "baseline"]
        labels = self._labels.get(test_set)

        def segments(row: int) -> Segments | None:
            scores, stats = (np.array(found[row][key], dtype=float) for key in ("segments", "stats"))
            return Segments(scores, stats if len(stats) else None) if len(scores) else None

        return Scores(
            Table(frame, str(self._study.path)),
            pd.DataFrame([[f.name, f.kind, f.stage, f.labels[0]] for f in factors], columns=columns),
            segments=segments,
            documents=lambda _: read_text(labels.file("document").path) if labels else None,
            stopping=self.entry(),
        )

    def _look(self, rows: list[PlannedRow], for_winner: bool) -> Block:
        with quietly():  # the report warns of the same
            design = resolve(self._scores(rows), Request())
            analysis = analyse(design, against_baseline=not for_winner, all_pairs=for_winner)
        if analysis.faults:
            raise as_error(analysis.faults[0])
        if not (analysis.blocks[0].comparisons or analysis.blocks[0].pairs):
            raise InputError(
                f"{self._study.path}: no two systems have '{self.rule['metric']}' at the baseline of the "
                "other factors."
            )
        return analysis.blocks[0]

    def _go_on_against_baseline(self, block: Block, runs: int) -> None:
        """`runs` is the number that this look was to have."""
        results = [result for result in block.comparisons if result.system in self._open]
        self.looks += [
            {
                "system": result.system,
                "runs": len(result.pair.system.runs),
                "difference": result.difference,
                "ci": result.ci,
                "decision": result.decision or "",
            }
            for result in results
        ]
        baseline = results[0].baseline
        room = {r.system: min(len(self._seeds[r.system]), len(self._seeds[baseline])) for r in results}
        self._open = {r.system for r in results if r.decision == "continue" and runs < room[r.system]}
        self._counts |= {system: min(runs + self.rule["batch"], room[system]) for system in self._open}
        self._counts[baseline] = max(self._counts.values())
        if self._open:
            self._open.add(baseline)

    def _go_on_for_winner(self, block: Block) -> None:
        """The look that is noted is that of the leader against the runner-up."""
        self._open = {name for name in block.wanting_runs if self._counts[name] < len(self._seeds[name])}
        leader = block.standings[0].system
        nearest = Pair(block.samples[leader], block.samples[block.standings[1].system], block.question)
        decision = "continue" if self._open else "undecided"
        self.looks.append(
            {
                "system": leader,
                "runs": max(self._counts.values()),
                "difference": nearest.difference,
                "ci": nearest.interval(block.question.alpha),
                "decision": "clear winner" if block.clear_winner else decision,
            }
        )
        for system in self._open:
            self._counts[system] = min(self._counts[system] + self.rule["batch"], len(self._seeds[system]))

    def _replay(self) -> None:
        runs, for_winner = FIRST, self.rule.get("until") == "winner"
        while self._open:
            rows = self._taken()
            needed = [*(row.chain.evaluation.run for row in rows), *self._labels.values()]
            if not all(finished(run.folder) or run.folder in self.lost for run in needed):
                return
            block = self._look(rows, for_winner)
            if for_winner:
                self._go_on_for_winner(block)
            else:
                self._go_on_against_baseline(block, runs)
            runs += self.rule["batch"]

    @property
    def ended(self) -> bool:
        return not self._open

    @property
    def first_outputs(self) -> list[str]:
        """By which an earlier look is known to have been at this experiment."""
        return [
            rows[0].chain.raw.folder for own in self._seeds.values() for rows in list(own.values())[:FIRST]
        ]

    def entry(self) -> StoppingEntry:
        used = self._models([*self._taken(), *self._failed_seeds])
        may_go_on = (
            self._seeds if self._open and "until" in self.rule else self._open
        )  # a new leader calls back
        to_come = [row for system in may_go_on for rows in self._seeds[system].values() for row in rows]
        return {
            "rule": self.rule,
            "earlier": self.history.other_rules(self.rule, self.first_outputs),
            "ended": self.ended,
            "looks": list(self.looks),
            "skipped": self.failures,
            "lost": sorted(self.lost),
            "models": len(used),
            "most_models": len(used | self._models(to_come)),
            "budget": len(self._budgeted),
        }
