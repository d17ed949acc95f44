"""What the metrics that sacreBLEU defines share. In a pinned environment, it does the counting itself."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ..base import Metric, Statistics, installed_version
from ..tokens.tokenisers import sacrebleu_version


def sacrebleu_statistics(
    kind: Any,
    arguments: Mapping[str, Any],
    references: Sequence[Sequence[str | None]],
    normalise: Callable[[str], str] = str,
) -> Statistics:
    # Releases differ on whether an empty string is a reference. All take a space as one, and None as none.
    texts = [[None if line is None else normalise(line) or " " for line in text] for text in references]
    scorer = kind(**arguments, references=texts)
    # sacreBLEU has no public call for its statistics. Its own significance tests use this one.
    return lambda lines: np.array(scorer._extract_corpus_statistics(list(map(normalise, lines)), None))


class SacreMetric(Metric):
    """Its signature names the installed sacreBLEU, whose score it gives."""

    in_parts = True

    def tools(self, native: bool) -> dict[str, str]:
        version = sacrebleu_version() if native else {"sacrebleu": installed_version("sacrebleu")}
        return super().tools(native) | version
