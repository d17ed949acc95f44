"""The shape of a study file. The settings of each stage are in `settings` and `adapters`."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from ...errors import suggest
from ...text.languages import TAG, Languages
from ..adapters import STAGES
from ..validation import OneOrMore, Problem, Section
from .published import PublishedSection

STUDY_FORMAT = 1

# Columns of scores.tsv, runs.tsv and segments.tsv.gz, beside which each factor has one of its own.
RESERVED = {"eval_id", "model_id", "output_id", "test_set", "metric", "score", "n_segments", "signature"}
RESERVED |= {"segment", "stats", "model_dir", "output_file", "eval_dir", "steps"}
RESERVED_IN_TUNING = {"dev_score", "chosen"}  # of trials.tsv


def _matching(pattern: str, fix: str) -> AfterValidator:
    def check(value: str) -> str:
        if not re.fullmatch(pattern, value):
            raise ValueError(f"cannot be {value!r}. {fix}")
        return str(value)

    return AfterValidator(check)


Name = Annotated[
    str, _matching(r"\w[\w.+ -]{0,99}(?<! )", "Use letters, digits, spaces, '_', '.', '+' and '-' alone.")
]
Label = Annotated[str, _matching(r"[^\x00-\x1f]+", "Use text on one line, with no tabs.")]


def _stage(name: str) -> str:
    if name not in STAGES:
        raise ValueError(f"there is no stage '{name}'. {suggest(name, STAGES)}")
    return str(name)


Stage = Annotated[str, AfterValidator(_stage), Field(json_schema_extra={"enum": list(STAGES)})]
LineRange = Annotated[str, _matching(r"[1-9]\d*-([1-9]\d*)?", "Write FIRST-LAST, counting from 1: 1-1900.")]


Code = Annotated[str, _matching(TAG, "Use a language code such as en, de or pt-BR.")]


class LanguagePair(Section):
    source: Code
    target: Code

    @model_validator(mode="before")
    @classmethod
    def _from_code(cls, value: Any) -> Any:
        if isinstance(value, str) and re.fullmatch("[a-z]{2,3}(-|->|→)[a-z]{2,3}", value.replace(" ", "")):
            source, target = re.findall("[a-z]+", value)
            raise ValueError(
                f"cannot be {value!r}. For a pair, write {{source: {source}, target: {target}}}."
            )
        if isinstance(value, str) and not re.fullmatch(TAG, value):
            raise ValueError(f"cannot be {value!r}. Use a language code such as en, de or pt-BR.")
        return {"source": value, "target": value} if isinstance(value, str) else value

    @property
    def pair(self) -> Languages:
        return Languages(str(self.source), str(self.target))


class _CorpusSection(Section):
    set: str | None = None
    """A public set by its name in the catalogue or in sacreBLEU, in place of files."""
    source: str | None = None
    """One sentence a line. A path from the study file's folder, or catalogue:OWNER/REPOSITORY/PATH.
    FILE#COLUMN
    is a column of CSV, TSV or JSON Lines, by its name or number, and FILE#FIRST+SECOND a pair of texts."""
    lines: LineRange | None = None
    """Use only these lines, such as 1-1900 or 1901-."""

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return {"set": value} if isinstance(value, str) else value

    def _check_files(self, other: str) -> Self:
        for key in ("source", other):
            if self.set and getattr(self, key):
                raise Problem((key,), f"cannot stand beside 'set', which names the files. Remove '{key}'.")
            if not self.set and not self.source:
                raise Problem((key,), f"is missing. Give 'source' and '{other}', or name a 'set'.")
        return self


class Pairs(_CorpusSection):
    """Sentence pairs."""

    target: OneOrMore[str] = []
    """Line for line with the source. With several files, each is paired with the source."""
    group: str | None = None
    """For each line its document, speaker or the like. A split keeps each on one side."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        return self._check_files("target")


class TestSet(_CorpusSection):
    """Sentences with their references."""

    name: Name | None = None
    """Its name in the tables. By default the set's name, or 'test'."""
    references: OneOrMore[str] = []
    """One file for each reference, or one tab-separated file of them."""
    language: LanguagePair | None = None
    """If it is not the study's."""
    documents: str | None = None
    """For each line its document's id, or its domain, a tab and the id. Tests then go by document."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        return self._check_files("references")


class Data(Section):
    """Each part is needed only if the study's toolkit or scorer reads it."""

    train: OneOrMore[Pairs] = []
    """What models learn from. Several parts are joined in order."""
    dev: OneOrMore[Pairs] = []
    """What checkpoints are chosen on."""
    test: OneOrMore[TestSet] = []
    """What is scored. Each test set is scored apart."""
    outputs: str | None = None
    """Existing outputs, in place of training: a pattern whose fields are factors, such as
    'out/{system}.{seed}.txt'.
    """
    drop_overlap: bool | None = None
    """Whether to leave out training pairs whose source is in the dev or test data. It must be stated if over
    1% of the dev or test items are in the training data.
    """


