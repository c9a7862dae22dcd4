"""Find the files that a path stands for, unpack them, and tell their formats."""

import bz2
import glob
import gzip
import lzma
import re
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import IO, Any

from tablellm.engines.base import quote_text
from tablellm.errors import InputError
from tablellm.tables.workspace import Workspace

MAX_UNPACKED_BYTES = 20 * 10**9
MAX_PACKING_RATIO = 250  # tables pack to about a tenth; far beyond that, a file is built to fill the disk
MAX_FILES = 2_000
_FREELY_UNPACKED_BYTES = 200 * 10**6
_MAX_DEPTH = 3
_DATA_SUFFIXES = {
    *(".csv", ".tsv", ".tab", ".psv", ".json", ".jsonl", ".ndjson", ".geojson", ".parquet", ".arrow", ".feather"),
    *(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".sqlite", ".sqlite3", ".db", ".duckdb", ".gz", ".bz2", ".xz"),
    *(".zst", ".zip", ".tar", ".tgz"),
}
_TEXT_SUFFIXES = {".txt", ".dat", ".html", ".htm", ".md"}  # in a folder that has other data, these are its readme
_SIGNATURES = {
    rb"PAR1": "parquet",
    rb"ARROW1": "arrow",
    rb"SQLite format 3\x00": "sqlite",
    rb".{8}DUCK.{0,7}\x00": "duckdb",
    rb"\xd0\xcf\x11\xe0": "workbook",
    rb"PK(\x03\x04|\x05\x06)": "zip",
    rb"\x1f\x8b": "gz",
    rb"BZh[1-9]1AY": "bz2",
    rb"\xfd7zXZ": "xz",
    rb"\x28\xb5\x2f\xfd": "zst",
    rb".{257}ustar[\x00 ]": "tar",
    rb"%PDF-": "a PDF",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "an image",
}


@dataclass(frozen=True)
class File:
    path: Path
    shown: str  # how the user knows it
    stem: str
    owner: str  # the name of its folder or archive
    format: str = "text"


def exact_pattern(path: Path) -> str:
    """SQL for one path, which DuckDB would otherwise take for a glob."""
    return quote_text(glob.escape(str(path)))


def stem_of(name: str) -> str:
    path = PurePosixPath(name)
    while path.suffix.lower() in _DATA_SUFFIXES | _TEXT_SUFFIXES:
        path = path.with_suffix("")
    return path.name


def find_files(given: str) -> list[File]:
    if re.match(r"[a-z][a-z0-9+]+://", given):
        raise InputError("it is an address; download it first, since only local files are read.")
    path = Path(given).expanduser()
    if given and path.is_dir():
        found = [each for each in sorted(path.rglob("*"), key=_natural) if each.is_file()]
        wanted = data_names([each.relative_to(path).as_posix() for each in found])
        paths = [path / name for name in wanted]
    elif given and path.exists():
        paths = [path]
    else:
        matches = map(Path, glob.glob(str(path), recursive=True) if given else [])  # noqa: PTH207 (may be absolute)
        paths = sorted((each for each in matches if each.is_file()), key=_natural)
        if not paths:
            raise InputError("no file matches it." if re.search(r"[*?]", given) else "there is no such file.")
    _check_count(len(paths))
    return [File(each.absolute(), str(each), stem_of(each.name), each.absolute().parent.name) for each in paths]


def _natural(path: Path | str) -> list[Any]:
    return [int(piece) if at % 2 else piece for at, piece in enumerate(re.split(r"([0-9]+)", str(path)))]


def data_names(names: list[str]) -> list[str]:
    visible = [name for name in names if not re.search(r"(^|/)(\.[^./]|__MACOSX|~\$)", name)]
    for suffixes in (_DATA_SUFFIXES, _TEXT_SUFFIXES):
        if found := [name for name in visible if PurePosixPath(name).suffix.lower() in suffixes]:
            return found
    raise InputError("it holds no data file (CSV, workbook, JSON, Parquet or database).")


def _check_count(files: int) -> None:
    if files > MAX_FILES:
        raise InputError(f"it holds {files:,} files, and the limit is {MAX_FILES:,}.")


def unpacked(space: Workspace, file: File, depth: int = 0) -> Iterator[File]:
    """The file with its format, or else the files that it packs."""
    if not file.path.is_file():  # a pipe can be read only once
        with file.path.open("rb") as pipe:
            file = replace(file, path=save_stream(space, pipe, MAX_UNPACKED_BYTES))
    kind = _binary_format(file.path)
    if kind not in (*_STREAMS, "zip", "tar"):
        yield replace(file, format=kind)
        return
    if depth == _MAX_DEPTH:
        raise InputError(f"it is packed more than {_MAX_DEPTH} times over.")
    limit = unpacked_limit(file.path)
    if kind in _STREAMS:
        with _STREAMS[kind](file.path) as stream:
            members = [replace(file, path=save_stream(space, stream, limit))]
    else:
        members = list(_members(space, file, kind, limit))
    for member in members:
        yield from unpacked(space, member, depth + 1)


def unpacked_limit(path: Path) -> int:
    return min(MAX_UNPACKED_BYTES, max(_FREELY_UNPACKED_BYTES, MAX_PACKING_RATIO * path.stat().st_size))


def check_unpacked(size: int, limit: int) -> None:
    if size > limit:
        raise InputError(f"it unpacks to more than {limit / 1e6:,.0f} MB, the limit for a file of its size.")


def save_stream(space: Workspace, stream: IO[Any], limit: int) -> Path:
    path, size = space.new_path("data"), 0
    with path.open("wb") as target:
        while chunk := stream.read(1 << 22):
            size += target.write(chunk.encode() if isinstance(chunk, str) else chunk)
            check_unpacked(size, limit)
    return path


def _binary_format(path: Path) -> str:
    with path.open("rb") as file:
        start = file.read(512)
    if not start:
        raise InputError("it is empty.")
    kind = next((kind for signature, kind in _SIGNATURES.items() if re.match(signature, start, re.DOTALL)), "text")
    if " " in kind:
        raise InputError(f"it is {kind}, not a table.")
    if kind == "zip":
        with zipfile.ZipFile(path) as archive:
            if {"xl/workbook.xml", "xl/workbook.bin", "content.xml"} & set(archive.namelist()):
                return "workbook"
    return kind


def _members(space: Workspace, file: File, kind: str, limit: int) -> Iterator[File]:
    """A member's name is never used as a path."""
    with zipfile.ZipFile(file.path) if kind == "zip" else tarfile.open(file.path) as archive:
        if isinstance(archive, zipfile.ZipFile):
            sizes = {each.filename: each.file_size for each in archive.infolist() if not each.is_dir()}
            if any(each.flag_bits & 1 for each in archive.infolist()):
                raise InputError("it is locked with a password.")
        else:
            sizes = {each.name: each.size for each in archive if each.isfile()}
        names = data_names(sorted(sizes, key=_natural))
        _check_count(len(names))
        check_unpacked(sum(sizes[name] for name in names), limit)
        for name in names:
            stream = archive.open(name) if isinstance(archive, zipfile.ZipFile) else archive.extractfile(name)
            if stream:
                yield File(save_stream(space, stream, limit), f"{file.shown}/{name}", stem_of(name), file.stem)


def _open_zstd(path: Path) -> Any:
    import pyarrow

    return pyarrow.input_stream(str(path), compression="zstd")


_STREAMS: dict[str, Callable[[Path], Any]] = {"gz": gzip.open, "bz2": bz2.open, "xz": lzma.open, "zst": _open_zstd}
