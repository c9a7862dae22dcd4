"""Rewrite a DuckDB query for another engine, keeping DuckDB's meaning.

This is the guard too. Only the node types listed here, the functions that the target lists, and the catalog's own
tables are ever written out, and no text of the query is passed on as it came.
"""

from collections.abc import Mapping
from functools import partial
from typing import Any, ClassVar

from sqlglot import exp
from sqlglot.dialects.duckdb import DuckDB
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.annotate_types import annotate_types
from sqlglot.optimizer.normalize_identifiers import normalize_identifiers
from sqlglot.optimizer.qualify import qualify
from sqlglot.optimizer.scope import traverse_scope
from sqlglot.parsers.duckdb import DuckDBParser
from sqlglot.schema import MappingSchema

from tablellm.engines.catalog import Relation
from tablellm.engines.functions import AGGREGATES
from tablellm.engines.meaning import keep_meaning
from tablellm.engines.target import Target
from tablellm.errors import QueryError, QueryRefused

_ALLOWED_NODES = """
    Select Union Intersect Except Subquery With CTE From Join Where Group Having Qualify Order Ordered Limit Offset
    Distinct Rollup Cube GroupingSets Values Tuple Table TableAlias Alias Column Identifier Star Paren
    Literal Null Boolean Interval Var DataType DataTypeParam Cast TryCast CurrentDate CurrentTimestamp Localtimestamp
    And Or Not EQ NEQ GT GTE LT LTE NullSafeEQ NullSafeNEQ Is In Between Exists Any All Like ILike Escape Case If
    Add Sub Mul Div IntDiv Mod Pow Neg DPipe Struct PropertyEQ Extract Trim Substring StrPosition Coalesce
    Count Sum Avg Min Max GroupConcat PercentileCont PercentileDisc WithinGroup Filter Window WindowSpec
    DayOfWeek DayOfWeekIso Anonymous AnonymousAggFunc
"""
_ALLOWED = frozenset(getattr(exp, name) for name in _ALLOWED_NODES.split())
_OWN_NODES = ("COUNT", "SUM", "AVG", "MIN", "MAX", "COALESCE", "IFNULL", "PERCENTILE_CONT", "PERCENTILE_DISC")
_OWN_SYNTAX = ("CAST", "TRY_CAST", "EXTRACT", "POSITION", "SUBSTRING", "TRIM", "STRING_AGG", "GROUP_CONCAT", "LISTAGG")


def _aggregate(name: str, args: list[exp.Expr]) -> exp.Expr:
    return exp.AnonymousAggFunc(this=name, expressions=args)


class _Source(DuckDB):
    class Parser(DuckDBParser):
        """Calls keep their names, so that the list of functions decides what each becomes."""

        FUNCTIONS: ClassVar[dict[str, Any]] = {
            **{name.upper(): partial(_aggregate, name) for name in AGGREGATES},
            **{name: DuckDBParser.FUNCTIONS[name] for name in _OWN_NODES},
        }
        FUNCTION_PARSERS = {name: DuckDBParser.FUNCTION_PARSERS[name] for name in _OWN_SYNTAX}  # noqa: RUF012


def translate(sql: str, relations: Mapping[str, Relation], target: Target, limit: int | None = None) -> str:
    """`relations` go by their names in lower case. DuckDB must have accepted the query already."""
    try:
        tree = normalize_identifiers(_parse(sql), dialect="duckdb")
        _check(tree, target)
        tree = _resolved(tree, relations)
        for node, relation in _tables(tree, relations):
            node.replace(exp.Subquery(this=exp.Var(this=_selection(relation, target)), alias=node.args["alias"]))
        keep_meaning(tree, target)
        if limit is not None:
            _limit(tree, limit)
        return target.write(tree)
    except (SqlglotError, RecursionError) as error:
        raise QueryError(f"The query cannot be written for {target.name}: {str(error).splitlines()[0]}") from None


def _parse(sql: str) -> exp.Expr:
    trees = [tree for tree in _Source().parse(sql) if tree and not isinstance(tree, exp.Semicolon)]
    if len(trees) != 1 or not isinstance(trees[0], exp.Query):
        raise QueryRefused("Only one query (SELECT) can run.")
    return trees[0].unnest() if not any(trees[0].args.get(key) for key in ("order", "limit")) else trees[0]


def _check(tree: exp.Expr, target: Target) -> None:
    for node in tree.walk():
        if isinstance(node, exp.Anonymous | exp.AnonymousAggFunc):
            target.require(node.name.lower())
        elif type(node) not in _ALLOWED:
            raise QueryRefused(f"{node.sql('duckdb')[:60]} cannot run on {target.name}: use plain SQL in its place.")
        elif isinstance(node, exp.Var | exp.DataTypeParam) and not (node.name.isascii() and node.name.isalnum()):
            raise QueryRefused(f"{node.name[:60]!r} cannot run on {target.name}.")


def _resolved(tree: exp.Expr, relations: Mapping[str, Relation]) -> exp.Expr:
    """Spell out stars, aliases and GROUP BY ALL, tie each column to its table, and give each expression its type."""
    names = {node.name for node in tree.find_all(exp.Table)} & relations.keys()
    types = {name: {field.key: field.type for field in relations[name].fields} for name in names}
    schema = MappingSchema(dict(types), dialect="duckdb", normalize=False)
    for select in tree.find_all(exp.Select):
        _name_repeated_outputs(select)
    tree = qualify(tree, dialect="duckdb", schema=schema)
    return annotate_types(tree, schema=schema, dialect="duckdb")


def _name_repeated_outputs(select: exp.Select) -> None:
    """Other engines cannot sort by one of two outputs of the same name."""
    seen = set()
    for position, output in enumerate(select.expressions):
        if output.output_name in seen and not output.is_star:
            output.replace(exp.alias_(output.unalias().copy(), f"_output_{position}"))
        seen.add(output.output_name)


def _tables(tree: exp.Expr, relations: Mapping[str, Relation]) -> list[tuple[exp.Table, Relation]]:
    """Every table node that is not a WITH query must be one of the catalog's."""
    local = {id(node) for scope in traverse_scope(tree) for node in scope.tables if node.name in scope.cte_sources}
    found = []
    for node in tree.find_all(exp.Table):
        if id(node) in local and not node.db:
            continue
        if node.name not in relations or any(value for key, value in node.args.items() if key not in ("this", "alias")):
            raise QueryRefused(f"{node.sql('duckdb')[:60]} is not a plain table of this database.")
        found.append((node, relations[node.name]))
    return found


def _selection(relation: Relation, target: Target) -> str:
    """The table under the names and types that DuckDB was shown. Planners flatten this away."""
    columns = ", ".join(f"{field.expression} AS {target.quote(field.key)}" for field in relation.fields)
    return f"SELECT {columns} FROM {relation.reference}"


def _limit(tree: exp.Expr, rows: int) -> None:
    own, count = tree.args.get("limit"), exp.Literal.number(rows)
    if own and not own.expression.is_int:
        own.set("expression", exp.Anonymous(this="LEAST", expressions=[own.expression, count]))
    elif not own or own.expression.to_py() > rows:
        tree.set("limit", exp.Limit(expression=count))
