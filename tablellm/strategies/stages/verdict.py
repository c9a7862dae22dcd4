"""Turn an answer about a claim into a verdict."""

from dataclasses import replace

from tablellm.answer import Answer
from tablellm.strategies.stages.replies import as_truth


def with_verdict(answer: Answer, holds: bool | None) -> Answer:
    """Only a sure answer supports or refutes. Any other still gives its best two-way guess."""
    if holds is None or answer.status != "answered":
        status = "unsure" if answer.status == "answered" else answer.status
        return replace(answer, status=status, verdict="not_enough_info", likely_true=bool(holds))
    return replace(answer, verdict="supported" if holds else "refuted", likely_true=holds)


def truth_of(answer: Answer) -> bool | None:
    """The truth value that a query returned in every row, if it did."""
    truths = {_truth(cell) for row in answer.rows for cell in row}
    if len(truths) == 1 and None not in truths:
        return truths.pop()
    if answer.rows:
        answer.notes.insert(0, "The query did not return true or false.")
    return None


def _truth(cell: object) -> bool | None:
    if isinstance(cell, str):
        return as_truth(cell) if cell.isalpha() else None
    return bool(cell) if cell in (0, 1) else None
