"""`tablellm ask`."""

import argparse
from pathlib import Path

from tablellm.answer import Answer, Step
from tablellm.cli.files import add_file_arguments, load_files
from tablellm.cli.model_options import add_model_arguments, model_settings
from tablellm.cli.render import console, plain, print_answer, print_json
from tablellm.database import DEFAULT_MAX_ROWS
from tablellm.errors import InputError
from tablellm.pipeline import Pipeline


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE... QUESTION [options]\n       %(prog)s FILE... --questions F [options]"
    parser.add_argument("words", nargs="+", metavar="FILE... QUESTION", help="the files, then the question in quotes")
    parser.add_argument("--questions", metavar="F", type=Path, help="a file with one question a line")
    add_answer_arguments(parser)


def add_answer_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object an answer")
    parser.add_argument("--trace", action="store_true", help="show each stage as it happens")
    parser.add_argument("--max-rows", type=int, default=DEFAULT_MAX_ROWS, metavar="N", help="0 for no limit")
    add_model_arguments(parser)
    add_file_arguments(parser)


def run(args: argparse.Namespace) -> int:
    pipeline = Pipeline("ask", max_rows=args.max_rows or None, **model_settings(args))
    return answer_batch(pipeline, args) if args.questions else answer_one(pipeline, args)


def answer_one(pipeline: Pipeline, args: argparse.Namespace) -> int:
    *files, question = args.words
    if not files:
        args.parser.error("give at least one file, then the question in quotes")
    progress = console(stderr=True)

    def show_step(step: Step) -> None:
        if args.trace:
            progress.print(plain(f"[{step.stage}] {step.summary}", "yellow" if step.fallback else "dim"))

    db = load_files(files, args)
    with progress.status("Thinking"):
        answer = pipeline.answer(db, question, show_step)
    _show(answer, args)
    return 0 if answer.status == "answered" else 3


def answer_batch(pipeline: Pipeline, args: argparse.Namespace) -> int:
    try:
        lines = args.questions.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise InputError(f"Cannot read the questions in {args.questions} (UTF-8 text, one a line): {error}") from error
    questions = [line for line in lines if line.strip()]
    progress = console(stderr=True)
    for number, answer in enumerate(pipeline.answer_many(load_files(args.words, args), questions), 1):
        progress.print(plain(f"[{number}/{len(questions)}] {answer.status}, {answer.usage.seconds:.1f} s", "dim"))
        if not args.json:
            console().print(plain(f"\n{answer.question}", "bold"))
        _show(answer, args)
    return 0


def _show(answer: Answer, args: argparse.Namespace) -> None:
    if args.json:
        print_json(answer.to_dict())
    else:
        print_answer(answer)
