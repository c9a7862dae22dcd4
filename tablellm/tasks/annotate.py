"""Describe a table: its kind and key, what each column holds, and how the columns relate."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from tablellm.errors import SettingsError
from tablellm.grounding.teaching import write_glossary
from tablellm.strategies.stages.mapping import ValueQuestion
from tablellm.tasks.cells import Cells, read_cells
from tablellm.tasks.column_types import DEFAULT_LABELS, is_unnamed, sample_values, type_columns
from tablellm.tasks.formulas import find_formulas
from tablellm.tasks.job import Job
from tablellm.tasks.outcome import Outcome
from tablellm.tasks.relations import find_determinants
from tablellm.tasks.strays import kind_of
from tablellm.tasks.value_types import value_types

TableKind = Literal["relational", "entity", "matrix"]

_SAMPLE_ROWS = 2_000
_SERIES = {"year", "month", "date", "day of week", "time of day", "country", "state or region"}
_NAMING = ValueQuestion("What is a short header for a column with these values?", section="name")
_RELATING = ValueQuestion("How does the first relate to the second? Give a short verb phrase.", section="relate")


class Described(NamedTuple):
    column: str
    type: str | None  # one of the labels
    source: Literal["table", "model"] | None  # of the type
    name: str | None  # for a column with no header


class Relation(NamedTuple):
    subject: str
    relation: str
    object: str
    source: Literal["table", "model"]


@dataclass
class Annotation(Outcome):
    """Its rows are a `Described` for each column."""

    kind: TableKind
    key: str | None
    relations: list[Relation]

    def save_glossary(self, path: str | Path, overwrite: bool = False) -> Path:
        """A start for `--glossary`, to be read and corrected."""
        columns = {}
        for name, label, _, suggested in self.rows:
            related = [" ".join(each[:3]) for each in self.relations if name == each.object or name == each.subject]
            facts = [suggested, label, "one a row" if name == self.key else None, *related[:3]]
            if text := "; ".join(dict.fromkeys(filter(None, facts))):
                columns[name] = text
        return write_glossary(path, columns, "Drafted by `tablellm annotate`, which guesses. Correct it.", overwrite)


def annotate(table: Any, labels: Sequence[str] = DEFAULT_LABELS, **settings: Any) -> Annotation:
    if isinstance(labels, str) or not labels or not all(isinstance(each, str) and each.strip() for each in labels):
        raise SettingsError('labels is a list of names for what a column may hold, such as ["city", "price"].')
    job, cells = Job(**settings), read_cells(table, _SAMPLE_ROWS)
    kind, key = _kind(cells), _key(cells)
    unnamed = {index: sample_values(cells, index, 5) for index, name in enumerate(cells.names) if is_unnamed(name)}
    pairs = _pairs(cells, key) if kind == "relational" and key is not None else {}
    job.foresee((_NAMING, [*filter(None, unnamed.values())]), (_RELATING, [*pairs.values()]))
    types = type_columns(job, cells, labels)
    names, verbs = job.ask(_NAMING, [*filter(None, unnamed.values())]), job.ask(_RELATING, [*pairs.values()])

    rows = []
    for index, (header, typed) in enumerate(zip(cells.names, types, strict=True)):
        vote = names.get(unnamed.get(index, ""))
        name = vote.answer if vote else typed.label if index in unnamed else None
        rows.append(Described(header, typed.label, typed.source, name))
    key_name = None if key is None else cells.names[key]
    relations = _computed_relations(cells)
    relations += [
        Relation(str(key_name), verbs[text].answer, cells.names[index], "model")
        for index, text in pairs.items()
        if text in verbs and _is_verb(verbs[text].answer)
    ]
    notes = [*cells.notes]
    if len(cells.rows) < cells.table.row_count:
        notes.append(f"Types and relations rest on {len(cells.rows):,} of the {cells.table.row_count:,} rows.")
    if names:
        notes.append("The model made up the names for columns with no header.")
    return Annotation(list(Described._fields), list(rows), notes, job.usage, kind, key_name, relations)


def _kind(cells: Cells) -> TableKind:
    """An entity table lists one thing's attributes; a matrix holds one measure over two dimensions."""
    first, *rest = cells.table.columns
    has_labels = len(set(cells.texts[0])) == len(cells.rows) > 1
    if has_labels and len(rest) == 1 and first.type == rest[0].type == "text":
        values = list(filter(None, cells.texts[1]))
        if len(set(map(kind_of, values))) > 1 and not value_types(values) and not value_types(cells.texts[0]):
            return "entity"
    headers = [column.name for column in rest if column.is_number]
    if len(headers) < 3 or len({column.unit for column in rest if column.is_number}) > 1:
        return "relational"
    is_series = any(each.names[0] in _SERIES for each in value_types(headers))
    is_square = len(set(headers) & set(cells.texts[0])) * 2 > len(headers)
    return "matrix" if is_series or is_square else "relational"


def _key(cells: Cells) -> int | None:
    """The declared key, or the first column with a value of its own in every row: text before whole numbers."""
    table = cells.table
    if len(table.primary_key) == 1:
        return cells.positions(table.primary_key)[0]
    for kinds in (("text",), ("integer", "date", "timestamp")):
        for index, column in enumerate(table.columns):
            texts = cells.texts[index]
            is_unique = len(set(texts) - {""}) == len(texts) > 1
            is_measure = column.type == "integer" and (index > 0 or bool(column.unit))
            if column.type in kinds and is_unique and not is_measure and cells.is_unique(index):
                return index
    return None


def _pairs(cells: Cells, key: int) -> dict[int, str]:
    """The key beside each other column of text, in the first row that has both."""
    others = (index for index, column in enumerate(cells.table.columns) if column.type == "text" and index != key)
    firsts = {index: next((row for row, text in enumerate(cells.texts[index]) if text), None) for index in others}
    return {index: cells.in_words(row, [key, index]) for index, row in firsts.items() if row is not None}


def _is_verb(phrase: str) -> bool:
    """A small model often goes on to repeat the cell."""
    return phrase.replace(" ", "").isalpha() and phrase[1:] == phrase[1:].lower()


def _computed_relations(cells: Cells) -> list[Relation]:
    names = cells.names
    relations = [Relation(each.result, "=", each.expression, "table") for each in find_formulas(cells)]
    settled = find_determinants(cells)
    return relations + [Relation(names[each.source], "determines", names[each.target], "table") for each in settled]
