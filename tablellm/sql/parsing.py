"""Parse a query once, in DuckDB's dialect with the quoting habits of others."""

from functools import lru_cache
from typing import ClassVar

from sqlglot import exp
from sqlglot.dialects.duckdb import DuckDB
from sqlglot.errors import SqlglotError


class Lenient(DuckDB):
    class Tokenizer(DuckDB.Tokenizer):
        IDENTIFIERS: ClassVar = ['"', "`"]


@lru_cache(maxsize=512)
def parse(sql: str) -> exp.Expr | None:
    """The tree of one query, or None. Callers share it: copy it before changing it."""
    dialect = Lenient()
    try:
        trees = [tree for tree in dialect.parse(sql) if tree and not isinstance(tree, exp.Semicolon)]
    except (SqlglotError, RecursionError):
        return None
    return trees[0] if len(trees) == 1 and isinstance(trees[0], exp.Query | exp.Pivot) else None
