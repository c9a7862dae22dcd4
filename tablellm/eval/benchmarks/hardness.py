"""Spider's four levels of hardness, which count the parts of the gold query's first SELECT."""

from functools import cache

import sqlglot
from sqlglot import exp


@cache
def hardness(sql: str) -> str:
    try:
        query = select = sqlglot.parse_one(sql, read="sqlite")
    except sqlglot.errors.SqlglotError:
        return "unknown"
    while isinstance(select, exp.SetOperation | exp.Subquery):
        select = select.this
    joins = select.args.get("joins") or []
    where, having = (_conditions(select.args.get(clause)) for clause in ("where", "having"))
    conditions = [*where, *having, *(part for join in joins for part in _conditions(join.args.get("on")))]
    clauses = len(joins) + sum(bool(select.args.get(name)) for name in ("where", "group", "order", "limit"))
    clauses += sum(isinstance(_positive(part), exp.Or | exp.Like) for part in conditions)
    nested = isinstance(query, exp.SetOperation) + sum(map(_subqueries, conditions))
    groups = select.args["group"].expressions if select.args.get("group") else []
    several = [_aggregates(select, where, having), len(select.expressions), len(where), len(groups)]
    return _level(clauses, nested, extras=sum(count > 1 for count in several))


def _level(clauses: int, nested: int, extras: int) -> str:
    is_plain = clauses <= 1 and extras == 0
    if nested:
        return "hard" if is_plain and nested == 1 else "extra"
    if is_plain:
        return "easy"
    if (clauses <= 1 and extras <= 2) or (clauses == 2 and extras <= 1):
        return "medium"
    return "hard" if (clauses <= 2 and extras > 2) or (clauses == 3 and extras <= 2) else "extra"


def _conditions(node: exp.Expr | None) -> list[exp.Expr]:
    """A clause's comparisons, and each AND and OR between them."""
    if isinstance(node, exp.Where | exp.Having | exp.Paren):
        return _conditions(node.this)
    if isinstance(node, exp.And | exp.Or):
        return [*_conditions(node.this), node, *_conditions(node.expression)]
    return [] if node is None else [node]


def _positive(condition: exp.Expr) -> exp.Expr:
    return condition.this if isinstance(condition, exp.Not) else condition


def _subqueries(condition: exp.Expr) -> int:
    return sum(isinstance(side, exp.Query) for side in _positive(condition).iter_expressions())


def _aggregates(select: exp.Expr, where: list[exp.Expr], having: list[exp.Expr]) -> int:
    """The official count has quirks: it takes each NOT, and HAVING's ANDs and ORs, but not HAVING's aggregates."""
    order = select.args.get("order")
    return (
        sum(item.find(exp.AggFunc) is not None for item in select.expressions)
        + (len(list(order.find_all(exp.AggFunc))) if order else 0)
        + sum(isinstance(part, exp.Not) or bool(part.args.get("negate")) for part in [*where, *having])
        + sum(isinstance(part, exp.And | exp.Or) for part in having)
    )
