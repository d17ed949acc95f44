import argparse

from ..commands.export import export
from ..text.lines import count
from .overwriting import add_overwrite_argument


def add_store_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--mlflow",
        metavar="URI",
        help="such as sqlite:///mlflow.db, or a server (default: MLFLOW_TRACKING_URI)",
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("study", nargs="?", default="study.yaml", metavar="STUDY", help="default: study.yaml")
    add_store_argument(parser)
    parser.add_argument("--experiment", metavar="NAME", help="default: the study's name")
    add_overwrite_argument(parser)


def main(args: argparse.Namespace) -> int:
    done = export(args.study, mlflow=args.mlflow, experiment=args.experiment, overwrite=args.overwrite)
    print(
        f"Wrote {count(done['written'], 'run')} to '{done['experiment']}'. It had {done['already']} already."
    )
    return 0
