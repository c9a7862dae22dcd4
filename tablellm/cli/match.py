"""`tablellm match`."""

import argparse

from tablellm.cli.tasks import add_task_arguments, open_table, show_outcome, task_settings
from tablellm.tasks.match import match


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE REFERENCE --on COLUMN [options]"
    add_task_arguments(parser)
    parser.add_argument("reference", metavar="REFERENCE", help="the table to link to")
    parser.add_argument("--reference-table", metavar="NAME", help="which one, if that file has several")
    parser.add_argument(
        "--on",
        action="append",
        required=True,
        metavar="COLUMN[=THEIRS]",
        help="the column of mentions; repeat it for columns that tell namesakes apart, such as an address",
    )


def run(args: argparse.Namespace) -> int:
    table, reference = open_table(args.file, args.table, args), open_table(args.reference, args.reference_table, args)
    pairs = [text.partition("=") for text in args.on]
    ours, theirs = [own for own, _, _ in pairs], [other or own for own, _, other in pairs]
    with task_settings(args) as settings:
        matched = match(table, reference, ours, theirs, **settings)
    return show_outcome(matched, args)
