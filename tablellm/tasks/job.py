"""A task in progress: its model calls, which are estimated first, kept within a budget, and counted as they finish."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tablellm.database import Database
from tablellm.errors import SettingsError
from tablellm.models.base import Usage
from tablellm.pipeline import Pipeline
from tablellm.settings import resolve_settings
from tablellm.sql.names import name_key
from tablellm.strategies.run import Run
from tablellm.strategies.stages.mapping import ValueQuestion, ask_batches, in_batches

MAX_CALLS = 500
SAMPLING: dict[str, Any] = {"samples": 3, "temperature": 0.5}  # for answers whose agreement is their confidence

OnCalls = Callable[[int, int], None] | None  # told how many model calls are done, and the most that are foreseen


@dataclass(frozen=True)
class Vote:
    answer: str
    share: float  # of the samples asked for


class Job:
    """No model is opened until a value needs one."""

    def __init__(self, use_model: bool = True, max_calls: int = MAX_CALLS, progress: OnCalls = None, **settings: Any):
        if not isinstance(max_calls, int) or max_calls < 0:
            raise SettingsError(f"max_calls must be a whole number from 0 up, not {max_calls!r}.")
        self.use_model = not resolve_settings(**settings).schema_only and use_model  # every task's calls show cells
        self._max_calls = max_calls
        self._progress = progress
        self._settings = settings
        self._done = self._foreseen = 0

    @cached_property
    def run(self) -> Run:
        return Pipeline("ask", **self._settings | {"strategy": "auto"}).open_run(Database())

    @property
    def usage(self) -> Usage:
        return self.run.usage if self._done else Usage()

    def need_model(self, what: str) -> None:
        if not self.use_model:
            raise SettingsError(f"{what} shows cell values to a model, which these settings rule out.")

    def foresee(self, *work: tuple[ValueQuestion, Sequence[str]]) -> None:
        """Announce the calls that this work takes, or refuse it, before any is sent."""
        self._foresee(sum(len(self._batches(question, values)) for question, values in work))

    def ask(self, question: ValueQuestion, values: Sequence[str]) -> dict[str, Vote]:
        """The commonest answer for each distinct value. One that the model does not know is left out."""
        return {value: votes[0] for value, votes in self.ask_for_all(question, values).items() if votes}

    def ask_for_all(self, question: ValueQuestion, values: Sequence[str]) -> dict[str, list[Vote]]:
        """Every answer for each distinct value, the commonest first."""
        if not (batches := self._batches(question, values)):
            return {}
        self._foresee(len(batches))
        votes: dict[str, list[Vote]] = {}
        for answers in ask_batches(self.run, question, batches):
            votes |= {value: _count(given, question.samples) for value, given in answers.items()}
            self._done += 1
            self.run.trace.clear()  # nobody reads it, and it holds every prompt
            if self._progress:
                self._progress(self._done, self._foreseen)
        return votes

    def _batches(self, question: ValueQuestion, values: Sequence[str]) -> list[list[str]]:
        return list(in_batches(self.run, question, list(dict.fromkeys(values)))) if values and self.use_model else []

    def _foresee(self, calls: int) -> None:
        if self._done + calls <= self._foreseen:
            return
        self._foreseen = self._done + calls
        if self._foreseen > self._max_calls:
            raise SettingsError(
                f"This takes up to {self._foreseen:,} model call(s), past the budget of {self._max_calls:,}. Raise "
                "--max-calls, or give --no-model for what code alone can do (max_calls and use_model in Python)."
            )
        if self._progress:
            self._progress(self._done, self._foreseen)


def same(value: Any) -> str:
    """The key under which two spellings of a value count as one. Numbers keep their signs and points."""
    if isinstance(value, str) and any(map(str.isalpha, value)):
        return name_key(value)
    return str(value) if isinstance(value, str | bool) or not hasattr(value, "__float__") else f"{float(value):.15g}"


def _count(answers: list[str | None], samples: int) -> list[Vote]:
    known = [answer for answer in answers if answer is not None]
    spellings = {same(answer): answer for answer in reversed(known)}
    return [Vote(spellings[key], count / samples) for key, count in Counter(map(same, known)).most_common()]
