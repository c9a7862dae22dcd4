"""Choose a run's questions."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from tablellm.errors import InputError, SettingsError
from tablellm.eval.benchmarks.base import Benchmark, Question

Where = Mapping[str, str | Sequence[str]]


@dataclass(frozen=True)
class Sample:
    """Both lists keep the questions on one table together, so that a prefix cache can work."""

    questions: list[Question]
    skipped: list[Question]  # their tables are missing
    positions: dict[str, int] = field(repr=False)  # in the split, by id
    notes: list[str]

    def in_split_order(self) -> list[Question]:
        return sorted([*self.questions, *self.skipped], key=lambda question: self.positions[question.id])

    def shard(self, shard: str | None) -> "Sample":
        index, count = parse_shard(shard)

        def part(questions: list[Question]) -> list[Question]:
            return questions[len(questions) * (index - 1) // count : len(questions) * index // count]

        return Sample(part(self.questions), part(self.skipped), self.positions, self.notes)


def choose(benchmark: Benchmark, limit: int | None = None, seed: int = 0, where: Where | None = None) -> Sample:
    """Each question has the same chance, whatever its table, and a seed's smaller samples lie within its larger."""
    if limit is not None and limit < 1:
        raise SettingsError("The limit should be at least 1.")
    try:
        split = benchmark.questions()
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{benchmark.folder} is not in the official layout of {benchmark.name}: {error!r}") from error
    if not split:
        raise InputError(f"{benchmark.folder} holds no questions.")
    exists = cache(Path.exists)
    questions: list[Question] = []
    skipped: list[Question] = []
    for question in _filter(split, where or {}):
        (questions if all(map(exists, question.files)) else skipped).append(question)
    missing = sorted({path for question in skipped for path in question.files if not exists(path)})
    if not questions:
        raise InputError(f"None of the questions has its tables: {missing[0]} does not exist.")
    notes = list(benchmark.notes)
    is_sample = limit is not None and limit < len(questions)
    if skipped:
        names = ", ".join(path.name for path in missing[:5]) + (", ..." if len(missing) > 5 else "")
        fate = "left out of the draw" if is_sample else "skipped"
        notes.append(f"Missing {names}: {len(skipped):,} question(s) {fate}.")
    if is_sample:
        drawn = sorted(questions, key=lambda q: hashlib.sha256(f"{seed}:{q.dialogue or q.id}".encode()).digest())
        questions, skipped = drawn[:limit], []
    return Sample(_by_table(questions), skipped, {question.id: n for n, question in enumerate(split)}, notes)


def parse_shard(shard: str | None) -> tuple[int, int]:
    match = re.fullmatch(r"(\d+)/(\d+)", "1/1" if shard is None else str(shard).strip())
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise SettingsError(f"A shard is i/n with i from 1 to n, such as 1/4, not {shard}.")
    return int(match[1]), int(match[2])


def _filter(questions: list[Question], where: Where) -> list[Question]:
    for name, wanted in where.items():
        values = {wanted} if isinstance(wanted, str) else set(wanted)
        fields = [{"id": question.id} | question.fields for question in questions]
        if name not in (names := {name for each in fields for name in each}):
            raise SettingsError(f"These questions have no field {name!r}. They have {', '.join(sorted(names))}.")
        present = {each[name] for each in fields if name in each}
        if absent := values - present:
            examples = ", ".join(sorted(present)[:20])
            raise SettingsError(f"No question has {name}={min(absent)}. Some that exist: {examples}.")
        questions = [question for question, each in zip(questions, fields, strict=True) if each.get(name) in values]
    return questions


def _by_table(questions: list[Question]) -> list[Question]:
    groups: dict[tuple[Path, ...], list[Question]] = {}
    for question in questions:
        groups.setdefault(question.files, []).append(question)
    return [question for group in groups.values() for question in group]
