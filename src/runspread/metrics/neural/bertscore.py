"""BERTScore (Zhang et al. 2020), computed by its authors' package on a model at a known commit."""

import contextlib
import io
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from ...errors import InputError
from ..base import Corpus, Metric, Statistics, digest, installed_version, mean_stats
from ..options import Option, choice, flag, integer, pattern
from .optional import require

# bert-score's model for each language, where it is not the multilingual one.
_MODELS = {"en": "roberta-large", "zh": "bert-base-chinese", "tr": "dbmdz/bert-base-turkish-cased"}
_MULTILINGUAL = "bert-base-multilingual-cased"
_COMMITS = {
    "roberta-large": "722cf37b1afa9454edce342e7895e588b6ff1d59",
    "bert-base-chinese": "8f23c25b06e129b6c986331a13d8d025a92cf0ea",
    _MULTILINGUAL: "3f076fdb1ab68d5b2880cb87a0886f315b8146f8",
}
_MEASURES = ("precision", "recall", "f1")
_INSTALL = "pip install 'runspread[bertscore]'"


class BertScore(Metric):
    """Its option `revision` is the model's, so the metric's own revision has to stay 1."""

    options: ClassVar[Mapping[str, Option]] = {
        "model": pattern(_MODELS["en"], ".+", "Name a model on huggingface.co, or a folder."),
        "revision": pattern("", r"[\w./-]+", "Write a commit, a tag or a branch."),
        "layer": integer(0, 0, 200),
        "idf": flag(False, searched=False),
        "rescale": flag(False),
        "measure": choice("f1", *_MEASURES),
    }
    environment = "bertscore03"

    def for_language(self, language: str) -> dict[str, Any]:
        return {} if language == "en" else {"model": _MODELS.get(language, _MULTILINGUAL)}

    @property
    def files(self) -> tuple[Path, ...]:
        return (Path(self.settings["model"]),) if Path(self.settings["model"]).is_dir() else ()

    @cached_property
    def _tabled(self) -> str:
        """The model's name in bert-score's tables, which give the oldest models no owner."""
        known = require("bert_score.utils", "Metric 'bertscore'", _INSTALL).model2layers
        name = self.settings["model"]
        return name if name in known or self.files else name.rpartition("/")[2]

    @cached_property
    def _layer(self) -> int:
        known = require("bert_score.utils", "Metric 'bertscore'", _INSTALL).model2layers
        if not (layer := self.settings["layer"] or known.get(self._tabled)):
            raise InputError(
                f"Metric 'bertscore': no layer has been tuned for {self.settings['model']}. Add layer=N."
            )
        return layer

    @cached_property
    def _folder(self) -> Path:
        if self.files:
            return self.files[0].absolute()
        name = self.settings["model"]
        revision = self.settings["revision"] or _COMMITS.get(self._tabled, "main")
        try:
            import transformers

            for part in (transformers.AutoModel, transformers.AutoTokenizer):  # each gets its own files alone
                part.from_pretrained(name, revision=revision, trust_remote_code=False)
            return Path(str(transformers.utils.cached_file(name, "config.json", revision=revision))).parent
        except (OSError, ValueError) as error:
            raise InputError(
                f"Metric 'bertscore': {name} at {revision} cannot be loaded ({str(error).splitlines()[0]}). "
                "Check both and the network, or give model= a folder."
            ) from None

    def _baseline(self, package: Any) -> str | None:
        path = Path(package.__file__).with_name("rescale_baseline") / self.language / f"{self._tabled}.tsv"
        if self.settings["rescale"] and not path.is_file():
            raise InputError(
                f"Metric 'bertscore': there is no baseline for {self._tabled} in '{self.language}'. Use "
                "rescale=false."
            )
        return str(path) if self.settings["rescale"] else None

    def statistics(self, corpus: Corpus) -> Statistics:
        package = require("bert_score", "Metric 'bertscore'", _INSTALL)
        require("transformers", "Metric 'bertscore'", _INSTALL).logging.set_verbosity_error()
        texts = self.references(corpus)
        references = [[line for line in lines if line is not None] for lines in zip(*texts, strict=True)]
        layer, baseline, folder = self._layer, self._baseline(package), self._folder
        try:
            with contextlib.chdir(folder):  # it takes any path with "t5" in it for a T5 model
                scorer = package.BERTScorer(
                    model_type=".",
                    num_layers=layer,
                    lang=self.language,
                    idf=self.settings["idf"],
                    idf_sents=[line for lines in references for line in lines]
                    if self.settings["idf"]
                    else None,
                    nthreads=0,
                    batch_size=16,
                    rescale_with_baseline=bool(baseline),
                    baseline_path=baseline,
                )
        except (AssertionError, OSError, ValueError) as error:
            raise InputError(f"Metric 'bertscore': {self.settings['model']}: {error}") from None

        def count(lines: list[str]) -> np.ndarray:
            with contextlib.redirect_stderr(io.StringIO()):  # a line of its own for each empty sentence
                found = scorer.score(lines, references)[_MEASURES.index(self.settings["measure"])]
            return mean_stats(100 * found.double().numpy())

        return count

    def shown_settings(self) -> dict[str, Any]:
        model = {"model": self.settings["model"]} | ({} if self.files else {"revision": self._folder.name})
        return model | super().shown_settings() | model | {"layer": self._layer}

    def tools(self, native: bool) -> dict[str, str]:
        tools = {name: installed_version(name) for name in ("bert-score", "transformers")}
        weights = sorted(path for end in ("safetensors", "bin") for path in self._folder.glob(f"*.{end}"))
        return super().tools(native) | tools | ({"sha256": digest(weights[0])} if self.files else {})
