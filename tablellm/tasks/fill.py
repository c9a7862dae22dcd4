"""Fill a table's empty cells, or add a column: from the table itself where it can tell, and otherwise by the model."""

import datetime
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from itertools import islice
from typing import Any, Literal

from tablellm.errors import InputError, SettingsError
from tablellm.output.text import show_cell, unique
from tablellm.sql.model_calls import Kind
from tablellm.strategies.stages.mapping import ValueQuestion
from tablellm.strategies.stages.replies import as_number
from tablellm.tasks.cells import Cells, clip, read_cells
from tablellm.tasks.dependencies import Dependencies
from tablellm.tasks.formulas import Formula, find_formulas
from tablellm.tasks.job import SAMPLING, Job, same
from tablellm.tasks.outcome import Outcome

MIN_CONFIDENCE = 0.6
_TRIALS = 10  # known cells on which the model is tried, for each column
_SIMILAR_ROWS, _SMALL_MODEL_COLUMNS = 3, 2
_KINDS: dict[str, Kind] = {
    "text": "text",
    "integer": "number",
    "decimal": "number",
    "boolean": "boolean",
    "date": "date",
}


@dataclass(frozen=True)
class Guess:
    row: int  # counting from 1
    column: str
    value: Any
    source: Literal["table", "model"]
    confidence: float
    reason: str


@dataclass
class Filled(Outcome):
    """After the table's own columns come NAME_source and NAME_confidence, for each column that gained a value."""

    filled: list[Guess] = field(repr=False)
    doubtful: list[Guess] = field(repr=False)  # the best guesses for cells that stay empty


def fill(
    table: Any,
    columns: str | Sequence[str] | None = None,
    *,
    add: Mapping[str, str] | None = None,
    min_confidence: float = MIN_CONFIDENCE,
    **settings: Any,
) -> Filled:
    """Fill the empty cells of `columns`, and `add` columns by name and description. With neither, fill every column."""
    if not isinstance(min_confidence, int | float) or not 0 <= min_confidence <= 1:
        raise SettingsError(f"min_confidence must be a number from 0 to 1, not {min_confidence!r}.")
    job, cells = Job(**settings), read_cells(table)
    added = _added_columns(job, cells, {} if add is None else add)
    chosen = cells.positions(columns or ([] if added else cells.names))
    gappy = [column for column in chosen if "" in cells.texts[column]]
    # Where only one value is ever written, as with a tick, an empty cell says "no".
    flat = [column for column in gappy if len(set(cells.texts[column]) - {""}) < 2]
    formulas = find_formulas(cells) if any(cells.table.columns[column].is_number for column in gappy) else []
    gaps = [_Gaps(job, cells, column, formulas, min_confidence) for column in gappy if column not in flat]
    job.foresee(*(work for each in gaps for work in each.work), *added.values())
    guesses = [guess for each in gaps for guess in each.guesses()]
    guesses += [guess for name, work in added.items() for guess in _new_column(job, name, *work)]

    filled = [guess for guess in guesses if guess.confidence >= min_confidence]
    notes = [
        f"{cells.names[column]} has fewer than two values to learn from, so it is left as it is." for column in flat
    ]
    notes += [note for each in gaps for note in each.notes]
    empty = {cells.names[each.column]: len(each.empty) for each in gaps} | dict.fromkeys(added, len(cells.rows))
    notes += [_summary(name, count, filled) for name, count in empty.items()] or ["There is no cell to fill."]
    doubtful = [guess for guess in guesses if guess.confidence < min_confidence]
    if doubtful:
        notes.append(f"{len(doubtful):,} empty cell(s) have a doubtful guess, which a lower --min-confidence writes.")
    return Filled(*_new_table(cells, list(added), filled), [*cells.notes, *notes], job.usage, filled, doubtful)


