"""The FROM clause that reaches the tables that a question needs."""

from collections.abc import Iterable

from tablellm.grounding.mentions import Field
from tablellm.grounding.schema import Grounding
from tablellm.grounding.words import stems
from tablellm.sql.names import column_aliases
from tablellm.tables.routes import Link, shortest_routes
from tablellm.tables.table import Table


class Joins:
    """Starts at the grounding's first table. A table that no key leads to is left out."""

    def __init__(self, grounding: Grounding, wanted: Iterable[Table] = ()) -> None:
        self._grounding = grounding
        self.links: list[Link] = []
        missing = list(wanted)
        while route := self.route_to(table for table in missing if table not in self.tables):
            self.links += route

    @property
    def tables(self) -> list[Table]:
        return [self._grounding.tables[0], *(link.end for link in self.links)]

    def route_to(self, goals: Iterable[Table]) -> list[Link]:
        """Of equally short routes, the one whose keys and tables the question has the most words for."""
        said = set(stems(self._grounding.question))

        def fit(route: list[Link]) -> int:
            names = [name for link in route for name in (link.end.name, *link.columns[0])]
            return len(said & set(stems(" ".join(names))))

        return max(shortest_routes(self._grounding.tables, self.tables, goals), key=fit, default=[])

    def qualifier(self, field: Field) -> str:
        return f"{self._grounding.table_aliases[field.table.name]}." if self.links else ""

    def name(self, field: Field) -> str:
        return self.qualifier(field) + field.alias

    def column(self, table: Table, name: str) -> str:
        return f"{self._grounding.table_aliases[table.name]}.{column_aliases(table).get(name, name)}"

    @property
    def sql(self) -> str:
        aliases = self._grounding.table_aliases
        clauses = [aliases[self.tables[0].name]]
        for link in self.links:
            pairs = (
                f"{self.column(link.start, ours)} = {self.column(link.end, theirs)}" for ours, theirs in link.columns
            )
            clauses.append(f"JOIN {aliases[link.end.name]} ON {' AND '.join(pairs)}")
        return " ".join(clauses)
