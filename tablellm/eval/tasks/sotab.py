"""Column types on SOTAB's 32 labels, from five rows a table and no headers."""

from tablellm.api import load
from tablellm.eval.benchmarks.base import read_json_lines
from tablellm.eval.tasks.trial import Scores, Trial, accuracy
from tablellm.tables.grid import Grid
from tablellm.tasks.cells import read_cells
from tablellm.tasks.column_types import type_columns
from tablellm.tasks.job import Job


def run(trial: Trial) -> Scores:
    splits = {name: read_json_lines(trial.folder / f"cta-{name}-table-wise.jsonl") for name in ("train", trial.split)}
    labels = sorted({label for table in splits["train"].values() for label in table["labels"]})
    verdicts: dict[str, list[bool]] = {method: [] for method in trial.methods}
    for table in trial.each(trial.sample(list(splits[trial.split].values()))):
        grid = _grid(table["table"])
        cells = read_cells(load(grid, keep_rows=True))
        for method, settings in trial.methods.items():
            job = Job(**settings)
            found = dict(zip(cells.names, type_columns(job, cells, labels), strict=True))
            trial.usage += job.usage
            gold = zip(grid.header, table["labels"], strict=False)
            verdicts[method] += [name in found and found[name].label == label for name, label in gold]
    return {method: accuracy(found) for method, found in verdicts.items()}


def _grid(text: str) -> Grid:
    header, *rows = ([cell.strip() for cell in line.split("||")[:-1]] for line in text.strip().split("\n"))
    padded = ((row + [""] * len(header))[: len(header)] for row in rows)
    return Grid(header, [["" if cell == "NONE" else cell for cell in row] for row in padded])
