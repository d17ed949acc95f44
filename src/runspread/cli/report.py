import argparse

from ..commands.verdicts import report
from ..system.display import format_json
from .analysis import add_table_arguments, keywords
from .overwriting import add_overwrite_argument


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--output", metavar="FILE", default="report.html", help="the page to write (default: report.html)")
    add(
        "--paper", metavar="DIR", help="also write the tables, figures and texts for a paper into this folder"
    )
    add_overwrite_argument(parser)
    add("--hours", type=float, metavar="H", help="the compute time, in place of the recorded one")
    add("--watts", type=float, metavar="W", help="the mean power, in place of the recorded one")
    add("--carbon-intensity", type=float, metavar="KG", help="of the electricity, in kg CO2e per kWh")
    add_table_arguments(parser, report)


def main(args: argparse.Namespace) -> int:
    path = report(**keywords(args))
    wrote = f"Wrote {path}" + (f", and the paper's files in {args.paper}." if args.paper else ".")
    if args.json:
        print(format_json({"output": str(path), "paper": args.paper}))
    else:
        print(wrote)
    return 0
