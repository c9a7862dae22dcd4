"""What a run would spend, from prompts that are built but never sent."""

from dataclasses import dataclass, field

from tablellm.errors import InputError, ModelUnavailable, SettingsError, TableLLMError
from tablellm.eval.benchmarks.base import Benchmark, Question
from tablellm.eval.runner import Tables
from tablellm.pipeline import Pipeline

MOST_PREVIEWS = 100
COVERS = (
    "Each question's first request only, with replies at their longest and nothing from the cache. Later calls "
    "(corrections, votes, a method's further stages) and hidden reasoning are extra: measure them with --limit 20."
)


@dataclass(frozen=True)
class Estimate:
    questions: int  # still to ask
    skipped: int
    previewed: int  # how many of them the figures are scaled up from
    prompt_tokens: int
    completion_tokens: int  # at most
    cost: float | None  # None without prices
    covers: str = field(default=COVERS, repr=False)


def estimate_spending(
    benchmark: Benchmark, pipeline: Pipeline, questions: list[Question], skipped: int, shuffle_seed: int | None
) -> Estimate:
    count = min(len(questions), MOST_PREVIEWS)
    spread = [questions[index * len(questions) // count] for index in range(count)]
    tables = Tables(benchmark, spread, shuffle_seed)
    prompt_tokens = completion_tokens = 0
    failures = []
    for question in spread:
        try:
            request = pipeline.preview(tables.take(question), question.text)
        except (ModelUnavailable, SettingsError):
            raise
        except TableLLMError as error:
            failures.append(error)  # it would fail in the run too, at no cost
            continue
        if request:
            prompt_tokens += pipeline.model.count_messages(request.messages)
            completion_tokens += request.max_tokens * request.n
    if failures and len(failures) == count:
        raise InputError(f"No question got as far as a prompt: {failures[0]}")
    scale = len(questions) / (count or 1)
    tokens = round(prompt_tokens * scale), round(completion_tokens * scale)
    return Estimate(len(questions), skipped, count, *tokens, pipeline.cost(*tokens))
