"""What a question returns."""

import datetime
import math
from dataclasses import asdict, dataclass, field, replace
from decimal import Decimal
from typing import TYPE_CHECKING, Any, Literal

from tablellm.engines.base import Engine, Result, Row
from tablellm.models.base import Usage

if TYPE_CHECKING:
    from pathlib import Path

    import pandas

    from tablellm.output.chart import Chart

Status = Literal["answered", "unsure", "unanswerable", "error"]
Verdict = Literal["supported", "refuted", "not_enough_info"]


@dataclass(frozen=True)
class Step:
    """One stage of a pipeline. A model call's `detail` has `messages` and `replies`; a query's has `sql`."""

    stage: str
    summary: str
    detail: dict[str, Any] = field(default_factory=dict)
    fallback: bool = False  # the stage got nothing usable, and the pipeline went on without it


@dataclass
class Answer:
    question: str
    status: Status
    columns: list[str] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    truncated: bool = False
    sql: str | None = None
    reading: str | None = None  # the query in words
    evidence: Result | None = field(default=None, repr=False)  # the first source rows that the query used
    confidence: float | None = None  # the chance that it is right, for a model that has been calibrated
    notes: list[str] = field(default_factory=list)
    trace: list[Step] = field(default_factory=list, repr=False)
    usage: Usage = field(default_factory=Usage, repr=False)
    verdict: Verdict | None = None  # from `verify`
    likely_true: bool | None = None  # from `verify`: the best two-way guess, even with "not_enough_info"
    written: str | None = field(default=None, repr=False)  # the query before repair
    alternatives: list[str] = field(default_factory=list, repr=False)  # when unsure: queries with other results
    score: float | None = field(default=None, repr=False)  # the strategy's own, from which confidence is made

    @property
    def value(self) -> Any:
        """One cell as a scalar, one column as a list, anything wider as rows, and no rows as None."""
        if not self.rows:
            return None
        if len(self.columns) > 1:
            return self.rows
        return self.rows[0][0] if len(self.rows) == 1 else [row[0] for row in self.rows]

    def to_pandas(self) -> "pandas.DataFrame":
        from tablellm.output.export import to_frame

        return to_frame(self.columns, self.rows)

    def plot(self, kind: str | None = None) -> "Chart":
        """A chart that suits the result's shape, unless `kind` is "bar", "line", "scatter" or "histogram"."""
        from tablellm.output.shapes import choose_chart

        return choose_chart(Result(self.columns, self.rows, self.truncated), self.question, kind)

    def export(self, path: "str | Path", overwrite: bool = False) -> "Path":
        """Save the result as .csv, .xlsx, .parquet or .md."""
        from tablellm.output.export import export

        return export(Result(self.columns, self.rows, self.truncated), path, overwrite)

    def whole(self, engine: Engine, max_rows: int | None = None) -> "Answer":
        """With the rest of its rows, if the result was cut short."""
        if not (self.truncated and self.sql):
            return self
        result = engine.query(self.sql, max_rows)
        return replace(self, rows=result.rows, truncated=result.truncated)

    def _repr_html_(self) -> str:
        from tablellm.output.html import answer_html

        return answer_html(self)

    def to_dict(self) -> dict[str, Any]:
        """The answer as `--json` prints it."""
        names = ["question", "status", "columns", "rows", "truncated", "sql", "reading", "confidence", "notes"]
        fields = {name: getattr(self, name) for name in names}
        if self.verdict:
            fields |= {"verdict": self.verdict, "evidence": self.evidence and asdict(self.evidence)}
        return dict(to_json(fields), usage=asdict(self.usage))


def to_json(value: Any) -> Any:
    """Turn cells into JSON's types: dates become ISO text, and NaN and infinities null."""
    if isinstance(value, dict):
        return {str(key): to_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_json(item) for item in value]
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, Decimal):
        return int(value) if value == value.to_integral_value() else float(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, bool | int | str) else str(value)
