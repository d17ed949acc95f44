"""The last two steps of a study: its tables, and then its report."""

from collections import Counter, defaultdict
from pathlib import Path

from ...errors import InputError
from ...store.layout import Layout, MissingRun, RowEntry, describe, shared_levels
from ...store.report import store_report
from ...store.runs import finished, read_scores
from ...store.study import StoredStudy
from ...store.tables import write_tables
from .states import unfinished_runs


def _short_lists(layout: Layout) -> list[MissingRun]:
    """A command's list of scores has one for each item. A run fails if its own has another length than most,
    while another seed of its system has that length. Folds may differ."""
    factors = layout["factors"]
    apart = [
        i
        for i, own in enumerate(factors)
        if own["kind"] != "arbitrary" or "fold" in own["name"].lower() or own["stage"] == "split"
    ]
    tasks = [i for i, factor in enumerate(factors) if factor["kind"] == "task"]
    lengths: dict[tuple[str, ...], list[tuple[int, RowEntry]]] = defaultdict(list)
    for row in layout["rows"]:
        if row["output"].endswith(".json") and finished(row["evaluation"]):
            results = read_scores(row["evaluation"])["results"]
            for metric, place in row["metrics"].items():
                key = (row["test_set"], metric, *(row["levels"][i] for i in tasks))
                lengths[key].append((len(results[place]["segments"]), row))
    failed = {}
    for (_, metric, *_), own in lengths.items():
        counts = Counter(length for length, _ in own)
        usual = max(counts, key=lambda length: (counts[length], length))
        sound = {tuple(row["levels"][i] for i in apart) for length, row in own if length == usual}
        for length, row in own:
            if length != usual and tuple(row["levels"][i] for i in apart) in sound:
                cause = (
                    f"'{metric}' has {length} scores, where other runs have {usual}. Delete {row['raw']} and "
                    f"{row['evaluation']} to run it again."
                )
                failed[row["evaluation"]] = MissingRun(
                    stage="evaluate",
                    state="failed",
                    levels=describe(shared_levels(layout, [row])),
                    cause=cause,
                    log=None,
                    folder=row["evaluation"],
                    evaluations=1,
                )
    return list(failed.values())


def aggregate(layout: Layout, stamp: str = "") -> bool:
    """Writes the tables from the runs that are finished, and says whether that is all of them."""
    missing = [
        MissingRun(
            stage=run.stage,
            state=run.state,
            levels=describe(run.levels),
            cause=run.cause,
            log=run.log,
            folder=run.folder,
            evaluations=len(run.rows),
        )
        for run in unfinished_runs(layout)
        if run.ready and not run.counted
    ]
    missing += _short_lists(layout)
    write_tables(layout, missing, stamp)
    return not missing


def write_report(folder: str | Path, overwrite: bool = False) -> None:
    """If the analysis fails, the page says so, and nothing else of an analysis is left."""
    from .study_report import study_files  # the analysis is slow to load

    files, failure = study_files(StoredStudy(folder))
    store_report(Path(folder), files, overwrite)
    if failure:
        raise InputError(
            f"The analysis stopped: {failure}\nThe scores are safe in {folder}/scores.tsv, and the same "
            "command tries again."
        )
