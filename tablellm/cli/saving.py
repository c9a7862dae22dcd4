"""The flags of the commands that can save their result."""

import argparse

from tablellm.output.export import WRITERS
from tablellm.output.files import check_target, refuse_inputs


def add_output_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--output", metavar="FILE", help=f"save the whole result, as {', '.join(WRITERS)}")
    parser.add_argument("--force", action="store_true", help="replace a file that is written to")


def check_output(args: argparse.Namespace, inputs: list[str]) -> None:
    """Call it before any tokens are spent."""
    if args.output:
        refuse_inputs(args.output, inputs)
        check_target(args.output, args.force, WRITERS)
