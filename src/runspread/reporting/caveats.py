"""Which warnings could change the answer."""

import re

from ..store.suspects import ON_PURPOSE

# These say how a file was read where nothing was in doubt, or what the first screen says anyway. A warning
# that is not listed goes on the first screen.
_HARMLESS = re.compile(
    f"^{ON_PURPOSE}|as one run each|set aside as notes or repeated headers|empty lines? at the end"
    "|that quoting was removed|empty columns? left out|its text is not shown|^These factors are confounded"
    "|^The incidental factor|^Resumed from a checkpoint|^Too few runs to judge"
    "|so nothing is compared there"
)


def could_change_the_answer(note: str) -> bool:
    return not _HARMLESS.search(note)
