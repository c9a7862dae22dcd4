"""Connect to PostgreSQL or Spark, and make tables of what its catalog lists. No rows are copied."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from tablellm.engines.base import Engine, Limits
from tablellm.engines.catalog import Relation
from tablellm.errors import InputError, QueryError
from tablellm.tables.convert import typed_column
from tablellm.tables.names import column_names, unused
from tablellm.tables.remote import COUNTED_ROWS, RemoteTable
from tablellm.tables.table import ForeignKey, Table

if TYPE_CHECKING:
    from tablellm.engines.remote import RemoteEngine

ONE_PLACE = "One query runs in one place: load files, one PostgreSQL database, or frames of one Spark session."
_POSTGRES = re.compile(r"\s*(jdbc:)?postgres(ql)?(\+\w+)?://", re.IGNORECASE)
_COUNTED_AT_ONCE = 50
_COUNT_SECONDS = {"postgres": 1.0, "spark": 15.0}


def is_on_server(source: Any) -> bool:
    """Other text that holds a password is refused here, since the error for a missing file would quote it."""
    if not isinstance(source, str):
        return type(source).__module__.startswith("pyspark.sql")
    if _POSTGRES.match(source) or source.startswith("sc://"):
        return True
    if re.search(r"://[^/]*:.*@|(^|[\s;?&])(password|pwd|token) ?=", source, re.IGNORECASE | re.DOTALL):
        raise InputError("A database is given as postgresql://USER:PASSWORD@HOST/DATABASE or sc://HOST:PORT.")
    return False


def connect(
    source: Any, name: str | None, current: Engine | None, taken: list[str], limits: Limits
) -> tuple["RemoteEngine", list[Table]]:
    """`current` is the engine of the tables that are loaded already, if any are."""
    engine = _engine(source, current, limits)
    try:
        if hasattr(engine, "read_frame") and hasattr(type(source), "toDF"):
            relations = [engine.read_frame(source, column_names(source.columns))]
        else:
            relations = engine.read_catalog()
    except QueryError as error:
        raise InputError(f"Cannot read {engine.shown}. {error}") from None
    if not relations:
        raise InputError(f"Cannot read {engine.shown}: it holds no table that this user may read.")
    named: dict[str, Relation] = {}
    lowered = {each.lower() for each in taken}
    for relation in relations:
        own = relation.name if name is None else name if len(relations) == 1 else f"{name}_{relation.name}"
        if own.lower() in lowered:
            own = unused(f"{relation.owner}_{own}" if relation.owner else own, lowered)
        lowered.add(own.lower())
        named[own] = relation
    return engine, _tables(engine, named)


def _engine(source: Any, current: Engine | None, limits: Limits) -> "RemoteEngine":
    from tablellm.engines.spark import SparkEngine

    session = None if isinstance(source, str) else getattr(source, "sparkSession", source)
    if isinstance(current, SparkEngine) and current.session is session:
        return current
    if current:
        raise InputError(ONE_PLACE)
    if session is not None:
        return SparkEngine(session, "Spark", limits)
    extra = "postgres" if _POSTGRES.match(source) else "spark"
    try:
        if extra == "spark":
            return SparkEngine.connect(source, limits)
        from tablellm.engines.postgres import PostgresEngine

        return PostgresEngine(source.strip(), limits)
    except ImportError:
        raise InputError(f'This source needs an extra. In a clone of tablellm: pip install ".[{extra}]".') from None


def _tables(engine: "RemoteEngine", relations: dict[str, Relation]) -> list[Table]:
    counts = _counts(engine, list(relations.values()))
    tables, renamed = {}, {}
    for name, relation in relations.items():
        written = [field.name for field in relation.fields]
        renamed[relation.reference] = dict(zip(written, column_names(written), strict=True))
        relation.fields = [replace(f, name=renamed[relation.reference][f.name]) for f in relation.fields]
        tables[relation.reference] = _table(engine, name, relation, counts.get(relation.reference))
    for reference, table in tables.items():
        own = renamed[reference]
        table.primary_key = tuple(own[name] for name in table.relation.primary_key)
        for link in table.relation.links:
            references = tuple(renamed[link.reference][name] for name in link.references)
            table.foreign_keys.append(
                ForeignKey(tuple(own[n] for n in link.columns), tables[link.reference].name, references)
            )
    engine.expose(relations)
    return list(tables.values())


def _counts(engine: "RemoteEngine", relations: list[Relation]) -> dict[str, int]:
    """Tables that may be small are counted, up to a bound. A slow or broken view is left to the planner's guess."""
    small = [relation for relation in relations if (relation.rows or 0) < COUNTED_ROWS]
    stored = [relation for relation in small if relation.is_stored]
    groups = [stored[start : start + _COUNTED_AT_ONCE] for start in range(0, len(stored), _COUNTED_AT_ONCE)]
    counts: dict[str, int] = {}
    for group in groups + [[relation] for relation in small if not relation.is_stored]:
        with suppress(QueryError):
            found = engine.count(group, COUNTED_ROWS, _COUNT_SECONDS[engine.dialect])
            counts |= {relation.reference: count for relation, count in zip(group, found, strict=True)}
    return counts


def _table(engine: "RemoteEngine", name: str, relation: Relation, count: int | None) -> RemoteTable:
    remarks = []
    if count is None or count == COUNTED_ROWS:
        with suppress(QueryError):
            relation.rows = relation.rows or engine.estimate(relation, _COUNT_SECONDS[engine.dialect])
        count = max(relation.rows or 0, COUNTED_ROWS)
        remarks.append("Its rows were not all read: the counts, ranges and values are estimates, and may be low.")
    columns = [typed_column(f.name, "TIMESTAMP WITH TIME ZONE" if f.is_zoned else f.type) for f in relation.fields]
    shared: dict[str, Any] = {"source": engine.shown, "caption": relation.comment, "ordered": False, "remarks": remarks}
    return RemoteTable(name, columns, count, engine=engine, relation=relation, **shared)
