"""Run, score, estimate, read and merge evaluations."""

import json
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tablellm.errors import InputError, ModelUnavailable, SettingsError
from tablellm.eval.benchmarks import BENCHMARKS, open_benchmark
from tablellm.eval.benchmarks.base import Benchmark
from tablellm.eval.fingerprint import describe_data, describe_pipeline
from tablellm.eval.record import Record
from tablellm.eval.report import Report
from tablellm.eval.runner import ask_all, judge
from tablellm.eval.sample import Sample, Where, choose, parse_shard
from tablellm.eval.spending import Estimate, estimate_spending
from tablellm.eval.store import REPORT, Plan, Store, default_folder, differences, open_store, read_plan, read_records
from tablellm.pipeline import Pipeline

Folder = str | Path


def evaluate(
    benchmark: str,
    data: Folder | None = None,
    *,
    out: Folder | None = None,
    concurrency: int | None = None,
    progress: Callable[[Report], None] | None = None,
    **options: Any,
) -> Report:
    """Run a benchmark, or finish the run that `out` holds.

    `options` are `split`, `limit`, `seed`, `where`, `shard`, `shuffle`, `context`, and any setting of `ask`.
    `progress` gets the report so far, at the start and after each question.
    """
    if concurrency is not None and concurrency < 1:
        raise SettingsError("The concurrency should be at least 1.")
    job = _prepare(benchmark, data, **options)
    one_at_a_time = threading.Lock()
    with open_store(Path(out).expanduser() if out else default_folder(job.plan), job.plan) as store:

        def keep(*records: Record) -> None:
            with one_at_a_time:
                store.add(*records)
                if progress:
                    progress(Report(job.plan, list(store.records), store.folder))

        left = job.left_after(store.records)
        keep(*(judge(job.benchmark, left, question, "skipped") for question in left.skipped))
        try:
            ask_all(job.benchmark, left, job.pipeline, keep, job.shuffle_seed, concurrency)
        except ModelUnavailable as error:
            kept = f"{len(store.records):,} of {job.plan.size:,} questions are kept in {store.folder}"
            raise ModelUnavailable(f"{error}\n{kept}; the same command carries on from there.") from error
        return _finish(job.plan, store)


def estimate(benchmark: str, data: Folder | None = None, *, out: Folder | None = None, **options: Any) -> Estimate:
    """What `evaluate` would still spend with the same arguments. No request is sent, and no run is started."""
    job = _prepare(benchmark, data, **options)
    folder = Path(out).expanduser() if out else default_folder(job.plan)
    records = read_records(folder)
    left = job.left_after(records if records and read_plan(folder).settings == job.plan.settings else [])
    return estimate_spending(job.benchmark, job.pipeline, left.questions, len(job.sample.skipped), job.shuffle_seed)


def score(
    benchmark: str,
    data: Folder | None = None,
    *,
    predictions: Folder,
    split: str | None = None,
    limit: int | None = None,
    seed: int = 0,
    where: Where | None = None,
    shard: str | None = None,
    out: Folder | None = None,
) -> Report:
    """Score a file of predictions, in the official format. With `out`, keep them as a run to compare with."""
    source = open_benchmark(benchmark, data, split)
    sample = choose(source, limit, seed, where).shard(shard)
    questions = sample.in_split_order()
    given = source.read_predictions(Path(predictions), questions)
    skipped = {question.id for question in sample.skipped}
    records = [
        judge(source, sample, question, "skipped" if question.id in skipped else "given", given[question.id])
        for question in questions
        if question.id in given
    ]
    if not records:
        raise InputError(f"{predictions} has no prediction for these questions, whose ids look like {questions[0].id}.")
    notes = list(sample.notes)
    if absent := len(questions) - len(records):
        notes.append(f"{absent:,} question(s) have no line in the file, and are left out of the total.")
    if unknown := [name for name in given if name not in sample.positions]:
        notes.append(f"{len(unknown):,} line(s) have an id that is not in this split, such as {unknown[0]!r}.")
    settings = {"benchmark": source.name, "split": source.split, "predictions": Path(predictions).name}
    plan = Plan(settings, len(records), notes)
    return _save(plan, records, Path(out).expanduser()) if out else Report(plan, records)


