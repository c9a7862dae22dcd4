"""Parquet, which is queried where it lies."""

import glob
import shutil
import tempfile
from pathlib import Path

from tablellm.engines.base import quote_name
from tablellm.tables.convert import typed_column
from tablellm.tables.draft import widened
from tablellm.tables.names import column_names
from tablellm.tables.options import check_width
from tablellm.tables.readers.files import File, exact_pattern
from tablellm.tables.table import Table
from tablellm.tables.workspace import Workspace


def group_by_shape(space: Workspace, files: list[File]) -> list[list[File]]:
    groups: dict[frozenset[str], list[File]] = {}
    for file in files:
        shape = frozenset(name for name, _ in space.describe(f"read_parquet({exact_pattern(file.path)})"))
        groups.setdefault(shape, []).append(file)
    return list(groups.values())


def load_parquet(space: Workspace, files: list[File], name: str, source: str) -> None:
    """Folders named like `year=2024` add a column to a table of several files."""
    paths = [_lasting(space, file.path) for file in files]
    options = "union_by_name = true" if len(paths) > 1 else "hive_partitioning = false"
    scan = f"read_parquet([{', '.join(map(exact_pattern, paths))}], {options})"
    described = space.describe(scan)
    check_width(len(described))
    names = column_names(written for written, _ in described)
    values = ", ".join(widened(quote_name(written), kind) for written, kind in described)
    space.run(f"CREATE VIEW {quote_name(name)} ({', '.join(map(quote_name, names))}) AS SELECT {values} FROM {scan}")
    [(count,)] = space.run(f"SELECT count(*) FROM {quote_name(name)}")
    columns = [typed_column(each, kind) for each, (_, kind) in zip(names, described, strict=True)]
    space.tables.append(Table(name, columns, count, space.engine, source, ordered=False))
    space.files += paths


def _lasting(space: Workspace, path: Path) -> Path:
    """An unpacked file must outlive the load, and a locked engine cannot expand a path that looks like a glob."""
    if not path.is_relative_to(space.folder) and not glob.has_magic(str(path)):
        return path.resolve()
    kept = Path(tempfile.mkdtemp(dir=space.engine.folder)) / "data.parquet"
    if path.is_relative_to(space.folder):
        return path.rename(kept)
    shutil.copyfile(path, kept)
    return kept
