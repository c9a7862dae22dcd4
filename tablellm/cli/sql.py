"""`tablellm sql`."""

import argparse

from tablellm.cli.files import add_file_arguments, check_order, load_files
from tablellm.cli.model_options import add_model_arguments, model_settings
from tablellm.cli.render import console, plain, print_json, print_rows
from tablellm.cli.saving import add_output_arguments, check_output
from tablellm.database import DEFAULT_MAX_ROWS
from tablellm.output.export import export


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE... QUERY [options]"
    parser.add_argument("files", nargs="+", metavar="FILE", help="the files to query")
    parser.add_argument("query", metavar="QUERY", help="one SELECT, in quotes; it may call llm_map and llm_answer")
    parser.add_argument("--json", action="store_true", help="print one JSON object: columns, rows, truncated")
    parser.add_argument("--max-rows", type=int, default=DEFAULT_MAX_ROWS, metavar="N", help="0 for no limit")
    add_output_arguments(parser)
    add_model_arguments(parser)
    add_file_arguments(parser)


def run(args: argparse.Namespace) -> int:
    if args.max_rows < 0:
        args.parser.error("--max-rows cannot be negative")
    check_order(args, args.files, args.query, "query")
    check_output(args, args.files)
    max_rows = None if args.output else args.max_rows or None
    result = load_files(args.files, args).sql(args.query, max_rows, **model_settings(args))
    if args.output:
        saved = export(result, args.output, args.force)
        console(stderr=True).print(plain(f"Saved {len(result.rows):,} row(s) to {saved}.", "dim"))
        return 0
    if args.json:
        print_json({"columns": result.columns, "rows": result.rows, "truncated": result.truncated})
    else:
        print_rows(result.columns, result.rows)
    if result.truncated:
        notice = f"Only the first {len(result.rows):,} rows are here; --max-rows 0 gets them all."
        console(stderr=True).print(plain(notice, "yellow"))
    return 0