def read_run(folder: Folder) -> Report:
    """The report of a stored run, finished or not."""
    folder = Path(folder).expanduser()
    return Report(read_plan(folder), _in_order(read_records(folder)), folder)


def merge(shards: Iterable[Folder], out: Folder) -> Report:
    """Join every shard of a run into one, as if it had not been split."""
    runs = [read_run(folder) for folder in shards]
    if not runs:
        raise InputError("There is nothing to merge: give the shards' folders.")
    whole = _unsharded(runs[0].plan.settings)
    for run in runs:
        if changed := differences(whole, _unsharded(run.plan.settings)):
            raise InputError(f"{run.folder} and {runs[0].folder} have different settings: {'; '.join(changed)}.")
        if run.remaining:
            raise InputError(f"{run.folder} has {run.remaining:,} question(s) to go. Finish it first.")
    found = sorted(parse_shard(run.plan.settings.get("shard")) for run in runs)
    count = found[0][1]
    if found != [(index + 1, count) for index in range(count)]:
        names = ", ".join(f"{index}/{of}" for index, of in found)
        raise InputError(f"Merging needs each shard from 1/{count} to {count}/{count} once, but these are {names}.")
    records = _in_order(record for run in runs for record in run.records)
    return _save(Plan(whole, len(records), runs[0].plan.notes), records, Path(out).expanduser())


@dataclass(frozen=True)
class _Job:
    benchmark: Benchmark
    sample: Sample
    pipeline: Pipeline
    plan: Plan
    shuffle_seed: int | None

    def left_after(self, records: list[Record]) -> Sample:
        done = {record.id for record in records}
        return replace(
            self.sample,
            questions=[question for question in self.sample.questions if question.id not in done],
            skipped=[question for question in self.sample.skipped if question.id not in done],
        )


def _prepare(
    name: str,
    data: Folder | None,
    split: str | None = None,
    limit: int | None = None,
    seed: int = 0,
    where: Where | None = None,
    shard: str | None = None,
    shuffle: bool = False,
    context: bool = True,
    **settings: Any,
) -> _Job:
    index, count = parse_shard(shard)
    benchmark = open_benchmark(name, data, split)
    pipeline = Pipeline(benchmark.task, **settings)
    whole = choose(benchmark, limit, seed, where)
    has_dialogues = any(question.dialogue for question in whole.questions)
    if not context:
        if not has_dialogues:
            raise SettingsError(f"{name} has no dialogues, so there is no context to leave out.")
        whole = replace(whole, questions=[replace(question, earlier=()) for question in whole.questions])
    sample = whole.shard(shard)
    described = {
        "benchmark": benchmark.name,
        "split": benchmark.split,
        "limit": limit,
        "seed": seed,
        "where": {key: [value] if isinstance(value, str) else sorted(value) for key, value in (where or {}).items()},
        "shard": f"{index}/{count}" if count > 1 else None,
        "shuffle": shuffle,
        **({"context": context} if has_dialogues else {}),
        "data": describe_data(whole),
        **describe_pipeline(pipeline),
    }
    plan = Plan(described, len(sample.questions) + len(sample.skipped), sample.notes)
    return _Job(benchmark, sample, pipeline, plan, seed if shuffle else None)


def _unsharded(settings: dict[str, Any]) -> dict[str, Any]:
    """Each shard may have had a server or a GPU of its own."""
    model = {name: value for name, value in settings.get("model", {}).items() if name not in ("base_url", "device")}
    return settings | {"shard": None, "model": model}


def _save(plan: Plan, records: list[Record], folder: Path) -> Report:
    with open_store(folder, plan) as store:
        kept = len(store.records)
        if store.records != records[:kept]:
            raise SettingsError(f"{folder} already holds another run. Give another --out.")
        store.add(*records[kept:])
        return _finish(plan, store)


def _finish(plan: Plan, store: Store) -> Report:
    report = Report(plan, _in_order(store.records), store.folder)
    for name, lines in BENCHMARKS[plan.settings["benchmark"]].prediction_files(report.records).items():
        store.write(name, "".join(f"{line}\n" for line in lines))
    store.write(REPORT, json.dumps(report.to_dict(), indent=2) + "\n")  # last, since it marks the run as finished
    return report


def _in_order(records: Iterable[Record]) -> list[Record]:
    return sorted(records, key=lambda record: record.position)
