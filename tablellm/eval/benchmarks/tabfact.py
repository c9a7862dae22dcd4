"""TabFact (Chen et al., 2020)."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tablellm.answer import Answer
from tablellm.api import load
from tablellm.database import Database
from tablellm.errors import InputError
from tablellm.eval.benchmarks.base import (
    Benchmark,
    Question,
    read_json,
    read_json_lines,
    read_lines,
    read_tab_separated,
)
from tablellm.eval.download import Archive
from tablellm.eval.record import Record
from tablellm.eval.shuffle import mentions_row_order
from tablellm.tables.grid import Grid

_LABELS = {"1": True, "true": True, "supported": True, "0": False, "false": False, "refuted": False, "": None}

Statements = dict[str, Any]  # table -> [statements, labels, caption]


class TabFact(Benchmark):
    name = "tabfact"
    task = "verify"
    splits = ("small_test", "test", "val", "train")
    marker = "data/all_csv"
    archive = Archive(
        "https://github.com/wenhuchen/Table-Fact-Checking/archive/948b5560e2f7f8c9139bd91c7f093346a2bb56a8.zip",
        sha256=None,  # GitHub builds this archive on request, so only the commit is fixed
        keep=("data/", "collected_data/", "tokenized_data/"),
    )

    def questions(self) -> list[Question]:
        levels = {
            table: level
            for level in ("simple", "complex")
            for path in self.folder.glob(f"data/{level}_*id*.json")
            for table in read_json(path)
        }
        return [
            Question(
                f"{table}:{number}",
                text,
                (self.folder / self.marker / table,),
                bool(label),
                {"table": table} | ({"level": levels[table]} if table in levels else {}),
                caption,
                mentions_row_order(text),
            )
            for table, (texts, labels, caption) in self._statements().items()
            for number, (text, label) in enumerate(zip(texts, labels, strict=True))
        ]

    def _statements(self) -> Statements:
        if self.split == "small_test":
            return self._small_test()
        official, sample = self._lemmatised(self.split), self.folder / "derived/train_sample_examples.json"
        if self.split == "train" and sample.exists() and not official.exists():
            self.notes.append("This is a sample of the training split, with inferred labels.")
            return dict(read_json(sample))
        self.notes.append("The statements of this split are lemmatised, as TabFact publishes them.")
        return dict(read_json(official))

    def _small_test(self) -> Statements:
        """The papers report on the 2,024 statements as people wrote them, not on the lemmatised ones."""
        found: Statements = {}
        if (extract := self.folder / "derived/small_test_raw.jsonl").exists():
            for row in read_json_lines(extract).values():
                texts, labels, _ = found.setdefault(row["table_id"], [[], [], row["table_caption"]])
                texts.append(row["statement"])
                labels.append(row["label"])
            return found
        for path in sorted(self.folder.glob("collected_data/r?_training_all.json")):
            found |= read_json(path)
        if not found:
            self.notes.append("There is no collected_data/, so these are the lemmatised statements, not the papers'.")
            found = read_json(self._lemmatised("test"))
        return {table: found[table] for table in read_json(self.folder / "data/small_test_id.json") if table in found}

    def _lemmatised(self, split: str) -> Path:
        return self.folder / "tokenized_data" / f"{split}_examples.json"

    def load(self, files: tuple[Path, ...], caption: str | None) -> Database:
        header, *rows = (line.split("#") for line in read_lines(files[0]))
        return load({"t": Grid(header, rows, caption)})

    def predict(self, answer: Answer, db: Database) -> bool | None:
        if answer.likely_true is not None:
            return answer.likely_true
        return _LABELS.get(answer.verdict or "")

    def miss(self, question: Question, prediction: bool) -> str | None:
        if prediction == question.gold:
            return None
        return "accepted a false claim" if prediction else "rejected a true claim"

    def read_predictions(self, path: Path, chosen: Sequence[Question]) -> dict[str, Any]:
        labels = {name: "".join(items).strip().lower() for name, items in read_tab_separated(path).items()}
        if unknown := [name for name, label in labels.items() if label not in _LABELS]:
            raise InputError(f"In {path}, the label of {unknown[0]} should be 1 or 0.")
        return {name: _LABELS[label] for name, label in labels.items()}

    @staticmethod
    def prediction_files(records: Sequence[Record]) -> dict[str, list[str]]:
        labels = {True: "1", False: "0", None: ""}
        return {"predictions.tsv": [f"{each.id}\t{labels[each.prediction]}" for each in records if not each.skipped]}
