"""Draw a chart with Matplotlib. No window opens, and pyplot's state is left alone."""

import datetime
import io
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from tablellm.output.chart import Chart
from tablellm.output.html import escape, table_html
from tablellm.output.shapes import short_number

_STYLE: Any = {
    "text.parse_math": False,  # "$5 to $9" is not mathematics
    "text.usetex": False,
    "svg.fonttype": "none",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.alpha": 0.3,
}
_PAGE = """<!doctype html>
<html><head><meta charset="utf-8"><title>{title}</title>
<style>body{{font:14px sans-serif;margin:2em}}svg{{max-width:100%;height:auto}}td,th{{padding:2px 12px}}</style>
</head><body>{svg}{table}</body></html>
"""


def render(chart: Chart, suffix: str) -> bytes:
    buffer = io.BytesIO()
    with matplotlib.rc_context(_STYLE):
        draw(chart).savefig(buffer, format="png" if suffix == ".png" else "svg", dpi=120)
    if suffix != ".html":
        return buffer.getvalue()
    svg = buffer.getvalue().decode()
    table = table_html([chart.x_label, *chart.series], list(zip(chart.x, *chart.series.values(), strict=True)))
    return _PAGE.format(title=escape(chart.title), svg=svg[svg.index("<svg") :], table=table).encode()


def draw(chart: Chart) -> Figure:
    has_bars = chart.kind in ("bar", "histogram")
    height = min(max(1.5 + 0.16 * len(chart.x) * (len(chart.series) + 1), 3), 14) if has_bars else 4.5
    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(8, height), layout="constrained")
        axes = figure.subplots()
        drawn = _bars(axes, chart) if has_bars else _points(axes, chart)
        (axes.xaxis if has_bars else axes.yaxis).set_major_formatter(FuncFormatter(lambda n, _: short_number(n)))
        figure.suptitle(chart.title, x=0.01, ha="left", fontweight="bold", fontsize=11)
        if len(drawn) > 1:
            axes.legend(drawn, list(chart.series), frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
        if chart.notes:
            figure.supxlabel(" ".join(chart.notes), fontsize=8, color="gray")
    return figure


def _bars(axes: Axes, chart: Chart) -> list[Any]:
    thickness = (0.95 if chart.kind == "histogram" else 0.8) / len(chart.series)
    drawn = []
    for index, values in enumerate(chart.series.values()):
        shift = (index - (len(chart.series) - 1) / 2) * thickness
        drawn.append(axes.barh([place + shift for place in range(len(values))], [v or 0 for v in values], thickness))
        axes.bar_label(drawn[-1], ["" if v is None else short_number(v) for v in values], padding=3, fontsize=8)
    axes.set_yticks(range(len(chart.x)), chart.x)
    axes.invert_yaxis()
    axes.margins(x=0.1, y=0.02)
    axes.grid(axis="x")
    axes.set(xlabel=chart.y_label, ylabel=chart.x_label)
    return drawn


def _points(axes: Axes, chart: Chart) -> list[Any]:
    is_line = chart.kind == "line"
    drawn = []
    for values in chart.series.values():
        heights = [float("nan") if value is None else value for value in values]
        marker = "" if is_line and len(values) > 100 and None not in values else "o"
        drawn += axes.plot(chart.x, heights, linestyle="-" if is_line else "", marker=marker, markersize=4)
    if isinstance(chart.x[0], datetime.date):
        locator = AutoDateLocator()  # type: ignore[no-untyped-call]
        axes.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    elif all(place.is_integer() for place in chart.x):
        axes.xaxis.set(major_locator=MaxNLocator(integer=True), major_formatter="{x:.0f}")
    axes.grid(axis="y")
    axes.set(xlabel=chart.x_label, ylabel=chart.y_label)
    return drawn
