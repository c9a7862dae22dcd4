"""Parse the command line and turn failures into messages and exit codes."""

import argparse
import os
import sys
from importlib import import_module

from tablellm.errors import TableLLMError

# Each command is a module here with `add_arguments(parser)` and `run(args) -> int`, imported only when it is used.
COMMANDS = {
    "ask": "answer a question about one or more files",
    "chat": "ask questions and follow-ups, plot and export",
    "verify": "check a claim against one or more files",
    "sql": "run your own query, under the same guard as a model's",
    "describe": "show what was read from the files, and how",
    "find": "rank a folder's or a database's tables by how well they suit a question",
    "annotate": "say what kind of table it is, what its columns hold, and how they relate",
    "fill": "fill empty cells, or add a column from a description",
    "suggest": "propose further columns or rows",
    "match": "link a column's mentions to the rows of another table",
    "check": "flag cells that do not fit their column or row",
    "eval": "measure accuracy on a benchmark or on your own questions",
    "cache": "show or clear the cache",
}


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(prog="tablellm", description="Answer questions about tables.")
    parser.epilog = "Exit codes: 0 answered, 1 error, 2 usage, 3 unsure or unanswerable."
    parser.add_argument("--version", action="store_true", help="print the version")
    if argv == ["--version"]:
        from importlib.metadata import version

        print(f"tablellm {version('tablellm')}")
        return 0
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    parsers = {name: commands.add_parser(name, help=text, description=text) for name, text in COMMANDS.items()}
    if not argv or argv[0] not in COMMANDS:
        parser.parse_args(argv)  # prints the help or the mistake, and exits
    command = import_module(f"tablellm.cli.{argv[0]}")
    command.add_arguments(parsers[argv[0]])
    args = parsers[argv[0]].parse_intermixed_args(argv[1:])
    args.parser = parsers[argv[0]]
    try:
        return int(command.run(args))
    except TableLLMError as error:
        from tablellm.cli.render import printable

        print(f"tablellm: {printable(str(error))}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("tablellm: stopped.", file=sys.stderr)
        return 130
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
