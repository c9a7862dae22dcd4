"""Permute loaded tables, to measure how much answers lean on the layout."""

import random
import re

from tablellm.database import Database
from tablellm.engines.base import quote_name
from tablellm.engines.duckdb_engine import DuckDBEngine

_ORDER_WORDS = re.compile(
    r"\b(first|last|next|previous(ly)?|before|after|prior|preced\w+|follow(s|ed|ing)?|succeed\w*|consecutive\w*"
    r"|in a row|streak|bottom|top(?! (\d|two|three|four|five|ten))|(above|below|under)(?! [$£€]?\d)|ahead|behind"
    r"|(second|third|\dnd|\drd|\dth) (row|\w+ listed))\b",
    re.IGNORECASE,
)


def mentions_row_order(question: str) -> bool:
    """Whether the wording may refer to the order of rows. It errs towards yes."""
    return _ORDER_WORDS.search(question) is not None


def shuffle_tables(db: Database, seed: str) -> None:
    """Permute each table's rows and columns after loading, so that headers, types and totals are read as usual."""
    assert isinstance(db.engine, DuckDBEngine)  # benchmarks are files
    with db.engine.loading() as connection:
        views = {name for (name,) in connection.execute("SELECT view_name FROM duckdb_views()").fetchall()}
        # Copy them all before replacing any, since a view may read another table.
        for number, table in enumerate(db.tables.values()):
            chance = random.Random(f"{seed}:{table.name}")
            table.columns = chance.sample(table.columns, len(table.columns))
            vars(table).pop("profile", None)
            columns = ", ".join(quote_name(column.name) for column in table.columns)
            order = f"md5(row_number() OVER () || ':{chance.getrandbits(64)}')"
            connection.execute(
                f"CREATE TABLE __shuffled{number} AS SELECT {columns} FROM {table.sql_name} ORDER BY {order}"
            )
        for number, table in enumerate(db.tables.values()):
            connection.execute(f"DROP {'VIEW' if table.name in views else 'TABLE'} {table.sql_name}")
            connection.execute(f"ALTER TABLE __shuffled{number} RENAME TO {table.sql_name}")
