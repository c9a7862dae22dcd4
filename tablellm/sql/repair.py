"""Turn a model's query into DuckDB SQL over the loaded tables, without changing the question that it answers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from sqlglot import exp
from sqlglot.errors import SqlglotError

from tablellm.errors import QueryError
from tablellm.sql.parsing import parse, write
from tablellm.sql.rules import coercion, dates, functions, grouping, joins, naming, parts, values
from tablellm.sql.rules.draft import Draft
from tablellm.sql.rules.text import mend_text, real_names
from tablellm.tables.table import Table

MAX_DEPTH = 500

Rule = Callable[[Draft], None]

# First what the names mean. These rules look at no data, so they can be tried on two spellings of a query.
NAME_RULES: tuple[Rule, ...] = (
    functions.bare_units,
    naming.resolve_tables,
    naming.resolve_pivots,
    naming.quoted_strings,
    naming.literal_names,
    naming.pass_row_numbers,
    joins.rebuild_joins,
    joins.join_missing_tables,
    naming.resolve_columns,
)
RULES: tuple[Rule, ...] = (
    joins.move_early_conditions,
    grouping.expand_grouped_stars,
    naming.remember_labels,
    functions.sqlite_dates,
    functions.foreign_functions,
    functions.full_precision,
    functions.like_ignores_case,
    grouping.count_matches,
    grouping.move_aggregate_filters,
    grouping.having_without_groups,
    grouping.ungrouped_columns,
    values.fold_literals,
    values.snap_values,
    parts.measure_compounds,
    parts.expand_parts,
    dates.date_literals,
    dates.date_field_literals,
    coercion.coerce_arguments,
    coercion.coerce_comparisons,
    dates.whole_days,
    # These run pieces of the query, so they need the rest done.
    grouping.single_value_subqueries,
    grouping.doubt_arbitrary_values,
    naming.restore_labels,
)
PART_RULES: tuple[Rule, ...] = (parts.measure_compounds, parts.expand_parts)


@dataclass(frozen=True)
class Repaired:
    sql: str
    notes: tuple[str, ...] = ()  # what a reader should hear of, the doubts included
    doubts: tuple[str, ...] = ()  # reasons not to trust the result


def repair(sql: str, tables: Mapping[str, Table], rules: tuple[Rule, ...] = RULES) -> Repaired:
    """What no rule can mend is left in, for the engine to name in its error. So is anything that is not a query."""
    if not sql.strip():
        raise QueryError("The query is empty.")
    try:
        draft = _named(sql, tables)
        if (not draft or draft.unknown_names) and (text := mend_text(sql, tables)) != sql:
            mended = _named(text, tables)
            draft = mended if mended and (not draft or mended.unknown_names < draft.unknown_names) else draft
        if not draft:
            return Repaired(real_names(sql, tables))
        _apply(rules, draft)
        notes = dict.fromkeys(draft.doubts + draft.notes)
        return Repaired(write(draft.tree), tuple(notes), tuple(dict.fromkeys(draft.doubts)))
    except RecursionError:
        raise QueryError("The query is nested too deeply.") from None
    except SqlglotError as error:
        raise QueryError(f"The query cannot be read: {error}") from None


def expand(sql: str, tables: Mapping[str, Table]) -> str:
    """Give a user's own query the parts of compound columns. A query that needs none is returned as it is."""
    has_parts = any(column.parts for table in tables.values() for column in table.columns)
    if not has_parts or not (tree := parse(sql)):
        return sql
    try:
        draft = Draft(tree, tables)
        _apply((naming.remember_labels, *PART_RULES, naming.restore_labels), draft)
        return sql if draft.tree == tree else write(draft.tree)
    except (RecursionError, SqlglotError):
        return sql


def _named(sql: str, tables: Mapping[str, Table]) -> Draft | None:
    tree = parse(sql)
    if not tree or tree.find(exp.DML, exp.Into):
        return None
    draft = Draft(tree, tables)
    for node in draft.tree.walk():
        if node.depth > MAX_DEPTH:
            raise RecursionError
        node.pop_comments()  # in a repaired query, a comment always names a part
    _apply(NAME_RULES, draft)
    return draft


def _apply(rules: tuple[Rule, ...], draft: Draft) -> None:
    for rule in rules:
        rule(draft)
        draft.forget()
