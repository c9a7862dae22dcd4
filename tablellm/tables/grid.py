"""Cells of text whose header is already known."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Grid:
    """A source for `load`. Its cells are typed, and its totals set apart, as a file's are."""

    header: list[str]
    rows: list[list[str]]
    caption: str | None = None
