"""Texts whose records have ids, and putting one in the order of another."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ..errors import InputError
from .vocabulary import HEADERS, plain_header

_ROW_NUMBERS = ("idx", "index")  # which a file may count for itself, so they are the last choice
_NAMES = ("id", "uid", "guid", "uuid", *(name for name in HEADERS["item"] if name.endswith("id")))
_OF_OTHER_THINGS = re.compile(r"(label|class|pred|prediction|answer|model|system|run|token|request)_?id")


@dataclass(frozen=True)
class Records:
    """A text's lines, and the values of each field that may identify them, by that field's plain name."""

    name: str
    lines: list[str]
    ids: Mapping[str, list[str]] = field(default_factory=dict)

    def taken(self, places: Sequence[int]) -> "Records":
        ids = {key: [values[place] for place in places] for key, values in self.ids.items()}
        return Records(self.name, [self.lines[place] for place in places], ids)


def may_be_id(name: str) -> bool:
    plain = plain_header(name)
    named_so = plain in (*_NAMES, *_ROW_NUMBERS) or plain.endswith("_id") or name.endswith(("Id", "ID"))
    return named_so and not _OF_OTHER_THINGS.fullmatch(plain)


def _by_preference(keys: Sequence[str]) -> list[str]:
    return sorted(keys, key=lambda key: (key in _ROW_NUMBERS, key not in _NAMES))


def _are_distinct(ids: Sequence[str]) -> bool:
    return len(set(ids)) == len(ids)


def _listed(ids: Sequence[str]) -> str:
    shown = ", ".join(f"'{one[:60]}'" for one in ids[:3])
    return shown + (f" and {len(ids) - 3:,} more" if len(ids) > 3 else "")


def _joined(text: Records, ids: list[str], anchor: Records, wanted: list[str], key: str) -> Records:
    for records, given in ((anchor, wanted), (text, ids)):
        if repeated := [one for one, times in Counter(given).items() if times > 1]:
            raise InputError(
                f"{records.name} repeats the {key} {_listed(repeated)}. Keep one record for each item, or "
                "give each its own id."
            )
    places, known = {one: place for place, one in enumerate(ids)}, set(wanted)
    missing, extra = [one for one in wanted if one not in places], [one for one in ids if one not in known]
    causes = []
    if missing:
        causes.append(f"lacks the {key} {_listed(missing)} of {anchor.name}")
    if extra:
        causes.append(f"has the {key} {_listed(extra)}, which {anchor.name} lacks")
    if causes:
        raise InputError(
            f"{text.name} {', and '.join(causes)}. Give both the same items. If that field does not name the "
            "items, rename or remove it, and they are paired by their order."
        )
    return text.taken([places[one] for one in wanted])


def _together(records: Records, keys: Sequence[str]) -> list[str]:
    return list(map("/".join, zip(*(records.ids[key] for key in keys), strict=True)))


def _shared_ids(text: Records, anchor: Records) -> tuple[str, list[str], list[str]] | None:
    """The name of the ids by which two texts are joined, and the values in each."""
    shared = _by_preference([key for key in anchor.ids if key in text.ids])
    distinct = [key for key in shared if _are_distinct(anchor.ids[key])]
    for key in distinct:
        if not set(text.ids[key]).isdisjoint(anchor.ids[key]):
            return key, text.ids[key], anchor.ids[key]
    for key in _by_preference(list(text.ids)):  # the same ids under two names, as id and question_id
        for wanted in anchor.ids.values():
            if _are_distinct(wanted) and set(wanted) <= set(text.ids[key]):
                return key, text.ids[key], wanted
    if not shared:
        return None
    keys = distinct[:1] or shared  # or several together, as a document's and a segment's within it
    return "/".join(keys), _together(text, keys), _together(anchor, keys)


def share_ids(anchor: Records, text: Records) -> bool:
    return _shared_ids(text, anchor) is not None


def in_order_of(anchor: Records, text: Records) -> Records:
    """Joined by id, where both have ids. Otherwise as it is."""
    shared = _shared_ids(text, anchor)
    if shared is None or shared[1] == shared[2]:
        return text
    key, ids, wanted = shared
    return _joined(text, ids, anchor, wanted, key)


def refuse_other_order(first: Records, text: Records) -> None:
    """Two outputs of the same items in two orders cannot both be in that of references without ids."""
    for key in _by_preference([key for key in first.ids if key in text.ids]):
        if first.ids[key] != text.ids[key] and sorted(first.ids[key]) == sorted(text.ids[key]):
            raise InputError(
                f"{text.name} has the same {key} values as {first.name} in another order, and the references "
                "have no such ids to join by. Give them with their ids, as 'FILE#FIELD'; or sort the records."
            )


def _fit(lines: Sequence[str], anchor: Sequence[str]) -> int:
    return sum(len({*line.split()} & {*other.split()}) for line, other in zip(lines, anchor, strict=True))


def refuse_unsorted(anchor: Records, text: Records) -> None:
    """Against a text without ids, numbered records that are out of order may be sorted or left. They are
    left only where they fit better so, as those of a test set that was shuffled as a whole do."""
    keys = [key for key in _by_preference(list(text.ids)) if _are_distinct(text.ids[key])]
    if not keys or len(text.lines) != len(anchor.lines):
        return
    ids = text.ids[keys[0]]
    numbered = [re.fullmatch(r"(.*?)([0-9]{1,18})", one) for one in ids]
    if not all(numbered) or len({match[1] for match in numbered if match}) > 1:
        return
    numbers = [int(match[2]) for match in numbered if match]
    by_id = text.taken(sorted(range(len(ids)), key=numbers.__getitem__)).lines
    if by_id != text.lines and _fit(by_id, anchor.lines) >= _fit(text.lines, anchor.lines):
        place = next(i for i in range(1, len(ids)) if numbers[i] < numbers[i - 1])
        raise InputError(
            f"{text.name}: the {keys[0]} '{ids[place]}' comes after '{ids[place - 1]}', and {anchor.name} "
            "has no such ids to join by. Give the references with their ids, as 'FILE#FIELD'; or sort the "
            "records. If they are in the right order, remove that field."
        )
