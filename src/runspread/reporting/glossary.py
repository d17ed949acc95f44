"""The terms of the first screen, each of which tells its meaning when it is touched."""

import re

from markupsafe import Markup, escape

from ..analysis.results import Block
from .names import metric_name

_QUOTED = "“[^”]*”"
_TERMS = {
    "luck": "What changes when the experiment is done again: another seed, or other test items of "
    "the same kind.",
    "seeds?": "The number that fixes the random choices in training or sampling. Another seed gives the same "
    "method a somewhat different score.",
    "runs?": "One training or evaluation of a system. Its runs differ by chance alone, as in their seeds.",
    "p(?= [=<])": "How often luck alone would give a gap this large. A small p means more than luck.",
    "interval": "The range in which the true value is likely to lie. The more data, the narrower it is.",
    r"\(baseline\)|baseline": "The system that the others are compared with.",
    "fixed": "Taken as it is, and not varied. Another training, or another setting, could give "
    "another score.",
    "(?:Copying|copy) the source": "The score for handing in the input unchanged. A system should beat it.",
    "held-out reference": "One human answer, scored against the other human answers as if it were a system.",
    "documents": "Groups of test items that belong together, such as the sentences of one article. "
    "Their luck is "
    "shared, so each group counts as one draw.",
    "strength": "How readily a system wins votes. A gap of 1 means winning 73% of the votes "
    "against the other.",
    "raters' agreement": "How alike different raters score the same output.",
    "levels?": "One of the values that a factor, a thing that the experiment varies, can take.",
}
_METRICS = {
    "SARI": "How well a simplification keeps, adds and deletes words, as the references do. From 0 to 100.",
    "BLEU": "How many words and phrases the output shares with the references. From 0 to 100.",
    "chrF": "How many sequences of characters the output shares with the references. From 0 to 100.",
    "TER": "How many edits turn the output into a reference, for each 100 words.",
    "acc": "Accuracy: the share of the items that were answered correctly.",
    "acc_norm": "Accuracy, where each choice's likelihood is divided by its length.",
    "exact_match": "The share of the answers that are exactly the target.",
}
_WAYS = {True: "Higher is better.", False: "Lower is better.", None: "Neither way is known to be better."}


class Glossary:
    """Marks each term the first time that it is met in a text, outside the quoted names."""

    def __init__(self, blocks: list[Block], factors: dict[str, str]) -> None:
        terms = {re.escape(name): meaning for name, meaning in factors.items()}
        for block in blocks:
            if block.metric != "score":
                meaning = _METRICS.get(metric_name(block), "The metric by which the systems are scored.")
                terms[re.escape(metric_name(block))] = f"{meaning} {_WAYS[block.higher_is_better]}"
        terms |= {term: meaning for term, meaning in _TERMS.items() if term not in terms}
        self._meanings = list(terms.values())
        words = "|".join(f"({term})" for term in terms)
        self._pattern = re.compile(rf"{_QUOTED}|(?<![\w+=-])(?:{words})(?![\w+=-])")

    def __call__(self, text: str) -> Markup:
        pieces, done, seen = [], 0, set()
        for match in self._pattern.finditer(text):
            if match.lastindex and match.lastindex not in seen:
                seen.add(match.lastindex)
                button = Markup('<button type="button" class="term" title="{}">{}</button>')
                meaning = self._meanings[match.lastindex - 1]
                pieces += [escape(text[done : match.start()]), button.format(meaning, match[0])]
                done = match.end()
        return Markup().join([*pieces, text[done:]])
