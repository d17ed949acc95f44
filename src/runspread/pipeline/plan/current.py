"""Whether a study's stored scores are still what its files ask for."""

import contextlib
import os
from pathlib import Path

from ...errors import InputError, quietly, warn
from ...store.files import STUDIES
from ...store.names import other_owner, study_files
from ...store.study import StoredStudy
from ..yaml_file import read_document
from .changes import Changes
from .edits import edited_files, listing
from .planner import Plan, study_digest


def _is_about_absent_files(error: BaseException | None) -> bool:
    """As when results were packed or moved without their data or their code."""
    while error and not isinstance(error, OSError):
        error = error.__cause__ or error.__context__
    return error is not None


def _was_edited(study: StoredStudy, file: Path) -> bool:
    if "study_digest" not in study.layout:
        return study.is_older_than(file)
    try:
        return study_digest(read_document(file)) != study.layout["study_digest"]
    except InputError:
        return True


def _without_plan(study: StoredStudy, file: Path, error: Exception, for_gate: bool) -> str | None:
    """The fault of scores whose study cannot be planned. What is absent, or is refused only by a later
    release than theirs, leaves them as they were."""
    is_recent = "study_digest" in study.layout
    if _is_about_absent_files(error):
        is_changed = is_recent and _was_edited(study, file)
    else:
        is_changed = is_recent or _was_edited(study, file)
    if is_changed:
        return f"The study has changed since it ran, and cannot run as it is. {error}"
    if fault := _edited_code(study, file.parent):
        return fault
    if for_gate and not _is_about_absent_files(error):
        return f"This release refuses the study that made them. {error}"
    warn(f"{study.folder}: these scores could not be checked against their study. {error}")
    return None


def _edited_code(study: StoredStudy, base: Path, listed: bool = True) -> str | None:
    edited = edited_files(study, base, listed)
    return f"Since the study ran, {listing(edited)} changed. Run it again." if edited else None


def _fault(study: StoredStudy, file: Path, for_gate: bool) -> str | None:
    short = Path(os.path.relpath(file, study.root))
    file = file.absolute()
    try:
        with contextlib.chdir(study.root), quietly():
            plan = Plan(short if (study.root / short).is_file() else file)
            changes = Changes(plan, study)
            edited_code = None if changes.edits else plan.edits().fault()
    except (InputError, OSError) as error:
        return _without_plan(study, file, error, for_gate)
    if changes.edits:
        return f"Since {file.name} ran, {listing(changes.edits)} changed. Run it again."
    if for_gate and (corrected := [change.what for change in changes.found if not change.keeps_scores]):
        return f"This release corrects {listing(corrected)}. Run the study again."
    if changes.found and not edited_code:
        # The plan's runs are not the stored ones, so those are asked about their own code.
        edited_code = _edited_code(study, file.parent, listed=False)
        what = listing(change.what for change in changes.found)
        warn(
            f"{study.folder}: these scores are of another release or installation, which differs in {what}. "
            "Run the study again to make them with this one."
        )
    return edited_code


def check_study(study: StoredStudy, given: Path | None = None, for_gate: bool = False) -> None:
    """Refuses scores that are out of date. `given` is the study file that the user named, if any.

    Results that were packed, or copied out of their place under results/, have nothing to be checked against.
    Scores that an earlier release may have got wrong still open, but not `for_gate`.
    """
    if for_gate and (stopping := study.layout.get("stopping")) and stopping["earlier"]:
        raise InputError(
            f"{study.folder}: 'stopping' or its seeds were changed after a look, so the error rates do not "
            "hold, and --require cannot go by them. Run the study with seeds that no look has seen."
        )
    place = study.root / STUDIES / study.layout["name"]
    if not study.layout["study_file"] or not (given or place.resolve() == study.path("").resolve()):
        return
    files = [given] if given else study_files(study)
    faults = [_fault(study, file, for_gate) for file in files]
    if not files:
        faults = [_edited_code(study, (study.root / study.layout["study_file"]).parent)]
    if None in faults:
        return
    if given and (owner := other_owner(study, given)):
        raise InputError(
            f"{given}: the results in {study.folder} are those of {owner}, which has the same name. Give "
            f"{given} another 'name', and run it."
        )
    raise InputError(
        f"{study.folder}: these scores are out of date. {faults[0]}\nTo look at the old scores all the same, "
        f"copy {study.path('scores.tsv')} to another folder, and give that table."
    )
