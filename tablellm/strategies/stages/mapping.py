"""Ask the model one question about many values: in batches, and held to a type or to a list of choices."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from tablellm.sql.model_calls import Kind
from tablellm.sql.names import name_key
from tablellm.strategies.run import Run
from tablellm.strategies.stages import typed
from tablellm.strategies.stages.grammars import needs_grammar, one_of
from tablellm.strategies.stages.options import options
from tablellm.strategies.stages.prompt import fit

ECHO_LETTERS = 30
_SMALL_MODEL_BATCH = 10
_REPLY_TOKENS_A_VALUE = 70
_NUMBERED_LINE = re.compile(r"^\W*(\d{1,6})[.):]\**[ \t]+(?:.*=>)?(.*)$", re.M)

Answers = dict[str, list[str | None]]  # each value's usable answers, one a sample; None where the model does not know


@dataclass(frozen=True)
class ValueQuestion:
    text: str
    kind: Kind = "text"
    choices: Mapping[str, Sequence[str]] | None = None  # for each value, the only answers that count
    known: Callable[[str], Mapping[str, str]] | None = None  # values like this one, with their answers; the likest last
    section: str | None = None  # of examples/map.toml; by default the kind's
    samples: int = 1
    temperature: float = 0.0
    alone: bool = False  # a small model gets one value a call


def batch_size(run: Run, question: ValueQuestion) -> int:
    size: int = options(run, "map")["batch"]
    return min(size, 1 if question.alone else _SMALL_MODEL_BATCH) if run.model.abilities.small else size


def in_batches(run: Run, question: ValueQuestion, values: Sequence[str]) -> Iterator[list[str]]:
    """Long values make shorter batches: with their examples, they get at most half of the prompt."""

    def tokens(value: str) -> int:
        return sum(
            run.model.count_tokens(text) + 6 for text in [value, *(question.known(value) if question.known else ())]
        )

    size, start = batch_size(run, question), 0
    while start < len(values):
        room = run.prompt_tokens // 2
        left = (room := room - tokens(value) for value in values[start : start + size])
        count = max(1, len(list(takewhile(lambda spare: spare >= 0, left))))
        yield list(values[start : start + count])
        start += count


def ask_batches(run: Run, question: ValueQuestion, batches: list[list[str]], seed: int = 0) -> Iterator[Answers]:
    """Each batch's answers, in order. A value that every reply skipped or garbled is left out."""
    if (threads := run.model.abilities.concurrency) == 1:  # on this thread, Ctrl-C reaches a model that runs in process
        yield from (_ask(run, question, batch, seed) for batch in batches)
        return
    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(lambda batch: _ask(run, question, batch, seed), batches)


def _ask(run: Run, question: ValueQuestion, batch: list[str], seed: int) -> Answers:
    echo = needs_grammar(run) and not question.alone  # a small model repeats each value to keep its place
    prompt = fit(
        run,
        "map",
        "map",
        question.section or question.kind,
        [""],
        own_examples=_known_examples(question, batch),
        question=question.text,
        wanted=question.kind,
        lines=_numbered(batch),
        echo=echo,
    )
    replies = run.generate(
        "map",
        prompt.messages,
        max_tokens=max(options(run, "map")["max_tokens"], _REPLY_TOKENS_A_VALUE * len(batch) // (1 if echo else 2)),
        grammar=_grammar(question, batch, echo) if needs_grammar(run) else None,
        n=question.samples,
        temperature=question.temperature,
        seed=seed,
    )
    answers: Answers = {}
    for reply in replies:
        for value, answer in _read(question, batch, reply.text).items():
            answers.setdefault(value, []).append(answer)
    return answers


def _numbered(values: Sequence[str]) -> list[str]:
    """Quoted, so that no cell can pass for a line of its own."""
    return [f"{number}. {json.dumps(value, ensure_ascii=False)}" for number, value in enumerate(values, 1)]


def _known_examples(question: ValueQuestion, batch: list[str]) -> list[dict[str, Any]]:
    """As earlier exchanges of the same size as this one."""
    known = (
        {like: answer for value in batch for like, answer in question.known(value).items()} if question.known else {}
    )
    turns = (list(known)[start : start + len(batch)] for start in range(0, len(known), len(batch)))
    return [
        {"context": "", "question": question.text, "lines": _numbered(turn), "answers": [known[like] for like in turn]}
        for turn in turns
    ]


def _grammar(question: ValueQuestion, batch: list[str], echo: bool) -> str:
    lines = []
    for number, (value, line) in enumerate(zip(batch, _numbered(batch), strict=True), 1):
        start = one_of([f"{line[:ECHO_LETTERS]} => " if echo else f"{number}. "])
        lines.append(f"{start} ({one_of(question.choices[value])})" if question.choices else f"{start} value")
    return "root ::= " + r' "\n" '.join(lines) + f"\nvalue ::= {typed.GRAMMARS[question.kind]}"


def _read(question: ValueQuestion, batch: list[str], reply: str) -> dict[str, str | None]:
    answers: dict[str, str | None] = {}
    for number, text in _NUMBERED_LINE.findall(reply) or ([("1", reply)] if len(batch) == 1 else []):
        if 1 <= int(number) <= len(batch):
            answers |= typed.read(batch[int(number) - 1], text, question.kind)
    if question.choices is None:
        return answers
    chosen = {value: _choice(answer, question.choices[value]) for value, answer in answers.items()}
    return {value: choice for value, choice in chosen.items() if choice is not None or answers[value] is None}


def _choice(answer: str | None, choices: Sequence[str]) -> str | None:
    if answer is None or answer in choices:
        return answer
    return next((choice for choice in choices if name_key(choice) == name_key(answer)), None)
