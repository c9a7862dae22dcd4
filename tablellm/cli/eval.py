"""`tablellm eval`."""

import argparse
import json
import logging
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tablellm import eval as evaluation
from tablellm.cli.eval_render import print_comparison, print_estimate, print_report, print_task, showing_progress
from tablellm.cli.model_options import add_model_arguments, model_settings
from tablellm.cli.render import console, plain, print_json
from tablellm.errors import InputError
from tablellm.eval.benchmarks import BENCHMARKS
from tablellm.eval.comparison import check_page_target
from tablellm.eval.store import REPORT
from tablellm.eval.tasks import TASK_BENCHMARKS
from tablellm.output.files import write_file

_USAGE = """%(prog)s wikitq|tabfact|spider|sparc|questions [--data DIR] [options]
       %(prog)s BENCHMARK [--data DIR] --predictions FILE
       %(prog)s sotab|imputation|matching|swaps --data DIR [options]
       %(prog)s report RUN
       %(prog)s merge SHARD... --out DIR
       %(prog)s compare RUN... [--html FILE]"""
# The commands on stored runs, and the options that each takes.
_ON_RUNS = {"report": ("html", "calibrate"), "merge": ("out", "html"), "compare": ("html",)}
_FOR_QUESTIONS = {
    *("where", "shard", "shuffle", "context", "concurrency", "dry_run"),
    *("predictions", "html", "strategy", "calibrate"),
}
_SELECTING = ("split", "limit", "seed", "where", "shard")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = _USAGE
    parser.add_argument(
        "what",
        choices=[*BENCHMARKS, *TASK_BENCHMARKS, *_ON_RUNS],
        metavar="BENCHMARK",
        help="or report, merge, compare",
    )
    parser.add_argument("runs", nargs="*", metavar="RUN", help="the folder of a run or a shard")
    parser.add_argument("--out", metavar="DIR", help="keep the run here; the same command resumes it")
    parser.add_argument("--json", action="store_true", help="print the report as one JSON object")
    parser.add_argument("--html", metavar="FILE", help="also write a page with every question's trace")
    group = parser.add_argument_group("questions")
    group.add_argument("--data", metavar="DIR", help="the benchmark's folder; without it, it is downloaded")
    group.add_argument("--split", metavar="S", help="by default, the one that papers report on")
    group.add_argument("--limit", type=int, metavar="N", help="a random sample of N")
    group.add_argument("--seed", type=int, default=0, metavar="K", help="for --limit and --shuffle")
    group.add_argument("--where", type=_condition, action="append", metavar="FIELD=A,B", help="such as level=easy,hard")
    group.add_argument("--shard", metavar="I/N", help="run part I of N, counting from 1")
    group = parser.add_argument_group("run")
    group.add_argument("--shuffle", action="store_true", help="permute each table's rows and columns")
    group.add_argument("--no-context", dest="context", action="store_false", help="for sparc: ask each turn alone")
    group.add_argument("--concurrency", type=int, metavar="N", help="questions at once; by default, as suits the model")
    group.add_argument("--dry-run", action="store_true", help="estimate tokens and cost, and call no model")
    group.add_argument("--calibrate", action="store_true", help="fit this model's confidence to the run, and keep it")
    group.add_argument("--predictions", metavar="FILE", help="score this file, and call no model")
    add_model_arguments(parser)


def run(args: argparse.Namespace) -> int:
    _check_usage(args)
    if args.html:
        check_page_target(args.html)  # before any tokens are spent
    downloads = logging.getLogger("tablellm.eval.download")
    downloads.handlers, downloads.propagate = [logging.StreamHandler()], False
    downloads.setLevel(logging.INFO)
    if args.what in TASK_BENCHMARKS:
        (print_json if args.json else print_task)(_task_figures(args))
    elif args.what == "compare":
        comparison = evaluation.compare(*args.runs)
        (print_json if args.json else print_comparison)(comparison.to_dict())
    elif args.dry_run:
        estimate = evaluation.estimate(args.what, args.data, out=args.out, **_run_options(args))
        (print_json if args.json else print_estimate)(asdict(estimate))
    else:
        report = _report(args)
        (print_json if args.json else print_report)(report.to_dict())
        if args.calibrate:
            console(stderr=True).print(plain(f"Saved the calibration to {evaluation.calibrate(report)}.", "dim"))
    if args.html:
        (comparison if args.what == "compare" else evaluation.compare(report)).write_html(args.html)
    return 0


def _task_figures(args: argparse.Namespace) -> dict[str, Any]:
    target = _new_folder(Path(args.out).expanduser()) / REPORT if args.out else None
    figures = evaluation.evaluate_task(
        args.what,
        args.data,
        split=args.split,
        limit=args.limit,
        seed=args.seed,
        progress=lambda line: console(stderr=True).print(plain(line, "dim")),
        **model_settings(args),
    )
    if target:
        write_file(target, (json.dumps(figures, indent=2) + "\n").encode(), overwrite=False)
    return figures


def _new_folder(folder: Path) -> Path:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from error
    if (folder / REPORT).exists():
        raise InputError(f"{folder} already holds a run. Give another --out.")
    return folder


def _report(args: argparse.Namespace) -> evaluation.Report:
    if args.what == "report":
        return evaluation.read_run(args.runs[0])
    if args.what == "merge":
        return evaluation.merge(args.runs, args.out)
    if args.predictions:
        return evaluation.score(args.what, args.data, predictions=args.predictions, out=args.out, **_selection(args))
    with showing_progress() as progress:
        return evaluation.evaluate(
            args.what, args.data, out=args.out, concurrency=args.concurrency, progress=progress, **_run_options(args)
        )


def _check_usage(args: argparse.Namespace) -> None:
    """An option that would do nothing is a mistake, such as --limit on a stored run."""
    given = {name for name, value in vars(args).items() if value != args.parser.get_default(name)}
    given -= {"what", "runs", "json", "parser"}
    if args.what in _ON_RUNS:
        mode, unused = args.what, given - set(_ON_RUNS[args.what])
        if not args.runs or (args.what == "report" and len(args.runs) > 1):
            args.parser.error(f"{mode} takes {'one folder' if mode == 'report' else 'the folders of runs'}")
        if args.what == "merge" and not args.out:
            args.parser.error("merge needs --out DIR for the whole run")
    elif args.runs:
        args.parser.error(f"unexpected {args.runs[0]}: give a benchmark's folder as --data")
    elif args.what in TASK_BENCHMARKS:
        mode, unused = args.what, given & _FOR_QUESTIONS
    elif args.predictions:
        mode, unused = "--predictions", given & {"shuffle", "dry_run", "calibrate"}
    else:
        mode, unused = "--dry-run", given & {"html", "calibrate"} if args.dry_run else set()
    if unused:
        args.parser.error(f"--{min(unused).replace('_', '-')} does not go with {mode}")


def _selection(args: argparse.Namespace) -> dict[str, Any]:
    where: dict[str, list[str]] = {}
    for name, values in args.where or []:
        where.setdefault(name, []).extend(values)
    return {name: getattr(args, name) for name in _SELECTING} | {"where": where}


def _run_options(args: argparse.Namespace) -> dict[str, Any]:
    return _selection(args) | {"shuffle": args.shuffle, "context": args.context} | model_settings(args)


def _condition(text: str) -> tuple[str, list[str]]:
    name, _, values = text.partition("=")
    if not name or not values:
        raise argparse.ArgumentTypeError("write FIELD=VALUE, or FIELD=A,B for several")
    return name.strip(), [value.strip() for value in values.split(",")]
