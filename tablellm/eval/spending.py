"""What a run would spend, from prompts that are built but never sent."""

from dataclasses import dataclass, field
from typing import Any

from tablellm.errors import InputError, ModelError, ModelUnavailable, SettingsError
from tablellm.eval.benchmarks.base import Benchmark, Question
from tablellm.eval.runner import Tables
from tablellm.models.base import Completion, Model, Reply, Request, Usage, Wrapper
from tablellm.pipeline import Pipeline

MOST_PREVIEWS = 50
_MOST_CALLS = 200  # a question; a strategy might ask until it gets a usable reply
COVERS = (
    "Replies are counted at their longest, and nothing as cached. Every stage is what the strategy asks when no reply "
    "is usable: it has the retries, but not hidden reasoning or calls that only a good reply leads to, such as "
    "Binder's on cells. To measure instead, run with --limit 20."
)


@dataclass(frozen=True)
class Spending:
    calls: int
    prompt_tokens: int
    completion_tokens: int  # at most
    cost: float | None  # None without prices


@dataclass(frozen=True)
class Estimate:
    questions: int  # still to ask
    skipped: int
    previewed: int  # how many of them the figures are scaled up from
    first_requests: Spending
    every_stage: Spending
    covers: str = field(default=COVERS, repr=False)


class _Mute(Wrapper):
    """Has a model's abilities, but only notes each request."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.requests: list[Request] = []

    def complete(self, request: Request) -> Reply:
        if len(self.requests) >= _MOST_CALLS:
            raise ModelError("Too many calls for a dry run.")
        self.requests.append(request)
        return Reply((Completion("?"),) * request.n, Usage())


def estimate_spending(
    benchmark: Benchmark, pipeline: Pipeline, questions: list[Question], skipped: int, shuffle_seed: int | None
) -> Estimate:
    count = min(len(questions), MOST_PREVIEWS)
    spread = [questions[index * len(questions) // count] for index in range(count)]
    asked = _rehearse(benchmark, pipeline, spread, shuffle_seed)

    def spending(requests: list[Request]) -> Spending:
        prompts = sum(pipeline.model.count_messages(request.messages) for request in requests)
        replies = sum(request.max_tokens * request.n for request in requests)
        calls, prompts, replies = (round(n * len(questions) / (count or 1)) for n in (len(requests), prompts, replies))
        return Spending(calls, prompts, replies, pipeline.cost(prompts, replies))

    first = [requests[0] for requests in asked if requests]
    every = [request for requests in asked for request in requests]
    return Estimate(len(questions), skipped, count, spending(first), spending(every))


def _rehearse(
    benchmark: Benchmark, pipeline: Pipeline, questions: list[Question], shuffle_seed: int | None
) -> list[list[Request]]:
    """Each question's requests. One that cannot start has none, as in a real run."""
    mute = _Mute(pipeline.model)
    settings: dict[str, Any] = vars(pipeline.settings) | {"model": mute, "model_options": {}, "cache": False}
    stand_in = Pipeline(benchmark.task, **settings)
    tables = Tables(benchmark, questions, shuffle_seed)
    asked, failures = [], []
    for question in questions:
        mute.requests = []
        try:
            stand_in.answer(tables.take(question), question.text)
        except (ModelUnavailable, SettingsError):
            raise
        except Exception as error:  # a strategy may also stumble on the stand-in's reply
            failures.append(error)
        asked.append(mute.requests)
    if failures and not any(asked):
        raise InputError(f"No question got as far as a prompt: {failures[0]}")
    return asked
