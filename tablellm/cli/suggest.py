"""`tablellm suggest`."""

import argparse

from tablellm.cli.tasks import add_task_arguments, open_table, show_outcome, task_settings
from tablellm.tasks.suggest import suggest


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE columns|rows [options]"
    add_task_arguments(parser)
    parser.add_argument("what", choices=("columns", "rows"), help="what to suggest")
    parser.add_argument("--count", type=int, default=5, metavar="N", help="the most to list")


def run(args: argparse.Namespace) -> int:
    table = open_table(args.file, args.table, args)
    with task_settings(args) as settings:
        found = suggest(table, args.what, args.count, **settings)
    return show_outcome(found, args)
