"""What every benchmark offers: its questions, their tables, and a judgement of a prediction."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from tablellm.answer import Answer
from tablellm.database import Database
from tablellm.errors import InputError
from tablellm.eval.download import Archive
from tablellm.eval.record import Record
from tablellm.strategies.registry import Task


@dataclass(frozen=True)
class Question:
    id: str
    text: str
    files: tuple[Path, ...]  # its tables
    gold: Any  # as JSON; None when the tables cannot answer it. Only `Benchmark.miss` may look
    fields: dict[str, str] = field(default_factory=dict)  # for `where`; reports break accuracy down by "level"
    caption: str | None = None
    needs_row_order: bool = False
    dialogue: str | None = None  # a sample takes a dialogue's turns together
    earlier: tuple[str, ...] = ()  # the dialogue's questions before this one


class Benchmark(ABC):
    name: ClassVar[str]
    task: ClassVar[Task] = "ask"
    splits: ClassVar[tuple[str, ...]]  # the one to report on comes first
    marker: ClassVar[str]  # a path inside the benchmark's folder, by which to know it
    archive: ClassVar[Archive | None] = None

    def __init__(self, folder: Path, split: str) -> None:
        self.folder = folder
        self.split = split
        self.notes: list[str] = []  # what a reader of the figures should know about this copy of the data

    @abstractmethod
    def questions(self) -> list[Question]:
        """The whole split, in its own order."""

    @abstractmethod
    def load(self, files: tuple[Path, ...], caption: str | None) -> Database: ...

    @abstractmethod
    def predict(self, answer: Answer, db: Database) -> Any:
        """An answer's best guess as the scorer takes it, in JSON's types, or None if there is none."""

    @abstractmethod
    def miss(self, question: Question, prediction: Any) -> str | None:
        """Why a prediction is wrong, or None if it is right."""

    @abstractmethod
    def read_predictions(self, path: Path, chosen: Sequence[Question]) -> dict[str, Any]:
        """Read a file of predictions, by question id."""

    @staticmethod
    @abstractmethod
    def prediction_files(records: Sequence[Record]) -> dict[str, list[str]]:
        """The lines of each file that the official scorer takes, by file name."""


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeError as error:
        raise InputError(f"Cannot read {path}: save it as UTF-8 text.") from error


def read_lines(path: Path) -> list[str]:
    """Not `splitlines`, which also breaks at characters that cells may hold."""
    text = read_text(path).rstrip("\n")
    return text.split("\n") if text else []


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except ValueError as error:
        raise InputError(f"{path} is not JSON: {error}.") from error


def read_json_lines(path: Path) -> dict[int, dict[str, Any]]:
    """One object a line, by line number."""
    objects = {}
    for number, line in enumerate(read_lines(path), 1):
        if line.strip():
            try:
                objects[number] = json.loads(line)
            except json.JSONDecodeError as error:
                raise InputError(f"Line {number} of {path} is not JSON: {error.msg}.") from error
            if not isinstance(objects[number], dict):
                raise InputError(f"Line {number} of {path} should be one JSON object.")
    return objects


def by_id(pairs: Sequence[tuple[str, Any]], path: Path) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, value in pairs:
        if name in found:
            raise InputError(f"{path} has the id {name!r} twice.")
        found[name] = value
    return found


def read_tab_separated(path: Path) -> dict[str, list[str]]:
    """Lines of an id and its items."""
    rows = [line.split("\t") for line in read_lines(path) if line.strip()]
    return by_id([(row[0], row[1:]) for row in rows], path)
