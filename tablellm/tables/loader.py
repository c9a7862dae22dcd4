"""Load one source, whatever it is, into an engine."""

import csv
import lzma
import os
import re
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb

from tablellm.engines.duckdb_engine import DuckDBEngine
from tablellm.errors import InputError, SettingsError
from tablellm.tables.build import build, build_all
from tablellm.tables.direct import load_directly
from tablellm.tables.draft import Draft
from tablellm.tables.grid import Grid
from tablellm.tables.names import unused
from tablellm.tables.options import MAX_CELL_LENGTH, read_options
from tablellm.tables.readers.databases import load_database
from tablellm.tables.readers.files import MAX_UNPACKED_BYTES, File, find_files, save_stream, stem_of, unpacked
from tablellm.tables.readers.formats import read_file
from tablellm.tables.readers.json_data import draft_records
from tablellm.tables.readers.parquet import group_by_shape, load_parquet
from tablellm.tables.sheet import Sheet
from tablellm.tables.staging import draft_sheet
from tablellm.tables.table import Table
from tablellm.tables.workspace import Workspace

_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError, NotImplementedError)


def load_source(
    engine: DuckDBEngine, tables: dict[str, Table], source: Any, name: str | None = None, **options: Any
) -> list[Table]:
    """Add the source's tables to `tables`, and return them. A load that fails changes nothing."""
    chosen = read_options(options)
    if name is not None and not (isinstance(name, str) and name.strip()):
        raise SettingsError(f"A table's name must be some text, not {name!r}.")
    with engine.loading() as connection:
        space = Workspace(engine, connection, chosen, {each.lower() for each in tables})
        try:
            _load(space, source, name)
        except BaseException:
            space.undo(kept={each.lower() for each in tables})
            raise
        finally:
            space.clear()
        for path in space.files:
            engine.allow_file(path)
        tables.update({table.name: table for table in space.tables})
    return space.tables


def _load(space: Workspace, source: Any, name: str | None) -> None:
    is_stream = hasattr(type(source), "read")
    if not is_stream and not isinstance(source, str | os.PathLike):
        with _explained(name or f"this {type(source).__name__}"):
            draft = _draft_object(space, source)
            draft.name, draft.source = name or "data", type(source).__name__
            build(space, draft)
        return
    given = "standard input" if source == "-" else "the stream" if is_stream else os.fspath(source)
    with _explained(given):
        if is_stream or source == "-":
            path = save_stream(space, source if is_stream else sys.stdin.buffer, MAX_UNPACKED_BYTES)
            found, stem = [File(path, given, "data", "")], "data"
        else:
            found = find_files(given)
            whole = Path(given).expanduser()
            stem = stem_of(os.path.abspath(whole if whole.exists() else _common_start(found)))  # noqa: PTH100
    files: list[File] = []
    for file in found:
        with _explained(file.shown):
            files += unpacked(space, file)
    with _explained(given):
        _load_files(space, files, name, files[0].stem if len(files) == 1 else stem, given)


def _common_start(files: list[File]) -> Path:
    """What a glob's files are named for: what comes before the number in each, or else their folder."""
    starts = {re.split(r"[\W_]*[0-9]", file.stem)[0] for file in files}
    return Path(min(starts)) if len(starts) == 1 and min(starts) else files[0].path.parent


def _draft_object(space: Workspace, source: Any) -> Draft:
    if isinstance(source, Grid):
        return draft_sheet(space, Sheet([source.header, *source.rows], caption=source.caption, header_rows=1))
    if isinstance(source, Mapping):
        columns = [
            list(column) for column in source.values() if hasattr(column, "__len__") and not isinstance(column, str)
        ]
        if len(columns) < len(source) or len({len(column) for column in columns}) > 1:
            raise InputError("a dict must map each column's name to its values, as many for each.")
        if columns and not columns[0]:
            return draft_sheet(space, Sheet([list(map(str, source))], header_rows=1))
        return draft_records(space, (dict(zip(source, row, strict=True)) for row in zip(*columns, strict=True)))
    if isinstance(source, list | tuple) and all(isinstance(row, Mapping) for row in source):
        return draft_records(space, source)
    if hasattr(type(source), "__arrow_c_stream__") or type(source).__module__.startswith(("pandas", "polars")):
        from tablellm.tables.readers.frames import draft_frame

        return draft_frame(space, source)
    raise InputError("give a path, a pandas, Polars or Arrow frame, a list of dicts, or a dict of columns.")


