"""Make each name the exact one of a table or column. A name is never guessed from a merely similar one."""

import re

from sqlglot import exp

from tablellm.sql.names import identifier, name_key, plain_names
from tablellm.sql.parsing import aggregates, call_name, conjuncts, write
from tablellm.sql.rules.draft import Draft, reference
from tablellm.sql.scope import Binding, Source, common_table, find_in, output_named
from tablellm.tables.table import Table

_ANY_TABLE = re.compile(r"t\d?|w|df|data|dataset|dataframe|tbl|(my|the|your)?table(name)?\d*")
_DEFAULT_SCHEMAS = ("", "main", "public", "dbo")
_COMPARISONS = (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Like, exp.ILike)
_TAKE_TEXT = {"strftime", "strptime", "replace", "instr", "contains", "coalesce", "ifnull", "nullif", "concat", "date"}


def resolve_tables(draft: Draft) -> None:
    """`FROM Sales_2024`, `FROM 'sales.csv'` and, where there is only one table to mean, `FROM df`."""
    nodes = [node for node in draft.nodes(exp.Table) if node.name and not common_table(node)]
    for node in nodes:
        written = ".".join(part.name for part in node.parts)
        table = table_named(draft, written)
        if not table and node.db.lower() in _DEFAULT_SCHEMAS:
            table = table_named(draft, node.name) or _only_table(draft, node, {n.name.lower() for n in nodes})
        if not table:
            draft.unknown_names += 1
            continue
        if not node.alias and node.name.lower() != table.name.lower() and _is_qualifier(draft, node.name):
            node.set("alias", exp.TableAlias(this=identifier(node.name)))
        for key, value in (("this", identifier(table.name)), ("db", None), ("catalog", None)):
            node.set(key, value)


def table_named(draft: Draft, name: str) -> Table | None:
    tables = list(draft.tables.values())
    if exact := [table for table in tables if table.name.lower() == name.lower()]:
        return exact[0]
    aliases = plain_names([table.name for table in tables])
    key = name_key(re.sub(r"\.(csv|tsv|xlsx?|parquet|jsonl?)$", "", name, flags=re.I))
    for found in (
        [table for table in tables if aliases[table.name] == name.lower()],
        [table for table in tables if name_key(table.name) == key],
        [table for table in tables if name_key(table.name).removesuffix("s") == key.removesuffix("s")],
    ):
        if found:
            return found[0] if len(found) == 1 else None
    return None


def _only_table(draft: Draft, node: exp.Table, names_used: set[str]) -> Table | None:
    main = [table for table in draft.tables.values() if not table.derived_from]
    if len(main) != 1 or len(names_used) != 1:
        return None
    if _ANY_TABLE.fullmatch(name_key(node.name)):
        return main[0]
    # Without a column in common, `SELECT COUNT(*) FROM customers` would count the sales.
    fields = draft.fields_of(main[0])
    if any(fields.exact(column.name) or fields.loose(column.name) for column in draft.nodes(exp.Column)):
        draft.notes.append(f"There is no table {node.name}, so {main[0].name} was read.")
        return main[0]
    return None


def _is_qualifier(draft: Draft, name: str) -> bool:
    return any(column.table.lower() == name.lower() for column in draft.nodes(exp.Column))


def quoted_strings(draft: Draft) -> None:
    """`region = "North"`: a double-quoted name that is no column, where a value belongs."""
    for column in reversed(draft.nodes(exp.Column)):
        is_quoted = not column.table and column.this.args.get("quoted")
        if not is_quoted or draft.matches(column) or output_named(column, anywhere=True) or _may_exist(draft, column):
            continue
        is_compared = isinstance(column.parent, exp.Predicate) and draft.field(column.parent.this)
        if _holds_value(column) and (
            not draft.matches(column, loose=True) or (is_compared and is_compared.type == "text")
        ):
            column.replace(exp.Literal.string(column.name))


