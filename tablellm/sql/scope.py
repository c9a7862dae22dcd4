"""What each name in a query refers to."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from weakref import WeakKeyDictionary

from sqlglot import exp

from tablellm.sql.names import column_aliases, name_key, words
from tablellm.sql.parsing import arguments, call_name
from tablellm.tables.table import Column, ColumnType, Part, Table

# Aggregates that return one of their first argument's cells.
CELL_PICKERS = {"min", "max", "first", "last", "any_value", "mode", "arg_min", "arg_max", "min_by", "max_by"}


@dataclass(frozen=True)
class Field:
    """Something that a query can name: a table's column, part or `rowid`, or a subquery's output."""

    name: str
    alias: str = ""
    type: ColumnType | None = None
    table: Table | None = None  # with `column`, where its cells come from
    column: Column | None = None
    part: Part | None = None
    hidden: bool = False  # from `SELECT *`
    expression: exp.Expr | None = None  # what a subquery computes it from


class Fields:
    """The fields of one table or subquery, by their exact and their loose spellings."""

    def __init__(self, fields: Iterable[Field], complete: bool = True) -> None:
        self.all = list(fields)
        self.complete = complete  # False where there may be others: an unknown table, a table function, a pivot
        self._exact = {field.alias: field for field in self.all if field.alias}
        self._exact |= {field.name.lower(): field for field in reversed(self.all)}

    def exact(self, name: str) -> Field | None:
        return self._exact.get(name.lower())

    def loose(self, name: str) -> Field | None:
        for spellings in self._loose:
            if fields := spellings.get(name_key(name)):
                return fields[0] if len(fields) == 1 else None
        return None

    @cached_property
    def _loose(self) -> list[dict[str, list[Field]]]:
        """Without punctuation; then also without symbols such as %; then also without a unit in brackets."""
        tiers: list[dict[str, list[Field]]] = [{}, {}, {}]
        for field in self.all:
            without_unit = re.sub(r"[(\[].*?[)\]]", "", field.name)
            keys = name_key(field.name), "".join(words(field.name)), name_key(without_unit)
            for tier, key in zip(tiers, keys, strict=True):
                if key:
                    tier.setdefault(key, []).append(field)
        return tiers


@dataclass(frozen=True)
class Source:
    """One item of a FROM clause."""

    name: str
    node: exp.Expr
    fields: Fields
    table: Table | None = None


@dataclass(frozen=True)
class Binding:
    source: Source
    field: Field


_UNKNOWN = Fields([], complete=False)
_TABLE_FIELDS: "WeakKeyDictionary[Table, tuple[list[Column], dict[str, str]]]" = WeakKeyDictionary()


def table_fields(table: Table) -> Fields:
    known = _TABLE_FIELDS.get(table)
    if not known or known[0] != table.columns:
        known = _TABLE_FIELDS[table] = list(table.columns), column_aliases(table)
    aliases = known[1]
    fields = [Field(column.name, aliases[column.name], column.type, table, column) for column in table.columns]
    fields += [
        Field(part.name, aliases[part.name], part.type, table, column, part, hidden=True)
        for column in table.columns
        for part in column.parts
    ]
    if table.ordered and not table.column("rowid"):
        fields.append(Field("rowid", type="integer", hidden=True))
    return Fields(fields)


class Scopes:
    """Looks names up in one tree. Call `forget` after changing a FROM clause or a subquery's outputs."""

    def __init__(self, tables: Mapping[str, Table]) -> None:
        self.tables = tables
        self._by_name = {table.name.lower(): table for table in tables.values()}
        self._fields: dict[Table, Fields] = {}
        self._sources: dict[int, tuple[exp.Expr, list[Source]]] = {}  # holds the node, so that its id stays its own

    def forget(self) -> None:
        self._sources.clear()

    def fields_of(self, table: Table) -> Fields:
        if table not in self._fields:
            self._fields[table] = table_fields(table)
        return self._fields[table]

    def table(self, node: exp.Table) -> Table | None:
        return None if node.db or common_table(node) else self._by_name.get(node.name.lower())

    def sources(self, query: exp.Expr) -> list[Source]:
        if id(query) not in self._sources:
            sources: list[Source] = []
            self._sources[id(query)] = query, sources  # while it fills, a subquery sees the items before it
            if isinstance(query, exp.SetOperation):
                sources.append(Source("", query, self.outputs(query)))
            for node in _from_items(query):
                sources.append(self._source(node))
        return self._sources[id(query)][1]

    def visible(self, node: exp.Expr) -> Iterator[list[Source]]:
        """The sources that a name at `node` can reach, a list for each enclosing query, innermost first."""
        while parent := node.parent:
            in_select = isinstance(parent, exp.Select) and node.arg_key != "with_"
            if in_select or (isinstance(parent, exp.SetOperation) and node.arg_key == "order"):
                yield self.sources(parent)
            node = parent

    def matches(self, column: exp.Column, loose: bool = False) -> list[Binding]:
        """The fields of that name, in the innermost query that has any."""
        for sources in self.visible(column):
            if column.table:
                sources = [source for source in sources if source.name.lower() == column.table.lower()]
            if found := find_in(sources, column.name, loose):
                return found
            if not all(source.fields.complete for source in sources):
                break
        return []

    def binding(self, node: exp.Expr | None) -> Binding | None:
        if not isinstance(node, exp.Column) or node.db or output_named(node):
            return None
        return next(iter(self.matches(node)), None)

    def field(self, node: exp.Expr | None) -> Field | None:
        binding = self.binding(node)
        return binding.field if binding else None

    def referent(self, node: exp.Expr) -> exp.Expr:
        """The expression behind brackets, an output's alias, or an output's number in GROUP BY or ORDER BY."""
        while isinstance(node, exp.Paren | exp.Alias):
            node = node.this
        if isinstance(node, exp.Column) and not self.binding(node):
            return (output_named(node, anywhere=True) or node).unalias()
        clause = node.parent.parent if isinstance(node.parent, exp.Ordered) else node.parent
        if node.is_int and isinstance(clause, exp.Order | exp.Group) and isinstance(clause.parent, exp.Select):
            outputs, number = clause.parent.expressions, node.to_py()
            if 0 < number <= len(outputs) and not any(output.is_star for output in outputs[:number]):
                output: exp.Expr = outputs[number - 1].unalias()
                return output
        return node

    def cells(self, node: exp.Expr) -> Field | None:
        """The field whose cells an expression returns unchanged, as MAX(x) and (SELECT x ...) do."""
        node = self.referent(node)
        if isinstance(node, exp.Subquery) and len(node.selects) == 1:
            return self.cells(node.selects[0])
        if call_name(node) in CELL_PICKERS and arguments(node):
            return self.cells(arguments(node)[0])
        return self.field(node)

    def outputs(self, query: exp.Expr) -> Fields:
        if isinstance(query, exp.SetOperation | exp.Subquery) and not query.args.get("by_name"):
            return self.outputs(query.this)
        if not isinstance(query, exp.Select):
            return _UNKNOWN
        fields: list[Field] = []
        complete = True
        for output in query.expressions:
            if output.is_star and not isinstance(output, exp.Subquery):
                sources = starred(output, self.sources(query))
                fields += [field for s in sources for field in s.fields.all if field.part or not field.hidden]
                complete &= is_plain_star(output) and all(source.fields.complete for source in sources)
            else:
                fields += self._output_fields(output)
                complete &= isinstance(output, exp.Alias | exp.Column)
        return Fields(fields, complete)

    def _output_fields(self, output: exp.Expr) -> list[Field]:
        field = self.cells(output)
        name = output.output_name
        if not field:
            return [Field(name, expression=output.unalias())] if name else []
        if field.part or name.lower() not in (field.name.lower(), field.alias):
            return [Field(name, "", field.type, *((None, None) if field.part else (field.table, field.column)))]
        siblings = self.fields_of(field.table).all if field.table and field.column and field.column.parts else []
        same_name = replace(field, hidden=False, name=name if isinstance(output, exp.Alias) else field.name)
        return [same_name, *(other for other in siblings if other.part and other.column is field.column)]

    def _source(self, node: exp.Expr) -> Source:
        name, definition = node.alias_or_name, node
        if isinstance(node, exp.Table):
            if (table := self.table(node)) and not node.args.get("pivots") and not node.alias_column_names:
                return Source(name, node, self.fields_of(table), table)
            definition = common_table(node) or node
        if node.args.get("pivots") or node.alias_column_names or definition.alias_column_names:
            names = node.alias_column_names or definition.alias_column_names
            return Source(name, node, Fields(map(Field, names), complete=False))
        if isinstance(definition, exp.CTE | exp.Subquery) and not any(a is definition for a in _ancestors(node)):
            return Source(name, node, self.outputs(definition.this))
        return Source(name, node, _UNKNOWN)


