"""Settings made ready to answer many questions: `ask`, the command and evaluation runs all go through this."""

import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from tablellm.answer import Answer, Step
from tablellm.database import Database
from tablellm.errors import InputError, ModelUnavailable, SettingsError, TableLLMError
from tablellm.models.registry import open_model
from tablellm.settings import resolve_settings
from tablellm.strategies.registry import Task, find_strategy
from tablellm.strategies.run import Run
from tablellm.templates import Templates

_REPLY_RESERVE = 600
_LARGEST_DEFAULT_PROMPT = 8_000


class Pipeline:
    def __init__(self, task: Task = "ask", **options: Any) -> None:
        self.settings = resolve_settings(**options)
        self.strategy = find_strategy(self.settings.strategy, task)
        self.templates = Templates(self.settings.prompts)
        self.model = open_model(
            self.settings.model, self.settings.base_url, self.settings.model_options, cache=self.settings.cache
        )

    def answer(self, db: Database, question: str, on_step: Callable[[Step], None] | None = None) -> Answer:
        """Answer one question, raising any failure."""
        return self._finish(self._start(db, question, on_step), keep_going=False)

    def try_answer(self, db: Database, question: str, on_step: Callable[[Step], None] | None = None) -> Answer:
        """Answer one question of a batch: its own failure becomes status "error"; one that dooms all is raised."""
        return self._finish(self._start(db, question, on_step), keep_going=True)

    def answer_many(self, db: Database, questions: Iterable[str]) -> Iterator[Answer]:
        """Answer concurrently, and yield in order."""
        pool = ThreadPoolExecutor(self.model.abilities.concurrency)
        try:
            yield from pool.map(lambda question: self.try_answer(db, question), questions)
        except KeyboardInterrupt:
            db.engine.interrupt()
            raise
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _start(self, db: Database, question: str, on_step: Callable[[Step], None] | None) -> Run:
        room = self.model.abilities.context_tokens - _REPLY_RESERVE
        budget = min(room, self.settings.prompt_tokens or _LARGEST_DEFAULT_PROMPT)
        return Run(db, question.strip(), self.model, self.templates, self.settings, budget, on_step)

    def _finish(self, run: Run, keep_going: bool) -> Answer:
        started = time.perf_counter()
        try:
            if not run.question:
                raise InputError("The question is empty.")
            answer = self.strategy(run)
        except TableLLMError as error:
            if not keep_going or isinstance(error, ModelUnavailable | SettingsError):
                raise
            answer = Answer(run.question, "error", notes=[str(error)])
        answer.trace = run.trace
        answer.usage = replace(run.usage, seconds=time.perf_counter() - started)
        return answer
