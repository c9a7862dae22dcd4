"""Checks against the public benchmarks and their official scorers' verdicts."""

import json
import re
from collections import Counter

import pytest

from tablellm.eval import score
from tablellm.eval.benchmarks import open_benchmark
from tablellm.eval.benchmarks.canonical import guess_canonical
from tablellm.eval.benchmarks.wikitq import read_grid
from tablellm.eval.scorers.denotation import denotation_miss
from tablellm.eval.shuffle import mentions_row_order


@pytest.mark.parametrize(("system", "figures"), [("binder-chatgpt", (2339, 4344)), ("dater-codex", (2942, 4339))])
def test_wikitq_verdicts(data, system, figures):
    report = score("wikitq", data, predictions=data / f"published/wikitq/{system}.tsv")
    lines = (data / f"published/wikitq/{system}.verdicts.tsv").read_text().splitlines()
    assert {record.id: str(record.correct) for record in report.records} == dict(line.split("\t") for line in lines)
    assert (report.correct, report.total) == figures

    def right_by_stand_in(record):
        targets = record.gold["targets"]
        return denotation_miss(record.prediction, targets, [guess_canonical(target) for target in targets]) is None

    assert sum(right_by_stand_in(record) != record.correct for record in report.records) <= 6


@pytest.mark.parametrize(("system", "correct"), [("din-sql-gpt4", 809), ("dail-sql-gpt4", 809), ("c3-chatgpt", 804)])
def test_spider_verdicts(data, system, correct):
    report = score("spider", data / "spider", predictions=data / f"published/spider/{system}.sql")
    verdicts = ["-" if record.skipped else str(int(record.correct)) for record in report.records]
    assert verdicts == (data / f"published/spider/{system}.verdicts.txt").read_text().split()
    assert (report.correct, report.total, report.skipped) == (correct, 972, 62)


@pytest.mark.parametrize(
    ("name", "levels"),
    [
        ("spider", {"easy": 248, "medium": 446, "hard": 174, "extra": 166}),
        ("tabfact", {"simple": 1005, "complex": 1019}),
        ("questions", {"easy": 60, "medium": 45, "hard": 15, "unanswerable": 15}),
    ],
)
def test_levels(data, name, levels):
    assert Counter(question.fields["level"] for question in open_benchmark(name, data).questions()) == levels


def test_every_wikitq_table_has_the_shape_of_its_tsv_twin(data):
    paths = list(data.glob("wikitq/csv/*/*.csv"))
    assert len(paths) == 2108
    for path in paths:
        grid, twin = read_grid(path), path.with_suffix(".tsv").read_text().removesuffix("\n").split("\n")
        assert [len(row) for row in [grid.header, *grid.rows]] == [line.count("\t") + 1 for line in twin], path


def test_wording_finds_most_questions_whose_annotated_query_uses_row_order(data):
    rows = [json.loads(line) for line in (data / "squall/squall_slim.jsonl").read_text().splitlines()]
    flagged = {True: [], False: []}
    for row in rows:
        flagged[bool(re.search(r"(order by|where|and|select|max \(|min \() id\b", row["sql"]))].append(
            mentions_row_order(row["question"])
        )
    assert sum(flagged[True]) / len(flagged[True]) > 0.9
    assert sum(flagged[False]) / len(flagged[False]) < 0.25
