"""English syllables by Greg Fast's heuristic, in the form behind the field's published FKGL scores.

The exceptions are those of nltk_contrib's readability package, under the Apache License 2.0: see NOTICE.
"""

import re
from functools import lru_cache

_EXCEPTIONS = {
    word: syllables
    for syllables, words in {
        1: "brutes chummed flapped foamed gaped h'm lb mimes ms peeped sheered st the",
        2: """60 bepatched capered caressed clattered deafened dr effaced effaces fringed gravesend greyish jr
            mangroves messieurs motioned moustaches mr mrs pencilled poleman quivered reclined shivered
            sidespring slandered sombre sr stammered suavely tottered trespassed truckle unstained""",
        3: "discoloured disinterred hemispheres manoeuvred sepulchre shamefully unexpressed veriest",
        4: "etc sailmaker satiated sententiously",
        5: "particularized unostentatious",
        6: "propitiatory",
    }.items()
    for word in words.split()
}
_VOWELS = re.compile("[aeiouy]+")
# Each pattern counts once, however often it occurs.
_ONE_MORE = tuple(
    re.compile(pattern)
    for pattern in (
        *("ia", "ii", "io", "iu", "dien", "riet", "[aeiou]{3}", "[^l]llien"),
        r"(?:[^g]g|[^q]q)ua(.)(?!\1)[aeiou]",
        "^(?:mc|coa[dglx].)",
        r"(?:ism|dnt|[maeiouy]bl|(.)(?!\1)([aeiouy])\2l)$",
    )
)
_ONE_FEWER = tuple(map(re.compile, ("cial", "cious", "cius", "gui", "ion", "iou", "tia", "(?:sia|.ely)$")))


@lru_cache(maxsize=2**17)
def count_syllables(word: str) -> int:
    """There is no minimum: "he", "see", punctuation and most numbers have none."""
    word = word.lower()
    if word in _EXCEPTIONS:
        return _EXCEPTIONS[word]
    word = word.rstrip("e")
    more, fewer = (sum(bool(rule.search(word)) for rule in rules) for rules in (_ONE_MORE, _ONE_FEWER))
    return len(_VOWELS.findall(word)) + more - fewer
