"""A command's function as programs call it, with keywords in its messages in place of flags."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, get_args

from ..errors import InputError
from ..spelling import Respeller, Takes, spelled_by


def _takes(annotation: object) -> Takes:
    kinds = set(get_args(annotation) or [annotation])
    if kinds == {bool}:
        return Takes.SWITCH
    return Takes.NUMBER if kinds & {int, float} and str not in kinds else Takes.TEXT


def for_programs(function: Callable[..., Any]) -> Callable[..., Any]:
    parameters = inspect.signature(function).parameters
    respeller = Respeller({name: _takes(parameter.annotation) for name, parameter in parameters.items()})

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        try:
            with spelled_by(respeller):
                return function(*arguments, **keywords)
        except InputError as error:
            error.respell(respeller)
            raise

    call.__module__ = "runspread"  # where pickle looks for it, as when it is sent to a pool of processes
    return call
