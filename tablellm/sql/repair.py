"""Turn a model's query into DuckDB SQL over the loaded tables."""

from collections.abc import Mapping
from dataclasses import dataclass

from sqlglot import exp

from tablellm.sql.names import column_aliases, plain_names
from tablellm.sql.parsing import parse
from tablellm.tables.table import Table


@dataclass(frozen=True)
class Repaired:
    sql: str
    notes: tuple[str, ...] = ()


def repair(sql: str, tables: Mapping[str, Table]) -> Repaired:
    if not (tree := parse(sql)):
        return Repaired(sql)
    tree = tree.copy()
    names = {alias: name for name, alias in plain_names(list(tables)).items()}
    for table in tables.values():
        names |= {alias: name for name, alias in column_aliases(table).items()}
    for identifier in tree.find_all(exp.Identifier):
        if name := names.get(identifier.name.lower()):
            identifier.set("this", name)
            identifier.set("quoted", True)
    return Repaired(tree.sql("duckdb"))


def expand(sql: str, tables: Mapping[str, Table]) -> str:
    return sql
