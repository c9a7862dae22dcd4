"""The chains of foreign keys that lead from one table to another."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from tablellm.tables.table import Table

MAX_HOPS = 3


@dataclass(frozen=True)
class Link:
    """A foreign key, walked in either direction."""

    start: Table
    end: Table
    columns: tuple[tuple[str, str], ...]  # pairs of start's and end's
    to_many: bool  # `end` holds the key


def links_among(tables: Collection[Table]) -> Iterator[Link]:
    by_name = {table.name.lower(): table for table in tables}
    for table in tables:
        for key in dict.fromkeys(table.foreign_keys):
            if (other := by_name.get(key.table.lower())) and len(key.columns) == len(key.references):
                yield Link(table, other, tuple(zip(key.columns, key.references, strict=True)), to_many=False)
                yield Link(other, table, tuple(zip(key.references, key.columns, strict=True)), to_many=True)


def shortest_routes(tables: Collection[Table], read: Sequence[Table], goals: Iterable[Table]) -> list[list[Link]]:
    """From the tables that are `read` to the nearest goal. One that is read twice is no clear start."""
    wanted, links = set(goals), list(links_among(tables))
    routes = [[link] for link in links if read.count(link.start) == 1 and link.end not in read]
    seen = set(read)
    for _ in range(MAX_HOPS):
        if arrived := [route for route in routes if route[-1].end in wanted]:
            return arrived
        seen |= {route[-1].end for route in routes}
        routes = [[*r, link] for r in routes for link in links if link.start is r[-1].end and link.end not in seen]
    return []
