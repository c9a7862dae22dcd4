"""Keep a run in eval/runs/ without any of its benchmark's text, or put that text back to compare with it.

    python eval/kept_runs.py keep RUN
    python eval/kept_runs.py restore NAME DATA OUT && tablellm eval compare OUT NEW_RUN

A kept record has its verdict, status, usage and the stages that fell back; no prompt, reply or prediction.
"""

import argparse
from dataclasses import replace
from pathlib import Path

from tablellm.eval import read_run
from tablellm.eval.benchmarks import open_benchmark
from tablellm.eval.record import Record
from tablellm.eval.store import Plan, open_store

KEPT = Path(__file__).parent / "runs"


def keep(folder: Path) -> None:
    run = read_run(folder)
    model = {name: value for name, value in run.plan.settings["model"].items() if name != "weights"}  # a local path
    plan = replace(run.plan, settings=run.plan.settings | {"model": model})
    save(KEPT / folder.name, plan, list(map(stripped, run.records)))


def stripped(record: Record) -> Record:
    stages = dict.fromkeys(step["stage"] for step in record.trace if step["fallback"])
    trace = [{"stage": stage, "summary": "", "detail": {}, "fallback": True} for stage in stages]
    return replace(
        record, question="", gold=None if record.gold is None else "", prediction=None, answer={}, trace=trace
    )


def restore(name: str, data: Path, out: Path) -> None:
    run = read_run(KEPT / name)
    benchmark = open_benchmark(run.plan.settings["benchmark"], data, run.plan.settings["split"])
    asked = {question.id: question for question in benchmark.questions()}
    save(out, run.plan, [replace(each, question=asked[each.id].text, gold=asked[each.id].gold) for each in run.records])


def save(folder: Path, plan: Plan, records: list[Record]) -> None:
    if folder.exists():
        raise SystemExit(f"{folder} exists. Delete it first.")
    with open_store(folder, plan) as store:
        store.add(*records)
    (folder / ".lock").unlink(missing_ok=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("keep").add_argument("run", type=Path)
    restoring = commands.add_parser("restore")
    restoring.add_argument("name")
    restoring.add_argument("data", type=Path)
    restoring.add_argument("out", type=Path)
    args = parser.parse_args()
    if args.command == "keep":
        keep(args.run)
    else:
        restore(args.name, args.data, args.out)
