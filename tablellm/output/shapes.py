"""Pick a chart from the shape of a result."""

import datetime
import math
import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from tablellm.engines.base import Result
from tablellm.errors import InputError
from tablellm.output.chart import KINDS, Chart, Kind
from tablellm.output.text import is_number, printable, show_cell, unique

MOST_BARS, MOST_SERIES = 30, 8
_BINS, _LABEL_LENGTH = 12, 32
_PERIOD_NAME = re.compile(r"(?i)^(year|month|quarter|week|day|hour|season|extract)\b|_(year|month)$")
_FIGURE_NAME = re.compile(r"(?i)(^|[\W_])(per|avg|average|mean|sum|total|count)([\W_]|$)")
_ID_NAME = re.compile(r"(?i:(^|[_ ])(id|code|zip)$)|[a-z]I[Dd]$")


@dataclass(frozen=True)
class _Column:
    name: str
    cells: list[Any]

    @property
    def holds_numbers(self) -> bool:
        return all(is_number(cell) for cell in self.cells if cell is not None)

    @property
    def is_time(self) -> bool:
        if self.holds_numbers:
            return bool(_PERIOD_NAME.search(self.name)) and not _FIGURE_NAME.search(self.name)
        return all(_as_date(cell) for cell in self.cells if cell is not None)

    @property
    def is_measure(self) -> bool:
        return self.holds_numbers and not self.is_time and not _ID_NAME.search(self.name)

    @property
    def numbers(self) -> list[float | None]:
        return [float(cell) if cell is not None and math.isfinite(cell) else None for cell in self.cells]


def choose_chart(result: Result, title: str, kind: str | None = None) -> Chart:
    if kind is not None and kind not in KINDS:
        raise InputError(f"There is no {kind!r} chart. Use {', '.join(KINDS)}.")
    if result.truncated:
        raise InputError("The result was cut short, so a chart of it would mislead. Group or filter it first.")
    names = unique([_label(name) for name in result.columns])
    columns = [_Column(name, [row[index] for row in result.rows]) for index, name in enumerate(names)]
    columns = [column for column in columns if any(cell is not None for cell in column.cells)]
    if not columns or len(columns) == len(result.rows) == 1:
        raise InputError("There is too little to plot: a chart needs more than one value.")
    chart = _choose(_with_months_joined(columns), kind)
    if all(value is None for values in chart.series.values() for value in values):
        raise InputError("There are no finite numbers to plot.")
    return replace(chart, title=_label(title, 90))


def _with_months_joined(columns: list[_Column]) -> list[_Column]:
    """A column of years and one of month numbers are one axis."""
    periods = [column for column in columns if column.is_time and column.holds_numbers and None not in column.cells]
    year, month = ([column for column in periods if word in column.name.lower()] for word in ("year", "month"))
    if len(year) != 1 or len(month) != 1 or year == month:
        return columns
    cells = [f"{y:.0f}-{m:02.0f}" for y, m in zip(year[0].cells, month[0].cells, strict=True)]
    return [_Column("month", cells), *(column for column in columns if column not in year + month)]


def _choose(columns: list[_Column], kind: Kind | None) -> Chart:
    measures = [column for column in columns if column.is_measure]
    keys = sorted((column for column in columns if not column.is_measure), key=lambda column: not column.is_time)
    if not measures:
        counts = Counter(keys[0].cells).most_common()
        key, count = _Column(keys[0].name, [cell for cell, _ in counts]), _Column("rows", [n for _, n in counts])
        return _choose([key, count], kind)
    if kind == "histogram" or len(columns) == 1:
        return _histogram(measures[-1])
    if not keys and len(measures[0].cells) == 1:
        values = _Column("value", [column.cells[0] for column in measures])
        return _along("bar", _Column("", [column.name for column in measures]), None, [values])
    if len(measures) > 1 and (kind == "scatter" or not keys):
        x = measures[0]
        is_grouped = len(set(x.cells)) == len(x.cells) <= MOST_BARS and all(isinstance(c, int) for c in x.cells)
        return _along(kind or ("bar" if is_grouped else "scatter"), x, None, measures[1:])
    x, *others = keys
    if kind in ("line", "scatter") and not x.is_time and not x.holds_numbers:
        raise InputError(f"A {kind} chart needs dates or numbers along the bottom, but {x.name} holds labels.")
    repeats = len(set(map(show_cell, x.cells))) < len(x.cells)
    split = others[0] if repeats and len(others) == 1 else None
    return _along(kind or ("line" if x.is_time and len(set(x.cells)) > 2 else "bar"), x, split, measures)


