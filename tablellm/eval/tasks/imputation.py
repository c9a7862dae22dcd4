"""Masked cells: the manufacturers of products, and the cities of restaurants."""

import random
import re
from collections import Counter, defaultdict
from typing import Any, NamedTuple

from tablellm.api import load
from tablellm.eval.tasks.trial import Scores, Trial, accuracy
from tablellm.tables.grid import Grid
from tablellm.tasks.fill import fill
from tablellm.tasks.job import same

# The file, its masked column, and the column and pattern of a simple lookup.
_TABLES = [
    ("Buy.csv", "manufacturer", "name", r"\S+"),
    ("fodors.csv", "city", "phone", r"\d{3}"),
    ("zagats.csv", "city", "phone", r"\d{3}"),
]
_FOLDS = 5  # a fifth of the cells are masked at a time
_SPLITS = {"test": (0, 1), "train": (2, 3, 4)}
_LOOKUP = "simple lookup"


class _Cell(NamedTuple):
    file: str
    right: bool
    filled: bool
    lookup_right: bool


def run(trial: Trial) -> Scores:
    cells: dict[str, list[_Cell]] = defaultdict(list)
    for (file, target, *clue), fold in trial.each(
        [(table, fold) for table in _TABLES for fold in _SPLITS[trial.split]]
    ):
        grid = trial.grid(file)
        column = grid.header.index(target)
        known = [index for index, row in enumerate(grid.rows) if row[column].strip()]
        masked = trial.sample(sorted(random.Random(0).sample(known, len(known))[fold::_FOLDS]))
        rows = [list(row) for row in grid.rows]
        for index in masked:
            rows[index][column] = ""
        gold = {index: same(grid.rows[index][column]) for index in masked}
        looked_up = _look_up(rows, column, grid.header.index(clue[0]), clue[1])
        lookup_right = {index: looked_up[index] == gold[index] for index in masked}
        db = load(Grid(grid.header, rows), keep_rows=True)
        for method, settings in trial.methods.items():
            result = fill(db, target, **settings)
            trial.usage += result.usage
            guesses = {guess.row - 1: same(guess.value) for guess in result.filled + result.doubtful}
            filled = {guess.row - 1 for guess in result.filled}
            cells[method] += [_Cell(file, guesses.get(i) == gold[i], i in filled, lookup_right[i]) for i in masked]
        cells[_LOOKUP] += [_Cell(file, right, True, right) for right in lookup_right.values()]
    return {method: _figures(found) for method, found in cells.items()}


def _look_up(rows: list[list[str]], column: int, clue: int, pattern: str) -> list[str]:
    """The commonest value among rows with the same clue; failing that, the clue itself."""
    clues = [same(found[0]) if (found := re.search(pattern, row[clue])) else "" for row in rows]
    seen: dict[str, Counter[str]] = defaultdict(Counter)
    for each, row in zip(clues, rows, strict=True):
        if row[column]:
            seen[each][same(row[column])] += 1
    return [seen[each].most_common(1)[0][0] if seen[each] else each for each in clues]


def _figures(cells: list[_Cell]) -> dict[str, Any]:
    """The best guess is scored, whether or not it was sure enough to be written."""
    parts = {file: [cell.right for cell in cells if cell.file == file] for file, *_ in _TABLES}
    parts["cells that were filled"] = [cell.right for cell in cells if cell.filled]
    parts["the lookup's misses"] = [cell.right for cell in cells if not cell.lookup_right]
    parts["the lookup's misses, filled"] = [cell.right and cell.filled for cell in cells if not cell.lookup_right]
    return accuracy([cell.right for cell in cells]) | {"parts": {name: accuracy(part) for name, part in parts.items()}}
