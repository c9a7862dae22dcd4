"""A run's figures. All of them are computed from its records."""

import bisect
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from tablellm.eval.record import FORMAT, Record
from tablellm.eval.stats import wilson_interval
from tablellm.eval.store import Plan
from tablellm.models.base import Usage

_LEVELS = ("simple", "complex", "easy", "medium", "hard", "extra")
_SIZE_STEPS = (100, 300, 1_000, 100_000)
_SIZES = ("under 100 cells", "100 to 299", "300 to 999", "1,000 to 99,999", "100,000 or more")
_ROW_ORDER = ("independent", "dependent")


@dataclass(frozen=True)
class Report:
    plan: Plan
    records: list[Record] = field(repr=False)
    folder: Path | None = None

    @cached_property
    def scored(self) -> list[Record]:
        """Errors included; skipped questions, and those that the tables cannot answer, are not."""
        return [record for record in self.records if record.scored]

    @cached_property
    def asked(self) -> list[Record]:
        return [record for record in self.records if record.status not in ("skipped", "given")]

    @property
    def total(self) -> int:
        return len(self.scored)

    @property
    def correct(self) -> int:
        return sum(record.correct for record in self.scored)

    @property
    def accuracy(self) -> float | None:
        return self.correct / self.total if self.total else None

    @property
    def interval(self) -> tuple[float, float]:
        return wilson_interval(self.correct, self.total)

    @property
    def skipped(self) -> int:
        return sum(record.skipped for record in self.records)

    @property
    def remaining(self) -> int:
        return self.plan.size - len(self.records)

    @property
    def usage(self) -> Usage:
        """Replies from the cache count their original tokens, but no time."""
        summed = sum((record.usage for record in self.asked), Usage())
        return replace(summed, seconds=sum(self._timings(), 0.0))

    def to_dict(self) -> dict[str, Any]:
        """The report as `--json` prints it."""
        settings, scored = self.plan.settings, self.scored
        misses = Counter(record.cause for record in scored if not record.correct)
        return {
            "format": FORMAT,
            "benchmark": settings["benchmark"],
            "split": settings["split"],
            **tally(scored),
            "skipped": self.skipped,
            "remaining": self.remaining,
            "errors": sum(record.status == "error" for record in self.records),
            "answered": self._answered(),
            "unanswerable": self._unanswerable(),
            "by_level": _tally_by(scored, lambda record: record.fields.get("level"), _LEVELS),
            "by_table_size": _tally_by(scored, _size, _SIZES),
            "by_row_order": _tally_by(scored if settings.get("shuffle") else [], _row_order, _ROW_ORDER),
            "misses": dict(misses.most_common()),
            "usage": asdict(self.usage),
            "per_question": self._per_question(),
            "notes": self.plan.notes,
            "settings": settings,
            "out": self.folder and str(self.folder),
        }

    def _answered(self) -> dict[str, Any] | None:
        """How much the pipeline stood behind, and how much of that was right."""
        if not self.asked or not self.total:
            return None
        answered = [record for record in self.scored if record.status == "answered"]
        return {"coverage": len(answered) / self.total, **tally(answered)}

    def _unanswerable(self) -> dict[str, int] | None:
        statuses = Counter(record.status for record in self.asked if not record.scored)
        counts = {status: statuses[status] for status in ("unanswerable", "unsure", "answered", "error")}
        return {"total": statuses.total(), **counts} if statuses else None

    def _per_question(self) -> dict[str, Any] | None:
        if not (count := len(self.asked)):
            return None
        usage, timed = self.usage, len(self._timings())
        names = ("calls", "tokens", "prompt_tokens", "cached_tokens", "completion_tokens", "cost")
        means = {name: getattr(usage, name) / count for name in names}
        return means | {"seconds": usage.seconds / timed if timed else None, "timed_questions": timed}

    def _timings(self) -> list[float]:
        return [record.usage.seconds for record in self.asked if not record.usage.replayed_calls]


def tally(records: Sequence[Record]) -> dict[str, Any]:
    total, correct = len(records), sum(record.correct for record in records)
    accuracy = correct / total if total else None
    return {"total": total, "correct": correct, "accuracy": accuracy, "interval": [*wilson_interval(correct, total)]}


def _tally_by(records: Iterable[Record], label: Callable[[Record], str | None], first: Sequence[str]) -> dict[str, Any]:
    groups: dict[str | None, list[Record]] = {name: [] for name in first}
    for record in records:
        groups.setdefault(label(record), []).append(record)
    return {name: tally(group) for name, group in groups.items() if name and group}


def _size(record: Record) -> str | None:
    return None if record.cells is None else _SIZES[bisect.bisect(_SIZE_STEPS, record.cells)]


def _row_order(record: Record) -> str:
    return _ROW_ORDER[record.needs_row_order]
