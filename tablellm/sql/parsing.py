"""Parse DuckDB's SQL, with the quoting habits of other dialects, so that it is written back as it came.

sqlglot normally turns each call into a dialect-neutral node, which reorders and drops arguments. Here a call keeps its
name and arguments (`exp.Anonymous`, or `exp.AnonymousAggFunc`), but for the five common aggregates and the calls that
have a syntax of their own.
"""

from functools import lru_cache, partial
from typing import Any, ClassVar

from sqlglot import exp
from sqlglot.dialects.duckdb import DuckDB
from sqlglot.errors import ErrorLevel, SqlglotError
from sqlglot.generators.duckdb import DuckDBGenerator
from sqlglot.parsers.duckdb import DuckDBParser
from sqlglot.tokenizer_core import TokenType

_AGGREGATES = """
    any_value approx_count_distinct approx_quantile approx_top_k arbitrary arg_max arg_max_null arg_max_nulls_last
    arg_min arg_min_null arg_min_nulls_last argmax argmin array_agg bit_and bit_or bit_xor bitstring_agg bool_and
    bool_or corr count_if count_star countif covar_pop covar_samp entropy favg first fsum geomean geometric_mean
    group_concat histogram histogram_exact json_group_array json_group_object kahan_sum kurtosis kurtosis_pop last list
    listagg mad max_by mean median min_by mode product quantile quantile_cont
    quantile_disc regr_avgx regr_avgy regr_count regr_intercept regr_r2 regr_slope regr_sxx regr_sxy regr_syy
    reservoir_quantile sem skewness std stdev stddev stddev_pop stddev_samp string_agg sumkahan total var_pop var_samp
    variance wavg weighted_avg
"""
_OWN_NODES: tuple[str, ...] = ("COUNT", "SUM", "AVG", "MIN", "MAX", "COLUMNS", "UNNEST", "ARRAY", "STRUCT_PACK")
_OWN_NODES += ("PERCENTILE_CONT", "PERCENTILE_DISC")
_OWN_SYNTAX = ("CAST", "TRY_CAST", "EXTRACT", "POSITION", "SUBSTRING", "TRIM")


def _aggregate(name: str, args: list[exp.Expr]) -> exp.Expr:
    return exp.AnonymousAggFunc(this=name, expressions=args)


class _Parser(DuckDBParser):
    FUNCTIONS: ClassVar[dict[str, Any]] = {
        **{name: partial(_aggregate, name) for name in _AGGREGATES.upper().split()},
        **{name: build for name, build in DuckDBParser.FUNCTIONS.items() if name in _OWN_NODES},
    }
    FUNCTION_PARSERS = {name: DuckDBParser.FUNCTION_PARSERS[name] for name in _OWN_SYNTAX}  # noqa: RUF012

    def _parse_join(self, *args: Any, **options: Any) -> exp.Join | None:
        is_inner = bool(self._curr) and self._curr.token_type in (TokenType.JOIN, TokenType.INNER)
        join = super()._parse_join(*args, **options)
        if join and is_inner and join.kind in ("", "CROSS") and not has_condition(join):
            join.set("kind", "INNER")  # or a JOIN that lacks its ON would pass for a CROSS JOIN
        return join

    def _parse_alias(self, *args: Any, **options: Any) -> exp.Expr | None:
        node = super()._parse_alias(*args, **options)
        if isinstance(node, exp.Alias) and isinstance(node.this, exp.Paren):
            node.this.add_comments(node.pop_comments())  # sqlglot lifts off the comment that names a part
        return node

    def _warn_unsupported(self) -> None:
        """Prose is tried as SQL all the time; it is no cause for a log line."""


class _Generator(DuckDBGenerator):
    def currentdate_sql(self, expression: exp.CurrentDate) -> str:
        return "CURRENT_DATE"


class Lenient(DuckDB):
    class Tokenizer(DuckDB.Tokenizer):
        IDENTIFIERS = ['"', "`"]  # noqa: RUF012

    Parser = _Parser
    Generator = _Generator


