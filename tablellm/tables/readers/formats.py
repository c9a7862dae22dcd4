"""Hand a file to the reader for its format. Readers are imported as needed, since some are slow to."""

import re
from dataclasses import replace
from pathlib import Path, PurePosixPath

from tablellm.errors import InputError
from tablellm.tables.draft import Draft
from tablellm.tables.layout.blocks import split_tables
from tablellm.tables.readers.delimited import read_delimited
from tablellm.tables.readers.encoding import as_utf8
from tablellm.tables.readers.files import File
from tablellm.tables.readers.json_data import read_json
from tablellm.tables.readers.markup import read_html, read_markdown
from tablellm.tables.sheet import Sheet
from tablellm.tables.workspace import Workspace

Found = tuple[str | None, Draft | Sheet]  # a table, and its name within the file
_SUFFIXES = {".json": "json", ".jsonl": "json", ".ndjson": "json", ".html": "html", ".htm": "html", ".md": "markdown"}
_BINARY_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".ods", ".parquet", ".sqlite", ".duckdb")
_STARTS = {
    "json": r"""\s*(\{\s*["}]|\[\s*([\[{\]]|"[^"]*"\s*,|[-0-9.]+\s*,))""",
    "html": r"(?is)\s*(<!doctype html|<html|<table|<(?=[a-z?!]).*?<table)",
    "markdown": r"(?s)(.*\n)?[^\n]*\|[^\n]*\n *\|? *:?-+:? *(\| *:?-+:? *)*\|( *:?-+:?)? *\n",
}


def read_file(space: Workspace, file: File) -> list[Found]:
    if file.format == "arrow":
        from tablellm.tables.readers.frames import draft_frame, read_arrow_file

        return [(None, draft_frame(space, read_arrow_file(str(file.path))))]
    if file.format == "workbook":
        from tablellm.tables.readers.workbook import read_workbook

        return _tables(space, read_workbook(file.path, space.options.sheet))
    path, remarks = as_utf8(space, file.path)
    kind = _text_format(path, PurePosixPath(file.shown).suffix.lower(), space.options.format)
    if kind == "json":
        return read_json(space, path)
    if kind == "csv":
        sheets = [read_delimited(path, space.options)]
    else:
        sheets = (read_html if kind == "html" else read_markdown)(path.read_text(encoding="utf-8-sig"))
    return _tables(space, [replace(sheet, remarks=remarks) for sheet in sheets])


def _text_format(path: Path, suffix: str, given: str | None) -> str:
    """The content counts before the suffix: many an .xls export is HTML or tab-separated text."""
    with path.open(encoding="utf-8-sig") as file:
        start = file.read(20_000)
    if len(re.findall(r"[\x01-\x08\x0e-\x19\ue000-\uf8ff]", start)) > len(start) / 50 + 1 or set(start) == {"\0"}:
        raise InputError("it is binary, and in no format that is read here.")
    if suffix in _BINARY_SUFFIXES and given is None:
        raise InputError(f"it is damaged, or not really a {suffix} file; if it is text, name its --format.")
    found = (kind for kind, pattern in _STARTS.items() if re.match(pattern, start))
    kind = given or _SUFFIXES.get(suffix) or next(found, "csv")
    if kind == "csv" and given is None and start.lstrip().startswith("<?xml"):
        raise InputError("it is XML, which is not read; save it as CSV, JSON or a workbook.")
    return kind


def _tables(space: Workspace, sheets: list[Sheet]) -> list[Found]:
    used = [sheet for sheet in sheets if any(cell.strip() for row in sheet.rows for cell in row) or sheet.rest]
    if not used:
        raise InputError("it is empty.")
    return [(part.name, part) for sheet in used for part in split_tables(sheet, space.options)]
