"""The flags shared by every command that reads files."""

import argparse

from tablellm.database import Database
from tablellm.engines.base import Limits


def add_file_arguments(parser: argparse.ArgumentParser) -> None:
    limits = parser.add_argument_group("limits")
    limits.add_argument("--timeout", type=float, default=Limits.seconds, metavar="SECONDS", help="for one query")
    limits.add_argument("--memory", default=Limits.memory, metavar="SIZE", help="such as 8GB; more spills to disk")


def load_files(paths: list[str], args: argparse.Namespace) -> Database:
    db = Database(Limits(seconds=args.timeout, memory=args.memory))
    for path in paths:
        db.add(path)
    return db
