"""Draw a chart in the terminal: bars in blocks, lines and points in Braille dots."""

import datetime
from itertools import pairwise
from typing import Any

from rich.bar import Bar
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from tablellm.cli.render import console, plain
from tablellm.output.chart import Chart
from tablellm.output.shapes import short_number

_COLOURS = ("blue", "yellow", "green", "red", "magenta", "cyan", "white", "bright_black")
_DOTS = ((0x01, 0x08), (0x02, 0x10), (0x04, 0x20), (0x40, 0x80))  # a Braille character's bits, by row and column
_HEIGHT, _WIDEST = 13, 100


def print_chart(chart: Chart) -> None:
    out = console()
    width = min(out.width, _WIDEST)
    out.print(plain(f"{chart.y_label or 'values'} by {chart.x_label}" if chart.x_label else chart.title, "bold"))
    if chart.kind in ("bar", "histogram"):
        out.print(_bars(chart), width=width)
    else:
        out.print(_points(chart, width), no_wrap=True)
        if len(chart.series) > 1:
            out.print(Text("  ").join(map(plain, (f"■ {name}" for name in chart.series), _COLOURS)))
    for note in chart.notes:
        out.print(plain(note, "dim"))


def _bars(chart: Chart) -> RenderableType:
    every = [0.0, *(value for values in chart.series.values() for value in values if value is not None)]
    low, high = min(every), max(every)
    grid = Table.grid(padding=(0, 1), expand=True)
    for options in ({}, {}, {"justify": "right"}, {"ratio": 1}):
        grid.add_column(no_wrap=True, **options)
    for index, label in enumerate(chart.x):
        for (name, values), colour in zip(chart.series.items(), _COLOURS, strict=False):
            if (value := values[index]) is not None:
                bar = Bar(high - low or 1, min(value, 0) - low, max(value, 0) - low, color=colour)
                grid.add_row(
                    plain(label), plain(name if len(chart.series) > 1 else "", colour), short_number(value), bar
                )
                label = ""
    return grid


def _points(chart: Chart, width: int) -> RenderableType:
    every = [value for values in chart.series.values() for value in values if value is not None]
    low, high = min(every), max(every)
    ticks = {row: short_number(high - (high - low) * row / (_HEIGHT - 1)) for row in range(0, _HEIGHT, 3)}
    margin = max(map(len, ticks.values()))
    columns = max(width - margin - 3, 10)
    first, last = chart.x[0], chart.x[-1]
    cells: dict[tuple[int, int], tuple[int, str]] = {}
    for values, colour in zip(chart.series.values(), _COLOURS, strict=False):
        points = [
            None
            if y is None
            else (_share(x, first, last) * (columns * 2 - 1), _share(y, high, low) * (_HEIGHT * 4 - 1))
            for x, y in zip(chart.x, values, strict=True)
        ]
        for x, y in _dots(points, joined=chart.kind == "line"):
            cells[y // 4, x // 2] = cells.get((y // 4, x // 2), (0, ""))[0] | _DOTS[y % 4][x % 2], colour
    text = Text()
    for row in range(_HEIGHT):
        text.append(f"{ticks.get(row, ''):>{margin}} {'┤' if row in ticks else '│'}", "dim")
        for bits, colour in (cells.get((row, column), (0, "")) for column in range(columns)):
            text.append(chr(0x2800 + bits) if bits else " ", colour)
        text.append("\n")
    start, end = _tick(first, chart.x), _tick(last, chart.x)
    text.append(f"{'':>{margin}} └{'─' * columns}\n{'':>{margin}}  {start}{end:>{max(columns - len(start), 1)}}", "dim")
    return text


def _share(value: Any, start: Any, end: Any) -> float:
    return float((value - start) / (end - start)) if end != start else 0.5


def _dots(points: list[tuple[float, float] | None], joined: bool) -> set[tuple[int, int]]:
    dots = {(round(point[0]), round(point[1])) for point in points if point}
    for start, end in pairwise(points) if joined else ():
        if start and end:
            across, down = end[0] - start[0], end[1] - start[1]
            steps = int(max(abs(across), abs(down))) + 1
            dots |= {(round(start[0] + across * n / steps), round(start[1] + down * n / steps)) for n in range(steps)}
    return dots


def _tick(place: Any, places: list[Any]) -> str:
    if not isinstance(place, datetime.datetime):
        return f"{place:.10g}"
    if any(each.time() != datetime.time() for each in places):
        return f"{place:%Y-%m-%d %H:%M}"
    return f"{place:%Y-%m}" if all(each.day == 1 for each in places) else f"{place:%Y-%m-%d}"
