"""Which variants, settings and post-processing steps give a published number."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any

from .. import metrics
from ..errors import InputError, warn
from ..metrics.base import Corpus
from ..metrics.options import format_value
from ..metrics.tokens.nltk_data import MissingDataError
from ..text.steps import STEPS, apply_steps

_NEAREST = 5


@dataclass(frozen=True)
class Published:
    """A number as it was printed. Its last digit says how near a score must be."""

    text: str
    value: float
    step: float

    @classmethod
    def read(cls, typed: object) -> "Published":
        text = str(typed).strip().removesuffix("%").strip().replace(",", ".").replace("−", "-")
        if not re.fullmatch(r"-?(?:[0-9]{1,9}|[0-9]{0,9}\.[0-9]{1,17})", text):
            raise InputError(f"--published '{typed}' is not a number. Type it as printed, such as 85.60.")
        return cls(text, float(text), 10.0 ** -len(text.partition(".")[2]))

    def times(self, scale: int) -> "Published":
        return Published(self.text, self.value * scale, self.step * scale)

    def matches(self, score: float) -> bool:
        # The margin lets an exact half round either way, and absorbs the order of floating-point sums.
        return abs(score - self.value) <= self.step / 2 + 1e-11

    def chance(self, scores: Sequence[float]) -> float:
        """The share of the numbers near this one, printed alike, that one of the scores rounds to.

        Scores crowd together, so their density is taken where it matters: within 1% of the number, or ten
        steps of its last digit if that is wider.
        """
        reach = max(10, round(abs(self.value) / 100 / self.step))
        offsets = {round((score - self.value) / self.step) for score in scores}
        return sum(abs(offset) <= reach for offset in offsets) / (2 * reach + 1)


@dataclass(frozen=True)
class _Trial:
    score: float
    signature: str
    changes: tuple[str, ...]

    def record(self) -> dict[str, Any]:
        return {"score": self.score, "signature": self.signature, "changes": list(self.changes)}


def _postprocessed(start: metrics.Metric, lines: list[str]) -> dict[tuple[str, ...], list[str]]:
    """Each choice of steps that gives a text of its own."""
    choices = [start.settings["steps"]]
    if start.reads_text:
        choices += [steps for size in range(len(STEPS) + 1) for steps in combinations(STEPS, size)]
    texts: dict[tuple[str, ...], list[str]] = {}
    for steps in choices:
        if (text := apply_steps(lines, steps, start.settings["language"])) not in texts.values():
            texts[steps] = text
    return texts


def _settings_of(origin: metrics.Metric, corpus: Corpus) -> Iterator[metrics.Metric]:
    values = {
        key: dict.fromkeys((origin.settings[key], *own)) for key, own in origin.searched(corpus).items()
    }
    seen = set()
    for chosen in product(*values.values()):
        candidate = origin.replace({**dict(zip(values, chosen, strict=True)), "steps": ()})
        try:
            candidate.check_language()
        except InputError:  # as with stemming in a language that has no stemmer
            if candidate.spec != origin.replace({"steps": ()}).spec:
                continue
        if candidate.spec not in seen:
            seen.add(candidate.spec)
            yield candidate


def _origins(start: metrics.Metric) -> list[metrics.Metric]:
    """The metric as given, then its other variants at their defaults. What is not searched carries over."""
    searched = {key for key, option in start.options.items() if option.search}
    fixed = {key: value for key, value in start.settings.items() if key not in searched}
    return [start, *(metrics.parse(name).replace(fixed) for name in metrics.variants(start.name)[1:])]


def _trials(start: metrics.Metric, corpus: Corpus, lines: list[str]) -> tuple[list[_Trial], int]:
    """Every combination's result, and the number that could not be run."""
    texts = _postprocessed(start, lines)
    trials: list[_Trial] = []
    skipped, missing = 0, None
    for origin in _origins(start):
        for candidate in _settings_of(origin, corpus):
            # Once a download has failed, trying it for every further setting would only repeat the wait.
            if missing and candidate.settings.get("tokeniser") == "nltk":
                skipped += len(texts)
                continue
            try:
                prepared = metrics.Prepared(candidate, corpus)
            except MissingDataError as error:
                if candidate.settings.get("tokeniser") != "nltk":
                    raise
                skipped, missing = skipped + len(texts), error
                continue
            for steps, text in texts.items():
                tried = candidate.replace({"steps": steps})
                changes = [] if tried.name == start.name else [tried.name]
                changes += [
                    f"{key}={format_value(value)}"
                    for key, value in tried.settings.items()
                    if value != origin.settings[key]
                ]
                trials.append(_Trial(prepared.score(text).score, tried.signature(corpus), tuple(changes)))
    if missing:
        warn(f"{skipped} combinations with tokeniser=nltk were not tried. {missing}")
    return trials, skipped


def _complexity(trial: _Trial) -> int:
    return sum(1 + change.count("+") for change in trial.changes)


def search(start: metrics.Metric, corpus: Corpus, lines: list[str], printed: Published) -> dict[str, Any]:
    start.check_usable(corpus)
    start.signature(corpus)  # warns if the given signature names other references or tools
    trials, skipped = _trials(start, corpus, lines)
    trials.sort(key=_complexity)
    scores = [trial.score for trial in trials]
    # Some papers print a score of 0 to 100 as a fraction of one.
    scale = 100 if start.is_percentage and 0 < printed.value <= 1 < min(scores, default=0) else 1
    printed = printed.times(scale)
    matches = [trial for trial in trials if printed.matches(trial.score)]
    simplest = {round(trial.score, 9): trial for trial in reversed(trials)}
    misses = [trial for trial in simplest.values() if not printed.matches(trial.score)]
    nearest = sorted(misses, key=lambda trial: abs(trial.score - printed.value))
    return {
        "published": printed.text,
        "scale": scale,
        "matches": [trial.record() for trial in matches],
        "nearest": [trial.record() for trial in nearest[:_NEAREST]],
        "tried": len(trials),
        "skipped": skipped,
        "distinct_scores": len(simplest),
        "chance": printed.chance(scores),
    }
