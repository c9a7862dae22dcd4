"""`tablellm sql`."""

import argparse

from tablellm.cli.files import add_file_arguments, load_files
from tablellm.cli.model_options import add_model_arguments, model_settings
from tablellm.cli.render import console, plain, print_json, print_rows
from tablellm.database import DEFAULT_MAX_ROWS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE... QUERY [options]"
    parser.add_argument("files", nargs="+", metavar="FILE", help="the files to query")
    parser.add_argument("query", metavar="QUERY", help="one SELECT, in quotes; it may call llm_map and llm_answer")
    parser.add_argument("--json", action="store_true", help="print one JSON object: columns, rows, truncated")
    parser.add_argument("--max-rows", type=int, default=DEFAULT_MAX_ROWS, metavar="N", help="0 for no limit")
    add_model_arguments(parser)
    add_file_arguments(parser)


def run(args: argparse.Namespace) -> int:
    if args.max_rows < 0:
        args.parser.error("--max-rows cannot be negative")
    result = load_files(args.files, args).sql(args.query, args.max_rows or None, **model_settings(args))
    if args.json:
        print_json({"columns": result.columns, "rows": result.rows, "truncated": result.truncated})
    else:
        print_rows(result.columns, result.rows)
    if result.truncated:
        notice = f"Only the first {len(result.rows):,} rows are here; --max-rows 0 gets them all."
        console(stderr=True).print(plain(notice, "yellow"))
    return 0
