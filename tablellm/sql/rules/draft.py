"""A query under repair, and what every rule needs in order to work on it."""

from collections.abc import Mapping
from typing import TypeVar

from sqlglot import exp

from tablellm.engines.base import Row
from tablellm.errors import QueryError
from tablellm.sql.names import identifier
from tablellm.sql.parsing import write
from tablellm.sql.scope import Binding, Scopes
from tablellm.tables.table import Table

Node = TypeVar("Node", bound=exp.Expr)
PART = "part"  # in a node's `meta`: the type of the part that it computes
PROBE_SECONDS = 5.0


class Draft(Scopes):
    def __init__(self, tree: exp.Expr, tables: Mapping[str, Table]) -> None:
        super().__init__(tables)
        self.tree = tree.copy()
        self.notes: list[str] = []
        self.doubts: list[str] = []
        self.unknown_names = 0
        self.labels: list[str] = []  # of the result's columns, before the rules that rewrite them

    def nodes(self, *kinds: type[Node]) -> list[Node]:
        """Inner nodes come first, so that a rule can replace each as it goes. A part's expression is left closed."""
        walk = self.tree.dfs(prune=lambda node: type(node) is exp.Paren and PART in node.meta)
        return [node for node in walk if isinstance(node, kinds)][::-1]

    def selects(self) -> list[exp.Select]:
        return self.nodes(exp.Select)

    def probe(self, query: exp.Expr | str, max_rows: int) -> list[Row] | None:
        """Look at the data. None where that fails or takes too long: the rule then leaves the query alone."""
        table = next(iter(self.tables.values()), None)
        sql = query if isinstance(query, str) else write(self._standalone(query))
        try:
            return table.engine.query(sql, max_rows, PROBE_SECONDS).rows if table else None
        except QueryError:
            return None

    def _standalone(self, query: exp.Expr) -> exp.Expr:
        if clause := self.tree.args.get("with_"):
            query = exp.select("*").from_(exp.Subquery(this=query.copy()))
            query.set("with_", clause.copy())
        return query


def swap(old: exp.Expr, new: exp.Expr) -> exp.Expr:
    """Replace a node. An output that was a bare column keeps that name."""
    if isinstance(old, exp.Column) and isinstance(old.parent, exp.Select) and old.arg_key == "expressions":
        old.replace(exp.Alias(this=new, alias=identifier(old.name)))
    elif isinstance(new, exp.Binary | exp.Not) and isinstance(old.parent, exp.Binary | exp.Not | exp.Neg):
        is_term = isinstance(old.parent, exp.Connector) and not isinstance(new, exp.Connector)
        old.replace(new if is_term else exp.Paren(this=new))
    else:
        old.replace(new)
    return new


def reference(binding: Binding, qualified: bool = True) -> exp.Column:
    source = identifier(binding.source.name) if qualified and binding.source.name else None
    return exp.Column(this=identifier(binding.field.name), table=source)