_DIALECT = Lenient()


@lru_cache(maxsize=512)
def parse(sql: str) -> exp.Expr | None:
    """The tree of one query, or None. Callers share it: copy it before changing it."""
    try:
        trees = [tree for tree in _DIALECT.parse(sql) if tree and not isinstance(tree, exp.Semicolon)]
    except (SqlglotError, RecursionError, ValueError, IndexError, AttributeError, TypeError):
        return None  # sqlglot meets some malformed text with Python's own errors
    is_query = len(trees) == 1 and isinstance(trees[0], exp.Query | exp.Pivot)
    return trees[0] if is_query and all(select.expressions for select in trees[0].find_all(exp.Select)) else None


def write(node: exp.Expr) -> str:
    return _DIALECT.generate(node, unsupported_level=ErrorLevel.IGNORE)


def fill(template: str, **values: exp.Expr) -> exp.Expr:
    """Build an expression from SQL text, in which each bare name of `values` stands for a copy of that value."""
    holder = exp.Paren(this=_template(template).copy())
    for slot in list(holder.find_all(exp.Column)):
        if (value := values.get(slot.name)) is not None:
            binds_loosely = isinstance(value, exp.Binary) and isinstance(slot.parent, exp.Binary | exp.Interval)
            slot.replace(exp.paren(value) if binds_loosely else value.copy())
    built: exp.Expr = holder.this.pop()
    return built


@lru_cache(maxsize=1024)
def _template(text: str) -> exp.Expr:
    return exp.maybe_parse(text, dialect=_DIALECT)


def call_name(node: exp.Expr | None) -> str:
    """The lower-case name of a function call, or "" for any other node."""
    if isinstance(node, exp.Anonymous | exp.AnonymousAggFunc):
        return node.name.lower()
    return node.sql_name().lower() if isinstance(node, exp.Func) and not isinstance(node, exp.Binary) else ""


def arguments(call: exp.Expr) -> list[exp.Expr]:
    """A call's arguments, without the DISTINCT or ORDER BY that an aggregate may hold."""
    found: list[exp.Expr] = []
    for node in call.iter_expressions():
        node = node.this if isinstance(node, exp.Order) and node.this else node
        found += node.expressions if isinstance(node, exp.Distinct) else [node]
    return found


def has_condition(join: exp.Expr) -> bool:
    return bool(join.args.get("on") or join.args.get("using"))


def conjuncts(condition: exp.Expr | None) -> list[exp.Expr]:
    """The terms that AND joins in a condition, or in a WHERE or HAVING clause."""
    if condition is None:
        return []
    if isinstance(condition, exp.Where | exp.Having):
        return conjuncts(condition.this)
    inner = condition.unnest() if isinstance(condition, exp.Paren) else condition
    return list(inner.flatten(unnest=False)) if isinstance(inner, exp.And) else [condition]


def own_nodes(root: exp.Expr) -> list[exp.Expr]:
    """The nodes of a query or an expression, without those of the queries inside it."""
    return list(root.dfs(prune=lambda node: node is not root and isinstance(node, exp.Query)))


def is_aggregate(node: exp.Expr) -> bool:
    """Whether this call folds a group's rows into one value, as against working over a window."""
    if not isinstance(node, exp.AggFunc):
        return False
    while isinstance(node.parent, exp.Filter | exp.IgnoreNulls | exp.WithinGroup) and node.arg_key == "this":
        node = node.parent
    return not (isinstance(node.parent, exp.Window) and node.arg_key == "this")


def aggregates(root: exp.Expr) -> list[exp.Expr]:
    return [node for node in own_nodes(root) if is_aggregate(node)]


def with_rows_of(select: exp.Select, *outputs: exp.Expr) -> exp.Select:
    """A new query with the same FROM and WHERE."""
    query = exp.Select(expressions=list(outputs))
    for key in ("from_", "where"):
        query.set(key, select.args[key].copy() if select.args.get(key) else None)
    query.set("joins", [join.copy() for join in select.args.get("joins") or []])
    return query
