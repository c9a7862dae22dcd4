"""Spider 1.0 (Yu et al., 2018)."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

from tablellm.answer import Answer
from tablellm.api import load
from tablellm.database import Database
from tablellm.errors import InputError, QueryError
from tablellm.eval.benchmarks.base import Benchmark, Question, read_json, read_lines
from tablellm.eval.benchmarks.hardness import hardness
from tablellm.eval.download import Archive
from tablellm.eval.record import Record
from tablellm.eval.scorers.execution import execution_miss

_FILES = {"dev": ["dev.json"], "train": ["train_spider.json", "derived/train_spider_slim.json"]}
_NO_QUERY = "-"  # fails in SQLite. A blank line would end the official scorer's list, and SELECT NULL can be right


class Spider(Benchmark):
    name = "spider"
    splits = tuple(_FILES)
    marker = "database"
    archive: ClassVar[Archive | None] = Archive(
        "https://drive.usercontent.google.com/download?id=1403EGqzIDoHMdQF4c9Bkyl7dZLZ5Wt6J&export=download&confirm=t",
        sha256="00636695dabed6b5f4b8328a16b13e069a2f16591d5efcce57660669c85b121b",
        keep=("database/", "dev", "train", "tables.json", "README"),
    )

    def questions(self) -> list[Question]:
        paths = [self.folder / name for name in _FILES[self.split]]
        return [
            Question(
                f"{self.split}-{number}",
                row["question"],
                (self.folder / "database" / row["db_id"] / f"{row['db_id']}.sqlite",),
                row["query"],
                {"db": row["db_id"], "level": hardness(row["query"])},
            )
            for number, row in enumerate(read_json(next(filter(Path.exists, paths), paths[0])))
        ]

    def load(self, files: tuple[Path, ...], caption: str | None) -> Database:
        return load(files[0])

    def predict(self, answer: Answer, db: Database) -> str | None:
        from tablellm.sql.dialects import to_sqlite

        try:
            return _one_line(to_sqlite(answer.sql, db.tables)) if answer.sql else None
        except QueryError:
            return None

    def miss(self, question: Question, prediction: str) -> str | None:
        # The distilled test suite puts more databases beside the first, and a query must be right on them all.
        databases = sorted(question.files[0].parent.glob("*.sqlite"))
        return next(filter(None, (execution_miss(prediction, question.gold, path) for path in databases)), None)

    def read_predictions(self, path: Path, chosen: Sequence[Question]) -> dict[str, Any]:
        """Lines have no ids, so their number tells which questions they are for."""
        queries = [line.strip().split("\t")[0] for line in read_lines(path)]
        split = self.questions()
        for questions in (split, chosen, [question for question in chosen if question.files[0].exists()]):
            if len(questions) == len(queries):
                return {question.id: query for question, query in zip(questions, queries, strict=True)}
        raise InputError(
            f"{path} has {len(queries):,} lines, but Spider's {self.split} split has {len(split):,} questions. "
            "Give one query a line, in order; for a sample, give the run's --limit and --seed too."
        )

    @staticmethod
    def prediction_files(records: Sequence[Record]) -> dict[str, list[str]]:
        return {
            "predictions.sql": [record.prediction or _NO_QUERY for record in records],
            "gold.sql": [f"{_one_line(record.gold)}\t{record.fields['db']}" for record in records],
        }


def _one_line(sql: str) -> str:
    return re.sub(r"[\t\r\n]", " ", sql).strip()
