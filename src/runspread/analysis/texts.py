"""The text behind the scores, where there is any: sources, references and outputs."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from .. import metrics
from ..errors import InputError, quietly
from ..metrics.base import Corpus
from ..store.runs import read_text
from ..store.study import StoredStudy
from ..store.tables import COPY_SOURCE
from ..tables.patterns import natural_key
from ..tables.scores import Scores
from ..text.ids import Records
from ..text.inputs import one_text
from ..text.languages import Languages
from .notes import Note, Noted
from .results import Block

HELD_OUT = "held-out reference"


@dataclass(frozen=True)
class SetTexts:
    """One test set."""

    sources: list[str] | None
    references: list[list[str]]
    outputs: dict[int, Path] = field(default_factory=dict)
    """The output file of each row of the table, by the row's index."""
    name: str | None = None
    """In the catalogue."""
    languages: Languages | None = None
    domains: list[str] = field(default_factory=list)
    items: Records | None = None
    """The ids by which its outputs are put in order."""

    def lines(self, row: int) -> list[str] | None:
        """Of a row's output. None if that is gone or damaged, which `status` and `verify` report."""
        try:
            lines = one_text(self.outputs[row], "").as_output(self.references, self.items)
        except (InputError, KeyError):
            return None
        return lines if len(lines) >= len(self.references[0] if self.references else ()) else None

    @cached_property
    def translates(self) -> bool:
        """Files name no languages. They are a translation if the source has few of the references' words."""
        if self.languages or not (self.sources and self.references):
            return bool(self.languages and self.languages.translates)
        lines = zip(self.sources[:2000], self.references[0], strict=False)
        words = [(set(source.lower().split()), set(reference.lower().split())) for source, reference in lines]
        return sum(len(ours & theirs) for ours, theirs in words) < 0.2 * sum(len(own) for _, own in words)


def _outputs(
    records: StoredStudy, test_set: str, evaluations: dict[int, str], notes: list[Note]
) -> dict[int, Path]:
    paths = {
        row["evaluation"].rpartition("/")[2]: records.root / row["output"]
        for row in records.rows
        if row["test_set"] == test_set
    }
    outputs = {
        row: paths[name] for row, name in evaluations.items() if name in paths and paths[name].is_file()
    }
    if gone := [
        str(path)
        for path in paths.values()
        if path.suffix == ".txt" and not path.is_file() and (path.parent / "done.json").is_file()
    ]:
        notes.append(Note(Noted.OUTPUTS_GONE, tuple(gone)))
    return {} if records.layout.get("split") else outputs  # those have a part of the lines each


def _study_texts(records: StoredStudy, evaluations: dict[int, str], notes: list[Note]) -> dict[str, SetTexts]:
    """The test sets whose outputs are text. ``evaluations`` has the eval_id of each row of the table."""
    found = {}
    pairs = {name: Languages(*pair) for name, pair in records.layout.get("languages", {}).items()}
    copied = [copy["test_set"] for copy in records.layout.get("copies", [])]
    translated = [name for name, pair in pairs.items() if pair.translates]
    for test_set in dict.fromkeys([*copied, *translated]):
        data = records.layout["data"]
        source = records.root / data[f"source:{test_set}"] / "source.txt"
        if not source.is_file():
            continue
        folder = data.get(f"references:{test_set}")
        files = (
            sorted(map(str, (records.root / folder).glob("reference*.txt")), key=natural_key)
            if folder
            else []
        )
        domains = records.root / data.get(f"labels:{test_set}", "") / "domain.txt"
        found[test_set] = SetTexts(
            read_text(source),
            [read_text(Path(file)) for file in files],
            _outputs(records, test_set, evaluations, notes),
            languages=pairs.get(test_set, Languages("en", "en")),
            domains=read_text(domains) if f"labels:{test_set}" in data and domains.is_file() else [],
        )
    return found


def texts_of(
    scores: Scores, study: StoredStudy, test_set: str | None, notes: list[Note]
) -> dict[str, SetTexts]:
    """By test set. Output files are of one, which has no name."""
    if given := scores.texts:
        domains = given.labels.get("domain", [])
        return {
            "": SetTexts(
                given.sources,
                given.references,
                dict(scores.files),
                test_set,
                given.languages,
                domains,
                given.items,
            )
        }
    if study.folder is None:
        return {}
    frame = scores.table.frame
    return _study_texts(study, dict(zip(frame.index, frame["eval_id"], strict=True)), notes)


def _score(
    block: Block, lines: list[str], sources: list[str] | None, references: list[list[str]]
) -> float | None:
    """None for a metric that another program scored, or that needs more than the text."""
    metric = block.known
    if metric is None or "scorer" in metric.record or not metric.reads_text:
        return None
    try:
        with quietly():
            return metrics.Prepared(metric.replace({}), Corpus(sources, references)).score(lines).score
    except InputError:
        return None


def add_landmarks(blocks: list[Block], texts: dict[str, SetTexts], study: StoredStudy) -> None:
    """What doing nothing scores, and what the first reference scores against the others."""
    stored = study.table_rows("baselines.tsv")
    copies = {(row["test_set"], row["metric"]): float(row["score"]) for row in stored if row["score"]}
    for block in blocks:
        found: dict[str, float | None] = {COPY_SOURCE: copies.get((block.test_set or "", block.metric))}
        if own := texts.get(block.test_set or ""):
            if found[COPY_SOURCE] is None and own.sources and not own.translates:
                found[COPY_SOURCE] = _score(block, own.sources, own.sources, own.references)
            if len(own.references) > 1:
                found[HELD_OUT] = _score(block, own.references[0], own.sources, own.references[1:])
        block.landmarks = {name: score for name, score in found.items() if score is not None}
