"""Rebuild missing and impossible joins from the declared keys. Where the keys offer two routes, none is taken."""

from collections.abc import Iterable

from sqlglot import exp

from tablellm.sql.names import identifier
from tablellm.sql.parsing import conjuncts, has_condition, own_nodes
from tablellm.sql.rules.draft import Draft, reference
from tablellm.sql.rules.naming import guess, table_named
from tablellm.sql.scope import Binding, Source, output_named
from tablellm.tables.routes import Link, shortest_routes
from tablellm.tables.table import Table


def join_missing_tables(draft: Draft) -> None:
    """A column of a table that the query does not read."""
    for select in draft.selects() if len(draft.tables) > 1 else []:
        for column in (node for node in own_nodes(select) if isinstance(node, exp.Column)):
            if column.is_star or column.find_ancestor(exp.Join, exp.Select) is not select or _is_known(draft, column):
                continue
            named = table_named(draft, column.table) if column.table else None
            owners = [table for table in draft.tables.values() if draft.fields_of(table).exact(column.name)]
            sources = draft.sources(select)
            if route := _route(draft, sources, [named] if named in owners else owners):
                _qualify_columns(draft, select, {link.end for link in route})
                _insert(draft, select, route, sources, len(select.args.get("joins") or []))


def _is_known(draft: Draft, column: exp.Column) -> bool:
    is_open = not all(source.fields.complete for sources in draft.visible(column) for source in sources)
    return is_open or bool(draft.matches(column) or output_named(column, anywhere=True) or guess(draft, column))


def rebuild_joins(draft: Draft) -> None:
    """A JOIN with no condition, or with one that cannot be meant."""
    for select in draft.selects():
        for join in list(select.args.get("joins") or []):
            sources = draft.sources(select)
            position = next((i for i, source in enumerate(sources) if source.node is join.this), 0)
            joined, before = sources[position], sources[:position]
            wrong = [term for term in conjuncts(join.args.get("on")) if _is_impossible(draft, term)]
            is_bare = (join.side or join.kind == "INNER") and not join.method and not has_condition(join)
            needs_key = wrong or (is_bare and not _is_linked(draft, select, joined))
            if needs_key and joined.table and (route := _route(draft, before, [joined.table])):
                kept = [term for term in conjuncts(join.args.get("on")) if not any(term is other for other in wrong)]
                _qualify_columns(draft, select, {link.end for link in route[:-1]})
                start = _insert(draft, select, route[:-1], before, join.index or 0, join.side)
                start = start or next(source.name for source in before if source.table is route[0].start)
                join.set("on", exp.and_(_condition(draft, route[-1], start, joined.name), *kept))
            elif is_bare:
                join.set("side", None)
                join.set("kind", "CROSS")
                if needs_key and joined.table:
                    draft.doubts.append(
                        f"{joined.table.name} is joined with no condition, so every row meets every row."
                    )


def move_early_conditions(draft: Draft) -> None:
    """SQLite lets an ON name a table that is joined after it."""
    for select in draft.selects():
        joins = select.args.get("joins") or []
        if any(join.side for join in joins):
            continue
        for position, join in enumerate(joins):
            later = {other.this.alias_or_name.lower() for other in joins[position + 1 :]}
            condition = join.args.get("on")
            if condition and any(c.text("table").lower() in later for c in own_nodes(condition)):
                select.where(condition.pop(), copy=False)
                join.set("kind", "CROSS")


def _is_impossible(draft: Draft, term: exp.Expr) -> bool:
    """A key that does not exist, a column equal to itself, or two tables' own unrelated ids."""
    if not isinstance(term, exp.EQ) or not all(isinstance(side, exp.Column) for side in (term.left, term.right)):
        return False
    sides = [side for side in (term.left, term.right) if isinstance(side, exp.Column)]
    found = [draft.matches(side) or guess(draft, side) for side in sides]
    if not all(found):
        return not all(_is_known(draft, side) for side in sides)
    left, right = found[0][0], found[1][0]
    return left == right or (left.source.table is not right.source.table and _is_own_id(left) and _is_own_id(right))


def _is_own_id(binding: Binding) -> bool:
    table, key = binding.source.table, (binding.field.name,)
    return table is not None and table.primary_key == key and all(key != k.columns for k in table.foreign_keys)


def _is_linked(draft: Draft, select: exp.Select, source: Source) -> bool:
    for node in own_nodes(select):
        if isinstance(node, exp.Predicate):
            names = {binding.source.name for binding in map(draft.binding, own_nodes(node)) if binding}
            if source.name in names and len(names) > 1:
                return True
    return any(join.args.get("using") for join in select.args["joins"])


def _route(draft: Draft, sources: list[Source], goals: Iterable[Table | None]) -> list[Link] | None:
    """The one shortest chain of keys from a table that is read to one of the goals."""
    read = [source.table for source in sources if source.table]
    routes = shortest_routes(draft.tables.values(), read, filter(None, goals))
    return routes[0] if len(routes) == 1 else None


def _insert(
    draft: Draft, select: exp.Select, route: list[Link], sources: list[Source], position: int, side: str = ""
) -> str | None:
    """Join the route's tables at `position`, and return the name of the last."""
    name = None
    joins = list(select.args.get("joins") or [])
    for offset, link in enumerate(route):
        start = name or next(source.name for source in sources if source.table is link.start)
        name = link.end.name
        condition = _condition(draft, link, start, name)
        joins.insert(position + offset, exp.Join(this=exp.Table(this=identifier(name)), on=condition, side=side))
    select.set("joins", joins)
    draft.forget()
    return name


def _condition(draft: Draft, link: Link, start: str, end: str) -> exp.Expr:
    keys = ", ".join(f"{link.start.name}.{ours} = {link.end.name}.{theirs}" for ours, theirs in link.columns)
    draft.notes.append(f"{link.end.name} was joined by its key: {keys}.")
    columns = [
        (exp.column(identifier(ours), identifier(start)), exp.column(identifier(theirs), identifier(end)))
        for ours, theirs in link.columns
    ]
    return exp.and_(*(ours.eq(theirs) for ours, theirs in columns))


def _qualify_columns(draft: Draft, select: exp.Select, added: set[Table]) -> None:
    """Pin the names that the added tables would make ambiguous."""
    for column in own_nodes(select):
        if not isinstance(column, exp.Column) or column.table or not (binding := draft.binding(column)):
            continue
        if any(draft.fields_of(table).exact(column.name) for table in added):
            column.set("table", reference(binding).args.get("table"))
