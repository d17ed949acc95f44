"""What the name of a column says of it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from .. import metrics
from ..errors import InputError
from ..tables.table import Table
from ..text.vocabulary import HEADERS, plain_header
from .axes import DOCUMENT, FOLD, ITEM, RUN_KINDS, SEED, STEP, TASK, Kind

REPEATS = ("repeat", "repeats", "repetition", "rep")
_EXIT_CODES = ("exit_code", "exitcode", "exit_status", "return_code", "returncode")
_SYSTEMS = (*HEADERS["system"], "implementation", "toolkit", "architecture", "variant")
_SCORE_WORD = re.compile(
    r"(?:^|[\W_])(?:acc|accuracy|f1|loss|precision|recall|ppl|perplexity|score|correct|passed|resolved)(?:_epoch)?$"
)
_SETTING_WORD = re.compile(
    r"(?:^|[\W_])(?:lr|rate|dropout|batch|epochs?|steps?|size|decay|warmup|layers|beam|temperature|length|"
    r"time|runtime|timestamp|duration|seconds|seed|id|year)$"
)
_ID_WORD = re.compile(
    r"(?:^|[\W_])(?:ids?|idx|index|uid|qid|uuid|timestamp)$|^(?:row|no\.?|nr|#|unnamed:_0)$"
)
_PLAIN_IDS = (
    *("id", "idx", "index", "uid", "uuid", "doc_id", "prompt_id", "task_id"),
    *("line", "line_number", "question", "problem", "query"),
)
_NO_SENTENCES = re.compile(r"question|qid|query|instance|problem|task|prompt|sample|example")
_AFTER_TRAINING = re.compile(r"(?:^|_)(?:eval|test|decod|gen|infer|sampling|predict)[a-z]*_seed")
_TRACKED_SETTINGS = ("params.", "tags.", "config.")


def _last_part(column: str) -> str:
    """A header without a tracker's prefix, as in params.seed or train/epoch."""
    return re.split(r"[./]", plain_header(column))[-1].lstrip("_")


def is_seed(column: str) -> bool:
    """Whether each of its levels is a training of its own."""
    name = _last_part(column)
    return "seed" in name or name in (*SEED.headers, *REPEATS)


def seeds_answers(column: str) -> bool:
    """Whether it is a seed that is drawn once the model is trained, as decoding_seed is."""
    return bool(_AFTER_TRAINING.search(_last_part(column)))


def names_resamples(column: str) -> bool:
    return _last_part(column).startswith("bootstrap")


def kind_of(column: str) -> Kind | None:
    if is_seed(column):
        return SEED
    kinds = (*RUN_KINDS, FOLD, ITEM, DOCUMENT, TASK, STEP)
    return next((kind for kind in kinds if _last_part(column) in kind.headers), None)


def names_splits(table: Table, column: str) -> bool:
    """Whether it numbers random splits of the data, as split_seed does."""
    return "split" in _last_part(column) and table.is_numeric(column) and len(table.levels(column).names) > 2


def names_systems(column: str) -> bool:
    return plain_header(column) in _SYSTEMS


def _parsed(name: str) -> metrics.Metric | None:
    try:
        return metrics.parse(name)
    except InputError:
        return None


@lru_cache(4096)
def _names_a_metric(name: str) -> bool:
    """To find that it does not takes a search of the plug-ins."""
    return _parsed(name) is not None


def known_metric(*names: str | None) -> metrics.Metric | None:
    """The metric that the first fitting signature or name stands for."""
    fitting = (name for name in names if name and (":" in name or _names_a_metric(name)))
    return next(filter(None, map(_parsed, fitting)), None)


def names_scores(column: str) -> bool:
    name = plain_header(column)
    if name.startswith(_TRACKED_SETTINGS):
        return False
    last = re.split(r"[./]|^(?:test|dev|eval|val)_", name)[-1]
    return name.startswith("metrics.") or bool(_SCORE_WORD.search(name)) or known_metric(last) is not None


def names_a_setting(column: str) -> bool:
    name = plain_header(column)
    is_error_rate = name.endswith(("error_rate", "win_rate", "success_rate", "pass_rate"))
    return name.startswith(_TRACKED_SETTINGS) or (bool(_SETTING_WORD.search(name)) and not is_error_rate)


def is_an_id(table: Table, column: str) -> bool:
    """By its name, or since it merely counts the rows."""
    if names_scores(column):
        return False
    if _ID_WORD.search(plain_header(column)) or re.search("[a-z](Id|ID)$", column):
        return True
    names = [] if table.is_continuous(column) else table.levels(column).names
    if len(names) < 8 or not all(name.isdecimal() for name in names):
        return False
    return int(names[0]) in (0, 1) and bool((np.diff(list(map(int, names))) == 1).all())


def may_name_items(column: str) -> bool:
    """Whether it is an id that names the items, if it recurs in the systems."""
    return plain_header(column) in _PLAIN_IDS


def names_other_items(column: str) -> bool:
    """Whether it shows that the items are not sentences."""
    return bool(_NO_SENTENCES.search(plain_header(column)))


def distance_from_test(name: str, beside: Sequence[str]) -> int:
    """Of a split's or a metric's name: 2 for training data, 1 for dev data beside test data, and else 0."""
    words = set(re.split(r"[\W_]", plain_header(name)))
    if words & {"train", "training"}:
        return 2
    is_dev = bool(words & {"dev", "val", "valid", "validation"})
    return int(is_dev and any("test" in other.lower() for other in beside))


def is_exit_code(table: Table, column: str) -> bool:
    return _last_part(column) in _EXIT_CODES and table.is_numeric(column)


def state_column(table: Table) -> str | None:
    """The column in which a tracker or a scheduler says whether a run finished."""
    names = ("state", "status", "run_state", "run_status", "job_state", "job_status", *_EXIT_CODES)
    return next((column for column in table.columns if _last_part(column) in names), None)


def run_id_column(table: Table) -> str | None:
    """The column in which a tracker names each of its runs."""
    return table.find("run_id", "run_name", *(["name"] if state_column(table) else []))


@dataclass(frozen=True)
class Columns:
    """The columns that describe a score, where the table has them."""

    score: str
    metric: str | None
    test_set: str | None
    signature: str | None
    stats: str | None
    stderr: str | None
    count: str | None
    """Of the items behind a total."""
    direction: str | None
    source: str | None
    output: str | None
    model: str | None
    """The trained model that a row comes from."""

    @property
    def all(self) -> list[str]:
        return list(filter(None, vars(self).values()))

    def never_pooled(self, taken: Sequence[str] = ()) -> list[str]:
        """The columns of test sets and metrics, unless they have another role."""
        return [column for column in (self.test_set, self.metric) if column and column not in taken]


def known_columns(table: Table, score: str) -> Columns:
    metric = table.find("metric")
    return Columns(
        score,
        metric=metric if metric and metric != score and not table.is_numeric(metric) else None,
        test_set=table.find("test_set"),
        signature=table.find("signature"),
        stats=table.find("stats"),
        stderr=table.find("stderr"),
        count=table.find("n_segments"),
        direction=table.find("higher_is_better"),
        source=table.find("source", "text"),
        output=table.find("output"),
        model=table.find("model_id", "trained_model_id"),
    )
