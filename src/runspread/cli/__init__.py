"""The ``runspread`` command.

Each subcommand is a module here with ``add_arguments(parser)`` and ``main(args) -> int``. Only the
chosen one is imported, which keeps start-up short.
"""

import argparse
import io
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from ..errors import InputError, InputWarning
from ..version import __version__

COMMANDS = {
    "init": "write an example study to start from",
    "run": "run a study",
    "prepare": "build a study's environments and download its data, so that its jobs need no network",
    "status": "show a study's done, running, failed and missing runs",
    "provenance": "show the runs behind a score, or what differs between two",
    "verify": "redo some runs and say whether they come out the same",
    "pack": "pack a study's outputs, scores and records, without the models",
    "rebuild": "make the tables again from stored scores",
    "clean": "show the runs that no study uses, and delete them if asked",
    "score": "score output files",
    "explain": "find the settings that give a published number",
    "analogy": "score word vectors on analogy questions",
    "summarise": "means, spread and tests for equal variation",
    "compare": "say whether a difference between systems is real",
    "leaderboard": "rank systems, and say which ranks can be told apart",
    "fit": "fit a linear mixed model, in lme4's notation",
    "power": "say how many runs or items a difference needs",
    "rank": "rank factors by the variance that they cause",
    "report": "write one HTML page of the results, and the pieces of a paper",
    "export": "export a study's runs to MLflow",
    "collect": "print the runs of an MLflow experiment as a CSV table",
    "popovic2023": "rebuild Tables 4 and 5 of Popović et al. (2023)",
}


def _top_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="runspread", description="Learn how much of a score is the method and how much is luck."
    )
    parser.add_argument("--version", action="version", version=f"runspread {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, purpose in COMMANDS.items():
        commands.add_parser(name, help=purpose)
    return parser


def _dispatch(argv: list[str]) -> int:
    name = _top_parser().parse_args(argv[:1]).command if not argv or argv[0] not in COMMANDS else argv[0]
    module = import_module(f"{__name__}.{name}")
    # Without abbreviations, a flag added later cannot change what an existing command line means.
    parser = argparse.ArgumentParser(prog=f"runspread {name}", description=COMMANDS[name], allow_abbrev=False)
    module.add_arguments(parser)
    parse = getattr(module, "parse", argparse.ArgumentParser.parse_intermixed_args)
    return int(module.main(parse(parser, argv[1:])))


def _show_warning(message: Warning | str, *_where: object, **_more: object) -> None:
    print(f"warning: {message}", file=sys.stderr)


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(
        sys.stdout, io.TextIOWrapper
    ):  # a label that the locale cannot show must not cost the result
        sys.stdout.reconfigure(errors="backslashreplace")
    with warnings.catch_warnings():
        warnings.simplefilter("default", InputWarning)
        warnings.showwarning = _show_warning
        try:
            status = _dispatch(list(sys.argv[1:] if argv is None else argv))
            sys.stdout.flush()
            return status
        except InputError as error:
            print(f"error: {error}", file=sys.stderr)
            return 2
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 141
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            print(f"error: {place}{error.strerror or error}", file=sys.stderr)
            return 2
        except KeyboardInterrupt:
            return 130
