"""`tablellm chat`."""

import argparse

from tablellm.cli.files import add_file_arguments
from tablellm.cli.model_options import add_model_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE... [options]\n       %(prog)s --resume CHAT [options]"
    parser.add_argument("files", nargs="*", metavar="FILE", help="files, folders or globs")
    parser.add_argument("--resume", metavar="CHAT", help="carry on with a chat that /save wrote")
    add_model_arguments(parser)
    add_file_arguments(parser)


def run(args: argparse.Namespace) -> int:
    if not args.files and not args.resume:
        args.parser.error("give at least one file, or --resume")
    if "-" in args.files:
        args.parser.error("a chat reads your questions from standard input, so its data must be a file")
    from tablellm.cli.repl.loop import converse

    return converse(args)
