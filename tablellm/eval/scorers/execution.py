"""Spider's execution match, by the rules of test-suite-sql-eval with `plug_value` and `keep_distinct` off."""

import re
import sqlite3
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from itertools import product
from pathlib import Path

from tablellm.engines.base import Row
from tablellm.errors import QueryError

TIME_LIMIT = 60.0
_LONGEST_VALUE = 10_000_000
_READING = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
_QUOTED_OR_DISTINCT = re.compile(r"""('[^']*'|"[^"]*"|`[^`]*`)|\bdistinct\b|;.*""", re.IGNORECASE | re.DOTALL)
_THIS_YEAR = re.compile(r"YEAR\s*\(\s*CURDATE\s*\(\s*\)\s*\)\s*", re.IGNORECASE)


def execution_miss(predicted: str, gold: str, database: Path) -> str | None:
    """Run both queries, in SQLite's dialect, and compare their results."""
    # The official scorer reads "value" as the placeholder of systems that predict no literals.
    predicted, gold = _as_scored(predicted.replace("value", "1")), _as_scored(gold)
    try:
        wanted = run_sqlite(database, gold)
    except QueryError:
        return "the gold query fails"
    try:
        given = run_sqlite(database, predicted, max_rows=len(wanted) + 1)
    except QueryError:
        return "fails in SQLite"
    return result_miss(given, wanted, ordered="order by" in gold.lower())


def result_miss(given: Sequence[Row], wanted: Sequence[Row], ordered: bool) -> str | None:
    """Results match when some order of the columns makes them the same bag of rows, or the same list if `ordered`."""
    if len(given) != len(wanted):
        return "wrong number of rows"
    if not wanted:
        return None
    if len(given[0]) != len(wanted[0]):
        return "wrong number of columns"
    gather = list if ordered else Counter
    # The official shortcut, which also rejects some rows that differ only as 1 and 1.0 do.
    loosely = list if ordered else set
    if loosely(map(_sorted_cells, given)) != loosely(map(_sorted_cells, wanted)):
        return "wrong value"
    bags = [Counter(column) for column in zip(*given, strict=True)]
    wanted_bags = map(Counter, zip(*wanted, strict=True))
    choices = [[index for index, bag in enumerate(bags) if bag == wanted_bag] for wanted_bag in wanted_bags]
    for order in product(*choices):
        if len(set(order)) == len(order) and gather(tuple(row[i] for i in order) for row in given) == gather(wanted):
            return None
    return "wrong value"


def run_sqlite(database: Path, sql: str, max_rows: int | None = None, seconds: float = TIME_LIMIT) -> list[Row]:
    """Run one untrusted query. It can only read, and nothing is written beside the file."""
    deadline = time.monotonic() + seconds
    try:
        with closing(sqlite3.connect(f"{database.resolve().as_uri()}?mode=ro&immutable=1", uri=True)) as connection:
            connection.text_factory = lambda raw: raw.decode(errors="ignore")
            connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LONGEST_VALUE)
            connection.set_authorizer(
                lambda action, *_: sqlite3.SQLITE_OK if action in _READING else sqlite3.SQLITE_DENY
            )
            connection.set_progress_handler(lambda: time.monotonic() > deadline, 100_000)
            cursor = connection.execute(sql)
            if cursor.description is None:
                raise QueryError("There is no query.")
            return cursor.fetchall() if max_rows is None else cursor.fetchmany(max_rows)
    except (sqlite3.Error, ValueError) as error:
        raise QueryError(str(error)) from error


def _as_scored(sql: str) -> str:
    """The first statement, without DISTINCT, and with the official scorer's small corrections."""
    for sign in "<>!":
        sql = sql.replace(f"{sign} =", f"{sign}=")
    return _THIS_YEAR.sub("2020", _QUOTED_OR_DISTINCT.sub(lambda match: match[1] or "", sql))


def _sorted_cells(row: Row) -> Row:
    return tuple(sorted(row, key=lambda cell: f"{cell}{type(cell)}"))
