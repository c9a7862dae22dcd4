"""Aggregates in the wrong clause, and columns that are neither grouped nor aggregated."""

from sqlglot import exp

from tablellm.sql.parsing import (
    aggregates,
    arguments,
    call_name,
    conjuncts,
    fill,
    is_aggregate,
    own_nodes,
    with_rows_of,
    write,
)
from tablellm.sql.rules.draft import Draft, reference, swap
from tablellm.sql.scope import Binding, is_plain_star, starred

_ARBITRARY = "arbitrary"  # marks a FIRST() that a rule added without knowing that the group has one value


def count_matches(draft: Draft) -> None:
    """COUNT counts a 0 and a FALSE too, so `COUNT(CASE WHEN c THEN 1 ELSE 0 END)` and `COUNT(c)` count every row."""
    for count in draft.nodes(exp.Count):
        counted = count.this.unnest() if isinstance(count.this, exp.Paren) else count.this
        if isinstance(counted, exp.Case | exp.If):
            otherwise = "default" if isinstance(counted, exp.Case) else "false"
            if counted.args.get(otherwise) == exp.Literal.number(0):
                counted.set(otherwise, None)
        elif isinstance(counted, exp.Predicate | exp.Connector | exp.Not):
            count.set("this", fill("CASE WHEN c THEN 1 END", c=counted))


def move_aggregate_filters(draft: Draft) -> None:
    """`WHERE price > AVG(price)` needs a subquery; `WHERE COUNT(*) > 2` belongs in HAVING, a window in QUALIFY."""
    for select in draft.selects():
        terms = conjuncts(select.args.get("where"))
        plain = [term for term in terms if not _own_aggregates(draft, term, select) and not _has_window(draft, term)]
        if len(plain) == len(terms):
            continue
        kept = list(plain)
        for term in (term for term in terms if not any(term is other for other in plain)):
            if _has_window(draft, term):
                select.qualify(term.copy(), copy=False)
            elif aggregates(term) and _bare_columns(draft, select, term):
                kept.append(_with_subqueries(draft, select, term, plain))
            else:
                select.having(term.copy(), copy=False)
        select.set("where", exp.Where(this=exp.and_(*kept)) if kept else None)


def _own_aggregates(draft: Draft, term: exp.Expr, select: exp.Select) -> list[exp.Expr]:
    """Those written or named by alias in the term, but for any that belong to an enclosing query."""
    found = aggregates(term)
    found += [call for node in _named_outputs(draft, term) for call in aggregates(node)]
    return [call for call in found if all(_is_own(b, select) for b in map(draft.binding, own_nodes(call)) if b)]


def _has_window(draft: Draft, term: exp.Expr) -> bool:
    return any(isinstance(n, exp.Window) for root in (term, *_named_outputs(draft, term)) for n in own_nodes(root))


def _named_outputs(draft: Draft, term: exp.Expr) -> list[exp.Expr]:
    named = (draft.referent(node) for node in own_nodes(term) if isinstance(node, exp.Column))
    return [node for node in named if not isinstance(node, exp.Query)]


def _with_subqueries(draft: Draft, select: exp.Select, term: exp.Expr, filters: list[exp.Expr]) -> exp.Expr:
    for call in aggregates(term):
        inner = with_rows_of(select, call.copy())
        inner.set("where", exp.Where(this=exp.and_(*filters)) if filters else None)
        if filters:
            draft.notes.append(f"{write(call)} was taken over the rows that meet the other conditions.")
        call.replace(inner.subquery(copy=False))
    return term


def having_without_groups(draft: Draft) -> None:
    """MySQL takes HAVING for WHERE in a query that has no groups."""
    for select in draft.selects():
        if select.args.get("having") and not select.args.get("group") and not aggregates(select):
            select.where(select.args["having"].pop().this, copy=False)


def expand_grouped_stars(draft: Draft) -> None:
    """`SELECT *, MAX(x)`: name the columns, for `ungrouped_columns` to deal with."""
    for select in draft.selects():
        if not any(map(is_plain_star, select.expressions)) or not _is_plainly_grouped(select):
            continue
        sources = draft.sources(select)
        outputs: list[exp.Expr] = []
        for output in select.expressions:
            named = [Binding(source, field) for source in starred(output, sources) for field in source.fields.all]
            columns = [reference(binding, len(sources) > 1) for binding in named if not binding.field.hidden]
            outputs += columns if is_plain_star(output) and all(s.fields.complete for s in sources) else [output]
        select.set("expressions", outputs)


def ungrouped_columns(draft: Draft) -> None:
    """Beside a lone MIN or MAX, such a column comes from that row, as in SQLite; otherwise from the group's first.

    With no GROUP BY at all, the first row's label beside everyone's total is never meant, so the column is grouped.
    """
    for select in draft.selects():
        if not _is_plainly_grouped(select):
            continue
        group, calls = select.args.get("group"), aggregates(select)
        clauses = [*select.expressions, *filter(None, map(select.args.get, ("having", "qualify", "order")))]
        bare = [column for clause in clauses for column in _bare_columns(draft, select, clause)]
        extremes = {call for call in calls if isinstance(call, exp.Min | exp.Max) and len(arguments(call)) == 1}
        shown = [output.unalias() for output in select.expressions if not aggregates(output)]
        labels = [output for output in shown if _bare_columns(draft, select, output)]
        if len(extremes) == 1 and (group or len(set(calls)) == 1):
            [extreme] = extremes
            template = f"FIRST(x ORDER BY y{' DESC' if isinstance(extreme, exp.Max) else ''})"
            for column in bare:
                swap(column, fill(template, x=column, y=arguments(extreme)[0]))
        elif labels and not group and not any(isinstance(n, exp.Window) for x in labels for n in own_nodes(x)):
            select.group_by(*(label.copy() for label in labels), copy=False)
            draft.notes.append(f"The rows were grouped by {', '.join(map(write, labels))}.")
            _take_first(draft, select, [c for clause in clauses for c in _bare_columns(draft, select, clause)])
        else:
            _take_first(draft, select, bare)
        draft.forget()


