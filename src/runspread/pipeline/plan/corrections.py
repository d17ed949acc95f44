"""Keys under which release 0.1 stored both right and wrong runs. A run's own record tells which it is.

A right run is used where it lies. A wrong one stays on disk, and its corrected run has another key.
"""

from dataclasses import replace
from pathlib import Path

from ...store.files import read_json
from ...store.runs import finished, read_job, read_record
from .identity import StageRun

_TAKE_FLAGS = ("sockeye1", "sockeye3", "opennmt")


def corrected(run: StageRun) -> StageRun:
    """The run that stands for this training or decoding in the working directory's results."""
    if run.adapter in _TAKE_FLAGS and any(
        value is False for value in run.settings.get("options", {}).values()
    ):
        return _with_false_options(run)
    if "languages" in run.settings:
        return _with_languages(run)
    return run


def _with_false_options(run: StageRun) -> StageRun:
    """At first an option that was false never reached the toolkit. Later records say that it did."""
    again, record = (
        replace(run, contents={**run.contents, "passes_false_options": True}),
        read_record(run.folder),
    )
    dropped_them = record is not None and not record.get("passes_false_options")
    return again if dropped_them or Path(again.folder).exists() else run


def _with_languages(run: StageRun) -> StageRun:
    """Keys used to lack the languages, where source and target had the same one."""
    earlier = replace(
        run, settings={name: value for name, value in run.settings.items() if name != "languages"}
    )
    if finished(run.folder) or not finished(earlier.folder):
        return run
    told = read_job(earlier.folder).get("allocation", {}).get("languages")
    model = run.inputs["model"] if run.stage == "translate" else earlier.file("model")
    return earlier if told == run.settings["languages"] or not _takes_codes(model.path) else run


def _takes_codes(model: str) -> bool:
    """Whether a Hugging Face model is multilingual, as mBART, M2M100 and NLLB are."""
    saved = next(Path(model).glob("*/tokenizer_config.json"), None)
    return saved is not None and "src_lang" in read_json(str(saved))
