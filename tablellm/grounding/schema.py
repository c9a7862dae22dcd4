"""What a question is about: its tables, columns, values and dates, and the schema text that shows them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from tablellm.engines.base import quote_text
from tablellm.grounding.columns import column_mentions
from tablellm.grounding.cues import find_cues
from tablellm.grounding.dates import date_mentions
from tablellm.grounding.mentions import Field, Mention
from tablellm.grounding.numbers import number_mentions, ordinal_mentions, with_equalities
from tablellm.grounding.shortlist import shortlist
from tablellm.grounding.spellings import spelling_mentions
from tablellm.grounding.tables import Thing, name_share, rank_tables
from tablellm.grounding.values import value_mentions
from tablellm.grounding.words import without_commands
from tablellm.sql.names import column_aliases, plain_names
from tablellm.tables.table import Table

_TYPE_NAMES = {"integer": "int", "decimal": "number", "boolean": "bool"}


@dataclass(frozen=True)
class Detail:
    listed: int  # a column with this many values or fewer has them all shown
    samples: int  # how many are shown otherwise
    cell_length: int
    ranges: bool
    columns: int  # a table with more keeps the ones that fit the question best
    tables: int


DETAILS = (
    Detail(20, 3, 60, True, 250, 40),
    Detail(8, 2, 40, True, 120, 20),
    Detail(5, 1, 28, False, 40, 12),
    Detail(3, 1, 20, False, 22, 6),
    Detail(0, 0, 0, False, 16, 5),
    Detail(0, 0, 0, False, 8, 3),
)
LEAST_DETAIL = len(DETAILS) - 1


@dataclass
class Grounding:
    question: str
    tables: list[Table]  # those that the question may need, best first
    table_aliases: dict[str, str]
    fields: list[Field]  # of those tables, in their own order
    scores: dict[Field, float]
    mentions: list[Mention]  # in the question's order
    with_values: bool
    cues: frozenset[str]
    is_searched: bool = False  # its tables are a shortlist, in the order of the search
    things: Sequence[Thing] = ()  # set by `with_roles`

    def narrowed(self, tables: list[Table]) -> "Grounding":
        """Grounded afresh in fewer tables, so that no hint names one that is left out."""
        again = _ground({table.name: table for table in tables}, self.question, self.with_values, self.is_searched)
        return replace(again, table_aliases=self.table_aliases)

    def text_of(self, mention: Mention) -> str:
        return self.question[mention.start : mention.end]

    def names_a_table(self, mention: Mention) -> bool:
        """Its words fit a column, but mean a table's rows."""
        return mention.kind == "column" and any(t.start <= mention.start and mention.end <= t.end for t in self.things)

    @property
    def named_columns(self) -> list[Mention]:
        """The mentions of columns that are neither filters nor the names of tables."""
        return [m for m in self.mentions if m.kind == "column" and not m.condition and not self.names_a_table(m)]

    @cached_property
    def hints(self) -> list[str]:
        hints = []
        for mention in self.mentions:
            if (
                mention.kind == "number"
                and not mention.condition
                and re.search(r"[\d ][a-z]", self.text_of(mention).lower())
            ):
                hints.append(f"{self.text_of(mention)} = {mention.literals[0]}")
            elif (
                mention.kind == "value"
                and len({field.alias for field in mention.fields}) > 1
                and not self._is_placed(mention)
            ):
                homes = " or ".join(dict.fromkeys(field.alias for field in mention.fields[:3]))
                hints.append(f"{quote_text(mention.literals[0])} is in {homes}")
            elif mention.condition:
                owner = f"{self.table_aliases[mention.fields[0].table.name]}." if len(self.tables) > 1 else ""
                hints.append(mention.sql(owner))
        return list(dict.fromkeys(hints))

    def _is_placed(self, mention: Mention) -> bool:
        return (
            mention.is_on_either_side
            or mention.is_negated
            or self.scores.get(mention.fields[0], 0) > self.scores.get(mention.fields[1], 0)
        )

    def shown(self, detail: int) -> dict[Table, list[Field]]:
        """The tables and fields that a level of detail has room for, in a fixed order, for the prefix cache."""
        level = DETAILS[detail]
        wanted = {field for mention in self.mentions for field in mention.fields[:3]}
        keys = {
            (name, column)
            for table in self.tables
            for key in table.foreign_keys
            for name, columns in ((table.name, key.columns), (key.table, key.references))
            for column in columns
        }
        shown = {}
        for table in sorted(self.tables[: level.tables], key=lambda table: list(self.table_aliases).index(table.name)):
            own = [field for field in self.fields if field.table is table]
            ranked = sorted(
                own, key=lambda f: (f not in wanted and (table.name, f.name) not in keys, -self.scores.get(f, 0))
            )
            kept = set(ranked[: level.columns])
            shown[table] = [field for field in own if field in kept]
        return shown

    def render(self, detail: int) -> str:
        blocks = []
        for table, fields in self.shown(detail).items():
            caption = f" ({_cut(table.caption, 100)})" if table.caption and self.with_values else ""
            lines = [f"Table {self.table_aliases[table.name]}{caption}:"]
            blocks.append("\n".join(lines + [self._line(field, DETAILS[detail]) for field in fields]))
        return "\n\n".join(blocks)

    def _line(self, field: Field, level: Detail) -> str:
        line = f"{field.alias} {_TYPE_NAMES.get(field.type, field.type)}"
        if (column := field.table.column(field.name)) and column.unit and self.with_values:
            line += f" ({column.unit})"
        for key in field.table.foreign_keys:
            target = next((table for table in self.tables if table.name == key.table), None)
            if target and field.name in key.columns:
                reference = key.references[key.columns.index(field.name)]
                alias = column_aliases(target).get(reference, reference)
                return f"{line} references {self.table_aliases[target.name]}.{alias}"
        samples = _samples(field, level) if self.with_values and field.values and level.samples else ""
        return f"{line}: {samples}" if samples else line


