"""What a query rests on: its columns, their notes, and its source rows. Odd SQL gives an empty result, not an error."""

from collections.abc import Mapping
from contextlib import suppress

from sqlglot import exp

from tablellm.sql.names import identifier, plain_names
from tablellm.sql.parsing import aggregates, arguments, call_name, fill, own_nodes, parse, with_rows_of, write
from tablellm.sql.scope import Field, Scopes, find_in, starred
from tablellm.tables.table import Table


def used_columns(sql: str, tables: Mapping[str, Table]) -> set[tuple[str, str]]:
    """The (table, column) pairs that a query names, or shows through `*`."""
    return {(field.table.name, field.column.name) for field in _fields(sql, tables) if field.table and field.column}


def data_notes(sql: str, tables: Mapping[str, Table]) -> tuple[list[str], list[str]]:
    """The notes of the tables and columns that a query uses, and the columns' doubts."""
    tree, scopes = parse(sql), Scopes(tables)
    read = [table for node in (tree.find_all(exp.Table) if tree else ()) if (table := scopes.table(node))]
    columns = [field.column for field in _fields(sql, tables) if field.column]
    notes = [note for table in read for note in table.notes] + [note for column in columns for note in column.notes]
    return list(dict.fromkeys(notes)), list(dict.fromkeys(column.doubt for column in columns if column.doubt))


def _fields(sql: str, tables: Mapping[str, Table]) -> list[Field]:
    if not (tree := parse(sql)):
        return []
    scopes = Scopes(tables)
    fields: list[Field] = []
    with suppress(RecursionError):
        fields += filter(None, map(scopes.field, tree.find_all(exp.Column)))
        for select in tree.find_all(exp.Select):
            sources = scopes.sources(select)
            for name in (name for join in select.args.get("joins") or [] for name in join.args.get("using") or []):
                fields += [binding.field for binding in find_in(sources, name.name)]
            # A star in a subquery only passes columns on; those that matter are named outside it.
            if not select.find_ancestor(exp.Select, exp.CTE):
                stars = [output for output in select.expressions if output.is_star]
                fields += [f for star in stars for s in starred(star, sources) for f in s.fields.all if not f.hidden]
        for pivot in tree.find_all(exp.Pivot):
            if isinstance(node := pivot.this or pivot.parent, exp.Table) and (table := scopes.table(node)):
                fields += scopes.fields_of(table).all
    return fields


def evidence_query(sql: str) -> str | None:
    """A query for the source rows behind a result: the rows shown, those aggregated, or those of the groups shown."""
    tree = parse(sql)
    if not isinstance(tree, exp.Select) or not tree.args.get("from_"):
        return None
    if tree.args.get("limit") and any(key.name.upper() == "ALL" for key in tree.find_all(exp.Ordered)):
        return None  # ORDER BY ALL would sort other outputs, and so keep other rows
    with suppress(RecursionError):
        rows = _source_rows(tree.copy())
        return write(rows) if rows else None
    return None


def _source_rows(select: exp.Select) -> exp.Select | None:
    _inline_outputs(select)
    group, calls = select.args.get("group"), aggregates(select)
    is_cut = any(select.args.get(key) for key in ("limit", "offset", "having", "qualify"))
    if not group and not calls and not (select.args.get("distinct") and is_cut):
        return select.select("*", append=False, copy=False).distinct(distinct=False, copy=False)
    rows = with_rows_of(select, exp.Star())
    rows.set("with_", select.args["with_"].pop() if select.args.get("with_") else None)
    if not group and calls:
        if len(calls) == 1 and call_name(calls[0]) in ("min", "max", "arg_min", "arg_max"):
            return _extreme_rows(rows, calls[0])
        extremes = [call for call in calls if call_name(call) in ("min", "max")]
        is_one_row = len(extremes) == 1 and all(call_name(call) in ("min", "max", "first") for call in calls)
        return _extreme_rows(rows, extremes[0]) if is_one_row else rows
    if not is_cut:
        return rows
    keys = group.expressions if group else [output.unalias() for output in select.expressions]
    if not keys or any(key.find(exp.Rollup, exp.Cube, exp.GroupingSets, exp.Star) for key in keys):
        return None
    # Inside a struct, keys compare equal even when they are NULL.
    key = exp.Struct(
        expressions=[exp.PropertyEQ(this=exp.to_identifier(f"k{i}"), expression=k.copy()) for i, k in enumerate(keys)]
    )
    shown = select.select(key, append=False).group_by(*keys, append=False).distinct(distinct=False)
    return rows.where(exp.In(this=key.copy(), query=shown.subquery(copy=False)), copy=False)


def _extreme_rows(rows: exp.Select, extreme: exp.Expr) -> exp.Select:
    if isinstance(extreme.parent, exp.Filter):
        rows.where(extreme.parent.expression.this, copy=False)
    value = arguments(extreme)[-1 if call_name(extreme).startswith("arg_") else 0]
    best = with_rows_of(rows, fill(f"{call_name(extreme)[-3:]}(x)", x=value))
    return rows.where(fill("x = y", x=value, y=best.subquery(copy=False)), copy=False)


def _inline_outputs(select: exp.Select) -> None:
    """Spell out the aliases and numbers of outputs where other clauses use them, so that the outputs can go."""
    scopes = Scopes({})
    for key in ("where", "group", "having", "qualify", "order"):
        for node in own_nodes(select.args[key]) if select.args.get(key) else []:
            if isinstance(node, exp.Column | exp.Literal) and (output := scopes.referent(node)) is not node:
                # Without the tables, an alias that repeats a name inside its own expression is taken for that column.
                is_column = any(column.name.lower() == node.name.lower() for column in output.find_all(exp.Column))
                is_whole_key = key in ("order", "having") and not node.find_ancestor(exp.AggFunc)
                if not is_column or is_whole_key:
                    node.replace(exp.paren(output) if isinstance(output, exp.Binary) else output.copy())


def with_part_names(sql: str) -> str:
    """The query for people to read: each compound cell's part by its name, which `db.sql` understands too."""
    tree = parse(sql)
    if tree is None or "/*" not in sql:
        return sql

    def named(node: exp.Expr) -> exp.Expr:
        name = node.comments[0].strip() if isinstance(node, exp.Paren) and node.comments else ""
        cell = node.find(exp.Column) if name else None
        if cell and name.lower().startswith(f"{plain_names([cell.name])[cell.name].rstrip('_')}_"):
            return exp.Column(this=identifier(name), table=cell.args.get("table"))
        return exp.maybe_parse(name) if name.startswith("'") and not cell else node

    return write(tree.transform(named))
