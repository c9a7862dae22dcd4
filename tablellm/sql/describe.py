"""What a query rests on: its columns, their notes, and its source rows."""

from collections.abc import Mapping

from sqlglot import exp

from tablellm.sql.parsing import parse
from tablellm.tables.table import Table


def used_columns(sql: str, tables: Mapping[str, Table]) -> set[tuple[str, str]]:
    if not (tree := parse(sql)):
        return set()
    used = [tables[node.name] for node in tree.find_all(exp.Table) if node.name in tables]
    names = {node.name for node in tree.find_all(exp.Column)}
    return {(table.name, column.name) for table in used for name in names if (column := table.column(name))}


def data_notes(sql: str, tables: Mapping[str, Table]) -> tuple[list[str], list[str]]:
    used = used_columns(sql, tables)
    columns = [column for table in tables.values() for column in table.columns if (table.name, column.name) in used]
    return [note for column in columns for note in column.notes], [column.doubt for column in columns if column.doubt]


def evidence_query(sql: str) -> str | None:
    tree = parse(sql)
    if not isinstance(tree, exp.Select) or tree.args.get("group") or tree.find(exp.AggFunc):
        return None
    return tree.select("*", append=False).sql("duckdb")
