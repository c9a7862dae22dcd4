"""WikiTQ's tables, with some cells exchanged for those of other columns."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator

from tablellm.api import load
from tablellm.eval.benchmarks.wikitq import WikiTQ, read_grid
from tablellm.eval.tasks.trial import Scores, Trial, detection
from tablellm.tables.grid import Grid
from tablellm.tasks.check import check
from tablellm.tasks.strays import kind_of

_CELLS_A_PAIR = 50  # so about 4% of the cells are moved
_TRIES = 20

Place = tuple[int, int]


def run(trial: Trial) -> Scores:
    files = sorted({question.files[0] for question in WikiTQ(trial.folder, trial.split).questions()})
    true: set[tuple[int, Place]] = set()
    found: dict[str, set[tuple[int, Place]]] = defaultdict(set)
    for number, file in enumerate(trial.each(trial.sample(files))):
        grid, moved = swapped(read_grid(file), random.Random(f"{trial.seed}:{file.parent.name}/{file.name}"))
        true |= {(number, place) for place in moved}
        db = load(grid, keep_rows=True)
        for method, settings in trial.methods.items():
            report = check(db, **settings)
            trial.usage += report.usage
            found[method] |= {(number, (row - 1, grid.header.index(column))) for row, column, *_ in report.rows}
        found["type check"] |= {(number, place) for place in _by_type(grid)}
    return {method: detection(places, true) for method, places in found.items()}


def swapped(grid: Grid, chance: random.Random) -> tuple[Grid, set[Place]]:
    """Each pair is two differing cells of different columns, in any rows. Neither value stays behind where it was."""
    rows = [list(row) for row in grid.rows if any(map(str.strip, row))]
    places = [(row, column) for row, cells in enumerate(rows) for column, cell in enumerate(cells) if cell.strip()]
    moved: set[Place] = set()
    for _ in range(max(1, len(places) // _CELLS_A_PAIR)):
        for (a, b), (c, d) in (chance.sample(places, 2) for _ in range(_TRIES)):
            if b != d and rows[a][b] != rows[c][d] and not moved & {(a, b), (c, d)}:
                rows[a][b], rows[c][d] = rows[c][d], rows[a][b]
                moved |= {(a, b), (c, d)}
                break
    header = [f"{' '.join(name.split())} ({index})".strip() for index, name in enumerate(grid.header, 1)]
    return Grid(header, rows, grid.caption), moved


def _by_type(grid: Grid) -> Iterator[Place]:
    """Cells that are not of the kind (number, figures, text or mixed) that four fifths of their column is."""
    for column, cells in enumerate(zip(*grid.rows, strict=False)):
        kinds = {row: kind_of(cell.strip()) for row, cell in enumerate(cells) if cell.strip()}
        for usual, count in Counter(kinds.values()).most_common(1):
            yield from ((row, column) for row, kind in kinds.items() if kind != usual and count >= 0.8 * len(kinds))