def _holds_value(node: exp.Expr) -> bool:
    parent = node.parent
    if isinstance(parent, _COMPARISONS):
        return node.arg_key == "expression" and not isinstance(parent.this, exp.Literal)
    if isinstance(parent, exp.In | exp.Between | exp.If | exp.Case):
        return node.arg_key != "this" or (isinstance(parent, exp.If) and bool(parent.parent and parent.parent.this))
    if isinstance(parent, exp.DPipe) or call_name(parent) in _TAKE_TEXT:
        return bool(node.index) or node.name.startswith("%") or not name_key(node.name)
    return call_name(parent) in ("lower", "upper") and parent is not None and _holds_value(parent)


def literal_names(draft: Draft) -> None:
    """`SUM(2024)`, `SUM('Unit Price')` and `'Region' = 'North'`: a column's name, where a constant is of no use."""
    for literal in draft.nodes(exp.Literal):
        parent = literal.parent
        is_aggregated = isinstance(parent, exp.Sum | exp.Avg | exp.Min | exp.Max) and literal.arg_key == "this"
        is_compared = isinstance(parent, exp.Predicate) and literal.arg_key == "this" and not parent.find(exp.Column)
        is_listed = isinstance(parent, exp.Select | exp.Ordered) and literal.is_int and len(literal.name) == 4  # a year
        if (is_aggregated or is_compared or is_listed) and literal.name not in ("0", "1"):
            _name_column(draft, literal)


def _name_column(draft: Draft, literal: exp.Literal) -> None:
    if find_in(next(draft.visible(literal), []), literal.name):
        literal.replace(exp.Column(this=identifier(literal.name)))


def pass_row_numbers(draft: Draft) -> None:
    """`rowid` asked of a subquery that only filters a table: `*` does not pass it on."""
    for column in draft.nodes(exp.Column):
        select = column.parent_select
        if name_key(column.name) != "rowid" or not select or select.is_star or draft.matches(column, loose=True):
            continue
        node = sources[0].node if len(sources := draft.sources(select)) == 1 else None
        inner = (common_table(node) if isinstance(node, exp.Table) else node) or exp.Null()
        if not isinstance(rows := inner.this, exp.Select) or len(find_in(draft.sources(rows), "rowid")) != 1:
            continue
        if not (rows.args.get("group") or rows.args.get("distinct") or aggregates(rows)):
            rows.select("rowid", copy=False)
            draft.forget()


def resolve_columns(draft: Draft) -> None:
    """Aliases and loose spellings, the wrong table's qualifier, a join key that both tables have, and `row_id`."""
    for column in sorted(draft.nodes(exp.Column), key=_outputs_of_inner_queries_first):
        if isinstance(column.this, exp.Star) or column.db or output_named(column) or _is_lambda_name(column):
            continue
        if found := draft.matches(column) or (not output_named(column, anywhere=True) and guess(draft, column)):
            _rewrite(draft, column, found)
            draft.forget()
        elif not (output_named(column, anywhere=True) or _may_exist(draft, column) or _as_member(draft, column)):
            draft.unknown_names += 1
    for join in draft.nodes(exp.Join):
        for name in join.args.get("using") or []:
            sources = next(draft.visible(join), [])
            if found := find_in(sources, name.name) or find_in(sources, name.name, loose=True):
                name.replace(identifier(found[0].field.name))


def guess(draft: Draft, column: exp.Column) -> list[Binding]:
    """What a name means that matches nothing exactly."""
    if _may_exist(draft, column):
        return []
    if found := draft.matches(column, loose=True):
        return found
    if not column.table:
        return []
    named = table_named(draft, column.table)
    for sources in draft.visible(column):
        if dotted := find_in(sources, f"{column.table}.{column.name}"):
            return dotted
        if find_in(sources, column.table):
            return []  # a struct's member
        is_source = any(source.name.lower() == column.table.lower() for source in sources)
        if named and not is_source and draft.fields_of(named).exact(column.name):
            sources = [source for source in sources if source.table is named]
        found = find_in(sources, column.name) or find_in(sources, column.name, loose=True)
        if found and not _compares_with_itself(column, found[0].source):
            return found if len(found) == 1 else []
    return []


