"""Settings made ready to answer many questions: `ask`, the command and evaluation runs all go through this."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from tablellm.answer import Answer, Step
from tablellm.batch import Batch
from tablellm.calibration import confidence, curve_key, find_curve
from tablellm.errors import ContextOverflow, InputError, ModelUnavailable, SettingsError, TableLLMError
from tablellm.models.base import Model, Reply, Request, Usage, Wrapper
from tablellm.models.meter import PRICE_OPTIONS, Meter, read_prices
from tablellm.models.registry import open_model
from tablellm.settings import resolve_settings
from tablellm.strategies.registry import Task, find_strategy
from tablellm.strategies.run import Data, Run
from tablellm.templates import Templates

_REPLY_RESERVE = 600
_LARGEST_DEFAULT_PROMPT = 8_000
_SHRINK = 0.6
_MOST_SHRINKS = 4

OnStep = Callable[[Step], None] | None


class Pipeline:
    def __init__(self, task: Task = "ask", **options: Any) -> None:
        self.settings = settings = resolve_settings(**options)
        self.strategy = find_strategy(settings.strategy, task)
        self.templates = Templates(settings.prompts)
        own_options = {name: value for name, value in settings.model_options.items() if name not in PRICE_OPTIONS}
        self.model = open_model(settings.model, settings.base_url, own_options, cache=settings.cache)
        self._meter = Meter(self.model, read_prices(settings.model_options), settings.token_cap)
        # A curve holds for the prompts that it was fitted with.
        is_usual = isinstance(settings.strategy, str) and not (
            settings.stages or settings.prompts or settings.schema_only
        )
        self._curve = find_curve(curve_key(self.model.name, str(settings.strategy), task)) if is_usual else None

    @property
    def usage(self) -> Usage:
        """Every call so far, those of failed questions too."""
        return self._meter.usage

    def cost(self, prompt_tokens: int, completion_tokens: int) -> float | None:
        """At the user's prices, or None without them."""
        return self._meter.prices.cost(prompt_tokens, completion_tokens) if self._meter.prices else None

    def answer(self, db: Data, question: str, on_step: OnStep = None) -> Answer:
        """Answer one question, raising any failure."""
        return self._finish(self._start(db, question, self._meter, on_step), keep_going=False)

    def try_answer(self, db: Data, question: str, on_step: OnStep = None) -> Answer:
        """Answer one question of a batch: its own failure becomes status "error"; one that dooms all is raised."""
        return self._finish(self._start(db, question, self._meter, on_step), keep_going=True)

    def answer_many(self, db: Data, questions: Iterable[str]) -> Iterator[Answer]:
        """Answer concurrently, and yield in order. A failure that dooms all is raised after the finished answers."""
        model = _Stoppable(self._meter)

        def answer(question: str) -> Answer:
            return self._finish(self._start(db, question, model), keep_going=True)

        try:
            yield from Batch(list(questions), answer, model.stopped).run(self.model.abilities.concurrency)
        except KeyboardInterrupt:
            db.engine.interrupt()
            raise

    def preview(self, db: Data, question: str) -> Request | None:
        """The first request that the question would send, unsent. None if it needs no model."""
        try:
            self._finish(self._start(db, question, _Unplugged(self.model)), keep_going=False)
        except _Intercepted as intercepted:
            return intercepted.request
        return None

    def open_run(self, db: Data) -> Run:
        """For a task that calls the model itself, with no question and no strategy."""
        return self._start(db, "", self._meter)

    def _start(self, db: Data, question: str, model: Model, on_step: OnStep = None) -> Run:
        if not isinstance(question, str):
            raise InputError(f"A question is text, not {type(question).__name__}.")
        return Run(db, question.strip(), model, self.templates, self.settings, self._budget(), on_step)

    def _budget(self) -> int:
        context = self.model.abilities.context_tokens
        room = max(context - _REPLY_RESERVE, context // 2)
        return min(room, self.settings.prompt_tokens or _LARGEST_DEFAULT_PROMPT)

    def _finish(self, run: Run, keep_going: bool) -> Answer:
        started = time.perf_counter()
        try:
            if not run.question:
                raise InputError("The question is empty.")
            answer = self._run_shrinking(run)
        except TableLLMError as error:
            if not keep_going or isinstance(error, ModelUnavailable | SettingsError):
                raise
            answer = Answer(run.question, "error", notes=[str(error)])
        if self._curve and answer.rows:
            answer.confidence = confidence(self._curve, answer.score, answer.status == "answered")
        answer.trace = run.trace
        answer.usage = replace(run.usage, seconds=time.perf_counter() - started)
        return answer

    def _run_shrinking(self, run: Run) -> Answer:
        """After an overflow, search between a budget that the strategy cannot meet and a prompt that was refused."""
        too_small, too_large = 0, None
        for _ in range(_MOST_SHRINKS):
            try:
                return self.strategy(run)
            except ContextOverflow as overflow:
                if overflow.prompt_tokens:
                    too_large = min(run.prompt_tokens, overflow.prompt_tokens)
                elif too_large:
                    too_small = run.prompt_tokens
                else:
                    raise
                told = self._budget()  # the refusal may have given the size of the context
                between = too_small + int((too_large - too_small) * _SHRINK)
                run.prompt_tokens = told if too_small < told < too_large else between
                run.step("shrink", f"{overflow} Trying again within {run.prompt_tokens:,} tokens.")
        return self.strategy(run)


class _Stoppable(Wrapper):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.stopped = threading.Event()

    def complete(self, request: Request) -> Reply:
        if self.stopped.is_set():
            raise ModelUnavailable("The batch has stopped.")
        return self.model.complete(request)


class _Intercepted(BaseException):
    """Not an Exception, so that no strategy's own error handling swallows it."""

    def __init__(self, request: Request) -> None:
        self.request = request


class _Unplugged(Wrapper):
    def complete(self, request: Request) -> Reply:
        raise _Intercepted(request)
