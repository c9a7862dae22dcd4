"""One run of a task's benchmark, and the figures that they share."""

import csv
import io
import random
from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from tablellm.errors import InputError
from tablellm.eval.stats import wilson_interval
from tablellm.models.base import Usage
from tablellm.tables.grid import Grid

Item = TypeVar("Item")
Scores = dict[str, dict[str, Any]]  # by method, the task's own first

OWN, CODE = "tablellm", "without the model"


@dataclass
class Trial:
    folder: Path
    split: str
    limit: int | None
    seed: int
    settings: dict[str, Any]
    progress: Callable[[str], None] | None
    usage: Usage = field(default_factory=Usage)

    @property
    def methods(self) -> dict[str, dict[str, Any]]:
        return {OWN: self.settings, CODE: {"use_model": False}}

    def sample(self, items: Sequence[Item]) -> list[Item]:
        kept = set(random.Random(self.seed).sample(range(len(items)), min(len(items), self.limit or len(items))))
        return [item for index, item in enumerate(items) if index in kept]

    def each(self, items: Sequence[Item]) -> Iterator[Item]:
        for done, item in enumerate(items, 1):
            yield item
            if self.progress:
                self.progress(f"[{done}/{len(items)}] {self.usage.calls:,} model call(s)")

    def grid(self, name: str) -> Grid:
        """The product and restaurant files, whose quoting is their own."""
        try:
            text = io.StringIO((self.folder / name).read_text(encoding="latin-1"))
        except OSError as error:
            raise InputError(f"Cannot read {self.folder / name}: {error.strerror}.") from error
        reader = csv.reader(text) if name == "Buy.csv" else csv.reader(text, quotechar="'", escapechar="\\")
        header, *rows = filter(None, reader)
        return Grid(header, rows)


def accuracy(verdicts: Sequence[bool]) -> dict[str, Any]:
    right, total = sum(verdicts), len(verdicts)
    share = right / total if total else None
    return {"total": total, "correct": right, "accuracy": share, "interval": wilson_interval(right, total)}


def detection(found: Set[Any], true: Set[Any]) -> dict[str, Any]:
    """Accuracy here is recall: the share of the true items that were found."""
    hits = len(found & true)
    precision = hits / len(found) if found else None
    figures = {"found": len(found), "precision": precision, "f1": 2 * hits / (len(found) + len(true) or 1)}
    return accuracy([item in found for item in true]) | figures
