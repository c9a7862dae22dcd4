"""Show an evaluation's progress and figures in a terminal."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from rich import box
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from rich.table import Table

from tablellm.cli.render import console, plain
from tablellm.eval import Report
from tablellm.eval.wording import BREAKDOWNS, PAIR_HEADINGS, RUN_HEADINGS, pair_cells, run_cells, share, summary


@contextmanager
def showing_progress() -> Iterator[Callable[[Report], None]]:
    """A bar on a terminal; in a log, a line a question."""
    err = console(stderr=True)
    columns = BarColumn(), MofNCompleteColumn(), TextColumn("{task.description}"), TimeRemainingColumn()
    bar = Progress(*columns, console=err, transient=True, redirect_stdout=False, speed_estimate_period=3600)

    def show(report: Report) -> None:
        done, right = len(report.records), f"{report.correct:,} of {report.total:,} right ({report.accuracy or 0:.1%})"
        if not bar.task_ids:
            start = f"Resuming after {len(report.asked):,} question(s)" if report.asked else "Keeping the run"
            err.print(plain(f"{start} in {report.folder}", "dim"), soft_wrap=True)
            bar.add_task(right, total=report.plan.size, completed=done)
            if err.is_terminal:
                bar.start()
        elif err.is_terminal:
            bar.update(bar.task_ids[0], completed=done, description=right)
        else:
            last = report.records[-1]
            outcome = last.cause or ("right" if last.scored else f"has no answer, marked {last.status}")
            err.print(plain(f"[{done}/{report.plan.size}] {right}; {last.id}: {outcome}, {last.usage.seconds:.1f} s"))

    try:
        yield show
    finally:
        if err.is_terminal:
            bar.stop()


def print_report(report: dict[str, Any]) -> None:
    _print_lines(summary(report))
    for key, heading in BREAKDOWNS.items():
        rows = [[name, share(group), f"{group['total'] - group['correct']:,}"] for name, group in report[key].items()]
        _print_table([heading, "Right", "Missed"], rows)
    _print_table(["Cause", "Missed"], [[cause, f"{count:,}"] for cause, count in report["misses"].items()])
    if report["notes"] or report["out"]:
        console().print()
    _print_lines([*(("Note", note) for note in report["notes"]), ("Records", report["out"])])


def print_comparison(comparison: dict[str, Any]) -> None:
    _print_lines([("Shared questions", f"{comparison['total']:,}"), *(("Note", note) for note in comparison["notes"])])
    _print_table(RUN_HEADINGS, [run_cells(run) for run in comparison["runs"]])
    _print_table(PAIR_HEADINGS, [pair_cells(pair) for pair in comparison["pairs"]])


def print_task(figures: dict[str, Any]) -> None:
    methods = {"tablellm": figures, **figures["baselines"]}
    rows = [["Found, of the true ones" if "f1" in figures else "Right", *map(share, methods.values())]]
    for name in ("precision", "f1") if "f1" in figures else ():
        rows.append([name.capitalize(), *(f"{each[name] or 0:.3f}" for each in methods.values())])
    for part in figures.get("parts", ()):
        rows.append([part, *(share(each["parts"][part]) for each in methods.values())])
    usage = "{calls:,} call(s), {prompt_tokens:,} prompt and {completion_tokens:,} completion tokens"
    _print_lines(
        [("Benchmark", "{benchmark}, {split}".format_map(figures)), ("Usage", usage.format_map(figures["usage"]))]
    )
    _print_table(["", *methods], rows)


def print_estimate(estimate: dict[str, Any]) -> None:
    counts = "{questions:,} to ask, {skipped:,} skipped; estimated from {previewed:,}".format_map(estimate)
    _print_lines([("Questions", counts), ("Note", estimate["covers"])])
    rows = []
    for name in ("first_requests", "every_stage"):
        *figures, cost = estimate[name].values()
        price = "no prices given" if cost is None else f"{cost:,.4f}"
        rows.append([name.replace("_", " "), *(f"{figure:,}" for figure in figures), price])
    _print_table(["Counting", "Calls", "Prompt tokens", "Reply tokens, at most", "Cost"], rows)


def _print_lines(lines: Sequence[tuple[str, str | None]]) -> None:
    for label, text in lines:
        if text:
            console().print(plain(f"{label}:", "dim"), plain(text), soft_wrap=True)


def _print_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    if rows:
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for index, heading in enumerate(headings):
            table.add_column(heading, justify="right" if index else "left", overflow="fold")
        for row in rows:
            table.add_row(*map(plain, row))
        console().print()
        console().print(table)
