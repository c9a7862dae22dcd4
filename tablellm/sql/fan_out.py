"""Catch a join that repeats the rows being added up, such as an order's shipping once for each of its lines."""

import re
from collections.abc import Mapping
from contextlib import suppress

from sqlglot import exp

from tablellm.errors import QueryError, QueryStopped
from tablellm.sql.names import identifier, words
from tablellm.sql.parsing import aggregates, conjuncts, fill, own_nodes, parse, with_rows_of, write
from tablellm.sql.rules.draft import Draft
from tablellm.sql.scope import Binding, Source, common_table, find_in
from tablellm.tables.links import InferredKey
from tablellm.tables.table import Table

_ROW = "__row"
# What one of a thing costs or is worth. A sum of these over the rows that refer to the thing means to repeat them.
_PER_ITEM = re.compile(r"(?!total|shipping|delivery|freight|order).*(price|credits?)|unit.*|.*each")


def multiplied_sums(sql: str, tables: Mapping[str, Table]) -> list[str]:
    """A doubt for each sum that, in the data as it is, takes some row more than once."""
    tree = parse(sql)
    if not tree or not tree.find(exp.Join) or not tree.find(exp.Sum):
        return []
    draft = Draft(tree, tables)
    doubts: list[str | None] = []
    with suppress(RecursionError):
        for select in draft.selects():
            _merge_subquery(draft, select)
            if select.args.get("joins"):
                doubts += [_doubt(draft, select, call, keys) for call, keys in _sums(draft, select)]
    return list(dict.fromkeys(filter(None, doubts)))


def _sums(draft: Draft, select: exp.Select) -> list[tuple[exp.Expr, list[exp.Expr]]]:
    """Each sum of the joined rows, with what divides those rows into groups."""
    if folding := aggregates(select):
        return [(call, _group_keys(draft, select)) for call in folding if isinstance(call, exp.Sum)]
    windows = [] if select.args.get("group") else [node for node in own_nodes(select) if isinstance(node, exp.Window)]
    return [(w.this, w.args.get("partition_by") or []) for w in windows if isinstance(w.this, exp.Sum)]


def _merge_subquery(draft: Draft, select: exp.Select) -> None:
    """The join may be in a subquery that passes its rows on, for the sum to be taken outside. Make the two one."""
    sources = draft.sources(select)
    if len(sources) != 1 or sources[0].table:
        return
    node = sources[0].node
    inner = ((common_table(node) if isinstance(node, exp.Table) else None) or node).this
    if not isinstance(inner, exp.Select) or not inner.args.get("joins") or aggregates(inner) or inner.find(exp.Window):
        return
    if any(inner.args.get(key) for key in ("group", "distinct", "limit", "with_")):
        return
    outputs = {output.output_name.lower(): output.unalias() for output in inner.expressions}
    for column in [each for each in own_nodes(select) if draft.binding(each)]:
        column.replace(outputs.get(column.name.lower(), exp.column(column.this)).copy())
    rows = with_rows_of(inner)
    select.set("from_", rows.args["from_"])
    select.set("joins", rows.args["joins"])
    select.where(*conjuncts(rows.args.get("where")), copy=False)
    draft.forget()


def _added_columns(draft: Draft, value: exp.Expr) -> list[Binding]:
    """The columns whose cells are added, as against those that a CASE only tests. None under DISTINCT."""
    if isinstance(value.this, exp.Distinct):
        return []
    nodes = value.dfs(prune=lambda node: isinstance(node, exp.Query | exp.Predicate))
    return [binding for node in nodes if (binding := draft.binding(node))]


def _group_keys(draft: Draft, select: exp.Select) -> list[exp.Expr]:
    if not (group := select.args.get("group")):
        return []
    if group.args.get("all"):
        return [output.unalias() for output in select.expressions if not aggregates(output)]
    special = (exp.Rollup, exp.Cube, exp.GroupingSets)  # their grand total takes every row
    return [draft.referent(key) for key in group.expressions if not isinstance(key, special)]


