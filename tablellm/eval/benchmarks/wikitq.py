"""WikiTableQuestions 1.0.2 (Pasupat and Liang, 2015)."""

import csv
import datetime
import io
import re
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

from tablellm.answer import Answer
from tablellm.api import load
from tablellm.database import Database
from tablellm.eval.benchmarks.base import Benchmark, Question, read_lines, read_tab_separated, read_text
from tablellm.eval.benchmarks.canonical import guess_canonical
from tablellm.eval.download import Archive
from tablellm.eval.record import Record
from tablellm.eval.scorers.denotation import denotation_miss
from tablellm.eval.shuffle import mentions_row_order
from tablellm.tables.grid import Grid

_FILES = {"test": "pristine-unseen-tables", "dev": "random-split-1-dev", "train": "random-split-1-train"}
_ESCAPES = {r"\n": "\n", r"\p": "|", "\\\\": "\\"}


class WikiTQ(Benchmark):
    name = "wikitq"
    splits = (*_FILES, "training", *_FILES.values())
    marker = "csv"
    archive = Archive(
        "https://github.com/ppasupat/WikiTableQuestions/releases/download/v1.0.2/WikiTableQuestions-1.0.2-compact.zip",
        sha256="7c9ca7cc1ccd75fe4be0255b44be63f7b566761005f4ee6ce67e51c129d8b085",
        keep=("data/", "csv/", "misc/", "tagged/data/"),
    )

    def questions(self) -> list[Question]:
        stem = _FILES.get(self.split, self.split)
        tagged = self.folder / "tagged/data" / f"{stem if stem == _FILES['test'] else 'training'}.tagged"
        canonical = {row["id"]: _items(row["targetCanon"]) for row in _read_tsv(tagged)} if tagged.exists() else {}
        if not canonical:
            self.notes.append(
                f"There is no tagged/data/{tagged.name}, so the answers' numbers and dates were read by our own "
                "rules: the score is close to the official one, not identical."
            )
        metadata = self.folder / "misc/table-metadata.tsv"
        titles = {row["contextId"]: _unescape(row["title"]) for row in _read_tsv(metadata)} if metadata.exists() else {}
        return [
            self._question(row, canonical.get(row["id"]), titles.get(row["context"]))
            for row in _read_tsv(self.folder / "data" / f"{stem}.tsv")
        ]

    def _question(self, row: dict[str, str], canonical: list[str] | None, title: str | None) -> Question:
        text, targets = _unescape(row["utterance"]), _items(row["targetValue"])
        gold = {"targets": targets, "canonical": canonical or [guess_canonical(target) for target in targets]}
        files = (self.folder / row["context"],)
        return Question(row["id"], text, files, gold, {"table": row["context"]}, title, mentions_row_order(text))

    def load(self, files: tuple[Path, ...], caption: str | None) -> Database:
        return load({"t": read_grid(files[0], caption)})

    def predict(self, answer: Answer, db: Database) -> list[str] | None:
        return [item for row in answer.rows for cell in row for item in as_items(cell)] or None

    def miss(self, question: Question, prediction: list[str]) -> str | None:
        return denotation_miss(prediction, **question.gold)

    def read_predictions(self, path: Path, chosen: Sequence[Question]) -> dict[str, Any]:
        return read_tab_separated(path)

    @staticmethod
    def prediction_files(records: Sequence[Record]) -> dict[str, list[str]]:
        asked = [record for record in records if not record.skipped]
        return {"predictions.tsv": ["\t".join([record.id, *(record.prediction or [])]) for record in asked]}


def read_grid(path: Path, caption: str | None = None) -> Grid:
    header, *rows = csv.reader(io.StringIO(read_text(path)), escapechar="\\", doublequote=False)
    return Grid(header, rows, caption)


def as_items(cell: Any) -> list[str]:
    """Write a cell so that the official scorer sees its type: bare numbers, yyyy-mm-dd dates, yes and no."""
    if isinstance(cell, list | tuple):
        return [item for each in cell for item in as_items(each)]
    if isinstance(cell, bool):
        cell = "yes" if cell else "no"
    elif isinstance(cell, float | Decimal):
        cell = f"{Decimal(f'{cell:.14g}' if isinstance(cell, float) else cell).normalize():f}"  # no binary noise
    elif isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        cell = cell.date()
    elif isinstance(cell, datetime.time):
        cell = cell.isoformat().removesuffix(":00").removeprefix("0")
    elif isinstance(cell, datetime.timedelta) and not cell.seconds:
        cell = cell.days
    text = "" if cell is None else " ".join(str(cell).split())  # a tab or a line break would end the item
    return [text] if text else []


def _read_tsv(path: Path) -> list[dict[str, str]]:
    header, *rows = (line.split("\t") for line in read_lines(path))
    return [dict(zip(header, row, strict=False)) for row in rows]


def _items(field: str) -> list[str]:
    return [_unescape(item) for item in field.split("|")]


def _unescape(text: str) -> str:
    return re.sub(r"\\[np\\]", lambda match: _ESCAPES[match[0]], text)
