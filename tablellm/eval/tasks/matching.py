"""Fodors's restaurants linked to Zagat's by name and address. The hidden phone number is the truth, a little noisy."""

import re

from tablellm.api import load
from tablellm.eval.tasks.trial import Scores, Trial, detection
from tablellm.sql.names import words
from tablellm.tables.grid import Grid
from tablellm.tasks.match import match

_SHOWN = ["name", "address"]
_LEAST_OVERLAP = 0.5


def run(trial: Trial) -> Scores:
    """The split test is every row, as the literature reports; train is every other row."""
    (mentions, our_phones), (records, their_phones) = (_read(trial, name) for name in ("fodors.csv", "zagats.csv"))
    rows = trial.sample(range(0, len(mentions), 2 if trial.split == "train" else 1))
    ours, theirs = (load(Grid(_SHOWN, each), keep_rows=True) for each in ([mentions[row] for row in rows], records))
    links: dict[str, list[int | None]] = {}
    for method, settings in trial.each(list(trial.methods.items())):
        matched = match(ours, theirs, _SHOWN, **settings)
        trial.usage += matched.usage
        links[method] = [link.row - 1 if link and link.row else None for link in matched.links]
    bags = [set(words(" ".join(record))) for record in records]
    links["token overlap"] = [_by_overlap(set(words(" ".join(mentions[row]))), bags) for row in rows]
    true = {(row, our_phones[row]) for row in rows if our_phones[row] in their_phones}
    return {
        method: detection(
            {(row, their_phones[to]) for row, to in zip(rows, found, strict=True) if to is not None}, true
        )
        for method, found in links.items()
    }


def _read(trial: Trial, name: str) -> tuple[list[list[str]], list[str]]:
    grid = trial.grid(name)
    shown = [[row[grid.header.index(column)] for column in _SHOWN] for row in grid.rows]
    return shown, [re.sub(r"\D", "", row[grid.header.index("phone")])[:10] for row in grid.rows]


def _by_overlap(mention: set[str], bags: list[set[str]]) -> int | None:
    overlap, row = max((len(mention & bag) / len(mention | bag), row) for row, bag in enumerate(bags))
    return row if overlap >= _LEAST_OVERLAP else None
