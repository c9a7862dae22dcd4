"""Create the typed table from a draft.

A sample suggests a reading for each column, and DuckDB converts the whole column by it. Any cell that does not
bear the reading out stops the conversion and joins the sample, so the types hold for every row.
"""

from collections import Counter
from dataclasses import replace

import duckdb

from tablellm.engines.base import quote_name
from tablellm.tables.draft import TEXT, Draft, Field, column_type, widened
from tablellm.tables.names import unused
from tablellm.tables.table import Column, Table
from tablellm.tables.types.columns import Sample, choose_readings, shared_habits
from tablellm.tables.types.reading import Reading, text_list
from tablellm.tables.workspace import Workspace

_SAMPLE_CELLS = 60_000
_MISFITS = 500
_ROUNDS = 8
_MISFIT = "tablellm: a cell does not fit"


class Misfit(Exception):
    pass


def convert(space: Workspace, draft: Draft, name: str) -> Table:
    """This adds what the columns show to the draft's habits, for its side tables."""
    samples = take_samples(space, draft)
    for attempt in range(_ROUNDS + 1):
        readings = choose_readings(samples, draft.habits, space.options)
        try:
            table = create(space, draft, name, samples, readings)
        except Misfit:
            _add_misfits(space, draft, samples, readings, is_last=attempt >= _ROUNDS - 2)
        else:
            draft.habits = shared_habits(readings, draft.habits)
            return table
    raise AssertionError("text fits every cell")


def take_samples(space: Workspace, draft: Draft) -> list[Sample]:
    fields = [field for field in draft.fields if field.type == TEXT]
    if not fields:
        return []
    size = min(3_000, max(100, _SAMPLE_CELLS // len(fields)))
    rows = space.run(f"SELECT {', '.join(field.cell for field in fields)} FROM {draft.relation} LIMIT {size}")
    return [
        Sample(field.name, field.cell, Counter(row[index] for row in rows if row[index] is not None))
        for index, field in enumerate(fields)
    ]


def create(space: Workspace, draft: Draft, name: str, samples: list[Sample], readings: list[Reading]) -> Table:
    """Raise `Misfit`, and create nothing, unless every cell fits."""
    by_cell = {sample.cell: reading for sample, reading in zip(samples, readings, strict=True)}
    values = [
        _checked(field.cell, by_cell[field.cell]) if field.cell in by_cell else widened(field.cell, field.type)
        for field in draft.fields
    ]
    # The names are given outside, since a column may be named like a staged cell.
    names = ", ".join(quote_name(field.name) for field in draft.fields)
    query = f"FROM (SELECT {', '.join(values)} FROM {draft.relation}) AS typed({names})"
    try:
        [(count,)] = space.run(f"CREATE TABLE {quote_name(name)} AS {query}")
    except duckdb.Error as error:
        if _MISFIT in str(error):
            raise Misfit from error
        raise
    columns = _with_unique_parts([_column(field, by_cell.get(field.cell)) for field in draft.fields])
    columns[1:] = [replace(column, doubt=column.doubt or draft.doubt) for column in columns[1:]]
    notes, remarks = list(draft.notes), list(draft.remarks)
    return Table(
        name, columns, count, space.engine, draft.source, draft.caption, notes, draft.primary_key, remarks=remarks
    )


def _is_present(cell: str, reading: Reading) -> str:
    return f"{cell} NOT IN ({text_list(reading.missing)})" if reading.missing else f"{cell} IS NOT NULL"


def _checked(cell: str, reading: Reading) -> str:
    is_present = _is_present(cell, reading)
    value = f"CASE WHEN {is_present} THEN {reading.value} END" if reading.missing else reading.value
    return f"coalesce({value}, CASE WHEN {is_present} THEN error('{_MISFIT}') END)"


def _add_misfits(space: Workspace, draft: Draft, samples: list[Sample], readings: list[Reading], is_last: bool) -> None:
    for sample, reading in zip(samples, readings, strict=True):
        # In hash order, the cells come from all over the column, and are the same each time.
        found = space.run(
            f"SELECT {sample.cell}, count(*) FROM {draft.relation} "
            f"WHERE {_is_present(sample.cell, reading)} AND ({reading.value}) IS NULL "
            f"GROUP BY 1 ORDER BY hash({sample.cell}) LIMIT {_MISFITS}"
        )
        news = [cell for cell, _ in found if cell not in sample.counts]
        sample.refuted += [cell for cell, _ in found if is_last or not news]
        sample.counts.update(news)


def _column(field: Field, reading: Reading | None) -> Column:
    if reading is None:
        return typed_column(field.name, field.type)
    notes = (f'In "{field.name}": {"; ".join(reading.notes)}.',) if reading.notes else ()
    return Column(field.name, reading.type, reading.unit or field.unit, notes, reading.doubt, reading.parts)


def typed_column(name: str, duckdb_type: str) -> Column:
    is_zoned = duckdb_type == "TIMESTAMP WITH TIME ZONE"
    return Column(name, column_type(duckdb_type), notes=(f'The times in "{name}" are in UTC.',) if is_zoned else ())


def _with_unique_parts(columns: list[Column]) -> list[Column]:
    taken = [column.name for column in columns]
    renamed = []
    for column in columns:
        parts = []
        for part in column.parts:
            parts.append(replace(part, name=unused(part.name, taken)))
            taken.append(parts[-1].name)
        renamed.append(replace(column, parts=tuple(parts)))
    return renamed
