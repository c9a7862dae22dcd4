"""What a server's catalog says about its tables."""

import re
import string
from dataclasses import dataclass, field
from typing import Any

_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


def fold(name: str) -> str:
    """DuckDB ignores the case of ASCII letters alone."""
    return name.translate(_ASCII_LOWER)


@dataclass(frozen=True)
class Field:
    name: str
    type: str  # the DuckDB type that stands for it
    expression: str  # the server's SQL that reads it as that type
    is_zoned: bool = False

    @property
    def key(self) -> str:
        return fold(self.name)


def typed_field(name: str, quoted: str, kind: str, types: dict[str, tuple[str, str]]) -> Field:
    """`types` maps patterns for the server's types to DuckDB's type, and to how a column is read as that."""
    matches = ((re.fullmatch(pattern, kind, re.DOTALL), *how) for pattern, how in types.items())
    ours, reading = next((match.expand(ours).upper(), reading) for match, ours, reading in matches if match)
    return Field(name, ours, reading.format(quoted), ours == "TIMESTAMP" and "with time zone" in kind)


@dataclass(frozen=True)
class Link:
    columns: tuple[str, ...]
    reference: str  # of the table that it refers to
    references: tuple[str, ...]


@dataclass
class Relation:
    name: str
    owner: str  # its schema
    reference: str  # its full name, in the server's SQL
    fields: list[Field]
    rows: int | None = None  # the catalog's estimate
    comment: str | None = None
    primary_key: tuple[str, ...] = ()
    links: list[Link] = field(default_factory=list)
    is_stored: bool = False  # as against a view


@dataclass(frozen=True)
class Statistics:
    """Of one column, as the server last gathered them."""

    null_share: float
    distinct: float  # below 0, it is a share of the rows
    common: list[Any]
    bounds: list[Any]  # of its histogram
