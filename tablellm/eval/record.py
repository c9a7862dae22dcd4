"""What a run keeps about one question."""

from dataclasses import dataclass, field
from typing import Any

from tablellm.models.base import Usage

FORMAT = 1  # of records and of a run's description


@dataclass(frozen=True)
class Record:
    id: str
    position: int  # in the split
    question: str
    gold: Any  # None when the tables cannot answer it
    fields: dict[str, str]
    needs_row_order: bool
    status: str  # the answer's; "skipped" without a table; "given" for a prediction from a file
    correct: bool = False
    cause: str | None = None  # of a miss
    prediction: Any = None  # as scored
    cells: int | None = None  # the size of its tables
    answer: dict[str, Any] = field(default_factory=dict)  # columns, the first rows, sql, confidence, notes
    usage: Usage = field(default_factory=Usage)
    trace: list[dict[str, Any]] = field(default_factory=list, repr=False)
    format: int = FORMAT

    @property
    def skipped(self) -> bool:
        return self.status == "skipped"

    @property
    def scored(self) -> bool:
        """Whether it counts towards accuracy."""
        return not self.skipped and self.gold is not None
