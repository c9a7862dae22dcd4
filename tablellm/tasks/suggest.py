"""Have the model propose further columns or rows for a table."""

import json
from typing import Any

from tablellm.errors import SettingsError
from tablellm.strategies.stages.mapping import ValueQuestion
from tablellm.tasks.cells import Cells, clip, read_cells
from tablellm.tasks.job import Job, same
from tablellm.tasks.outcome import Outcome

_SAMPLE_ROWS, _SHOWN_ROWS = 2_000, 25
_SAMPLES = 12
_TEMPERATURE = 0.9
_MOST = 20


def suggest(table: Any, what: str = "columns", count: int = 5, **settings: Any) -> Outcome:
    """Names of columns that the table lacks, or subjects of rows. Confidence is the share of samples that gave each."""
    if what not in ("columns", "rows") or not isinstance(count, int) or not 1 <= count <= _MOST:
        raise SettingsError(f'Suggest "columns" or "rows", and from 1 to {_MOST} of them.')
    job, cells = Job(**settings), read_cells(table, _SAMPLE_ROWS)
    job.need_model("Suggesting")
    subject = _subject(cells)
    subjects = list(dict.fromkeys(filter(None, cells.texts[subject])))
    shown = ", ".join(clip(text, 40) for text in subjects[:_SHOWN_ROWS])
    about = f"{clip(cells.table.caption or cells.table.name)}. Columns: {', '.join(cells.names[:40])}."
    value = f"{about} {cells.names[subject]}: {shown}"
    wanted = "column would be worth adding" if what == "columns" else f"{json.dumps(cells.names[subject])} belongs"
    question = ValueQuestion(
        f"What other {wanted} {'to' if what == 'columns' else 'in'} this table? Name one that it does not have.",
        section=f"more-{what}",
        samples=max(_SAMPLES, 2 * count),
        temperature=_TEMPERATURE,
        alone=True,
    )
    has = set(map(same, cells.names if what == "columns" else subjects))
    votes = [vote for vote in job.ask_for_all(question, [value]).get(value, []) if same(vote.answer) not in has]
    if what == "rows":
        votes = [vote for vote in votes if not cells.holds(subject, vote.answer)]
    rows = [(vote.answer, "model", round(vote.share, 2)) for vote in votes[:count]]
    notes = ["The model made these up; the table does not show them." if rows else "The model suggested nothing new."]
    name = "column" if what == "columns" else cells.names[subject]
    return Outcome([name, "source", "confidence"], list(rows), notes, job.usage)


def _subject(cells: Cells) -> int:
    """What the rows are about: the first of the text columns with the most distinct values."""
    columns = cells.table.columns
    return max(range(len(columns)), key=lambda index: (columns[index].type == "text", len(set(cells.texts[index]))))