class _Gaps:
    """One column's empty cells. The model is first tried on known cells, and its record there bounds its confidence."""

    def __init__(self, job: Job, cells: Cells, column: int, formulas: list[Formula], min_confidence: float) -> None:
        self.job, self.cells, self.column, self.min_confidence = job, cells, column, min_confidence
        self.notes: list[str] = []
        self.empty = [row for row, text in enumerate(cells.texts[column]) if not text]
        self._values = {text: row[column] for text, row in zip(cells.texts[column], cells.rows, strict=True)}
        self._formulas = [formula for formula in formulas if column in formula.columns]
        self._rules = Dependencies(cells, column)
        self._found = {row: guess for row in self.empty if (guess := self._from_table(row))}
        self._asked: dict[int, str] = {}
        self._trials: dict[int, str] = {}
        self.work: list[tuple[ValueQuestion, list[str]]] = []
        doubtful = [row for row in self.empty if self._is_doubtful(self._found.get(row))]
        if doubtful and job.use_model and cells.table.columns[column].type in _KINDS:
            self._plan(doubtful)

    def _is_doubtful(self, guess: Guess | None) -> bool:
        return guess is None or guess.confidence < max(self.min_confidence, MIN_CONFIDENCE)

    def _from_table(self, row: int) -> Guess | None:
        for formula in self._formulas:
            if (number := formula.solve(row, self.column)) is not None:
                return self._guess(row, show_cell(number), "table", formula.share, f"Elsewhere, {formula}.")
        found = self._rules.infer(row)
        return self._guess(row, found.text, "table", found.confidence, found.reason) if found else None

    def _guess(self, row: int, text: str, source: Literal["table", "model"], chance: float, why: str) -> Guess | None:
        value = self._typed(text)
        return (
            None
            if value is None
            else Guess(row + 1, self.cells.names[self.column], value, source, round(chance, 2), why)
        )

    def _typed(self, text: str) -> Any:
        """In the column's type, and spelled as the column spells it."""
        kind = self.cells.table.columns[self.column].type
        if kind == "text":
            return self._rules.spelling.get(same(text), text)
        if text in self._values:
            return self._values[text]
        if kind in ("integer", "decimal"):
            number, like = Decimal(text), self.cells.rows[self._rules.known[0]][self.column]
            return None if kind == "integer" and number != int(number) else type(like)(number)
        return datetime.date.fromisoformat(text) if kind == "date" else text == "True"

    def _plan(self, doubtful: list[int]) -> None:
        shown = self._rules.telling_columns()[: _SMALL_MODEL_COLUMNS if self.job.run.model.abilities.small else None]
        alike = (row for row in self._rules.trial_rows if self._is_doubtful(self._from_table(row)))
        trials = list(dict.fromkeys([*islice(alike, _TRIALS), *self._rules.trial_rows[:_TRIALS]]))[:_TRIALS]
        self._trials = {row: text for row in trials if (text := self.cells.in_words(row, shown))}
        self._asked = {row: text for row in doubtful if (text := self.cells.in_words(row, shown))}
        rows = {text: row for row, text in (self._asked | self._trials).items()}
        on_trial = set(self._trials.values())

        def known(value: str) -> dict[str, str]:
            # A row on trial is never an example: it may share a call with the row that it would be shown for.
            similar = self._rules.similar_rows(rows[value], _SIMILAR_ROWS + _TRIALS)
            pairs = [(self.cells.in_words(row, shown), clip(self.cells.texts[self.column][row])) for row in similar]
            return dict(
                [pair for pair in pairs if pair[0] != value and not {value, pair[0]} <= on_trial][-_SIMILAR_ROWS:]
            )

        column = self.cells.table.columns[self.column]
        question = ValueQuestion(
            f"What is its {column.name}?", _KINDS[column.type], known=known, alone=True, **SAMPLING
        )
        self.work = [(question, list(rows.values())) for rows in (self._trials, self._asked) if self._asked]

    def guesses(self) -> list[Guess]:
        if self.work and (trust := self._try_model()) >= self.min_confidence:
            votes = self.job.ask(*self.work[1])
            for row, vote in ((row, votes[text]) for row, text in self._asked.items() if text in votes):
                guess = self._guess(row, vote.answer, "model", trust * vote.share, "The model read it from the row.")
                if guess and (row not in self._found or guess.confidence > self._found[row].confidence):
                    self._found[row] = guess
        return sorted(self._found.values(), key=lambda guess: guess.row)

    def _try_model(self) -> float:
        """How often it is right on known cells when its samples all agree."""
        votes = self.job.ask(*self.work[0])
        firm = [(row, votes[text]) for row, text in self._trials.items() if text in votes and votes[text].share == 1]
        right = sum(same(self._typed(vote.answer)) == same(self.cells.rows[row][self.column]) for row, vote in firm)
        self.notes.append(
            f"Tried on {len(self._trials)} known cells of {self.cells.names[self.column]}, the model was sure of "
            f"{len(firm)} and right about {right} of those."
        )
        return (right + 1) / (len(firm) + 2)


def _added_columns(job: Job, cells: Cells, add: Mapping[str, str]) -> dict[str, tuple[ValueQuestion, list[str]]]:
    """A description that names columns sends only those, so rows that agree on them are asked about once."""
    if not isinstance(add, Mapping) or not all(
        isinstance(text, str) and text.strip() for text in [*add, *add.values()]
    ):
        raise SettingsError('Give each added column a name and a description: add={"country": "the city\'s country"}.')
    work = {}
    for name, description in add.items():
        job.need_model("Adding a column")
        if cells.table.column(name):
            raise InputError(f"{cells.table.name} already has a column {name!r}.")
        named = [each for each in cells.names if re.search(rf"(?<!\w){re.escape(each)}(?!\w)", description, re.I)]
        shown = cells.positions(named or cells.names)
        values = [cells.in_words(row, shown) for row in range(len(cells.rows))]
        work[name] = ValueQuestion(f"What is its {name} ({description})?", "any", alone=True, **SAMPLING), values
    return work


def _new_column(job: Job, name: str, question: ValueQuestion, values: list[str]) -> list[Guess]:
    """Nothing here can be tried on known cells, so confidence is only the samples' agreement, discounted by one."""
    votes = job.ask(question, [value for value in values if value])
    scale = question.samples / (question.samples + 1)
    guesses = [
        Guess(row, name, vote.answer, "model", round(scale * vote.share, 2), "The model read it from the row.")
        for row, value in enumerate(values, 1)
        if (vote := votes.get(value))
    ]
    numbers = [replace(guess, value=as_number(guess.value)) for guess in guesses]
    return guesses if any(guess.value is None for guess in numbers) else numbers


def _summary(name: str, empty: int, filled: list[Guess]) -> str:
    sources = [guess.source for guess in filled if guess.column == name]
    counts = f"{sources.count('table'):,} filled from the table, {sources.count('model'):,} by the model"
    return f"{name}: {counts}, {empty - len(sources):,} left empty."


def _new_table(cells: Cells, added: list[str], filled: list[Guess]) -> tuple[list[str], list[tuple[Any, ...]]]:
    names = [*cells.names, *added]
    marked = list(dict.fromkeys(guess.column for guess in filled))
    rows = [[*row, *[None] * (len(added) + 2 * len(marked))] for row in cells.rows]
    for guess in filled:
        row, mark = rows[guess.row - 1], len(names) + 2 * marked.index(guess.column)
        row[names.index(guess.column)], row[mark], row[mark + 1] = guess.value, guess.source, guess.confidence
    marks = [f"{name}_{mark}" for name in marked for mark in ("source", "confidence")]
    return unique([*names, *marks]), list(map(tuple, rows))
