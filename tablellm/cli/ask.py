"""`tablellm ask`."""

import argparse
import sys
from dataclasses import asdict
from pathlib import Path

from rich.text import Text

from tablellm.answer import Answer, Step
from tablellm.cli.files import add_file_arguments, check_order, load_files
from tablellm.cli.model_options import add_model_arguments, model_settings
from tablellm.cli.render import console, plain, print_answer, print_json, print_usage, printable
from tablellm.cli.saving import add_output_arguments, check_output
from tablellm.database import Database
from tablellm.errors import InputError
from tablellm.pipeline import Pipeline
from tablellm.sql.reading import read_aloud
from tablellm.strategies.registry import Task


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE... QUESTION [options]\n       %(prog)s FILE... --questions F [options]"
    parser.add_argument("words", nargs="+", metavar="FILE... QUESTION", help="the files, then the question in quotes")
    parser.add_argument("--questions", metavar="F", type=Path, help="a file with one question a line; - for stdin")
    add_output_arguments(parser)
    add_answer_arguments(parser)


def add_answer_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object an answer")
    parser.add_argument("--trace", action="store_true", help="show each stage, and the tokens spent")
    parser.add_argument("--show-prompt", action="store_true", help="print the first prompt instead of sending it")
    parser.add_argument("--max-rows", type=int, metavar="N", help="10,000 by default; 0 for no limit")
    add_model_arguments(parser)
    add_file_arguments(parser)


def run(args: argparse.Namespace) -> int:
    if args.output and args.questions:
        args.parser.error("--output saves one result, so it does not go with --questions")
    check_output(args, args.words)
    pipeline = open_pipeline("ask", args)
    return answer_batch(pipeline, args) if args.questions else answer_one(pipeline, args)


def open_pipeline(task: Task, args: argparse.Namespace) -> Pipeline:
    rows = {} if args.max_rows is None else {"max_rows": args.max_rows}
    return Pipeline(task, **rows, **model_settings(args))


def answer_one(pipeline: Pipeline, args: argparse.Namespace) -> int:
    *files, question = args.words
    check_order(args, files, question, "question")
    db = load_files(files, args)
    if args.show_prompt:
        return _show_prompts(pipeline, db, [question], args)
    progress = console(stderr=True)
    with progress.status("Thinking"):
        answer = pipeline.answer(db, question, (lambda step: progress.print(_trace_line(step))) if args.trace else None)
    _show(answer, args)
    if getattr(args, "output", None):
        _save(answer.whole(db.engine), args)
    if args.trace or answer.usage.cost:
        print_usage(answer.usage)
    return 0 if answer.status == "answered" else 3


def _save(answer: Answer, args: argparse.Namespace) -> None:
    if answer.columns:
        message = f"Saved {len(answer.rows):,} row(s) to {answer.export(args.output, args.force)}."
    else:
        message = f"There is no result, so {args.output} was not written."
    console(stderr=True).print(plain(message, "dim"))


def answer_batch(pipeline: Pipeline, args: argparse.Namespace) -> int:
    questions = _read_questions(args.questions)
    db = load_files(args.words, args)
    if args.show_prompt:
        return _show_prompts(pipeline, db, questions, args)
    progress = console(stderr=True)
    try:
        for number, answer in enumerate(pipeline.answer_many(db, questions), 1):
            for step in answer.trace if args.trace else ():
                progress.print(_trace_line(step))
            progress.print(plain(f"[{number}/{len(questions)}] {answer.status}, {answer.usage.seconds:.1f} s", "dim"))
            if not args.json:
                console().print(plain(f"\n{answer.question}", "bold"))
            _show(answer, args)
    finally:
        print_usage(pipeline.usage)
    return 0


def _read_questions(path: Path) -> list[str]:
    try:
        text = (sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes()).decode("utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise InputError(f"Cannot read the questions in {path} (UTF-8 text, one a line): {error}") from error
    if questions := [line.strip() for line in text.splitlines() if line.strip()]:
        return questions
    raise InputError(f"There are no questions in {path}.")


def _show_prompts(pipeline: Pipeline, db: Database, questions: list[str], args: argparse.Namespace) -> int:
    for question in questions:
        request = pipeline.preview(db, question)
        if args.json:
            print_json({"question": question, **(asdict(request) if request else {"messages": []})})
        elif request is None:
            print(printable(f"--- no model is needed for: {question}"))
        else:
            parts = [(message.role, message.content) for message in request.messages] + [("grammar", request.grammar)]
            print(printable("\n".join(f"--- {label}\n{text}" for label, text in parts if text)))
    console(stderr=True).print(plain("Nothing was sent. Any later prompts depend on the model's replies.", "dim"))
    return 0


def _trace_line(step: Step) -> Text:
    return plain(f"[{step.stage}] {step.summary}", "yellow" if step.fallback else "dim")


def _show(answer: Answer, args: argparse.Namespace) -> None:
    if args.json:
        print_json(answer.to_dict())
    else:
        print_answer(answer)
        for reading in filter(None, map(read_aloud, answer.alternatives[:2])):
            console().print(plain("Or:", "dim"), plain(reading))
