"""The file of scores that a command writes. This file also runs on Python 2.7."""

import json
import math

from _folder import JobError

MYPY = False
if MYPY:
    from typing import Any, Dict, List  # noqa: F401

FORM = 'Have the command write JSON such as {"accuracy": 91.5}.'


def parse(text, name):
    # type: (str, str) -> Dict[str, Any]
    try:
        reported = json.loads(text)
    except (ValueError, RuntimeError) as error:  # the latter for brackets without end
        raise JobError("%s is not JSON (%s). %s" % (name, error, FORM))
    if not isinstance(reported, dict) or not reported:
        raise JobError("%s holds no names. %s" % (name, FORM))
    return reported


def values(score):
    # type: (Any) -> List[Any]
    """A score is a number, or a list with one for each item."""
    return score if isinstance(score, list) and score else [score]


def is_usable(score):
    # type: (Any) -> bool
    return all(isinstance(x, (int, float)) and not (math.isnan(x) or math.isinf(x)) for x in values(score))


def has_diverged(score):
    # type: (Any) -> bool
    """Whether it has NaN or an infinity, which some libraries write as null."""
    return any(x is None or (isinstance(x, float) and not is_usable(x)) for x in values(score))
