"""Find the model calls in a query, the type that each must return, and the rows that can reach it.

`llm_map('question', column, ...)` asks about each value; `llm_answer('question', (SELECT ...))` about a result.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from sqlglot import exp

from tablellm.errors import QueryError
from tablellm.sql.parsing import call_name, conjuncts, parse, write
from tablellm.tables.table import Table

Kind = Literal["boolean", "number", "date", "text", "any"]
Binds = Callable[[str], bool]  # whether the engine accepts a query

MAP, ANSWER = "llm_map", "llm_answer"
_USAGE = {MAP: "llm_map('question', column, ...)", ANSWER: "llm_answer('question', (SELECT ...))"}
_CLAUSE_ORDER = {"with_": 0, "from_": 1, "joins": 2, "where": 3}
_CONDITIONS = (exp.Where, exp.Having, exp.Qualify, exp.Join, exp.Connector, exp.Not)
_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod, exp.Neg, exp.Sum, exp.Avg)
_FIRST_ARGUMENTS: dict[str, Kind] = {
    **dict.fromkeys(("count_if", "bool_and", "bool_or", "if"), "boolean"),
    **dict.fromkeys(("abs", "round", "median", "stddev"), "number"),
    **dict.fromkeys(("year", "month", "day"), "date"),
    **dict.fromkeys(("lower", "upper", "length"), "text"),
}
_VOLATILE = ("random", "uuid", "gen_random_uuid", "uuidv4", "uuidv7")
_COMPARISONS = (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.In, exp.Between, exp.Is)


@dataclass(frozen=True)
class Call:
    nodes: list[exp.Expr]  # the same call, wherever one SELECT repeats it; the first runs earliest
    name: str
    question: str
    arguments: list[exp.Expr]

    @property
    def key(self) -> str:
        """SQL for the text that the model is asked about."""
        texts = [f"CAST({write(argument)} AS VARCHAR)" for argument in self.arguments]
        return texts[0] if len(texts) == 1 else " || ' | ' || ".join(f"coalesce({text}, '')" for text in texts)

    def replace(self, sql: str) -> None:
        for node in self.nodes:
            node.replace(exp.Var(this=sql))  # written out as it stands


def has_model_calls(sql: str) -> bool:
    return bool(re.search("llm_", sql, re.I)) and (tree := parse(sql)) is not None and _has_calls(tree)


def editable(sql: str) -> exp.Expr:
    """A tree of one's own, in which a column that a call computes has a name that outlasts the call."""
    tree = parse(sql)
    assert tree is not None
    tree = tree.copy()
    for column in [column for select in tree.find_all(exp.Select) for column in select.expressions]:
        if not isinstance(column, exp.Alias | exp.Star) and _has_calls(column):
            name = _read(column).question if _is_call(column) else write(column)
            alias = column.replace(exp.Alias(alias=exp.to_identifier(name, quoted=True)))
            alias.set("this", column)
    return tree


def next_call(tree: exp.Expr) -> Call | None:
    """The call to resolve first: its arguments and its sources hold no others."""
    nodes = list(_calls(tree))
    if not nodes:
        return None
    call = _read(nodes[0])
    call.nodes.extend(node for node in nodes[1:] if node == nodes[0] and node.parent_select is nodes[0].parent_select)
    return call


def _is_call(node: exp.Expr) -> bool:
    return call_name(node) in _USAGE


def _has_calls(node: exp.Expr) -> bool:
    return any(map(_is_call, node.walk()))


def _calls(node: exp.Expr) -> Iterator[exp.Expr]:
    for child in sorted(node.iter_expressions(), key=lambda child: _CLAUSE_ORDER.get(child.arg_key or "", 4)):
        yield from _calls(child)
    if _is_call(node):
        yield node


def _read(node: exp.Expr) -> Call:
    name = node.name.lower()
    question, *arguments = node.expressions or [exp.null()]
    has_query = len(arguments) == 1 and isinstance(arguments[0], exp.Query)
    if not (question.is_string and question.name.strip() and (has_query if name == ANSWER else arguments)):
        raise QueryError(f"Write {name} as {_USAGE[name]}.")
    return Call([node], name, question.name, arguments)


def needed_kind(call: Call, tables: Mapping[str, Table]) -> Kind:
    """The type that the surrounding expression needs. A cast states it outright."""
    kinds = (_kind_at(_with_brackets(node), tables) for node in call.nodes)
    return next((kind for kind in kinds if kind != "any"), "any")


def compared_texts(call: Call) -> list[str]:
    return [other.name for node in call.nodes for other in _compared(_with_brackets(node)) if other.is_string]


def _with_brackets(node: exp.Expr) -> exp.Expr:
    return _with_brackets(node.parent) if isinstance(node.parent, exp.Paren) else node


def _compared(node: exp.Expr) -> list[exp.Expr]:
    if not isinstance(node.parent, _COMPARISONS):
        return []
    return [other for other in node.parent.iter_expressions() if other is not node]


def _kind_at(node: exp.Expr, tables: Mapping[str, Table]) -> Kind:
    parent = node.parent
    if isinstance(parent, exp.Cast):
        return _kind_of(parent, tables)
    is_test = isinstance(parent, exp.If) and node.arg_key == "this" and not _is_simple_case(parent.parent)
    if isinstance(parent, _CONDITIONS) or is_test:
        return "boolean"
    if call_name(parent) in _FIRST_ARGUMENTS and node.index == 0:
        return _FIRST_ARGUMENTS[call_name(parent)]
    if isinstance(parent, _ARITHMETIC):
        return "number"
    return next((_kind_of(other, tables) for other in _compared(node)), "any")


