"""`tablellm annotate`."""

import argparse

from tablellm.cli.render import console, plain
from tablellm.cli.tasks import add_task_arguments, open_table, show_outcome, task_settings
from tablellm.output.files import check_target
from tablellm.tasks.annotate import annotate
from tablellm.tasks.column_types import DEFAULT_LABELS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE [options]"
    parser.add_argument("--labels", metavar="A,B,...", help="what a column may hold, in place of the default list")
    parser.add_argument("--save-glossary", metavar="FILE", help="also write a starting glossary, as .toml")
    add_task_arguments(parser)


def run(args: argparse.Namespace) -> int:
    if args.save_glossary:
        check_target(args.save_glossary, args.force, [".toml"])
    table = open_table(args.file, args.table, args)
    labels = (
        DEFAULT_LABELS if args.labels is None else [each.strip() for each in args.labels.split(",") if each.strip()]
    )
    with task_settings(args) as settings:
        found = annotate(table, labels, **settings)
    if not args.json:
        lines = [("Kind", found.kind), ("Key", found.key or "none")]
        lines += [
            ("Relation", " ".join(each[:3]) + " (by the model)" * (each.source == "model")) for each in found.relations
        ]
        for label, text in lines:
            console().print(plain(f"{label}:", "dim"), plain(text))
        console().print()
    if args.save_glossary:
        found.save_glossary(args.save_glossary, args.force)
    return show_outcome(found, args)
