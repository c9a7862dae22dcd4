"""`tablellm check`."""

import argparse

from tablellm.cli.tasks import add_task_arguments, open_table, show_outcome, task_settings
from tablellm.tasks.check import check


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE [options]"
    add_task_arguments(parser)


def run(args: argparse.Namespace) -> int:
    table = open_table(args.file, args.table, args)
    with task_settings(args) as settings:
        report = check(table, **settings)
    return show_outcome(report, args)