def _take_first(draft: Draft, select: exp.Select, columns: list[exp.Column]) -> None:
    grouped = [binding for binding in map(draft.binding, _group_keys(draft, select)) if binding]
    for column in columns:
        source = binding.source if (binding := draft.binding(column)) else None
        key = source.table.primary_key if source and source.table else ()
        first = swap(column, fill("FIRST(x)", x=column))
        first.meta[_ARBITRARY] = not key or not set(key) <= {b.field.name for b in grouped if b.source is source}


def doubt_arbitrary_values(draft: Draft) -> None:
    """Say so where FIRST() really had several values to choose from."""
    for select in draft.selects():
        picked = list(dict.fromkeys(call.expressions[0] for call in aggregates(select) if call.meta.get(_ARBITRARY)))
        if not picked:
            continue
        varies = [fill("COUNT(DISTINCT x) > 1", x=column) for column in picked]
        check = with_rows_of(select, *varies).having(exp.or_(*varies), copy=False).limit(1, copy=False)
        if keys := _group_keys(draft, select):
            check.group_by(*(key.copy() for key in keys), copy=False)
        for row in draft.probe(check, 1) or []:
            names = [column.name or write(column) for column, differs in zip(picked, row, strict=True) if differs]
            draft.doubts.append(f"The query takes one {' and '.join(names)} from a group of rows that has several.")


def _is_plainly_grouped(select: exp.Select) -> bool:
    """Grouped by a list of keys or, through an aggregate, as a whole; not by ALL, ROLLUP and the like."""
    if not (group := select.args.get("group")):
        return any(call.find_ancestor(exp.Where, exp.Select) is select for call in aggregates(select))
    special = any(value for key, value in group.args.items() if key != "expressions")
    return not special and not group.find(exp.Rollup, exp.Cube, exp.GroupingSets, exp.Tuple)


def _group_keys(draft: Draft, select: exp.Select) -> list[exp.Expr]:
    return [draft.referent(key) for key in select.args["group"].expressions] if select.args.get("group") else []


def _bare_columns(draft: Draft, select: exp.Select, root: exp.Expr) -> list[exp.Column]:
    keys = [_shape(draft, key) for key in _group_keys(draft, select)]
    kinds = {type(key) for key in _group_keys(draft, select)}

    def is_settled(node: exp.Expr) -> bool:
        wraps_aggregate = isinstance(node, exp.Filter | exp.WithinGroup) and is_aggregate(node.this)
        is_key = type(node) in kinds and _shape(draft, node) in keys
        return is_key or wraps_aggregate or is_aggregate(node) or isinstance(node, exp.Query | exp.Star)

    columns = (node for node in root.dfs(prune=is_settled) if isinstance(node, exp.Column) and not is_settled(node))
    return [column for column in columns if (binding := draft.binding(column)) and _is_own(binding, select)]


def _shape(draft: Draft, root: exp.Expr) -> list[object]:
    """Equal for two expressions that differ only in qualifiers, brackets and letter case."""
    shape: list[object] = []
    for node in root.dfs(prune=lambda node: isinstance(node, exp.Column)):
        if binding := draft.binding(node):
            shape.append((binding.source.name, binding.field.name))
        elif not isinstance(node, exp.Paren):
            shape.append(call_name(node) or (type(node), node.name if node.is_leaf() else ""))
    return shape


def _is_own(binding: Binding, select: exp.Select) -> bool:
    return binding.source.node.parent_select is select


def single_value_subqueries(draft: Draft) -> None:
    """A subquery that stands for one value but has several rows. DuckDB refuses it; SQLite takes the first."""
    for subquery in draft.nodes(exp.Subquery):
        parent, inner = subquery.parent, subquery.this
        if not isinstance(inner, exp.Select) or len(inner.expressions) != 1 or not _stands_for_value(subquery):
            continue
        if _has_one_row(inner):
            continue
        if len(draft.probe(inner.limit(2), 2) or []) < 2:
            continue
        if isinstance(parent, exp.EQ | exp.NEQ) and subquery.arg_key == "expression" and not inner.args.get("order"):
            among = exp.In(this=parent.this.copy(), query=subquery.copy())
            swap(parent, among if isinstance(parent, exp.EQ) else exp.Not(this=among))
            continue
        values = draft.probe(exp.select("*").distinct().from_(inner.subquery()).limit(2), 2)
        if values is None or len(values) > 1:
            draft.doubts.append(f"{write(subquery)} has several values, and the query takes the first.")
        inner.limit(1, copy=False)


def _has_one_row(select: exp.Select) -> bool:
    limit = select.args.get("limit")
    return bool(limit and limit.text("expression") in ("", "0", "1")) or bool(
        aggregates(select) and not select.args.get("group")
    )


def _stands_for_value(subquery: exp.Subquery) -> bool:
    parent = subquery.parent
    if isinstance(parent, exp.Alias | exp.Select):
        return True
    is_operand = isinstance(parent, exp.Binary | exp.Between) or call_name(parent) not in (
        "",
        "exists",
        "array",
        "llm_answer",
    )
    return is_operand and not subquery.alias