def _doubt(draft: Draft, select: exp.Select, call: exp.Expr, keys: list[exp.Expr]) -> str | None:
    sources, added = draft.sources(select), _added_columns(draft, call)
    summed = [source for source in sources if any(binding.source is source for binding in added)]
    if not summed or _cannot_repeat(draft, select, summed):
        return None
    if all(_is_per_item(binding) for binding in added):
        # Each referring row may take the price once; a third table must not repeat those rows in turn.
        lines = [source for source in sources if not any(source is each for each in summed)]
        readings = [[*summed, line] for line in lines if _cannot_repeat(draft, select, [line], summed)]
    else:
        readings = []
    names = " and ".join(source.table.name if source.table else source.name or "a subquery" for source in summed)
    try:
        if not all(_repeats(draft, select, call, reading, keys) for reading in readings or [summed]):
            return None
    except QueryError as error:
        if select.parent_select and not isinstance(error, QueryStopped):
            return None  # a subquery that cannot run apart from its query
        return f"It could not be checked that the join takes each row of {names} only once in {write(call)}."
    return f"The join repeats rows of {names}, so {write(call)} adds some of them more than once."


def _is_per_item(binding: Binding) -> bool:
    return bool(_PER_ITEM.fullmatch("".join(words(binding.field.name))))


def _cannot_repeat(draft: Draft, select: exp.Select, start: list[Source], goal: list[Source] | None = None) -> bool:
    """Whether keys show that each row of `start` meets one row at most of `goal`, by default of every other source."""
    terms = [t for join in select.args["joins"] for t in conjuncts(join.args.get("on"))]
    pairs = [
        (left, right)
        for term in terms + conjuncts(select.args.get("where"))
        if isinstance(term, exp.EQ) and (a := draft.binding(term.left)) and (b := draft.binding(term.right))
        for left, right in ((a, b), (b, a))
    ]
    for position, join in enumerate(select.args["joins"], 1):
        for name in (column.name for column in join.args.get("using") or []):
            found = find_in(draft.sources(select)[: position + 1], name)
            pairs += [(left, right) for left in found for right in found if left is not right]
    reached = {id(source) for source in start}
    for _ in draft.sources(select):
        for source in draft.sources(select):
            fixed = {right.field.name for left, right in pairs if id(left.source) in reached and right.source is source}
            if source.table and any(key and fixed >= set(key) for key in _unique_keys(draft, source.table)):
                reached.add(id(source))
    return all(id(source) in reached for source in goal or draft.sources(select))


def _unique_keys(draft: Draft, table: Table) -> list[tuple[str, ...]]:
    """SQLite lets a declared key refer to any column, but an inferred one was seen to be unique."""
    keys = (key for other in draft.tables.values() for key in other.foreign_keys if isinstance(key, InferredKey))
    return [table.primary_key, *(key.references for key in keys if key.table == table.name)]


def _repeats(draft: Draft, select: exp.Select, value: exp.Expr, summed: list[Source], keys: list[exp.Expr]) -> bool:
    """Whether, within one group, some row that adds anything comes twice."""
    probe = with_rows_of(select, exp.Literal.number(1))
    if isinstance(value.parent, exp.Filter):
        probe.where(value.parent.expression.this.copy(), copy=False)
    probe.where(fill("x <> 0", x=value.this), copy=False)
    items = [probe.args["from_"].this, *(join.this for join in probe.args["joins"])]
    rows = []
    for source in summed:
        position = next(at for at, each in enumerate(draft.sources(select)) if each is source)
        name = identifier(source.name or f"{_ROW}_{position}")
        if source.table and source.table.ordered:
            rows.append(exp.column("rowid", name))
        else:
            numbered = exp.select("*", f"row_number() OVER () AS {_ROW}").from_(items[position].copy())
            items[position].replace(numbered.subquery(name.copy(), copy=False))
            rows.append(exp.column(_ROW, name))
    probe.where(exp.or_(*(row.is_(exp.null()).not_() for row in rows)), copy=False)  # an outer join's gaps are no rows
    probe.group_by(*(key.copy() for key in keys), *rows, copy=False).having("COUNT(*) > 1", copy=False)
    if clause := draft.tree.args.get("with_"):
        probe.set("with_", clause.copy())
    return bool(next(iter(draft.tables.values())).engine.query(write(probe.limit(1, copy=False))).rows)
