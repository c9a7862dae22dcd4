"""A user's own files, questions and expected answers: a regression set for their data, model and prompts."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tablellm.answer import Answer, to_json
from tablellm.api import load
from tablellm.database import Database
from tablellm.errors import InputError
from tablellm.eval.benchmarks.base import Benchmark, Question, by_id, read_json_lines
from tablellm.eval.record import Record
from tablellm.eval.scorers.rows import rows_miss
from tablellm.eval.shuffle import mentions_row_order

_FLAGS = ("ordered", "percent", "needs_row_order")
_NOT_FIELDS = {"id", "question", "answer", *_FLAGS}


class OwnQuestions(Benchmark):
    name = "questions"
    splits = ("all",)
    marker = "questions.jsonl"

    def questions(self) -> list[Question]:
        path = self.folder if self.folder.is_file() else self.folder / self.marker
        questions = [_question(row, number, path) for number, row in read_json_lines(path).items()]
        return list(by_id([(question.id, question) for question in questions], path).values())

    def load(self, files: tuple[Path, ...], caption: str | None) -> Database:
        return load(*files)

    def predict(self, answer: Answer, db: Database) -> Any:
        return to_json(answer.rows) if answer.columns or answer.rows else None

    def miss(self, question: Question, prediction: Any) -> str | None:
        return rows_miss(prediction, question.gold["rows"], question.gold["ordered"], question.gold["percent"])

    def read_predictions(self, path: Path, chosen: Sequence[Question]) -> dict[str, Any]:
        pairs = []
        for number, row in read_json_lines(path).items():
            place = f"Line {number} of {path}"
            if not {"id", "rows"} <= row.keys():
                raise InputError(f'{place} needs "id" and "rows".')
            pairs.append((str(row["id"]), _as_rows(row["rows"], place)))
        return by_id(pairs, path)

    @staticmethod
    def prediction_files(records: Sequence[Record]) -> dict[str, list[str]]:
        lines = [json.dumps({"id": record.id, "rows": record.prediction}) for record in records if not record.skipped]
        return {"predictions.jsonl": lines}


def _question(row: dict[str, Any], number: int, path: Path) -> Question:
    place = f"Line {number} of {path}"
    names: list[Any] = row["file"] if isinstance(row.get("file"), list) else [row.get("file")]
    if not names or not all(isinstance(text, str) and text.strip() for text in (row.get("question"), *names)):
        raise InputError(f'{place} needs "question", as text, and "file", as a name or a list of names.')
    if "answer" not in row:
        raise InputError(f'{place} needs "answer": the expected rows, or null if the file cannot answer it.')
    if wrong := [flag for flag in _FLAGS if not isinstance(row.get(flag), bool | None)]:
        raise InputError(f'{place}: "{wrong[0]}" should be true or false, without quotes.')
    rows = _as_rows(row["answer"], place)
    gold = {"rows": rows, "ordered": bool(row.get("ordered")), "percent": bool(row.get("percent"))}
    fields = {name: str(value) for name, value in row.items() if name not in _NOT_FIELDS}
    return Question(
        str(row.get("id", f"line-{number}")),
        row["question"],
        tuple(_find_file(path.parent, name) for name in names),
        None if rows is None else gold,
        fields | {"file": "+".join(names)},
        needs_row_order=bool(row.get("needs_row_order", mentions_row_order(row["question"]))),
    )


def _find_file(folder: Path, name: str) -> Path:
    return folder / "files" / name if (folder / "files" / name).exists() else folder / name


def _as_rows(answer: Any, place: str) -> list[list[Any]] | None:
    """A bare value is one cell, and a flat list is one column."""
    if answer is None:
        return None
    rows = [row if isinstance(row, list) else [row] for row in (answer if isinstance(answer, list) else [answer])]
    if isinstance(answer, dict) or len({len(row) for row in rows}) > 1 or not all(rows):
        raise InputError(f'{place}: an answer is a list of rows of one length, such as [["Leeds", 40], ["York", 67]].')
    return rows
