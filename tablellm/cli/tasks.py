"""What the commands annotate, fill, suggest, match and check share."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tablellm.cli.files import add_file_arguments, load_files
from tablellm.cli.model_options import add_model_arguments, model_settings
from tablellm.cli.render import console, plain, print_json, print_rows, print_usage
from tablellm.cli.saving import add_output_arguments, check_output
from tablellm.errors import InputError
from tablellm.tasks.job import MAX_CALLS
from tablellm.tasks.outcome import Outcome


def add_task_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the table, which is never changed")
    parser.add_argument("--table", metavar="NAME", help="which one, if the file has several")
    add_output_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print the result as one JSON object")
    parser.add_argument("--no-model", dest="use_model", action="store_false", help="do only what code can")
    parser.add_argument("--max-calls", type=int, default=MAX_CALLS, metavar="N", help="refuse a job that needs more")
    add_model_arguments(parser, answering=False)
    add_file_arguments(parser)


def open_table(path: str, name: str | None, args: argparse.Namespace) -> Any:
    """Also checks where the result goes, before any tokens are spent."""
    check_output(args, [path])
    db = load_files([path], args)
    if name is not None and name not in db.tables:
        raise InputError(f"{path} has no table {name!r}. It has: {', '.join(db.tables)}.")
    return db if name is None else db.tables[name]


@contextmanager
def task_settings(args: argparse.Namespace) -> Iterator[dict[str, Any]]:
    """A task's settings, with its progress shown on stderr."""
    err = console(stderr=True)
    announced = 0
    with err.status("Working") as status:

        def show(done: int, most: int) -> None:
            nonlocal announced
            if most > announced:
                announced = most
                err.print(
                    plain(f"This takes up to {most:,} model call(s). If stopped, it resumes from the cache.", "dim")
                )
            status.update(f"{done:,} of at most {most:,} model calls")
            if not err.is_terminal and done and done % 10 == 0:
                err.print(f"[{done}/{most}]")

        yield model_settings(args) | {"use_model": args.use_model, "max_calls": args.max_calls, "progress": show}


def show_outcome(outcome: Outcome, args: argparse.Namespace) -> int:
    err = console(stderr=True)
    if args.json:
        print_json(outcome.to_dict())
    else:
        if outcome.rows and not args.output:
            print_rows(outcome.columns, outcome.rows, "--output")
        for note in outcome.notes:
            err.print(plain("Note:", "dim"), plain(note))
    if args.output:
        err.print(plain(f"Saved {len(outcome.rows):,} row(s) to {outcome.export(args.output, args.force)}.", "dim"))
    print_usage(outcome.usage)
    return 0
