"""Ask a dialogue's turns as a chat would: each after the pipeline's own earlier answers, never the gold ones."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace

from tablellm.answer import Answer, Step
from tablellm.chat.turns import after, to_turn
from tablellm.database import Database
from tablellm.eval.benchmarks.base import Question
from tablellm.models.base import Usage
from tablellm.pipeline import Pipeline
from tablellm.strategies.run import Turn


class Dialogues:
    def __init__(self, pipeline: Pipeline, questions: Sequence[Question]) -> None:
        self._pipeline = pipeline
        self._locks = {question.dialogue: threading.Lock() for question in questions}
        self._turns: dict[tuple[str | None, int], Turn] = {}

    def ask(self, db: Database, question: Question, on_step: Callable[[Step], None]) -> Answer:
        """Earlier turns that have not been asked yet are asked first, and their usage counts towards this one."""
        if not question.earlier:
            return self._pipeline.try_answer(db, question.text, on_step)
        with self._locks[question.dialogue]:
            turns: list[Turn] = []
            spent = Usage()
            for index, text in enumerate(question.earlier):
                if (question.dialogue, index) not in self._turns:
                    answer = after(turns, self._pipeline).try_answer(db, text)
                    self._turns[question.dialogue, index] = to_turn(answer)
                    spent += answer.usage
                turns.append(self._turns[question.dialogue, index])
            answer = after(turns, self._pipeline).try_answer(db, question.text, on_step)
            self._turns[question.dialogue, len(turns)] = to_turn(answer)
            return replace(answer, usage=answer.usage + spent)