def ground(tables: Mapping[str, Table], question: str, *, with_values: bool, context: str = "") -> Grounding:
    """Among many tables, only those are looked at that a search finds for the question and its `context`."""
    chosen = shortlist(tables, f"{question} {context}", with_values=with_values)
    grounding = _ground(chosen or tables, question, with_values, is_searched=bool(chosen))
    return replace(grounding, table_aliases=plain_names(list(tables)))


def _ground(tables: Mapping[str, Table], question: str, with_values: bool, is_searched: bool) -> Grounding:
    words = without_commands(question)
    fields = [field for table in tables.values() for field in _fields(table)]
    named = [table for table in tables.values() if len(tables) > 1 and name_share(table, words) == 1]
    columns, scores = column_mentions(question, words, fields, named)
    if not with_values:
        columns = [replace(mention, condition=None) for mention in columns]
    values = value_mentions(question, words, fields, columns, named) if with_values else []
    values += spelling_mentions(question, columns, fields, values)
    ranked = rank_tables(list(tables.values()), words, columns + values)
    if len(ranked) < len(tables):  # a side table that was left out must not claim the question's words
        kept = {name: table for name, table in tables.items() if table in ranked}
        return _ground(kept, question, with_values, is_searched)
    ranked = list(tables.values()) if is_searched else ranked
    likeliest = sorted(fields, key=lambda field: (-round(scores.get(field, 0), 1), ranked.index(field.table)))
    numbers = number_mentions(question) + (ordinal_mentions(question, columns) if with_values else [])
    mentions = _without_overlaps(values, date_mentions(question, likeliest, with_values), columns, numbers)
    mentions = with_equalities(question, [mention.preferring(ranked) for mention in mentions])
    cues = find_cues(question, mentions)
    return Grounding(question, ranked, {}, fields, scores, mentions, with_values, cues, is_searched)


def _fields(table: Table) -> list[Field]:
    aliases = column_aliases(table)
    fields = []
    for column in table.columns:
        fields.append(Field(table, column.name, aliases[column.name], column.type))
        fields += [Field(table, part.name, aliases[part.name], part.type, column.name) for part in column.parts]
    return fields


def _without_overlaps(
    values: list[Mention], dates: list[Mention], columns: list[Mention], numbers: list[Mention]
) -> list[Mention]:
    """Where two readings claim the same words, the longer wins; then a whole cell, a column, a date, a number."""
    kept: list[Mention] = []
    whole = [mention for mention in values if mention.sure]
    candidates = [*whole, *columns, *dates, *(mention for mention in values if not mention.sure), *numbers]
    for mention in sorted(candidates, key=lambda mention: mention.start - mention.end):
        if not any(mention.overlaps(other) for other in kept):
            kept.append(mention)
    return sorted(kept, key=lambda mention: mention.start)


def _samples(field: Field, level: Detail) -> str:
    profile = field.table.profile[field.name]
    if field.type in ("text", "nested", "time"):
        complete = profile.distinct <= level.listed and sum(len(str(v)) for v in profile.common) <= level.listed * 14
        values = profile.common if complete else profile.common[: level.samples]
        texts = [quote_text(_cut(str(value), level.cell_length)) for value in values]
        return ", ".join(texts if len(values) == profile.distinct else [*texts, "..."])
    if field.type == "integer" and profile.distinct <= min(level.listed, 3) < field.table.row_count / 3:
        return ", ".join(map(str, sorted(profile.common)))
    return f"{profile.minimum} to {profile.maximum}" if level.ranges and field.type != "boolean" else ""


def _cut(text: str, length: int) -> str:
    line = " ".join(text[: length * 2].split())
    return line if len(line) <= length else line[:length] + "…"