def _compares_with_itself(column: exp.Column, source: Source) -> bool:
    """In `ON a.key = b.key` where only `a` has the key, moving the qualifier would join every row with every row."""
    if not isinstance(column.parent, exp.EQ):
        return False
    other = column.parent.expression if column.arg_key == "this" else column.parent.this
    return isinstance(other, exp.Column) and other.table.lower() == source.name.lower()


def _rewrite(draft: Draft, column: exp.Column, found: list[Binding]) -> None:
    binding = found[0]
    qualified = bool(column.table) or (len(found) > 1 and _are_joined(draft, found))
    if len({other.field.name.lower() for other in found}) > 1 and not qualified:
        return  # ambiguous: renaming it would pick one of them
    exact = reference(binding, qualified)
    column.set("this", exact.this)
    column.set("table", exact.args.get("table"))


def _are_joined(draft: Draft, found: list[Binding]) -> bool:
    """Whether the query makes these columns equal, so that the first serves for all."""
    select = found[0].source.node.parent_select
    joins = (select.args.get("joins") or []) if select else []
    if not select or any(join.side in ("RIGHT", "FULL") for join in joins):
        return False
    terms = [
        term for clause in (*(j.args.get("on") for j in joins), select.args.get("where")) for term in conjuncts(clause)
    ]
    pairs = [[draft.binding(side) for side in term.iter_expressions()] for term in terms if isinstance(term, exp.EQ)]
    equal = [found[0]]
    for _ in found:
        equal += [
            side for pair in pairs if any(b in equal for b in pair) for side in pair if side and side not in equal
        ]
    return all(binding in equal for binding in found)


def _as_member(draft: Draft, column: exp.Column) -> bool:
    """`address.city`, where address is a nested column."""
    for sources in draft.visible(column):
        if column.table and (found := find_in(sources, column.table)):
            column.set("table", identifier(found[0].field.name))
            return True
    return False


def _may_exist(draft: Draft, column: exp.Column) -> bool:
    sources = [source for sources in draft.visible(column) for source in sources]
    named = [source for source in sources if source.name.lower() == column.table.lower()]
    return not all(source.fields.complete for source in named or sources)


def _is_lambda_name(column: exp.Column) -> bool:
    comprehension = column.find_ancestor(exp.Comprehension)
    return comprehension is not None and comprehension.expression.name.lower() == column.name.lower()


def _outputs_of_inner_queries_first(column: exp.Column) -> tuple[int, int]:
    cte = column.find_ancestor(exp.CTE)
    select = column.parent_select
    return (cte.index or 0) if cte else 10**6, -(select.depth if select else 0)


def resolve_pivots(draft: Draft) -> None:
    """`PIVOT sales ON region` has no SELECT around its names."""
    for pivot in draft.nodes(exp.Pivot):
        node = pivot.this or pivot.parent
        if isinstance(node, exp.Table) and (table := draft.table(node)):
            for column in pivot.find_all(exp.Column):
                if field := draft.fields_of(table).exact(column.name):
                    column.set("this", identifier(field.name))


def remember_labels(draft: Draft) -> None:
    draft.labels = [write(output) if _is_computed(output) else "" for output in _outputs(draft)]


def restore_labels(draft: Draft) -> None:
    """A result column is headed by what was asked for, not by the repairs inside it."""
    if len(outputs := _outputs(draft)) == len(draft.labels):
        for output, label in zip(outputs, draft.labels, strict=True):
            if label and _is_computed(output) and write(output) != label:
                output.replace(exp.Alias(this=output.copy(), alias=identifier(label.replace('"', ""))))


def _outputs(draft: Draft) -> list[exp.Expr]:
    return list(draft.tree.selects) if isinstance(draft.tree, exp.Query) else []


def _is_computed(output: exp.Expr) -> bool:
    return not isinstance(output, exp.Alias | exp.Column | exp.Star) and not output.find(exp.Columns)
