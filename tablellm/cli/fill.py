"""`tablellm fill`."""

import argparse

from tablellm.cli.tasks import add_task_arguments, open_table, show_outcome, task_settings
from tablellm.tasks.fill import MIN_CONFIDENCE, fill


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE [options]"
    add = parser.add_argument
    add("--column", action="append", metavar="NAME", help="fill only this one; may be repeated")
    add("--add", action="append", type=_column, metavar="NAME=DESCRIPTION", help="a new column; may be repeated")
    add("--min-confidence", type=float, default=MIN_CONFIDENCE, metavar="P", help="below it, a cell stays empty")
    add_task_arguments(parser)


def run(args: argparse.Namespace) -> int:
    table = open_table(args.file, args.table, args)
    with task_settings(args) as settings:
        filled = fill(table, args.column, add=dict(args.add or ()), min_confidence=args.min_confidence, **settings)
    return show_outcome(filled, args)


def _column(text: str) -> tuple[str, str]:
    name, _, description = (part.strip() for part in text.partition("="))
    if not name or not description:
        raise argparse.ArgumentTypeError("write it as NAME=DESCRIPTION, such as 'country=the country of its city'")
    return name, description
