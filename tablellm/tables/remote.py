"""A table on a server, profiled from the catalog's statistics and one bounded sample."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from tablellm.engines.base import Row
from tablellm.engines.catalog import Relation, Statistics
from tablellm.errors import QueryError
from tablellm.tables.profile import SAMPLE_CELLS, count_values, estimated_profile, exact_profile
from tablellm.tables.table import COMMON_VALUES, ColumnProfile, Table

if TYPE_CHECKING:
    from tablellm.engines.remote import RemoteEngine

COUNTED_ROWS = 20_000  # a table with fewer is counted and profiled exactly
FIRST_ROWS = 200
_LEAST_SAMPLE_ROWS = 1_000
_SAMPLE_SECONDS = 10.0


@dataclass(eq=False, kw_only=True)
class RemoteTable(Table):
    engine: "RemoteEngine"
    relation: Relation

    def first_rows(self) -> list[Row]:
        return self.engine.sample(self.relation, FIRST_ROWS, _SAMPLE_SECONDS)

    def common_values(self, column: str) -> list[Any]:
        """Those that the catalog knows of."""
        known = self._statistics.get(column)
        return known.common if known else []

    @cached_property
    def sample(self) -> dict[str, Counter[Any]]:
        """How often each value of each column was seen. A view that is too slow to sample has none."""
        try:
            rows = self.engine.sample(self.relation, self._sample_size, _SAMPLE_SECONDS, spread=not self.is_small)
        except QueryError:
            rows = []
        return {column.name: count_values([row[at] for row in rows]) for at, column in enumerate(self.columns)}

    @property
    def is_small(self) -> bool:
        """Whether the sample is the whole table."""
        return self.row_count < self._sample_size

    @cached_property
    def profile(self) -> dict[str, ColumnProfile]:
        if self.is_small:
            return {name: exact_profile(counts) for name, counts in self.sample.items()}
        seen = max(1, *(counts.total() for counts in self.sample.values()))
        return {name: self._estimate(name, counts, seen) for name, counts in self.sample.items()}

    def _estimate(self, name: str, counts: Counter[Any], seen: int) -> ColumnProfile:
        known = self._statistics.get(name)
        values = [*counts, *(value for value in (known.common + known.bounds if known else ()) if value == value)]
        filled = round(self.row_count * (1 - known.null_share if known else counts.total() / seen))
        profile = estimated_profile(
            counts, max(filled, counts.total()), min(values, default=None), max(values, default=None)
        )
        distinct = profile.distinct if counts else 0
        if known:
            common = tuple(dict.fromkeys([*known.common, *profile.common]))[:COMMON_VALUES]
            profile = replace(profile, common=common)
            distinct = round(known.distinct if known.distinct > 0 else -known.distinct * self.row_count)
        # Rare values may have been missed, so no list of them may pass for complete.
        return replace(
            profile, distinct=max(distinct, len(counts), len(profile.common) + isinstance(profile.minimum, str))
        )

    @property
    def _sample_size(self) -> int:
        return min(COUNTED_ROWS, max(_LEAST_SAMPLE_ROWS, SAMPLE_CELLS // len(self.columns)))

    @cached_property
    def _statistics(self) -> dict[str, Statistics]:
        return self.engine.statistics(self.relation) if self.row_count > FIRST_ROWS else {}
