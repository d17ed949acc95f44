"""A warning's kind, and not its wording, decides where it is shown."""

import json

import pytest

from runspread.errors import InputError, WarningKind, noting, warn
from runspread.reporting.emissions import Overrides
from runspread.reporting.terminal import print_answer
from runspread.store.migrations import upgraded_scores
from runspread.store.study import StoredStudy
from runspread.store.warnings import stored_warnings, warning_fields


def stored(folder, manifest, layout=None):
    (folder / "manifest.json").write_text(json.dumps({"format": 1, "missing": [], **manifest}))
    (folder / "layout.json").write_text(json.dumps({"format": 1, **(layout or {})}))
    (folder / "answer.txt").write_text("")
    return StoredStudy(folder)


def test_kinds_are_noted_stored_and_obeyed_whatever_the_words(tmp_path, capsys):
    notes = []
    with noting(notes):
        warn("As the study intends, one.")
        warn("As the study intends, one.")
        warn("Two.", WarningKind.INTENDED)
        warn("Three.", WarningKind.REMARK)
    study = stored(tmp_path, warning_fields(notes))
    assert study.manifest["warnings"] == ["As the study intends, one.", "Two.", "Three."]
    assert [warning.could_change_the_answer for warning in study.warnings] == [True, False, False]
    print_answer(study)
    assert capsys.readouterr().err == "warning: As the study intends, one.\nwarning: Three.\n"


def test_warnings_that_were_stored_as_text_get_their_kinds(tmp_path):
    finding = "The training data also has 2 of the 200 items, so those are not new to the models."
    advised = f"{finding} 'drop_overlap: true' under 'data' leaves them out of training."
    texts = ["As the study intends with 'bpe': in 2 of 4", "Resumed from a checkpoint, which", advised]
    study = stored(tmp_path, {"warnings": texts}, {"overlap": [advised]})
    assert [warning.kind for warning in study.warnings] == ["intended", "remark", "doubt"]
    assert study.layout["overlap"] == [finding] and not study.layout["drops_overlap"]
    dropped = stored(tmp_path, {}, {"overlap": ["As the study intends with 'drop_overlap', training"]})
    assert dropped.layout["drops_overlap"]
    scores = upgraded_scores({"warnings": ["The step remove-unk drops <unk>.", "It has 2 empty lines."]})
    assert [warning.kind for warning in stored_warnings(scores)] == ["text_form", "doubt"]


def test_a_kind_that_is_unknown_or_missing_is_a_doubt():
    warnings = stored_warnings({"warnings": ["One.", "Two."], "warning_kinds": ["other"]})
    assert [warning.kind for warning in warnings] == ["doubt", "doubt"]


def test_a_carbon_intensity_in_grams_is_no_warning_but_refused():
    with pytest.raises(InputError, match=r"give --carbon-intensity 0\.321"):
        Overrides(carbon_intensity=321)
