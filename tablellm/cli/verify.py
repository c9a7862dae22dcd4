"""`tablellm verify`."""

import argparse

from tablellm.cli.ask import add_answer_arguments, answer_one, open_pipeline


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE... CLAIM [options]"
    parser.epilog = "Exit codes: 0 supported or refuted, 1 error, 2 usage, 3 not enough information."
    parser.add_argument("words", nargs="+", metavar="FILE... CLAIM", help="the files, then the claim in quotes")
    add_answer_arguments(parser)


def run(args: argparse.Namespace) -> int:
    return answer_one(open_pipeline("verify", args), args)