def _levels(value: Any) -> Any:
    if not isinstance(value, list | dict) or not value:
        raise ValueError("takes a list of values, such as [1, 2, 3], or labels that each map to settings.")
    return value


class Range(Section):
    """Where a tuned setting is drawn from. Give one of these."""

    uniform: tuple[float, float] | None = None
    log: tuple[Annotated[float, Field(gt=0)], float] | None = None
    """Uniform in the logarithm."""
    integer: tuple[int, int] | None = None
    """With both ends."""
    choice: list[Any] = []

    @model_validator(mode="after")
    def _check(self) -> Self:
        ends = [own for own in (self.uniform, self.log, self.integer) if own]
        if len(ends) + bool(self.choice) != 1 or any(low > high for low, high in ends):
            raise ValueError("takes one of uniform, log or integer, as [LOW, HIGH], or choice with a list.")
        if not all(isinstance(value, str) for value in self.choice):
            raise Problem(("choice",), "takes plain values.")
        return self

    def __str__(self) -> str:
        [(kind, values)] = self.model_dump(exclude_defaults=True).items()
        return f"one of {', '.join(values)}" if self.choice else f"{values[0]:g} to {values[1]:g} ({kind})"


class Tuning(Section):
    metric: str
    """A metric, which is computed on the dev data, or the name of a dev score in a command's {scores}."""


class StoppingSection(Section):
    factor: str = "seed"
    """Its levels are the budget, and are used in order."""
    metric: str
    """On which the systems are compared, on the first test set."""
    until: Literal["baseline", "winner"] = "baseline"
    """Stop when each system's comparison with the baseline is decided, or when there is a clear winner."""
    margin: Annotated[float, Field(gt=0)] | None = None
    """The smallest difference from the baseline that matters. A search for a winner needs none."""
    batch: Annotated[int, Field(ge=1)] = 1
    """Seeds to add for each look after the first. More keep a cluster busy."""


class FactorSection(Section):
    kind: Literal["methodological", "arbitrary", "incidental", "tuned", "task"] = Field(alias="class")
    """Methodological factors are compared, arbitrary ones averaged away, incidental ones controlled. Of
    a tuned one, each system takes the level that is best on the dev data. The levels of a task are
    datasets: the answer is over all of them, and for each."""
    description: str = ""
    """What the factor and its levels mean. Shown at the top of the report."""
    ranges: dict[str, Range] = {}
    """For a tuned factor, in place of levels: the settings to draw, such as {learning_rate: {log: [1e-5,
    1e-3]}}."""
    trials: Annotated[int, Field(ge=1, le=10_000)] | None = None
    """How many draws. Raising it keeps the earlier ones."""
    seed: int = 1
    """Of the draws."""
    stage: Stage | None = None
    """The stage whose settings the levels change. For a field of 'outputs', where the files came to
    differ.
    """
    levels: Annotated[Any, BeforeValidator(_levels)] = None
    """A list of values for one setting, or labels that each map to settings. The first is the baseline."""
    setting: str | None = None
    """The setting that a list of levels varies, such as env or options.momentum. By default the
    factor's name.
    """


def _empty_if_none(value: Any) -> Any:
    return {} if value is None else value


_Raw = Annotated[dict[str, Any], BeforeValidator(_empty_if_none)]


class StudyFile(Section):
    """A runspread study: data, default settings, and the factors that vary."""

    format: Annotated[int, Field(ge=1, le=STUDY_FORMAT)] = 1
    """The version of this file's format."""
    name: Name
    """Tables go to results/studies/NAME."""
    description: str = ""
    """Shown at the top of the report."""
    language: LanguagePair | None = None
    """A code for both sides, or {source: en, target: de}. By default that of the named sets, or else en."""
    data: Data = Field(default_factory=Data)
    defaults: Annotated[dict[Stage, _Raw], BeforeValidator(_empty_if_none)] = {}
    """What every run does unless a factor changes it."""
    factors: Annotated[dict[Name, FactorSection], BeforeValidator(_empty_if_none)] = {}
    tuning: Tuning | None = None
    """What tuned factors are chosen by."""
    stopping: StoppingSection | None = None
    """Add seeds only until each comparison is decided."""
    published: PublishedSection | None = None
    """The numbers that the study sets out to reproduce."""
    design: Literal["grid", "one-at-a-time"] = "grid"
    """Every combination of levels, or the baseline and each single departure from it."""
    always_cross: OneOrMore[str] = []
    """In a one-at-a-time design, factors that still take every level everywhere, such as the seed."""
    exclude: OneOrMore[dict[str, OneOrMore[str]]] = []
    """Combinations to leave out. Each entry maps factors to a level, or to a list of levels."""
