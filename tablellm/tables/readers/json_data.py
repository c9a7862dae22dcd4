"""JSON and JSON Lines: find the records, wherever the document keeps them."""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from tablellm.errors import InputError
from tablellm.tables.draft import Draft
from tablellm.tables.names import column_names
from tablellm.tables.options import MAX_CELL_LENGTH, check_width
from tablellm.tables.readers.files import exact_pattern
from tablellm.tables.readers.markup import unfenced
from tablellm.tables.readers.nested import draft_rows
from tablellm.tables.sheet import Sheet
from tablellm.tables.workspace import Workspace

_SEARCHED_BYTES = 20 * 10**6  # a larger list of records goes to DuckDB unseen
MAX_DOCUMENT_BYTES = 500 * 10**6  # any other document is read in memory
_MAX_RECORD_BYTES = 32 * MAX_CELL_LENGTH
Found = tuple[str | None, Draft | Sheet]


def read_json(space: Workspace, path: Path) -> list[Found]:
    """Each table, with the key that held it."""
    size = path.stat().st_size
    if size > _SEARCHED_BYTES and _is_plain(path):
        return [(None, _draft(space, path))]
    if size > MAX_DOCUMENT_BYTES:
        raise InputError(f"past {MAX_DOCUMENT_BYTES / 1e6:.0f} MB, JSON must be one list of records, or one a line.")
    documents = list(_documents(unfenced(path.read_text(encoding="utf-8-sig"))))
    document = documents[0] if len(documents) == 1 else documents
    tables = dict(_tables(document, "")) or {"": _lone_table(document)}
    found: list[Found] = []
    for key, rows in tables.items():
        table = _sheet(rows) if isinstance(rows[0], list) else draft_records(space, rows)
        table.caption = _caption(document) if key else None
        found.append((key or None, table))
    return found


def draft_records(space: Workspace, records: Iterable[Mapping[Any, Any]]) -> Draft:
    rows = list(records)
    keys = list(dict.fromkeys(key for row in rows for key in row))
    if not keys:
        raise InputError("it has no columns.")
    check_width(len(keys))
    names = dict(zip(keys, column_names(map(str, keys)), strict=True))
    path = space.new_path("records.jsonl")
    with path.open("w", encoding="utf-8", errors="replace") as file:
        for row in rows:
            file.write(json.dumps({names[key]: row[key] for key in row}, default=_plain, ensure_ascii=False) + "\n")
    return _draft(space, path)


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    if type(value).__name__ in ("NAType", "NaTType"):  # pandas' missing values
        return None
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _draft(space: Workspace, path: Path) -> Draft:
    # No date format matches, so that dates are typed by our rules, which know when they are ambiguous.
    scan = (
        f"FROM read_json({exact_pattern(path)}, records = true, sample_size = -1, compression = 'uncompressed', "
        "map_inference_threshold = -1, field_appearance_threshold = 0, dateformat = 'never%d', "
        f"timestampformat = 'never%d', hive_partitioning = false, maximum_object_size = {_MAX_RECORD_BYTES})"
    )
    return draft_rows(space, f"FROM {space.stage(scan)}", from_text=True)


def _is_plain(path: Path) -> bool:
    """Whether the file is a list of records, or one record a line."""
    with path.open(encoding="utf-8-sig") as file:
        start = file.read(MAX_CELL_LENGTH).lstrip()
    first, _, rest = start.partition("\n")
    is_list = "".join(start[:1000].split()).startswith("[{")
    return is_list or (first.rstrip().endswith("}") and rest.lstrip().startswith("{"))


def _documents(text: str) -> Iterator[Any]:
    decoder, at = json.JSONDecoder(strict=False, parse_int=_integer), 0
    while (at := json.decoder.WHITESPACE.match(text, at).end()) < len(text):  # type: ignore[attr-defined]
        try:
            document, at = decoder.raw_decode(text, at)
        except json.JSONDecodeError as error:
            raise InputError(f"it is not valid JSON: {error}.") from error
        yield document


def _integer(digits: str) -> int | str:
    return int(digits) if len(digits) <= 18 else digits  # a longer one would lose digits as a float


def _tables(node: Any, key: str) -> Iterator[tuple[str, list[Any]]]:
    if isinstance(node, list):
        items = [item for item in node if item is not None]
        if (items and all(isinstance(item, dict) for item in items) and any(items)) or (
            len(items) > 1 and all(_is_flat_list(item) for item in items)
        ):
            yield key, items
        else:  # such as [details, records]
            for index, item in enumerate(items):
                yield from _tables(item, f"{key}_{index}".strip("_")) if isinstance(item, list) else ()
    elif isinstance(node, dict) and node:
        if rows := _as_rows(node):
            yield key, rows
        else:
            for name, value in node.items():
                yield from _tables(value, f"{key}_{name}".strip("_"))


def _is_flat_list(value: Any) -> bool:
    return isinstance(value, list) and not any(isinstance(item, dict | list) for item in value)


def _as_rows(node: dict[str, Any]) -> list[Any]:
    """The rows of an object that is itself a table: by column, by key, or as names and data."""
    values = list(node.values())
    names, data = node.get("columns") or node.get("fields"), node.get("data") or node.get("rows")
    is_split = _is_flat_list(names) and isinstance(data, list)
    if names and data and is_split and all(isinstance(row, list) and len(row) == len(names) for row in data):
        header = column_names(map(str, names))
        return [dict(zip(header, row, strict=True)) for row in data]
    if all(map(_is_flat_list, values)) and len({len(value) for value in values}) == 1:
        return [dict(zip(node, row, strict=True)) for row in zip(*values, strict=True)]
    if len(values) < 2 or not all(isinstance(value, dict) and value for value in values):
        return []
    if all(value.keys() == values[0].keys() for value in values) and all(key.isdigit() for key in values[0]):
        return [{name: column[row] for name, column in node.items()} for row in values[0]]
    if all(value.keys() & values[0].keys() for value in values):
        return [{"key" if "key" not in value else "_key": name, **value} for name, value in node.items()]
    return []


def _lone_table(document: Any) -> list[Any]:
    if not document or document == [{}]:
        raise InputError("it holds no rows.")
    if isinstance(document, dict):
        return [document]
    return [{"value": item} for item in (document if isinstance(document, list) else [document])]


def _sheet(rows: list[list[Any]]) -> Sheet:
    return Sheet([["" if cell is None else str(cell) for cell in row] for row in rows])


def _caption(document: Any) -> str | None:
    details = document.items() if isinstance(document, dict) else ()
    return "\n".join(f"{key}: {value}" for key, value in details if not isinstance(value, dict | list)) or None
