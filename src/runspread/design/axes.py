"""The axes along which an experiment was drawn, and the kinds of axis that there are."""

from dataclasses import dataclass

from ..stats.samples import Pairing
from ..tables.step_names import STEP_HEADERS
from ..text.vocabulary import HEADERS


def with_ids(*names: str) -> tuple[str, ...]:
    return tuple(name + ending for name in names for ending in ("", "_id", "id"))


@dataclass(frozen=True, eq=False)
class Kind:
    name: str
    headers: tuple[str, ...] = ()
    """The names by which a column is known to be of this kind."""
    pairing: Pairing | None = None
    """For a kind that tells runs apart: when a label means the same in two systems."""
    option: str = ""
    """The field of `Request` that names columns of this kind."""


SEED = Kind("seed", (*HEADERS["run"], "run_name", *with_ids("trial")), Pairing.SAME_MODEL)
PROMPT = Kind(
    "prompt",
    (*with_ids("prompt", "template"), "prompt_name", "prompt_template", "instruction"),
    Pairing.SAME_LEVELS,
)
RATER_WORDS = (
    *("rater", "annotator", "worker", "judge", "evaluator"),
    *("assessor", "grader", "labeler", "labeller"),
)
RATER = Kind(
    "rater",
    (*with_ids(*RATER_WORDS), *(f"{word}_name" for word in RATER_WORDS), "judge_model", "grader_model"),
    Pairing.SAME_LEVELS,
)
RATER_OF_ITEMS = Kind("rater")
"""Where there are items, raters tell no runs apart: an output's ratings are averaged."""
ANSWER = Kind(
    "answer",
    (
        "sample",
        "sample_index",
        *with_ids("attempt", "generation", "rollout", "trial"),
        "completion_id",
        "epoch",
    ),
)
"""What numbers an item's answers, until they have become one score."""
SHARED = Kind("shared factor", (), Pairing.ALWAYS, "shared")
CONDITION = Kind("condition", (), Pairing.SAME_LEVELS)
"""Any other column that names runs beside a seed."""
RUN_KINDS = (SHARED, PROMPT, RATER, SEED)
"""The resolver gives a column the first of these whose option or headers name it."""

FOLD = Kind("fold", ("fold", "fold_id", "cv_fold"), Pairing.ALWAYS)
ITEM = Kind("item", HEADERS["item"])
DOCUMENT = Kind(
    "document",
    with_ids(
        "document", "doc", "passage", "dialogue", "dialog", "conversation", "article", "story", "context"
    ),
)
TASK = Kind(
    "task",
    (
        *("task", "task_name", "subtask", "dataset", "dataset_name", "benchmark", "split", "testset"),
        *("eval_set", "eval_dataset", "eval_split", "test_dataset", "test_split"),
        *("language_pair", "lang_pair", "langpair"),
    ),
)
STEP = Kind("step", STEP_HEADERS)
SETTING = Kind("setting")
"""A factor whose present levels are averaged."""


@dataclass(frozen=True)
class Axis:
    kind: Kind
    columns: tuple[str, ...]
    """Most have one. A fold may have its repetition too, and the lines of an output file have none."""
    sampled: bool = True
    """Whether the verdict is for new levels. Otherwise it holds them as they are."""
    level: str | None = None
    """The one level that is used, of an axis that is held there."""
    labels: tuple[str, ...] = ()
    """For documents that a file names: that of each line."""
    file: str = ""
    drawn: bool = False
    """For folds: whether each is a random split of its own, and no part of one partition."""

    @property
    def name(self) -> str:
        return self.columns[0] if self.columns else self.kind.name
