"""Flag the cells that do not fit their column or their row."""

import statistics
from collections import Counter
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from rapidfuzz import distance, process

from tablellm.strategies.stages.mapping import ValueQuestion
from tablellm.tasks.cells import Cells, clip, read_cells
from tablellm.tasks.formulas import Formula, find_formulas
from tablellm.tasks.job import SAMPLING, Job
from tablellm.tasks.outcome import Outcome
from tablellm.tasks.relations import find_determinants
from tablellm.tasks.strays import Stray, find_strays, kind_of

_CLEAR, _FAINT = 4.0, 2.5  # of a stray's evidence; between them, the model is asked
_RARE = 0.05
_LEAST_CELLS = 20
_FAR = 20  # times the span of the rest of a column
_SHOWN_VALUES = 5
_QUESTION = "Which of the two columns does the value belong in? Give its letter."


class Flag(NamedTuple):
    row: int  # counting from 1
    column: str
    value: Any
    reason: str
    source: Literal["table", "model"]


Finding = tuple[int, int, str]  # a row, a column and the reason


def check(table: Any, **settings: Any) -> Outcome:
    """A report with a `Flag` for each suspect cell."""
    job, cells = Job(**settings), read_cells(table)
    formulas = find_formulas(cells)
    strays = [stray for stray in find_strays(cells.texts, _FAINT) if not _adds_up(stray, formulas)]
    found = list(_broken_formulas(formulas, cells))
    for column in range(len(cells.names)):
        found += [*_wrong_kind(cells, column), *_far_out(cells, column), *_misspelt(cells, column)]
    found += [_as_finding(cells, stray) for stray in strays if stray.evidence >= _CLEAR]
    found += _broken_dependencies(cells, {(row, column) for row, column, _ in found})
    flags = {(row, column): _flag(cells, row, column, reason, "table") for row, column, reason in reversed(found)}
    for stray in _confirmed(job, cells, [stray for stray in strays if (stray.row, stray.column) not in flags]):
        flags[stray.row, stray.column] = _flag(cells, *_as_finding(cells, stray), "model")
    summary = f"{len(flags):,} of {len(cells.rows) * len(cells.names):,} cells are flagged."
    return Outcome(list(Flag._fields), [flags[place] for place in sorted(flags)], [*cells.notes, summary], job.usage)


def _flag(cells: Cells, row: int, column: int, reason: str, source: Literal["table", "model"]) -> Flag:
    return Flag(row + 1, cells.names[column], cells.rows[row][column], reason, source)


def _as_finding(cells: Cells, stray: Stray) -> Finding:
    return stray.row, stray.column, f"It looks more like a value of {cells.names[stray.home]}."


def _adds_up(stray: Stray, formulas: list[Formula]) -> bool:
    with_it = (formula for formula in formulas if stray.column in formula.columns)
    return any(each.solve(stray.row, stray.column) is not None and not each.is_broken(stray.row) for each in with_it)


def _broken_formulas(formulas: list[Formula], cells: Cells) -> Iterator[Finding]:
    for formula in formulas:
        for row in filter(formula.is_broken, range(len(cells.rows))):
            result = formula.columns[0]
            yield row, result, f"Elsewhere, {formula}, which here gives {formula.solve(row, result):f}."


def _wrong_kind(cells: Cells, column: int) -> Iterator[Finding]:
    counts = Counter(filter(None, cells.texts[column]))
    odd = {text for text in counts if kind_of(text) != "number"}
    if 0 < sum(counts[text] for text in odd) <= _RARE * counts.total():
        reason = "It is not a number, and nearly all of its column is."
        yield from ((row, column, reason) for row, text in enumerate(cells.texts[column]) if text in odd)


def _far_out(cells: Cells, column: int) -> Iterator[Finding]:
    """Only a value that stands alone: in a long tail, as of incomes, the next largest is not far behind."""
    if not cells.table.columns[column].is_number:
        return
    numbers = {row: float(text) for row, text in enumerate(cells.texts[column]) if text}
    if len(numbers) < _LEAST_CELLS or len(distinct := sorted(set(numbers.values()))) < 4:
        return
    low, high = distinct[1], distinct[-2]
    reach = _FAR * (high - low)
    for row, number in numbers.items():
        if not low - reach <= number <= high + reach:
            yield (
                row,
                column,
                f"It is far from the rest of its column, whose median is {statistics.median(distinct):g}.",
            )


def _misspelt(cells: Cells, column: int) -> Iterator[Finding]:
    """A rare spelling one letter from a common one, in a column of a few repeated values."""
    counts = Counter(text for text in cells.texts[column] if len(text) > 3 and kind_of(text) == "text")
    common = {text.casefold(): text for text, count in reversed(counts.most_common(1_000)) if count >= 5}
    if sum(counts[text] for text in common.values()) < (1 - _RARE) * counts.total():
        return
    meant = {}
    for text in counts.keys() - common.values():
        near = process.extractOne(text.casefold(), list(common), scorer=distance.OSA.distance, score_cutoff=1)
        if near and counts[text] * 5 <= counts[common[near[0]]]:
            meant[text] = common[near[0]]
    for row, text in enumerate(cells.texts[column]):
        if text in meant:
            yield row, column, f'It is nearly "{meant[text]}", which {counts[meant[text]]:,} rows have.'


def _broken_dependencies(cells: Cells, flagged: set[tuple[int, int]]) -> Iterator[Finding]:
    """A row is flagged once, since either of two cells that disagree may be the wrong one."""
    rows = {row for row, _ in flagged}
    for found in find_determinants(cells):
        pairs = list(zip(cells.texts[found.source], cells.texts[found.target], strict=True))
        counts = Counter(pairs)
        for row, (source, target) in enumerate(pairs):
            usual, count = found.usual.get(source, (target, 0))
            if target and target != usual and count >= 5 * counts[source, target] ** 2 and row not in rows:
                rows.add(row)
                others = f'{count:,} other rows whose {cells.names[found.source]} is "{source}"'
                yield row, found.target, f'{others} have "{usual}".'


def _confirmed(job: Job, cells: Cells, strays: list[Stray]) -> list[Stray]:
    def column(index: int, but: str) -> str:
        shown = [clip(text, 40) for text in dict.fromkeys(cells.texts[index][:200]) if text not in ("", but)]
        return f"{cells.names[index]} ({', '.join(shown[:_SHOWN_VALUES])})"

    values = {}
    for stray in strays:
        text = cells.texts[stray.column][stray.row]
        first, second = (column(index, text) for index in sorted((stray.column, stray.home)))
        values[stray] = f"Value: {clip(text)} | A: {first} | B: {second}"
    choices = {value: ["A", "B"] for value in values.values()}
    votes = job.ask(ValueQuestion(_QUESTION, choices=choices, section="check", alone=True, **SAMPLING), list(choices))
    answers = {stray: vote.answer for stray, value in values.items() if (vote := votes.get(value)) and vote.share == 1}
    return [stray for stray, answer in answers.items() if answer == "AB"[stray.home > stray.column]]
