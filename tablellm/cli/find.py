"""`tablellm find`."""

import argparse
from pathlib import Path

from tablellm.cli.files import add_file_arguments, check_order, load_files, read_arguments
from tablellm.cli.render import console, plain, print_json, print_rows
from tablellm.grounding.shortlist import search
from tablellm.tasks.find import Found, as_folder, search_folder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s FOLDER QUESTION [options]"
    parser.add_argument(
        "sources", nargs="+", metavar="FOLDER", help="a folder, whose index is kept; or files, or a URL"
    )
    parser.add_argument("question", metavar="QUESTION", help="a question, or a few words, in quotes")
    parser.add_argument("--limit", type=int, default=10, metavar="N", help="tables to list; 0 for all that match")
    parser.add_argument("--json", action="store_true", help="print one JSON object a table: name, source, score")
    add_file_arguments(parser)


def run(args: argparse.Namespace) -> int:
    if args.limit < 0 or not args.question.strip():
        args.parser.error("give a question, and a --limit that is not negative")
    check_order(args, args.sources, args.question, "question")
    folder = as_folder(args.sources[0]) if len(args.sources) == 1 else None
    found = (
        _in_folder(folder, args) if folder else Found(search(load_files(args.sources, args).tables, args.question), [])
    )
    rows = [(hit.name, hit.source, round(hit.score, 2)) for hit in found.hits if hit.score][: args.limit or None]
    for message in found.unread + ([] if rows else ["No table has any of the question's words."]):
        console(stderr=True).print(plain(message, "yellow"), soft_wrap=True)
    if args.json:
        for row in rows:
            print_json(dict(zip(("name", "source", "score"), row, strict=True)))
    elif rows:
        print_rows(["table", "source", "score"], rows)
    return 0 if rows else 3


def _in_folder(folder: Path, args: argparse.Namespace) -> Found:
    limits, options = read_arguments(args)
    with console(stderr=True).status("Searching") as status:

        def show(done: int, total: int) -> None:
            status.update(f"Indexing: {done:,} of {total:,} new or changed files")

        return search_folder(folder, args.question, limits, show, **options)
