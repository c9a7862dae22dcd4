"""The flags shared by every command that reads files."""

import argparse
import os
import re
from dataclasses import fields
from typing import Any

from tablellm.database import Database
from tablellm.engines.base import Limits
from tablellm.errors import SettingsError
from tablellm.tables.options import FORMATS, TYPES, ReadOptions


def add_file_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading files (each flag overrides a guess)")
    add = group.add_argument
    add("--format", choices=FORMATS, help="of a text file")
    add("--encoding", metavar="NAME", help="such as cp1252 or shift_jis")
    add("--separator", type=_separator, metavar="CHAR", help='one character, or "tab"')
    add("--sheet", metavar="NAME", help="read only this sheet of a workbook")
    add("--skip-rows", type=int, metavar="N", help="rows above the header")
    add("--header-rows", type=int, metavar="N", help="rows that the header takes; 0 if there is none")
    add("--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark, . or ,")
    add("--day-first", action="store_true", default=None, help="read 01/02/2025 as 1 February")
    add("--month-first", dest="day_first", action="store_false", default=None, help="read it as 2 January")
    add("--missing", action="append", metavar="TEXT", help="one more cell that means no value")
    add("--type", dest="types", action="append", type=_type, metavar="COLUMN=TYPE", help=", ".join(TYPES))
    add("--keep-rows", action="store_true", help="keep totals and footnotes among the data")
    limits = parser.add_argument_group("limits")
    limits.add_argument("--timeout", type=_seconds, default=Limits.seconds, metavar="SECONDS", help="for one query")
    limits.add_argument(
        "--memory", type=_size, default=Limits.memory, metavar="SIZE", help="past it, data goes to disk"
    )


def read_arguments(args: argparse.Namespace) -> tuple[Limits, dict[str, Any]]:
    options = {option.name: getattr(args, option.name) for option in fields(ReadOptions)}
    options["types"] = dict(args.types or ())
    return Limits(seconds=args.timeout, memory=args.memory), options


def check_order(args: argparse.Namespace, files: list[str], text: str, name: str) -> None:
    """Catch the text given first, and the text given without quotes."""
    is_swapped = os.path.exists(text) and not all(map(os.path.exists, files))  # noqa: PTH110 (Path's raises on long text)
    is_unquoted = " " not in text and any(each.isalpha() and not os.path.exists(each) for each in files[1:])  # noqa: PTH110
    if not files or is_swapped or is_unquoted or os.path.isfile(text):  # noqa: PTH113
        args.parser.error(f"give at least one file, then the {name} in quotes")


def load_files(paths: list[str], args: argparse.Namespace) -> Database:
    limits, options = read_arguments(args)
    db = Database(limits)
    for path in dict.fromkeys(paths):
        db.add(path, **options)
    for name in options["types"]:
        if not any(table.column(name) for table in db.tables.values()):
            raise SettingsError(f'--type names "{name}", but no table has such a column; `describe` lists them.')
    return db


def _separator(text: str) -> str:
    return {"tab": "\t", "\\t": "\t", "space": " "}.get(text, text)


def _type(text: str) -> tuple[str, str]:
    column, _, kind = text.rpartition("=")
    if not column or kind not in TYPES:
        raise argparse.ArgumentTypeError(f"write COLUMN=TYPE, where TYPE is one of {', '.join(TYPES)}")
    return column, kind


def _seconds(text: str) -> float:
    if not re.fullmatch(r"[0-9]*\.?[0-9]+", text) or not float(text):
        raise argparse.ArgumentTypeError("give a number of seconds above 0")
    return float(text)


def _size(text: str) -> str:
    if not re.fullmatch(r"(?i)[0-9]*\.?[0-9]+ ?[MGT]i?B", text):
        raise argparse.ArgumentTypeError("give a size such as 500MB or 8GB")
    return text