def _is_simple_case(node: exp.Expr | None) -> bool:
    return isinstance(node, exp.Case) and node.this is not None


def _kind_of(node: exp.Expr, tables: Mapping[str, Table]) -> Kind:
    if isinstance(node, exp.Cast):
        if node.to.is_type(*exp.DataType.NUMERIC_TYPES):
            return "number"
        return "boolean" if node.to.is_type("boolean") else "date" if node.to.is_type("date") else "text"
    if isinstance(node, exp.Column):
        for column in filter(None, (table.column(node.name) for table in tables.values())):
            return "number" if column.is_number else "date" if column.is_date else "text"
    if node.is_string:
        return "date" if re.fullmatch(r"\d{4}-\d\d-\d\d", node.name) else "text"
    if node.is_number or isinstance(node, _ARITHMETIC):
        return "number"
    return "boolean" if isinstance(node, exp.Boolean) else "any"


def rows_query(call: Call) -> str:
    """The sub-query that `llm_answer` reads, able to run alone."""
    return _in_scope(write(call.arguments[0].unnest()), call.nodes[0])


def values_query(call: Call, binds: Binds) -> str:
    """A query for the distinct values that can reach `llm_map`, once every filter that needs no model has run."""
    node = call.nodes[0]
    select = node.parent_select
    if select is None:
        raise QueryError(f"{MAP} can be used only inside a SELECT.")
    if any(map(_is_random, [*call.arguments, *select.root().find_all(exp.From, exp.Join, exp.CTE)])):
        raise QueryError(f"{MAP} cannot read a random sample: its values are fetched before the query runs. Use LIMIT.")
    source, conditions = _source(select, _clause(node))

    def can_filter(condition: str) -> bool:
        return binds(_in_scope(f"SELECT 1 {source} WHERE {condition} LIMIT 0", node))

    if not can_filter(f"({call.key}) IS NULL"):
        raise QueryError(
            f"{MAP} takes columns of its own FROM clause. Compute an aggregate or an alias in a sub-query first."
        )
    cheap = [write(each) for each in conditions if _is_cheap(each) and can_filter(write(each))]
    where = " AND ".join(f"({condition})" for condition in cheap) or "true"
    rows = f"SELECT {call.key} AS value {source} WHERE {where}"
    if len(cheap) == len(conditions):
        rows += _limit(call, select)
    return _in_scope(f"SELECT DISTINCT value FROM ({rows}) WHERE value IS NOT NULL", node)


def _clause(node: exp.Expr) -> exp.Expr:
    """The child of its SELECT that holds the node."""
    return node if node.parent is None or isinstance(node.parent, exp.Select) else _clause(node.parent)


def _source(select: exp.Select, clause: exp.Expr) -> tuple[str, list[exp.Expr]]:
    """The FROM clause that feeds `clause`, and conditions that a row must meet for the call's value to matter."""
    joins = select.args.get("joins") or []
    conditions = conjuncts(select.args.get("where"))
    last = []
    if isinstance(clause, exp.Join):
        # After an outer join, a pair that WHERE would drop still decides whether its row is padded with NULLs.
        is_inner = all(not join.side and not join.method and join.kind in ("", "INNER", "CROSS") for join in joins)
        conditions = [*conjuncts(clause.args.get("on")), *(conditions if is_inner else [])]
        joins, last = joins[: clause.index], [f"CROSS JOIN {write(clause.this)}"]
    parts = filter(None, [select.args.get("from_"), *joins])
    return " ".join([*map(write, parts), *last]), conditions


def _is_cheap(condition: exp.Expr) -> bool:
    return not _has_calls(condition) and not _is_random(condition)


def _is_random(node: exp.Expr) -> bool:
    return any(call_name(each) in _VOLATILE or isinstance(each, exp.TableSample) for each in node.walk())


def _limit(call: Call, select: exp.Select) -> str:
    """Where the call only decorates the few rows that a LIMIT keeps, a clause that keeps those, and their ties."""
    clauses = {name for name, value in select.args.items() if value} - {"expressions", "from_", "where", "with_"}
    limit, order = select.args.get("limit"), select.args.get("order")
    is_plain = (
        isinstance(limit, exp.Limit)
        and limit.expression.is_int
        and not limit.args.get("limit_options")
        and clauses <= {"limit", "order"}
        and "from_" in select.args
        and all(_clause(node).arg_key == "expressions" for node in call.nodes)
        and not any(column.find(exp.AggFunc, exp.Window, exp.Explode) for column in select.expressions)
    )
    if not is_plain or limit is None:
        return ""
    if order is None:  # a scan of one stored table keeps its order; a join or a sub-query may not
        source, where = select.args["from_"].this, select.args.get("where")
        is_scan = isinstance(source, exp.Table) and not select.root().find(exp.CTE)
        return f" {write(limit)}" if is_scan and not (where and where.find(exp.Query)) else ""
    aliases = {column.alias.lower() for column in select.expressions}
    by_column = all(
        isinstance(key.this, exp.Column) and key.this.name.lower() not in aliases for key in order.expressions
    )
    return f" QUALIFY rank() OVER ({write(order)}) <= {limit.expression.name}" if by_column else ""


def _in_scope(sql: str, node: exp.Expr) -> str:
    """Wrap a query in the WITH clauses around `node`, less the parts that still wait for the model."""
    while node.parent is not None:
        node = node.parent
        if (clause := node.args.get("with_")) and (ready := [cte for cte in clause.expressions if not _has_calls(cte)]):
            opening = "WITH RECURSIVE" if clause.args.get("recursive") else "WITH"
            sql = f"{opening} {', '.join(map(write, ready))} SELECT * FROM ({sql})"
    return sql
