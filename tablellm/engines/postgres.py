"""PostgreSQL, by URL. Every statement runs in a read-only transaction of its own, under a statement timeout."""

import math
import re
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import date, datetime, time
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from tablellm.engines.base import Limits, Row, quote_name
from tablellm.engines.catalog import Field, Link, Relation, Statistics, typed_field
from tablellm.engines.deadline import within
from tablellm.engines.remote import RemoteEngine, as_types
from tablellm.engines.target import POSTGRES
from tablellm.errors import InputError, QueryError, QueryStopped

_CONNECT_SECONDS = 10
_GRACE_SECONDS = 2  # the server's own timeout comes first; ours is for a server that has gone silent
# With this search path, no function or operator that a user defined can stand in for a built-in one.
_SETTINGS = """SET LOCAL statement_timeout = {}; SET LOCAL search_path = pg_catalog, pg_temp;
    SET LOCAL TimeZone = 'UTC'; SET LOCAL standard_conforming_strings = on; SET LOCAL DateStyle = 'ISO, YMD'"""
_RELATIONS = """
    SELECT c.oid, n.nspname, c.relname, c.relkind IN ('r', 'p', 'm'), obj_description(c.oid, 'pg_class'),
        CASE WHEN c.reltuples > 0 AND c.relpages > 0 THEN c.reltuples / c.relpages
            * greatest(c.relpages, pg_relation_size(c.oid) / current_setting('block_size')::int) END::bigint
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('r', 'p', 'm', 'v', 'f') AND NOT c.relispartition AND c.relispopulated
        AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
        AND has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT')
        AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')
    ORDER BY n.nspname <> 'public', 2, 3"""
_COLUMNS = """
    SELECT a.attrelid, a.attnum, a.attname,
        format_type(coalesce(nullif(t.typbasetype, 0), t.oid), greatest(a.atttypmod, t.typtypmod))
    FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid
    WHERE a.attrelid = ANY(%s::oid[]) AND a.attnum > 0 AND NOT a.attisdropped
        AND has_column_privilege(a.attrelid, a.attnum, 'SELECT')
    ORDER BY 1, 2"""
_KEYS = "SELECT conrelid, conkey, confrelid, confkey FROM pg_constraint WHERE contype IN ('p', 'f') ORDER BY oid"
_TYPES = {
    r".*\[\]": ("VARCHAR", "{}::text"),
    r"smallint|integer|bigint": ("BIGINT", "{}"),
    r"double precision": ("DOUBLE", "{}"),
    r"real": ("DOUBLE", "{}::text::float8"),
    r"money": ("DECIMAL(38, 2)", "{}::numeric"),
    r"numeric(\((?:[12]?\d|3[0-8]),\d+\))": (r"DECIMAL\1", "{}"),
    r"numeric.*": ("DOUBLE", "{}"),
    r"boolean|date": (r"\g<0>", "{}"),
    r"timestamp.*": ("TIMESTAMP", "{}"),
    r"time(\(\d\))? without time zone": ("TIME", "{}"),
    r"interval.*": ("INTERVAL", "{}"),
    r"text|character varying(\(\d+\))?": ("VARCHAR", "{}"),
    r".*": ("VARCHAR", "{}::text"),
}