def find_in(sources: Iterable[Source], name: str, loose: bool = False) -> list[Binding]:
    found = ((source, source.fields.loose(name) if loose else source.fields.exact(name)) for source in sources)
    return [Binding(source, field) for source, field in found if field]


def output_named(column: exp.Column, anywhere: bool = False) -> exp.Expr | None:
    """The aliased output that a name means. It comes before a table's column only in HAVING and as a sort key."""
    select = column.parent_select
    if column.table or not select:
        return None
    path = [column, *_ancestors(column, select)]
    is_sort_key = len(path) == 3 and path[-1].arg_key == "order"
    in_having = path[-1].arg_key == "having" and not any(isinstance(node, exp.AggFunc) for node in path)
    if not (anywhere or is_sort_key or in_having):
        return None
    earlier = select.expressions[: path[-1].index] if path[-1].arg_key == "expressions" else select.expressions
    name = column.name.lower()
    return next((output for output in earlier if isinstance(output, exp.Alias) and output.alias.lower() == name), None)


def common_table(node: exp.Table) -> exp.CTE | None:
    """The WITH query that a table name means. Unless recursive, one sees only those before it."""
    ancestors = list(_ancestors(node))
    for ancestor in ancestors:
        if clause := ancestor.args.get("with_"):
            for cte in clause.expressions:
                if not clause.recursive and any(cte is other for other in ancestors):
                    break
                if cte.alias.lower() == node.name.lower():
                    found: exp.CTE = cte
                    return found
    return None


def starred(star: exp.Expr, sources: list[Source]) -> list[Source]:
    return [source for source in sources if star.text("table").lower() in ("", source.name.lower())]


def is_plain_star(output: exp.Expr) -> bool:
    """`*` or `t.*`, with no EXCLUDE, REPLACE or RENAME."""
    star = output.this if isinstance(output, exp.Column) else output
    return isinstance(star, exp.Star) and not any(star.args.values())


def _from_items(query: exp.Expr) -> Iterator[exp.Expr]:
    clauses = [query.args.get("from_"), *(query.args.get("joins") or [])]
    for item in (clause.this for clause in clauses if clause):
        while isinstance(item, exp.Subquery) and not item.alias and isinstance(item.this, exp.Table):
            item = item.this  # (a JOIN b)
        yield item
        yield from _from_items(item)


def _ancestors(node: exp.Expr, stop: exp.Expr | None = None) -> Iterator[exp.Expr]:
    while node.parent is not None and node.parent is not stop:
        node = node.parent
        yield node
