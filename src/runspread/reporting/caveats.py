"""Which warnings could change the answer, and how a page that is shared words them."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from ..store.suspects import ON_PURPOSE

# These say how a file was read where nothing was in doubt, or what the first screen says anyway. A warning
# that is not listed goes on the first screen.
_HARMLESS = re.compile(
    f"^{ON_PURPOSE}|as one run each|set aside as notes or repeated headers|empty lines? at the end"
    "|that quoting was removed|empty columns? left out|its text is not shown|^These factors are confounded"
    "|^The incidental factor|^Resumed from a checkpoint|^Too few runs to judge"
    "|so nothing is compared there"
)
_ABSOLUTE = re.compile(r"(?<![^\s'\"(=\[])/(?:[^\s/'\"]+/)+(?=[^\s/])")


def could_change_the_answer(note: str) -> bool:
    return not _HARMLESS.search(note)


def without_folders(text: str, folders: Iterable[Path]) -> str:
    """Paths count from the nearest of these folders. Of any other, only the last part stays."""
    for folder in sorted({os.path.join(folder, "") for folder in folders} - {"/"}, key=len, reverse=True):
        if folder.startswith("/"):
            text = re.sub(rf"(?<![\w./-]){re.escape(folder)}", "", text)
    return _ABSOLUTE.sub("…/", text)
