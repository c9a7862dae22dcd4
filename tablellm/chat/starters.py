"""Questions worth asking of newly loaded data. They come from its columns alone, so they cost no waiting."""

import re
from collections.abc import Iterable

from tablellm.tables.table import Table

_LABEL = re.compile(r"(?i)(^|[\W_])(id|code|zip|year|no|number|key|rank|round)\W*$|[a-z]Id$")
_AMOUNTS = ("revenue", "sales", "amount", "total", "profit", "cost", "quantity", "units")  # the likeliest first
_SAMPLE_ROWS = 200


def starter_questions(tables: Iterable[Table]) -> list[str]:
    table = max(tables, key=lambda table: (not table.derived_from, table.row_count))
    numbers = [column.name for column in table.columns if column.is_number and not _LABEL.search(column.name)]
    amounts = [name for word in _AMOUNTS for name in numbers if word in name.lower() and " per " not in _words(name)]
    measure = _words((amounts or numbers or [""])[0])
    figure = re.sub(r"(?i)^total (?=total)", "", f"{'total' if amounts else 'average'} {measure}")
    categories = _categories(table)
    questions = []
    if measure and categories:
        questions.append(f"Which {categories[0]} has the highest {figure}?")
    elif measure:
        questions.append(f"What is the highest {measure}?")
    if categories:
        questions.append(f"How many rows are there for each {categories[-1]}?")
    if measure and any(column.is_date for column in table.columns):
        questions.append(f"Plot {figure} by month")
    elif measure and categories:
        questions.append(f"Plot {figure} by {categories[-1]}")
    return questions or [f"How many rows are there in {table.name}?"]


def _categories(table: Table) -> list[str]:
    """The text columns whose values repeat in the first rows."""
    sample = table.engine.query(f"SELECT * FROM {table.sql_name} LIMIT {_SAMPLE_ROWS}")
    return [
        _words(column.name)
        for column, cells in zip(table.columns, zip(*sample.rows, strict=True), strict=False)
        if column.type == "text" and 1 < len(set(cells)) <= min(len(cells) / 2, 30)
    ]


def _words(name: str) -> str:
    return " ".join(name.replace("_", " ").split())
