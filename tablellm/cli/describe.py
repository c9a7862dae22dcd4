"""`tablellm describe`."""

import argparse
from typing import Any

from tablellm.cli.files import add_file_arguments, load_files
from tablellm.cli.render import console, plain, print_json, print_rows, show_cell
from tablellm.tables.table import Column, Table

_EXAMPLES = 3
_EXAMPLE_LENGTH = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="files, folders or globs; - is standard input")
    parser.add_argument("--json", action="store_true", help="print one JSON object a table")
    add_file_arguments(parser)


def run(args: argparse.Namespace) -> int:
    for table in load_files(args.files, args).tables.values():
        if args.json:
            print_json(_table_json(table))
        else:
            _print_table(table)
    return 0


def _table_json(table: Table) -> dict[str, Any]:
    return {
        "name": table.name,
        "source": table.source,
        "caption": table.caption,
        "row_count": table.row_count,
        "derived_from": table.derived_from,
        "notes": table.notes,
        "primary_key": table.primary_key,
        "foreign_keys": [vars(key) for key in table.foreign_keys],
        "columns": [
            {**vars(c), "parts": [vars(p) for p in c.parts], **vars(table.profile[c.name])} for c in table.columns
        ],
    }


def _print_table(table: Table) -> None:
    out = console()
    out.print(plain(f"{table.name}: {table.row_count:,} rows, {len(table.columns)} columns ({table.source})", "bold"))
    print_rows(["column", "type", "filled", "distinct", "values"], [_column_row(table, c) for c in table.columns])
    out.print()


def _column_row(table: Table, column: Column) -> tuple[Any, ...]:
    profile = table.profile[column.name]
    if (column.is_number or column.is_date) and profile.non_null:
        values = f"{show_cell(profile.minimum)} to {show_cell(profile.maximum)}"
    else:
        values = ", ".join(" ".join(show_cell(value).split())[:_EXAMPLE_LENGTH] for value in profile.common[:_EXAMPLES])
    kind = f"{column.type} ({column.unit})" if column.unit else column.type
    return column.name, kind, profile.non_null, profile.distinct, values