def _load_files(space: Workspace, files: list[File], name: str | None, stem: str, given: str) -> None:
    """The source as a whole is called `name`, or else after `stem`."""
    whole, owner = name or space.plain_name(stem), files[0].owner
    drafts: list[Draft] = []
    for file in files:
        with _explained(file.shown):
            if file.format in ("sqlite", "duckdb"):
                load_database(space, file, name)
            elif file.format != "parquet":
                own = whole if len(files) == 1 else space.plain_name(file.stem)
                drafts += _draft_file(space, file, own, is_alone=len(files) == 1)
    labels: list[str] = []
    for draft in drafts:
        draft.label = unused(draft.label, labels)
        labels.append(draft.label)
    build_all(space, drafts, whole, owner, given, "sheet" if len(files) == 1 else "file")
    for group in group_by_shape(space, [file for file in files if file.format == "parquet"]):
        is_whole = len(group) > 1 or len(files) == 1
        claimed = space.claim(whole if is_whole else space.plain_name(group[0].stem), group[0].owner)
        load_parquet(space, group, claimed, given if is_whole else group[0].shown)


def _draft_file(space: Workspace, file: File, name: str, is_alone: bool) -> Iterator[Draft]:
    found = read_file(space, file)
    if is_alone and isinstance(sheet := found[0][1], Sheet) and sheet.scan:
        claimed = space.claim(name, file.owner)
        if table := load_directly(space, sheet, claimed, file.shown):
            space.tables.append(table)
            return
        space.taken.remove(claimed.lower())
    for number, (title, content) in enumerate(found, 1):
        draft = draft_sheet(space, content) if isinstance(content, Sheet) else content
        draft.name, draft.owner, draft.label = name, file.owner, file.stem
        draft.source = f"{file.shown}, {title}" if title else file.shown
        if len(found) > 1:
            label = (title or f"table {number}")[:60]
            is_telling = re.search(r"[^\W\d]", label) and not re.fullmatch(
                r"(?i)(sheet|table|tabelle|feuil|hoja) ?\d*", label
            )
            draft.name, draft.owner = space.plain_name(label if is_telling else f"{name}_{label}"), name
            draft.label = label if is_alone else f"{file.stem} {label}"
        draft.is_joinable = (isinstance(content, Sheet) and not content.is_hidden) or not title
        yield draft


@contextmanager
def _explained(source: str) -> Iterator[None]:
    """Turn whatever goes wrong with a source into one sentence that names it and the cause."""
    try:
        yield
    except InputError as error:
        if str(error).startswith("Cannot read "):
            raise
        raise InputError(f"Cannot read {source}: {error}") from error
    except (*_DAMAGE, OSError, UnicodeError, csv.Error, RecursionError, duckdb.Error) as error:
        raise InputError(f"Cannot read {source}: {_cause(error)}") from error


def _cause(error: Exception) -> str:
    if isinstance(error, UnicodeDecodeError):
        return f"it is not all {error.encoding} text; name its encoding with --encoding."
    if isinstance(error, duckdb.OutOfMemoryException):
        return "it does not fit the memory limit; raise that with --memory."
    if isinstance(error, RecursionError):
        return "it is nested too deeply."
    if isinstance(error, csv.Error):
        return f"a cell is longer than the limit of {MAX_CELL_LENGTH:,} characters."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror.lower()}."
    detail = str(error).splitlines()[0] if str(error) else type(error).__name__
    return f"it is damaged or cut short ({detail})." if isinstance(error, (*_DAMAGE, OSError)) else detail
