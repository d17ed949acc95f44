"""Arguments of the commands that take a study and hand every other flag to Snakemake."""

import argparse

from ..pipeline.engine.controller import SHOW_LOG

_TAKES_YAML = ("--profile", "--workflow-profile", "--configfile", "--configfiles", "--report-metadata")


def describe(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(SHOW_LOG, action="store_true", help="show Snakemake's log in place of the progress")
    parser.usage = f"{parser.prog} [STUDY] [options] [Snakemake's flags]"
    parser.epilog = (
        "STUDY is study.yaml by default. Every other flag goes to Snakemake, such as --cores "
        "2 or --profile slurm."
    )


def parse(parser: argparse.ArgumentParser, words: list[str]) -> argparse.Namespace:
    """The study is the first word, or else a YAML file that is no flag's value."""
    args, flags = parser.parse_known_args(words)
    args.study, args.flags = "study.yaml", flags
    for position, word in enumerate(flags):
        later = (
            word.endswith((".yaml", ".yml")) and "=" not in word and flags[position - 1] not in _TAKES_YAML
        )
        if not word.startswith("-") and (position == 0 or later):
            args.study, args.flags = word, flags[:position] + flags[position + 1 :]
            break
    if args.show_log:
        args.flags.append(SHOW_LOG)
    return args