class PostgresEngine(RemoteEngine):
    target = POSTGRES

    def __init__(self, url: str, limits: Limits) -> None:
        self._options = _read_url(url)
        place = ":".join(str(self._options[key]) for key in ("host", "port") if key in self._options)
        super().__init__(f"postgresql://{place}/{self._options.get('dbname', '')}", limits)
        self._idle: list[psycopg.Connection[Row]] = []
        self._busy: set[psycopg.Connection[Row]] = set()
        weakref.finalize(self, _close, self._idle)

    def fetch(self, sql: str, seconds: float, parameters: Sequence[Any] | None = None) -> list[Row]:
        mine: list[psycopg.Connection[Row]] = []

        def work() -> list[Row]:
            with self._transaction(seconds) as connection:
                mine.append(connection)
                # Binary results need the extended protocol, which takes one statement only.
                return connection.execute(sql, parameters, binary=True).fetchall()

        try:
            return within(seconds + _CONNECT_SECONDS + _GRACE_SECONDS, work, lambda: _cancel(mine))
        except psycopg.errors.QueryCanceled as error:
            cause = f"after {seconds:g} s" if "timeout" in str(error) else "by request"
            raise QueryStopped(f"The query was stopped {cause}.") from None
        except (psycopg.Error, UnicodeError) as error:
            raise QueryError(f"PostgreSQL says: {self._without_secrets(error)}") from None

    def interrupt(self) -> None:
        _cancel(list(self._busy))

    def read_catalog(self) -> list[Relation]:
        """The tables and views that this user may read, with their keys."""
        seconds = self.limits.seconds
        relations = {
            number: Relation(
                name, owner, f"{quote_name(owner)}.{quote_name(name)}", [], rows, comment, is_stored=stored
            )
            for number, owner, name, stored, comment, rows in self.fetch(_RELATIONS, seconds)
        }
        names = {}
        for number, position, name, kind in self.fetch(_COLUMNS, seconds, [list(relations)]):
            names[number, position] = name
            relations[number].fields.append(typed_field(name, quote_name(name), kind, _TYPES))
        for number, positions, other, other_positions in self.fetch(_KEYS, seconds):
            with suppress(KeyError):  # a key of, or to, columns that this user may not read
                columns = tuple(names[number, position] for position in positions)
                if other:
                    references = tuple(names[other, position] for position in other_positions)
                    relations[number].links.append(Link(columns, relations[other].reference, references))
                else:
                    relations[number].primary_key = columns
        return [relation for relation in relations.values() if relation.fields]

    def estimate(self, relation: Relation, seconds: float) -> int:
        [([plan],)] = self.fetch(f"EXPLAIN (FORMAT JSON) SELECT 1 FROM {relation.reference}", seconds)
        return int(plan["Plan"]["Plan Rows"])

    def sampling(self, relation: Relation, rows: int) -> str:
        if not relation.is_stored or not relation.rows:
            return ""
        # Half of the limit, which would cut off the last pages if the estimate is low.
        return f"TABLESAMPLE SYSTEM ({min(100, 50 * rows / relation.rows):.9f}) REPEATABLE (0)"

    def statistics(self, relation: Relation) -> dict[str, Statistics]:
        found = {}
        query = """SELECT attname::text, null_frac, n_distinct, most_common_vals::text::text[],
            histogram_bounds::text::text[] FROM pg_stats WHERE schemaname = %s AND tablename = %s ORDER BY inherited"""
        fields = {field.expression: field for field in relation.fields}  # one that needs a cast has other statistics
        for name, nulls, distinct, common, bounds in self.fetch(
            query, self.limits.seconds, [relation.owner, relation.name]
        ):
            if field := fields.get(quote_name(name)):
                found[field.name] = Statistics(nulls, distinct, _parsed(common, field), _parsed(bounds, field))
        return found

    @contextmanager
    def _transaction(self, seconds: float) -> Iterator[psycopg.Connection[Row]]:
        connection = self._begin(_SETTINGS.format(min(math.ceil(seconds * 1000), 2**31 - 1)))
        self._busy.add(connection)
        try:
            yield connection
        finally:
            self._busy.discard(connection)
            with suppress(psycopg.Error):
                connection.rollback()
                self._idle.append(connection)

    def _begin(self, settings: str) -> psycopg.Connection[Row]:
        with suppress(IndexError, psycopg.OperationalError):  # none is idle, or the server has dropped it
            return self._idle.pop().execute(settings).connection
        options: dict[str, Any] = {"connect_timeout": _CONNECT_SECONDS, "application_name": "tablellm", **self._options}
        options["client_encoding"] = "utf8"
        connection = psycopg.connect(prepare_threshold=None, **options)
        connection.read_only = True
        return connection.execute(settings).connection

    def _without_secrets(self, error: Exception) -> str:
        primary = isinstance(error, psycopg.Error) and error.diag.message_primary
        text = primary or " ".join(str(error).split())
        for key, secret in self._options.items():
            text = text.replace(str(secret), "***") if "password" in key and secret else text
        return text


def _read_url(url: str) -> dict[str, Any]:
    """The driver's messages about a bad URL quote it, and a stray @ or / would move a password into the host."""
    rest = url.partition("://")[2]
    credentials = re.sub(r"\?\w+=.*", "", rest).rpartition("@")[0]
    if not re.search(r"[@/]", credentials):
        with suppress(psycopg.Error, UnicodeError):
            return conninfo_to_dict(f"postgresql://{rest}")
    raise InputError(
        "The PostgreSQL URL cannot be read. Write postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with %40 for an @ "
        "in the password, %2F for a / and %25 for a %; or leave the password out and set PGPASSWORD."
    )


def _parsed(texts: list[str] | None, field: Field) -> list[Any]:
    """Statistics come as text. One value that Python cannot hold, such as an infinite date, voids them."""
    read = {"DATE": date.fromisoformat, "TIMESTAMP": datetime.fromisoformat, "TIME": time.fromisoformat}
    read_one: Any = {**read, "BOOLEAN": "t".__eq__}.get(field.type, str)
    with suppress(ValueError):
        if field.type != "INTERVAL":
            return [value for (value,) in as_types(([read_one(text)] for text in texts or ()), [field.type])]
    return []


def _cancel(connections: list[psycopg.Connection[Row]]) -> None:
    for connection in connections:
        with suppress(psycopg.Error):
            connection.cancel_safe(timeout=1)


def _close(connections: list[psycopg.Connection[Row]]) -> None:
    for connection in connections:
        connection.close()
