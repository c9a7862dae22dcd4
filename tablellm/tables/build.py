"""Turn drafts into named tables, with their side tables."""

from collections import defaultdict
from dataclasses import replace

from tablellm.engines.base import quote_name, quote_text
from tablellm.tables.convert import convert
from tablellm.tables.draft import FIXED_TEXT, TEXT, Draft, Field
from tablellm.tables.layout.totals import is_label
from tablellm.tables.names import unused
from tablellm.tables.table import Table
from tablellm.tables.types.reading import shown
from tablellm.tables.workspace import Workspace


def build_all(space: Workspace, drafts: list[Draft], name: str, owner: str, source: str, kind: str) -> None:
    """Drafts of one shape become one table, whose column `kind` ("sheet" or "file") tells their rows apart."""
    groups = defaultdict(list)
    has_details = not all(map(_is_summary, drafts))
    for index, draft in enumerate(drafts):
        is_apart = not draft.is_joinable or draft.lists or (has_details and _is_summary(draft))
        groups[(index,) if is_apart else tuple(sorted(field.name.lower() for field in draft.fields))].append(draft)
    for group in groups.values():
        if len(group) == 1:
            build(space, group[0])
            continue
        joined = _joined(space, group, kind)
        joined.name, joined.owner, joined.source = name, owner, source
        main = build(space, joined)
        for draft in group:
            _cut_out(space, main, draft)


def _is_summary(draft: Draft) -> bool:
    """A sheet named "Total" repeats the others."""
    return is_label(draft.label.replace("_", " ")) or "summary" in draft.label.lower()


def build(space: Workspace, draft: Draft, main: Table | None = None) -> Table:
    table = convert(space, draft, space.claim(draft.name, draft.owner))
    table.derived_from = (main.derived_from or main.name) if main else None
    space.tables.append(table)
    if draft.totals:
        _add_totals(space, draft, draft.totals, table)
    for nested, key in draft.lists:
        named = replace(nested, name=f"{table.name}_{nested.name}", source=draft.source, habits=draft.habits)
        build(space, named, table).foreign_keys.append(replace(key, table=table.name))
    return table


def _add_totals(space: Workspace, draft: Draft, relation: str, main: Table) -> None:
    side = Draft(relation, draft.fields, f"{main.name}_totals", source=draft.source, habits=draft.habits)
    # A label may stand where the main table must have numbers, so no type is forced here.
    options = space.options
    space.options = replace(options, types={name: kind for name, kind in options.types.items() if kind == "text"})
    totals = build(space, side, main)
    space.options = options
    totals.columns = [replace(column, doubt=None) if column.type == "text" else column for column in totals.columns]
    texts = [quote_name(column.name) for column in totals.columns if column.type == "text"] or ["NULL"]
    labels = [label for (label,) in space.run(f"SELECT coalesce({', '.join(texts)}) FROM {totals.sql_name}") if label]
    count = "A totals row was" if totals.row_count == 1 else f"{totals.row_count:,} totals rows were"
    named = f" ({shown(dict.fromkeys(labels))})" if labels else ""
    main.notes.append(f"{count} set apart in {totals.name}{named}, so that sums count nothing twice.")


def _joined(space: Workspace, group: list[Draft], kind: str) -> Draft:
    """The rows are typed together, so that what one sheet leaves open another can settle."""
    first = group[0]
    by_name = [{field.name.lower(): field for field in draft.fields} for draft in group]
    columns = [[each[field.name.lower()] for each in by_name] for field in first.fields]
    types = [alike[0].type if len({field.type for field in alike}) == 1 else TEXT for alike in columns]

    def union(relations: list[str | None]) -> str | None:
        selects = []
        for at, (draft, relation) in enumerate(zip(group, relations, strict=True)):
            cells = (f"{alike[at].cell}::{types[i]} AS j{i}" for i, alike in enumerate(columns))
            if relation:
                selects.append(f"SELECT {', '.join(cells)}, {quote_text(draft.label)} AS label FROM {relation}")
        return space.stage(" UNION ALL ".join(selects)) if selects else None

    fields = [replace(field, cell=f"j{index}", type=types[index]) for index, field in enumerate(first.fields)]
    fields.append(Field(unused(kind, (field.name for field in fields)), "label", FIXED_TEXT))
    joined = Draft(union([draft.relation for draft in group]) or "", fields, habits=first.habits)
    joined.doubt = next((f"{draft.label}: {draft.doubt}" for draft in group if draft.doubt), None)
    joined.totals = union([draft.totals for draft in group])
    joined.caption = first.caption if len({draft.caption for draft in group}) == 1 else None
    labels = shown(draft.label for draft in group)
    joined.notes = [
        f'{len(group)} {kind}s of one shape ({labels}) were read as one table; "{fields[-1].name}" names each.'
    ]
    joined.notes += [f"{draft.label}: {note}" for draft in group for note in draft.notes]
    return joined


def _cut_out(space: Workspace, main: Table, draft: Draft) -> None:
    name = space.claim(draft.name, draft.owner)
    *columns, label = main.columns
    rows = f"FROM {main.sql_name} WHERE {quote_name(label.name)} = {quote_text(draft.label)}"
    [(count,)] = space.run(f"CREATE TABLE {quote_name(name)} AS SELECT * EXCLUDE ({quote_name(label.name)}) {rows}")
    notes = [*draft.notes, *(main.notes[-1:] if draft.totals else [])]
    table = Table(name, columns, count, space.engine, draft.source, draft.caption, notes, remarks=draft.remarks)
    table.derived_from = main.name
    space.tables.append(table)
