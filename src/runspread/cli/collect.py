import argparse

from ..commands.collect import collect
from ..system.display import print_file, to_csv
from .export import add_store_argument


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("experiment", metavar="EXPERIMENT", help="its name")
    add_store_argument(parser)


def main(args: argparse.Namespace) -> int:
    runs = collect(args.experiment, mlflow=args.mlflow)
    print_file(to_csv(list(runs.columns), runs.astype(object).where(runs.notna(), None).to_numpy().tolist()))
    return 0
