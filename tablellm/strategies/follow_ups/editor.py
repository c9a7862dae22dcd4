"""Single changes to a query. Each raises `Unclear` rather than guess."""

from sqlglot import exp

from tablellm.grounding.mentions import Field
from tablellm.grounding.schema import Grounding
from tablellm.sql.names import name_key
from tablellm.sql.parsing import aggregates, call_name, conjuncts, fill, write
from tablellm.strategies.follow_ups.previous import Previous

_COMPARISONS = (exp.GT, exp.GTE, exp.LT, exp.LTE)


class Unclear(Exception):
    """The change has more than one reading on this query, so it is left to the model."""


def require(condition: object) -> None:
    if not condition:
        raise Unclear


class Editor:
    def __init__(self, previous: Previous, grounding: Grounding) -> None:
        if not isinstance(previous.tree, exp.Select) or previous.tree.find(exp.CTE, exp.Window):
            raise Unclear
        self._previous, self._grounding = previous, grounding
        self.query = previous.tree.copy()
        self._spell_out_references()

    @property
    def figures(self) -> list[exp.Expr]:
        """The aggregates that the query shows, or else ranks by."""
        shown = [output.unalias() for output in self.query.selects if aggregates(output)]
        return shown or [key.this for key in self.order if aggregates(key)]

    @property
    def keys(self) -> list[exp.Expr]:
        return list(group.expressions) if (group := self.query.args.get("group")) else []

    @property
    def order(self) -> list[exp.Expr]:
        return list(order.expressions) if (order := self.query.args.get("order")) else []

    @property
    def is_cut(self) -> bool:
        return bool(self.query.args.get("limit"))

    def fields(self, node: exp.Expr) -> list[Field]:
        return self._previous.fields(node, self._grounding)

    def qualifier(self, field: Field) -> str:
        """Repair joins a table that a column names."""
        if field.table in self._previous.tables and not self.query.args.get("joins"):
            return ""
        homes = [node for node in self.query.find_all(exp.Table) if name_key(node.name) == name_key(field.table.name)]
        require(len(homes) < 2)
        return f"{homes[0].alias_or_name if homes else self._grounding.table_aliases[field.table.name]}."

    def column(self, field: Field) -> exp.Expr:
        return exp.column(field.alias, table=self.qualifier(field).rstrip(".") or None)

    def tests_on(self, field: Field) -> list[exp.Expr]:
        return [test for test in conjuncts(self.query.args.get("where")) if field in self.fields(test)]

    def filter(self, field: Field, test: exp.Expr, replacing: list[exp.Expr]) -> None:
        # A subquery, or a share's own condition, may or may not need the filter too.
        require(len(list(self.query.find_all(exp.Select))) == 1)
        require(not any(field in self.fields(node) for node in self.query.find_all(exp.Filter, exp.Case)))
        require(all(len(self.fields(old)) == 1 for old in replacing))
        kept = [old for old in conjuncts(self.query.args.get("where")) if old not in replacing]
        self.query.set("where", exp.Where(this=exp.and_(*kept, test)))

    def bound(self, field: Field | None, operator: str, number: str) -> None:
        clauses = [test for key in ("where", "having") for test in conjuncts(self.query.args.get(key))]
        bounds = [test for test in clauses if isinstance(test, _COMPARISONS) and test.expression.is_number]
        bounds = [test for test in bounds if field is None or field in self.fields(test)]
        same_way = [test for test in bounds if isinstance(test, exp.GT | exp.GTE) == operator.startswith(">")]
        figures = [each for each in self.figures if field is None or field in self.fields(each)] if self.keys else []
        if bounds:
            require(len(bounds) == 1 and same_way)
            bounds[0].replace(fill(f"x {operator} {number}", x=bounds[0].this))
        elif figures:
            require(len(figures) == 1)
            self.query.having(fill(f"x {operator} {number}", x=figures[0]), copy=False)
        elif field and field.is_number:
            self.filter(field, fill(f"x {operator} {number}", x=self.column(field)), [])
        else:
            raise Unclear

    def group(self, key: exp.Expr, keep_others: bool) -> None:
        require(self.figures and key not in self.keys and not (self.is_cut and keep_others))
        require(not any(output.find(exp.Select) for output in self.query.selects))
        old = self.keys
        require(all(aggregates(output) or output.unalias() in old for output in self.query.selects))
        labels = [output for output in self.query.selects if keep_others and not aggregates(output)]
        figures = [output for output in self.query.selects if aggregates(output)]
        # A breakdown by region of one region would be one row.
        tests = conjuncts(self.query.args.get("where"))
        kept = [test for test in tests if not (isinstance(test, exp.EQ) and self._is_same(test.this, key))]
        self.query.set("where", exp.Where(this=exp.and_(*kept)) if kept else None)
        self.query.set("expressions", [*labels, key.copy(), *figures])
        self.query.group_by(key.copy(), append=keep_others, copy=False)
        if not any(map(aggregates, self.order)):
            self.query.order_by(*(each.copy() for each in self.keys), append=False, copy=False)

    def aggregate(self, function: str, field: Field | None) -> None:
        """Swap the query's figure for another, or turn a listing into one figure."""
        require(not self.query.args.get("having"))
        if not self.figures:
            require(not self.is_cut and not self.keys)
            self._show_only(fill(f"{function}(x)", x=self._measure(field)))
            return
        old = self.figures[0]
        require(len(self.figures) == 1 and isinstance(old, exp.AggFunc) and (field or call_name(old) != "count"))
        require(not (self.is_cut and function in ("MAX", "MIN")))
        self._swap(old, fill(f"{function}(x)", x=self.column(field) if field else aggregates(old)[0].this))

    def count(self, of_groups: bool) -> None:
        if self.figures and not (self.keys and of_groups):
            require([call_name(figure) for figure in self.figures] == ["count"])
        elif self.keys or self.is_cut or self.query.args.get("distinct"):
            self.query = exp.select("COUNT(*)").from_(self.query.subquery())
        else:
            self._show_only(fill("COUNT(*)"))

    def rank(self, field: Field | None, descending: bool, limit: int | None) -> None:
        if self.figures and not self.keys:
            require(limit == 1 and call_name(self.figures[0]) in ("min", "max"))
            self.aggregate("MAX" if descending else "MIN", field)
            return
        figures = [figure for figure in self.figures if field is None or field in self.fields(figure)]
        if figures:
            require(len(figures) == 1)
            key = figures[0]
        elif field:
            key = self.column(field)
            require(not self.keys or field in [each for old in self.keys for each in self.fields(old)])
            # "The most revenue" may well mean a total, not one row.
            require(not (limit and field.is_additive))
        else:
            key = self.order[0].this if self.order else self._measure(None)
        if self.is_cut:  # another key would pick other rows than those that were shown
            require(limit and self.order and self.order[0].this == key)
        self.query.order_by(_ordered(key, descending), append=False, copy=False)
        if limit:
            self.query.limit(limit, copy=False)

    def show(self, fields: list[Field], keep_others: bool) -> None:
        columns = [self.column(field) for field in fields]
        if self.keys:  # each group must have just one such value
            grouped = [field for key in self.keys for field in self.fields(key)]
            unique = {key.table for key in grouped if key.distinct == key.table.row_count}
            require(all(field in grouped or field.table in unique for field in fields))
        elif self.figures:
            require(not keep_others and [call_name(figure) for figure in self.figures] == ["count"])
        require(not (keep_others and self.query.is_star))
        kept = self.query.selects if keep_others else []
        self.query.set("expressions", [*kept, *(column for column in columns if column not in kept)])

    def _is_same(self, one: exp.Expr, other: exp.Expr) -> bool:
        return call_name(one) == call_name(other) and self.fields(one) == self.fields(other)

    def _measure(self, field: Field | None) -> exp.Expr:
        shown = [each for output in self.query.selects for each in self.fields(output) if each.is_measure]
        require(field or len(shown) == 1)
        return self.column(field or shown[0])

    def _show_only(self, output: exp.Expr) -> None:
        require(not self.query.args.get("distinct"))
        self.query.set("expressions", [output])
        self.query.set("order", None)

    def _swap(self, old: exp.Expr, new: exp.Expr) -> None:
        for node in [node for node in self.query.walk() if node == old]:
            (node.parent if isinstance(node.parent, exp.Alias) else node).replace(new.copy())

    def _spell_out_references(self) -> None:
        """GROUP BY 1 and ORDER BY total would point at other things once the outputs change."""
        outputs = self.query.selects
        named = {output.alias.lower(): output.this for output in outputs if isinstance(output, exp.Alias)}
        numbered = {str(number): output.unalias() for number, output in enumerate(outputs, 1)}
        for key in [*self.keys, *(ordered.this for ordered in self.order)]:
            if target := (numbered | named).get(write(key).strip('"').lower()):
                key.replace(target.copy())


def _ordered(key: exp.Expr, descending: bool) -> exp.Expr:
    return exp.Ordered(this=key.copy(), desc=descending or None, nulls_first=False)
