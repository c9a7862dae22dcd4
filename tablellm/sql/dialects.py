"""Write a repaired query in SQLite's dialect."""

from collections.abc import Mapping

from tablellm.sql.parsing import parse
from tablellm.tables.table import Table


def to_sqlite(sql: str, tables: Mapping[str, Table]) -> str:
    tree = parse(sql)
    return tree.sql("sqlite", comments=False) if tree else " ".join(sql.split())
