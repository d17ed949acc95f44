"""The outputs that others have released for a test set of the catalogue."""

import re
from dataclasses import dataclass, field
from hashlib import sha256

from ...errors import InputError
from ...text import catalogue, named_sets
from ...text.lines import read_lines

_EASSE = "feralvam/easse/easse/resources/data/system_outputs"
_FOLDERS = {
    "turkcorpus": f"{_EASSE}/turkcorpus/test",
    "asset": f"{_EASSE}/turkcorpus/test",  # the same sentences, with other references
    "turkcorpus-legacy": f"{_EASSE}/turkcorpus/test/tok.low",
    "pwkp": f"{_EASSE}/pwkp/test",
    "nts": "senisioi/NeuralTextSimplification/predictions",
}
_NOT_SYSTEMS = ("Complex", "Reference")


@dataclass
class PublishedOutputs:
    outputs: dict[str, list[str]] = field(default_factory=dict)
    note: str = ""


def _by_checksum(sources: list[str]) -> str | None:
    """The catalogue's checksums tell its test sets without a download."""
    texts = (end.join(sources) + last for end in ("\n", "\r\n") for last in ("", end))
    digests = {sha256(text.encode(errors="replace")).hexdigest() for text in texts}
    found = (
        name for name in _FOLDERS if catalogue.entry(str(named_sets.find(name).source)).sha256 in digests
    )
    return next(found, None)


def _by_name(name: str | None) -> str | None:
    known = named_sets.catalogue_name(name or "")
    return known if known in _FOLDERS else None


def _letters(lines: list[str]) -> list[str]:
    return [re.sub(r"[\W_]", "", line.lower()) for line in lines]


def find(sources: list[str], test_set: str | None) -> PublishedOutputs:
    certain = _by_checksum(sources)
    name = certain or _by_name(test_set)
    if name is None:
        known = ", ".join(_FOLDERS)
        return PublishedOutputs(note=f"Published outputs are known only for the test sets {known}.")
    files = {
        system: key
        for key in catalogue.keys()  # noqa: SIM118 (a module, not a dictionary)
        for folder, _, file in [key.rpartition("/")]
        if folder == _FOLDERS[name] and (system := re.sub(r"\.tok(\.low)?$", "", file)) not in _NOT_SYSTEMS
    }
    arrived: dict[str, list[str]] = {}
    failure = ""
    try:
        if not certain:
            theirs = read_lines(named_sets.local(named_sets.find(name).source))
            if _letters(theirs) != _letters(sources):
                raise InputError(f"The sources differ from those of '{name}' in the catalogue.")
        for system, key in files.items():
            arrived[system] = read_lines(catalogue.fetch(key))
    except InputError as error:
        failure = str(error)
    outputs = {system: lines for system, lines in arrived.items() if len(lines) == len(sources)}
    entry = catalogue.entry(next(iter(files.values())))
    notes = []
    if outputs:
        notes.append(
            f"Published outputs are scored here, against the same references. Credit: {entry.credit}. "
            f"Licence: {entry.licence}."
        )
    if missing := len(files) - len(outputs):
        reason = failure or "They do not have one line for each source."
        notes.append(f"{missing} of the {len(files)} published outputs are left out. {reason}")
    return PublishedOutputs(outputs, " ".join(notes))
