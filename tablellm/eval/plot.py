"""Lay out accuracy against tokens. Positions are shares of the plot, from its lower left corner."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Ticks = list[tuple[float, str]]


@dataclass(frozen=True)
class Point:
    run: int  # its place among the runs
    x: float | None  # None for scored predictions, whose tokens are unknown
    y: float
    low: float
    high: float


@dataclass(frozen=True)
class Plot:
    points: list[Point]
    x_ticks: Ticks
    y_ticks: Ticks
    is_logarithmic: bool


def lay_out(runs: list[dict[str, Any]]) -> Plot:
    tokens = [run["per_question"] and run["per_question"]["tokens"] for run in runs]
    known = [count for count in tokens if count is not None] or [0]
    is_logarithmic = 0 < 10 * min(known) < max(known)
    place, marks = _logarithmic(min(known), max(known)) if is_logarithmic else _linear(max(known))
    bottom: int = math.floor(10 * min(run["interval"][0] for run in runs))
    top: int = math.ceil(10 * max(run["interval"][1] for run in runs))

    def height(share: float) -> float:
        return (10 * share - bottom) / (top - bottom)

    points = [
        Point(number, None if count is None else place(count), *map(height, (run["accuracy"], *run["interval"])))
        for number, (run, count) in enumerate(zip(runs, tokens, strict=True))
    ]
    y_ticks = [(height(tenth / 10), f"{10 * tenth}%") for tenth in range(bottom, top + 1)]
    return Plot(points, [(place(mark), f"{mark:,.0f}") for mark in marks], y_ticks, is_logarithmic)


def _linear(most: float) -> tuple[Callable[[float], float], list[float]]:
    step = next(digit * 10**power for power in range(20) for digit in (1, 2, 5) if 6 * digit * 10**power > most)
    marks = [float(step * number) for number in range(int(most // step) + 2)]
    return lambda count: count / marks[-1], marks


def _logarithmic(least: float, most: float) -> tuple[Callable[[float], float], list[float]]:
    low, high = math.floor(math.log10(least)), math.ceil(math.log10(most))
    return lambda count: (math.log10(count) - low) / (high - low), [10.0**power for power in range(low, high + 1)]
