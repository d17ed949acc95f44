"""What the workers share to call a toolkit: flags from settings, text it can read, and its device."""

import argparse
import re
from typing import Any

import _gpu
import _protocol


def flag_values(settings: "dict[str, Any]", flags: "dict[str, list[str]]") -> "dict[str, Any]":
    """`flags` maps a study's setting to the toolkit's flags that take its value. `options` come last."""
    values = {flag: settings[name] for name in flags if name in settings for flag in flags[name]}
    return {**values, **settings.get("options", {})}


def _spelled(action: argparse.Action, flag: str, value: bool) -> str:
    """The text from which a flag that takes a value makes this truth value."""
    convert = action.type if callable(action.type) else str
    for text in (str(value).lower(), str(int(value)), ""):
        try:
            if convert(text) == value:
                return text
        except (ValueError, TypeError, argparse.ArgumentTypeError):
            pass
    raise _protocol.JobError(
        "The toolkit's '%s' is no switch, so it cannot be %s. Give it a value under 'options', or remove it."
        % (flag, str(value).lower())
    )


def words(values: "dict[str, Any]", parser: argparse.ArgumentParser, dashes: str = "--") -> "list[str]":
    """The toolkit's parser says whether a truth value is the flag's presence, or its value."""
    found = []
    for flag, value in values.items():
        # It takes the start of a flag too. A flag that it lacks is left for it to refuse.
        known = parser._option_string_actions
        near = {known[name] for name in known if name.startswith(dashes + flag)}
        action = known.get(dashes + flag) or (near.pop() if len(near) == 1 else None)
        if isinstance(value, list):
            found += [dashes + flag] + [
                str(item).lower() if isinstance(item, bool) else str(item) for item in value
            ]
        elif not isinstance(value, bool):
            found.append("%s%s=%s" % (dashes, flag, value))
        elif action is None or (value and action.nargs in (0, "?")):
            found.append(dashes + flag)
        elif action.nargs != 0:
            found.append("%s%s=%s" % (dashes, flag, _spelled(action, flag, value)))
        elif action.const is True and action.default is True:
            raise _protocol.JobError("The toolkit cannot switch '%s' off. Remove it from 'options'." % flag)
    return found


def respaced(path: str) -> "list[str]":
    # A toolkit's reader may end a line at a lone carriage return, or make a token of the gap in a double
    # space. They all cut words at whitespace, so this changes no token.
    return [" ".join(line.split()) for line in _protocol.read_lines(path)]


def pairs(job: "dict[str, Any]", split: str) -> "list[tuple[str, str]]":
    """The pairs of `train` or `dev` that have text on both sides."""
    sides = [respaced(job["inputs"]["%s_%s" % (split, side)]) for side in ("source", "target")]
    found = [(source, target) for source, target in zip(*sides) if source and target]
    if not found:
        raise _protocol.JobError("No pair under 'data: %s' has text on both sides. Check its files." % split)
    return found


def _check_build(architectures: "list[str]", capability: str) -> None:
    """For an environment or a driver that nothing is known of beforehand. The driver can compile PTX, which
    torch lists as compute_86, for any later GPU."""
    listed = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(architectures))
    built = ["%s.%s" % (major, minor) for _, major, minor in listed]
    portable = any(kind == "compute" and float(x + "." + y) <= float(capability) for kind, x, y in listed)
    if built and not portable and not _gpu.runs_on(built, capability):
        raise _protocol.JobError(
            "This torch cannot use a GPU of compute capability %s: it is built for %s. Name another 'env'; "
            "the bundled ones that end in -torch29 are for 7.0 to 12.0." % (capability, ", ".join(built))
        )


def prepare_torch(settings: "dict[str, Any]") -> None:
    import torch

    if settings["device"] == "cuda" and not torch.cuda.is_available():  # a toolkit would use the CPU
        raise _protocol.JobError(
            "'device: cuda' is set, but torch finds no GPU. Use a CUDA environment that suits the driver."
        )
    if settings["device"] == "cuda":
        _check_build(torch.cuda.get_arch_list(), "%d.%d" % torch.cuda.get_device_capability())
    if settings.get("deterministic"):
        torch.backends.cudnn.benchmark = False
        torch.use_deterministic_algorithms(True)  # an operation that has no such algorithm then fails
    torch.set_num_threads(settings["threads"])


def seed_everything(*parts: int) -> None:
    """A stream for each seed and position, so that training can start again from any position."""
    import random

    import numpy
    import torch

    seed = int(numpy.random.SeedSequence(parts).generate_state(1)[0])
    random.seed(seed)
    numpy.random.seed(seed)
    torch.manual_seed(seed)
    torch.backends.cudnn.deterministic = True


def stops(last: int, interval: int, after: int) -> "list[int]":
    """The updates that are followed by a checkpoint, which the last one always is."""
    return [update for update in [*range(interval, last, interval), last] if update > after]
