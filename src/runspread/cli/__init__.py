"""The ``runspread`` command.

Each subcommand is a module here with ``add_arguments(parser)`` and ``main(args) -> int``. Only the
chosen one is imported, which keeps start-up short.
"""

import argparse
import errno
import io
import os
import sys
import warnings
from collections.abc import Sequence
from contextlib import nullcontext
from importlib import import_module
from types import ModuleType

from ..errors import AmbiguityError, InputError, InputWarning
from ..pipeline.engine.snakemake_main import collect_rarely
from ..system.version import __version__
from .startup import loading_quickly

# By what people come to do, as in the README.
_NEEDS = {
    "I have output files (docs/guide-outputs.md)": {
        "score": "score output files",
        "compare": "say whether a difference between systems is real",
        "explain": "find the settings that give a published number",
        "analogy": "score word vectors on analogy questions",
    },
    "I have harness logs, or a table of scores (docs/guide-logs.md)": {
        "leaderboard": "rank systems, and say which ranks can be told apart",
        "report": "write one HTML page of the results, and tables for a paper",
        "collect": "print the runs of an MLflow experiment as a CSV table",
    },
    "I have a training script (docs/guide-script.md)": {
        "init": "write an example study, the YAML file that says what to vary",
        "run": "train, decode and score whatever a study still lacks",
        "status": "show a study's done, running, failed and missing runs",
    },
    "I want to train here, with init and run as above (docs/guide-training.md)": {
        "prepare": "build environments and download data, for jobs with no network",
    },
    "I have ratings, votes or a judge's scores (docs/guide-ratings.md)": {
        "rank": "say which of the varied conditions, or the raters, move the score most",
    },
    "I am reproducing a paper (docs/guide-reproduction.md)": {
        "reproduction": "say whether published findings and numbers hold in reruns",
    },
    "I work in a notebook or a pipeline (docs/guide-python.md); each command is also a function": {},
    "I have more questions about my scores (docs/statistics.md)": {
        "power": "say how many runs or test items a difference needs",
        "summarise": "give means and spread, and test whether the spread is equal",
        "fit": "fit a linear mixed model, in lme4's notation",
        "popovic2023": "rebuild Tables 4 and 5 of Popović et al. (2023)",
    },
    "I have run a study (docs/operations.md)": {
        "provenance": "show how a score was made, or what differs between two",
        "verify": "redo some runs and say whether they come out the same",
        "pack": "pack a study's outputs, scores and records, without the models",
        "rebuild": "make the tables again from stored scores",
        "clean": "show the runs that no study uses, and delete them if asked",
        "export": "export a study's runs to MLflow",
    },
}
COMMANDS = {name: purpose for commands in _NEEDS.values() for name, purpose in commands.items()}
_FIXES: dict[int | None, str] = {
    **dict.fromkeys((errno.ENOSPC, errno.EDQUOT), ". Free some space, and give the same command again."),
    errno.EROFS: ". Work in a folder that you can write to.",
}


def _top_parser() -> argparse.ArgumentParser:
    groups = [
        "\n".join(
            [
                f"{need}:" if commands else f"{need}.",
                *(f"  {name:<14}{purpose}" for name, purpose in commands.items()),
            ]
        )
        for need, commands in _NEEDS.items()
    ]
    parser = argparse.ArgumentParser(
        prog="runspread",
        description="\n\n".join(["Learn how much of a score is the method and how much is luck.", *groups]),
        epilog="compare, leaderboard and report take output files, logs, tables and studies.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"runspread {__version__}")
    parser.add_argument(
        "command",
        metavar="COMMAND",
        choices=COMMANDS,
        help="one of the above; COMMAND --help lists its flags",
    )
    parser.usage = "%(prog)s [-h] [--version] COMMAND ..."
    return parser


def command_parser(name: str) -> tuple[ModuleType, argparse.ArgumentParser]:
    module = import_module(f"{__name__}.{name}")
    # Without abbreviations, a flag added later cannot change what an existing command line means.
    parser = argparse.ArgumentParser(prog=f"runspread {name}", description=COMMANDS[name], allow_abbrev=False)
    module.add_arguments(parser)
    return module, parser


def parse(argv: list[str]) -> tuple[ModuleType, argparse.Namespace]:
    name = _top_parser().parse_args(argv[:1]).command if not argv or argv[0] not in COMMANDS else argv[0]
    module, parser = command_parser(name)
    return module, getattr(module, "parse", argparse.ArgumentParser.parse_intermixed_args)(parser, argv[1:])


def _show_warning(message: Warning | str, *_where: object, **_more: object) -> None:
    print(f"warning: {message}", file=sys.stderr)


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:  # the process is ours, and not that of a program that calls us
        collect_rarely()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for a label that the locale cannot show
    words = list(sys.argv[1:] if argv is None else argv)
    with warnings.catch_warnings():
        warnings.simplefilter("default", InputWarning)
        warnings.showwarning = _show_warning
        try:
            with loading_quickly(words[0]) if argv is None and words else nullcontext():
                module, args = parse(words)
            status = int(module.main(args))
            sys.stdout.flush()
            return status
        except AmbiguityError as error:
            print(f"error: {error.for_command(['runspread', *words])}", file=sys.stderr)
            return 2
        except InputError as error:
            print(f"error: {error}", file=sys.stderr)
            return 2
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 141
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            fix = _FIXES.get(error.errno, "")
            print(f"error: {place}{error.strerror or error}{fix}", file=sys.stderr)
            return 2
        except KeyboardInterrupt:
            return 130
        except MemoryError:
            pass  # it is reported below, once what it refers to has been freed
    print(
        "error: out of memory. Check that the input is the right one, give less of it, or allow more memory.",
        file=sys.stderr,
    )
    return 2
