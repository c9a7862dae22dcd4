"""What a task returns: a new table, with notes and the tokens that it took."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tablellm.answer import to_json
from tablellm.engines.base import Result, Row
from tablellm.models.base import Usage
from tablellm.output.export import export

if TYPE_CHECKING:
    import pandas


@dataclass
class Outcome:
    columns: list[str]
    rows: list[Row] = field(repr=False)
    notes: list[str]
    usage: Usage = field(repr=False)

    def to_pandas(self) -> "pandas.DataFrame":
        from tablellm.output.export import to_frame

        return to_frame(self.columns, self.rows)

    def export(self, path: str | Path, overwrite: bool = False) -> Path:
        """Save the table as .csv, .xlsx, .parquet or .md."""
        return export(Result(self.columns, self.rows), path, overwrite)

    def to_dict(self) -> dict[str, Any]:
        """As `--json` prints it."""
        return dict(to_json(asdict(self)))
