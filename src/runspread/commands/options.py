"""Gives a public function the keywords of the analysis that it takes."""

import inspect
from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from typing import Any, TypeVar

from ..analysis.request import Request
from ..tables.load import Selection
from .current import check_current

F = TypeVar("F", bound=Callable[..., Any])


def takes(names: str = "", checks_study: bool = True) -> Callable[[F], F]:
    """These fields of `Request`, and all of `Selection`, become the keywords behind `**options`."""
    known = {field.name: field for field in fields(Request)}
    chosen = [*(known[name] for name in names.split()), *fields(Selection)]

    def decorate(function: Any) -> Any:
        own = inspect.signature(function)
        added = [inspect.Parameter(f.name, inspect.Parameter.KEYWORD_ONLY, default=f.default) for f in chosen]
        signature = own.replace(parameters=[*list(own.parameters.values())[:-1], *added])

        @wraps(function)
        def checked(*arguments: Any, **keywords: Any) -> Any:
            table = signature.bind(*arguments, **keywords).arguments["table"]
            if checks_study:
                check_current(table)
            return function(*arguments, **keywords)

        vars(checked).update(__signature__=signature, options=chosen)
        return checked

    return decorate
