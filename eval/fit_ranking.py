"""Fit the weights by which `auto` ranks queries, and the default model's confidence, on stored tuning runs.

    python eval/fit_ranking.py DATA:RUN... [--write]

Each RUN is a finished `tablellm eval` run of the default model, and DATA its `--data`. Every query that a question's
trace ranked is run and judged again. The figures printed are cross-validated, with each table in one fold only.
"""

import argparse
import json
import math
import zlib
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from tablellm.answer import Answer
from tablellm.calibration import BUILT_IN, curve_key, fit_curve, fit_logistic, with_curve
from tablellm.errors import QueryError
from tablellm.eval import read_run
from tablellm.eval.benchmarks import open_benchmark
from tablellm.settings import DEFAULT_MODEL
from tablellm.strategies.auto import SURE_SCORE
from tablellm.strategies.candidates import WEIGHTS_FILE

FOLDS = 5
LEAST_PENALTY = -0.1
REPORTING_SPLITS = {("wikitq", "test"), ("wikitq", "pristine-unseen-tables"), ("spider", "dev")}
Features = dict[str, float]


@dataclass
class Query:
    sql: str
    features: Features
    holds: bool
    faulty: bool
    is_right: bool


@dataclass
class Case:
    run: str
    fold: int
    is_answerable: bool
    candidates: list[Query]


def read_cases(data: str, folder: str) -> list[Case]:
    report = read_run(folder)
    settings = report.plan.settings
    if (settings["benchmark"], settings["split"]) in REPORTING_SPLITS:
        raise SystemExit(f"{folder} is a run on a reporting split.")
    benchmark = open_benchmark(settings["benchmark"], data, settings["split"])
    questions = {question.id: question for question in benchmark.questions()}
    cases = []
    records = sorted(report.asked, key=lambda record: questions[record.id].files)
    for files, group in groupby(records, lambda record: questions[record.id].files):
        own = list(group)
        db = benchmark.load(files, questions[own[0].id].caption)
        for record in own:
            ranked = [each for step in record.trace if step["stage"] == "rank" for each in step["detail"]["candidates"]]
            judged = [
                Query(**each, is_right=is_right(benchmark, questions[record.id], db, each["sql"])) for each in ranked
            ]
            fold = zlib.crc32("/".join(files[0].parts[-2:]).encode()) % FOLDS
            cases.append(Case(Path(folder).name, fold, record.scored, judged))
    return cases


def is_right(benchmark, question, db, sql: str) -> bool:
    try:
        result = db.engine.query(sql, 10_000)
    except QueryError:
        return False
    prediction = benchmark.predict(Answer("", "answered", result.columns, result.rows, sql=sql), db)
    return question.gold is not None and prediction is not None and benchmark.miss(question, prediction) is None


def fit(cases: list[Case]) -> Features:
    """A question's candidates share its weight, so that one with many near-copies counts no more."""
    names = sorted({name for case in cases for query in case.candidates for name in query.features})
    listed = [(query, 1 / math.sqrt(len(case.candidates))) for case in cases for query in case.candidates]
    rows = [[query.features.get(name, 0.0) for name in names] for query, _ in listed]
    weights = fit_logistic(rows, [query.is_right for query, _ in listed], [share for _, share in listed])
    # Where queries give one result, the one with a problem must never come first, however thin the evidence.
    return {
        name: weight if name.startswith(("bias", "likelihood", "agrees")) else min(weight, LEAST_PENALTY)
        for name, weight in zip(names, weights, strict=True)
    }


def choose(case: Case, weights: Features) -> tuple[float, bool, bool]:
    """The best candidate's score, whether it would be answered, and whether it is right."""

    def score(query: Query) -> float:
        return sum(weights.get(name, 0.0) * value for name, value in query.features.items())

    if not case.candidates:
        return -9.0, False, False
    best = min(case.candidates, key=lambda query: (query.faulty, -score(query)))
    return score(best), best.holds and score(best) >= SURE_SCORE, best.is_right


def cross_validate(cases: list[Case]) -> list[tuple[float, bool, bool]]:
    weights = [fit([case for case in cases if case.fold != fold]) for fold in range(FOLDS)]
    return [choose(case, weights[case.fold]) for case in cases]


def print_figures(cases: list[Case], choices: list[tuple[float, bool, bool]]) -> None:
    for run, group in groupby(zip(cases, choices, strict=True), lambda pair: pair[0].run):
        pairs = list(group)
        asked = [(case, choice) for case, choice in pairs if case.is_answerable]
        answered = [right for _, (_, is_answered, right) in asked if is_answered]
        rights = [[query for query in case.candidates if query.is_right] for case, _ in asked]
        first = sum(any("agrees with first reply" in query.features for query in each) for each in rights)
        best = sum(map(bool, rights))
        wrongly = [is_answered for case, (_, is_answered, _) in pairs if not case.is_answerable]
        print(
            f"{run}: of {len(asked)}, {first} right by the first reply, {sum(choice[2] for _, choice in asked)} by the "
            f"chosen query, {best} by any; {sum(answered)} of {len(answered)} answered are right; "
            f"{sum(wrongly)} of {len(wrongly)} unanswerable ones are answered"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("runs", nargs="+", metavar="DATA:RUN")
    parser.add_argument("--write", action="store_true", help="replace the package's weights and calibration")
    args = parser.parse_args()
    cases = [case for pair in args.runs for case in read_cases(*pair.rsplit(":", 1))]
    choices = cross_validate(cases)
    print_figures(cases, choices)
    if args.write:
        WEIGHTS_FILE.write_text(json.dumps(fit(cases), indent=2) + "\n", encoding="utf-8")
        BUILT_IN.write_bytes(with_curve(BUILT_IN, curve_key(DEFAULT_MODEL, "auto", "ask"), fit_curve(choices)))