def _along(kind: Kind, x: _Column, split: _Column | None, measures: list[_Column]) -> Chart:
    notes = []
    sizes = [max((abs(value) for value in each.numbers if value), default=0) for each in measures]
    if len(measures) > 1 and (split or max(sizes) > 20 * min(sizes)):  # on one axis, the small ones would vanish
        notes.append(f"Only {measures[-1].name} is drawn.")
        measures = measures[-1:]
    places: list[Any] = [
        show_cell(cell) or "(blank)" if kind == "bar" else _as_date(cell) or _as_number(cell) for cell in x.cells
    ]
    series = {measure.name: measure.numbers for measure in measures}
    if split:
        places, series = _spread(places, [_label(cell) for cell in split.cells], measures[0].numbers, x.is_time)
    if len(series) > MOST_SERIES:
        notes.append(f"Only the {MOST_SERIES} largest of {len(series):,} series are drawn.")
        largest = sorted(series, key=lambda name: -sum(abs(value or 0) for value in series[name]))
        series = {name: series[name] for name in largest[:MOST_SERIES]}
    if kind == "bar":
        order = list(range(min(len(places), MOST_BARS)))
        notes += [f"Only the first {MOST_BARS} of {len(places):,} bars are drawn."] * (len(places) > MOST_BARS)
    else:
        order = [index for _, index in sorted((place, i) for i, place in enumerate(places) if place is not None)]
        notes += [f"Rows with no {x.name} are left out."] * (len(order) < len(places))
        if kind == "line" and len({places[index] for index in order}) < len(order):
            kind = "scatter"  # several values at one time make no line
    shown = [_label(places[index]) if kind == "bar" else places[index] for index in order]
    series = {name: [values[index] for index in order] for name, values in series.items()}
    return Chart(kind, "", x.name, measures[0].name if len(measures) == 1 else "", shown, series, notes)


def _spread(
    places: list[Any], names: list[str], values: list[float | None], is_time: bool
) -> tuple[list[Any], dict[str, list[float | None]]]:
    """One series a name. Rows that share a place and a name stay apart: adding them up might be wrong."""
    seen: Counter[tuple[Any, str]] = Counter()
    slots: dict[tuple[Any, int], dict[str, float | None]] = {}
    for place, name, value in zip(places, names, values, strict=True):
        slots.setdefault((place, seen[place, name]), {})[name] = value
        seen[place, name] += 1
    keys = sorted(slots, key=lambda key: str(key[0]).zfill(4)) if is_time else list(slots)
    return [key[0] for key in keys], {name: [slots[key].get(name) for key in keys] for name in sorted(set(names))}


def _histogram(column: _Column) -> Chart:
    import numpy

    counts, edges = numpy.histogram([value for value in column.numbers if value is not None], _BINS)
    labels = [f"{short_number(low)} to {short_number(high)}" for low, high in pairwise(edges)]
    return Chart("histogram", "", column.name, "rows", labels, {"rows": [float(count) for count in counts]})


def short_number(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"


def _as_number(cell: Any) -> float | None:
    return float(cell) if is_number(cell) and math.isfinite(cell) else None


def _as_date(cell: Any) -> datetime.datetime | None:
    text = show_cell(cell)
    if is_number(cell) or not re.match(r"\d{4}($|-\d\d)", text):
        return None
    try:
        return datetime.datetime.fromisoformat(text + "-01-01"[len(text) - 4 :]).replace(tzinfo=None)
    except ValueError:
        return None


def _label(cell: Any, length: int = _LABEL_LENGTH) -> str:
    text = printable(" ".join(show_cell(cell).split())) or "(blank)"
    return text if len(text) <= length else f"{text[: length * 2 // 3]}…{text[-length // 4 :]}"
