"""Find a row that a LIMIT left out although it ranks the same as the last one shown."""

from sqlglot import exp

from tablellm.engines.base import Engine, Result, Row
from tablellm.errors import QueryError
from tablellm.sql.parsing import parse, write

_LARGEST_LIMIT = 100


def tied_row(sql: str, result: Result, engine: Engine) -> Row | None:
    tree = parse(sql)
    if not isinstance(tree, exp.Select) or tree.args.get("distinct") or tree.args.get("offset"):
        return None
    order, limit, count = tree.args.get("order"), tree.args.get("limit"), len(result.rows)
    if not order or not limit or limit.expression.name != str(count) or not 0 < count <= _LARGEST_LIMIT:
        return None
    keys = [_key(each.this, tree) for each in order.expressions]
    if any(key.name == "rowid" for key in keys):
        return None
    try:
        rows = engine.query(write(tree.select(*keys).limit(count + 1))).rows
    except QueryError:
        return None
    width = len(result.columns)
    tied = (row[:width] for row in rows if len(rows) > count and row[width:] == rows[count - 1][width:])
    return next((row for row in tied if row not in result.rows), None)


def _key(node: exp.Expr, tree: exp.Select) -> exp.Expr:
    """A position or an alias stands for its output."""
    if node.is_int and 0 < int(node.name) <= len(tree.selects):
        return tree.selects[int(node.name) - 1].unalias().copy()
    named = (each for each in tree.selects if isinstance(node, exp.Column) and each.alias and each.alias == node.name)
    return next(named, node).unalias().copy()
