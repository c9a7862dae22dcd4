"""Choose a reading for each column of text."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from tablellm.errors import InputError
from tablellm.tables.options import ReadOptions
from tablellm.tables.types.dates import read_dates
from tablellm.tables.types.missing import is_marker
from tablellm.tables.types.numbers import read_numbers
from tablellm.tables.types.reading import Habits, Reading, shown, text_list
from tablellm.tables.types.text import read_text

_ACCOUNTING_ZERO = re.compile(r"[$€£] *[-–—]")  # how spreadsheets show 0 in their accounting format


@dataclass
class Sample:
    """What has been seen of one column."""

    name: str
    cell: str  # how SQL names it
    counts: Counter[str]
    refuted: list[str] = field(default_factory=list)  # cells that only look typed, such as 30 February


def choose_readings(samples: list[Sample], habits: Habits, options: ReadOptions) -> list[Reading]:
    """A column that is ambiguous by itself follows the columns that are not."""
    readings = [_choose(sample, habits, options) for sample in samples]
    learned = shared_habits(readings, habits)
    if learned == habits:
        return readings
    return [
        _choose(sample, learned, options) if reading.doubt else reading
        for sample, reading in zip(samples, readings, strict=True)
    ]


def shared_habits(readings: Iterable[Reading], habits: Habits) -> Habits:
    shown_habits = [reading.shows for reading in readings]
    marks = {each.decimal for each in shown_habits} - {None}
    orders = {each.day_first for each in shown_habits} - {None}
    if habits.decimal is None and len(marks) == 1:
        habits = replace(habits, decimal=marks.pop())
    if habits.day_first is None and len(orders) == 1:
        habits = replace(habits, day_first=orders.pop())
    return habits


def _choose(sample: Sample, habits: Habits, options: ReadOptions) -> Reading:
    wanted = options.type_of(sample.name)
    if wanted == "text":
        return Reading("text", sample.cell)
    if not sample.counts:
        return Reading("text", "NULL::VARCHAR")
    missing = [text for text in sample.counts if text in options.missing or is_marker(text)]
    values = [text for text in sample.counts if text not in missing]
    reading = _typed(sample, values, habits, wanted) if values and not sample.refuted else None
    if reading:
        zeros = [text for text in missing if _ACCOUNTING_ZERO.fullmatch(text) and text not in options.missing]
        if zeros and reading.type in ("integer", "decimal"):
            missing = [text for text in missing if text not in zeros]
            value = f"CASE WHEN {sample.cell} IN ({text_list(zeros)}) THEN 0 ELSE {reading.value} END"
            reading = replace(reading, value=value, notes=(*reading.notes, f"{shown(zeros)} read as 0"))
        reading = replace(reading, missing=tuple(missing), doubt=reading.doubt or _sentinel_doubt(sample, values))
    elif wanted and values:
        odd = sample.refuted or [text for text in values if not _typed(sample, [text], habits, wanted)] or values
        raise InputError(f'"{sample.name}" cannot be read as {wanted}s: it holds {shown(odd)}. See --missing.')
    else:
        reading = read_text(sample.name, sample.cell, sample.counts, options.missing, sample.refuted)
    if reading.missing:
        return replace(reading, notes=(*reading.notes, f"{shown(reading.missing)} read as missing"))
    return reading


def _sentinel_doubt(sample: Sample, values: list[str]) -> str | None:
    """Instruments write -999 for a missing reading, but it can be a real amount too."""
    low = [value for value in values if re.match(r"-(9[0-9]|[0-9]{3})", value)]
    if len(low) != 1 or sample.counts[low[0]] < 2 or not re.fullmatch(r"-99(9+(\.0+)?|9*\.9+)", low[0]):
        return None
    return f'{low[0]} in "{sample.name}" was kept as a number. If it means "no value", give --missing={low[0]}.'


def _typed(sample: Sample, values: list[str], habits: Habits, wanted: str | None) -> Reading | None:
    if not wanted and all(value.lower() in ("true", "false") for value in values):
        return Reading("boolean", f"CASE lower({sample.cell}) WHEN 'true' THEN true WHEN 'false' THEN false END")
    for kind, read in (("date", read_dates), ("number", read_numbers)):
        if wanted in (None, kind) and (reading := read(sample.name, sample.cell, values, habits, wanted == kind)):
            return reading
    return None
