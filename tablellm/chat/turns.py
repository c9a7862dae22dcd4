"""Ask a question after others."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace

from tablellm.answer import Answer
from tablellm.grounding.schema import ground
from tablellm.pipeline import Pipeline
from tablellm.strategies import auto
from tablellm.strategies.follow_ups.detect import is_follow_up
from tablellm.strategies.run import Run, Turn

# These bound the prompt, however long the chat.
EARLIER_TURNS = 3
_QUESTION_LENGTH = 400
_ROWS, _COLUMNS, _CELL_LENGTH = 5, 4, 30


def to_turn(answer: Answer) -> Turn:
    lines = [", ".join(str(cell)[:_CELL_LENGTH] for cell in row[:_COLUMNS]) for row in answer.rows[:_ROWS]]
    result = "; ".join([*lines, "..."] if len(answer.rows) > _ROWS else lines) or "no rows"
    sql, written = (answer.sql, answer.written) if answer.columns else (None, None)
    return Turn(answer.question[:_QUESTION_LENGTH], sql, written, result, answer.status == "answered")


def after(earlier: Sequence[Turn], pipeline: Pipeline) -> Pipeline:
    """The same pipeline, model and meter, for a question that comes after these turns."""

    def strategy(run: Run) -> Answer:
        run.earlier = tuple(earlier[-EARLIER_TURNS:])
        asked = run.question
        if pipeline.strategy is not auto.ask:
            run.question = _spelled_out(run)
        try:
            return replace(pipeline.strategy(run), question=asked)
        finally:
            run.question = asked

    following = copy(pipeline)
    following.strategy = strategy
    return following


def _spelled_out(run: Run) -> str:
    """The published methods take one question, so a follow-up brings those of its topic along."""
    questions = [run.question]
    for turn in reversed(run.earlier):
        if not is_follow_up(ground(run.db.tables, questions[0], with_values=True)):
            break
        questions.insert(0, turn.question)
    return " Then: ".join(questions)
