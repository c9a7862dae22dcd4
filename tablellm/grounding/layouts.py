"""Ways to write a table into a prompt."""

from collections.abc import Callable, Iterable, Iterator

from tablellm.errors import SettingsError
from tablellm.grounding.excerpt import Excerpt


def lay_out(excerpt: Excerpt, layout: str) -> str:
    """The caption, the cells in the table's order, and a line on what was cut."""
    if layout not in LAYOUTS:
        raise SettingsError(f"There is no layout {layout!r}. The layouts are: {', '.join(LAYOUTS)}.")
    footer = [f"(Not shown: {', '.join(excerpt.cuts)}.)"] if excerpt.cuts else []
    return "\n".join([f"Table: {excerpt.caption}", *LAYOUTS[layout](excerpt), *footer])


def _markdown(excerpt: Excerpt) -> Iterator[str]:
    for row in (excerpt.header, ["---"] * len(excerpt.header), *(row for _, row in _rows(excerpt))):
        yield f"| {_join(row)} |"


def _marked_rows(excerpt: Excerpt) -> Iterator[str]:
    yield f"columns: {_join(excerpt.header)}"
    for number, row in _rows(excerpt):
        yield f"row {number}: {_join(row)}"


def _typed_cells(excerpt: Excerpt) -> Iterator[str]:
    for number, row in _rows(excerpt):
        cells = zip(excerpt.header, excerpt.types, row, strict=True)
        yield f"row {number}: {_join(f'{name} [{kind}] {cell}' for name, kind, cell in cells)}"


def _by_column(excerpt: Excerpt) -> Iterator[str]:
    for index, name in enumerate(excerpt.header):
        yield f"{name}: {_join(row[index] for _, row in _rows(excerpt))}"


def _sentences(excerpt: Excerpt) -> Iterator[str]:
    for number, row in _rows(excerpt):
        facts = (f"{name} is {cell or 'blank'}" for name, cell in zip(excerpt.header, row, strict=True))
        yield f"In row {number}, {'; '.join(facts)}."


def _rows(excerpt: Excerpt) -> list[tuple[int, list[str]]]:
    return sorted(excerpt.rows.items())


def _join(cells: Iterable[str]) -> str:
    return " | ".join(cell.replace("|", "\\|") for cell in cells)


LAYOUTS: dict[str, Callable[[Excerpt], Iterator[str]]] = {
    "markdown": _markdown,
    "marked-rows": _marked_rows,
    "typed-cells": _typed_cells,
    "by-column": _by_column,
    "sentences": _sentences,
}
