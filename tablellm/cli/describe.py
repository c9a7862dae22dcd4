"""`tablellm describe`."""

import argparse
from collections.abc import Iterator
from typing import Any

from tablellm.cli.files import add_file_arguments, load_files
from tablellm.cli.render import console, plain, print_json, print_rows, show_cell
from tablellm.tables.links import InferredKey
from tablellm.tables.table import Column, Table

_LISTED_ROWS = 20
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
            print_table(table)
    return 0


def _table_json(table: Table) -> dict[str, Any]:
    names = ("name", "source", "caption", "row_count", "derived_from", "notes", "remarks", "primary_key")
    described = {name: getattr(table, name) for name in names}
    described["foreign_keys"] = [vars(key) for key in table.foreign_keys]
    described["columns"] = [
        {**vars(column), "parts": [vars(part) for part in column.parts], **vars(table.profile[column.name])}
        for column in table.columns
    ]
    return described


def print_table(table: Table) -> None:
    out = console()
    size = f"{_counted(table.row_count, 'row')}, {_counted(len(table.columns), 'column')}"
    origin = f"{table.source}; beside {table.derived_from}" if table.derived_from else table.source
    out.print(plain(f"{table.name}: {size} ({origin})", "bold"), soft_wrap=True)
    if table.caption:
        out.print(plain(table.caption, "italic"), soft_wrap=True)
    if table.derived_from and table.row_count <= _LISTED_ROWS:  # such as the totals that were set apart
        rows = table.engine.query(f"FROM {table.sql_name}")
        print_rows(rows.columns, rows.rows)
    else:
        print_rows(["column", "type", "filled", "distinct", "values"], [_column_row(table, c) for c in table.columns])
    for label, text in _findings(table):
        out.print(plain(f"{label}: {text}", "yellow" if label == "Unsure" else ""), soft_wrap=True)
    out.print()


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _findings(table: Table) -> Iterator[tuple[str, str]]:
    if table.primary_key:
        yield "Key", ", ".join(table.primary_key)
    for key in table.foreign_keys:
        basis = f", {key.basis}" if isinstance(key, InferredKey) else ""
        yield "Link", f"{', '.join(key.columns)} to {key.table} ({', '.join(key.references)}){basis}"
    for column in table.columns:
        if column.parts:
            yield "Parts", f'"{column.name}" also gives {", ".join(part.name for part in column.parts)}.'
    own_notes = [] if table.derived_from else [note for column in table.columns for note in column.notes]
    yield from (("Note", note) for note in [*table.notes, *own_notes, *table.remarks])
    yield from (("Unsure", column.doubt) for column in table.columns if column.doubt)


def _column_row(table: Table, column: Column) -> tuple[Any, ...]:
    profile = table.profile[column.name]
    if (column.is_number or column.is_date) and profile.non_null:
        values = f"{show_cell(profile.minimum)} to {show_cell(profile.maximum)}"
    else:
        values = ", ".join(" ".join(show_cell(value).split())[:_EXAMPLE_LENGTH] for value in profile.common[:_EXAMPLES])
    kind = f"{column.type} ({column.unit})" if column.unit else column.type
    return column.name, kind, profile.non_null, profile.distinct, values
