"""pandas, Polars and Arrow."""

from typing import Any

import pyarrow as pa
import pyarrow.compute

from tablellm.errors import InputError
from tablellm.tables.draft import Draft
from tablellm.tables.names import column_names
from tablellm.tables.readers.nested import draft_rows
from tablellm.tables.workspace import Workspace


def draft_frame(space: Workspace, frame: Any) -> Draft:
    try:
        table = _as_arrow(frame)
    except (pa.ArrowException, TypeError, ValueError) as error:
        raise InputError(f"it cannot be taken as a table ({error}).") from error
    if not table.num_columns:
        raise InputError("it has no columns.")
    table = pa.table([_wall_clock(column) for column in table.columns], names=column_names(table.column_names))
    space.connection.register("__frame", table)
    try:
        return draft_rows(space, "FROM __frame", from_text=False)
    finally:
        space.connection.unregister("__frame")


def read_arrow_file(path: str) -> Any:
    try:
        with pa.OSFile(path) as file:
            return pa.ipc.open_file(file).read_all()
    except pa.ArrowException as error:
        raise InputError(f"it is damaged ({error}).") from error


def _as_arrow(frame: Any) -> Any:
    library = type(frame).__module__.partition(".")[0]
    frame = frame.to_frame() if hasattr(type(frame), "to_frame") else frame
    if library == "polars":
        return frame.lazy().collect().to_arrow()
    if not hasattr(frame, "iloc"):
        return pa.table(frame)
    if any(frame.index.names) or frame.index.dtype.kind not in "iu":  # the index says more than the row's place
        frame = frame.reset_index(allow_duplicates=True)
    paths = [label if isinstance(label, tuple) else (label,) for label in frame.columns]
    names = [" / ".join(str(step) for step in path if step != "") for path in paths]
    return pa.table([_from_pandas(frame.iloc[:, index]) for index in range(len(names))], names=names)


def _from_pandas(series: Any) -> Any:
    try:
        array = pa.array(series, from_pandas=True)
        if not isinstance(array.type, pa.BaseExtensionType):
            return array
    except (pa.ArrowException, OverflowError):
        pass  # values of mixed types, which are typed from their text like a file's
    return pa.array([None if gone else str(value) for value, gone in zip(series, series.isna(), strict=True)], "string")


def _wall_clock(column: Any) -> Any:
    """Times stay as the frame shows them, whatever zone this machine is in."""
    if pa.types.is_float16(column.type):
        return column.cast(pa.float32())
    return pa.compute.local_timestamp(column) if getattr(column.type, "tz", None) else column
