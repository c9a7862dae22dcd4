"""Sample replies, read each as a choice, and count them until the vote is settled."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, time
from decimal import Decimal
from typing import Any, Generic, TypeVar

from tablellm.models.base import Completion, Message
from tablellm.strategies.run import Run
from tablellm.strategies.stages.grammars import needs_grammar
from tablellm.strategies.stages.options import options

Choice = TypeVar("Choice")

_SURE_ENOUGH = 0.95
_LABEL_LENGTH = 120


@dataclass
class Candidate(Generic[Choice]):
    choice: Choice  # the first of those that count as the same
    label: str
    votes: int = 0
    weight: float = 0.0


@dataclass
class Tally(Generic[Choice]):
    candidates: dict[Hashable, Candidate[Choice]] = field(default_factory=dict)

    def add(self, key: Hashable, choice: Choice, label: str, weight: float = 1.0) -> None:
        candidate = self.candidates.setdefault(key, Candidate(choice, label[:_LABEL_LENGTH]))
        candidate.votes += 1
        candidate.weight += weight

    @property
    def ranked(self) -> list[Candidate[Choice]]:
        """Heaviest first; of equals, the one that came first."""
        return sorted(self.candidates.values(), key=lambda candidate: -round(candidate.weight, 9))

    @property
    def winner(self) -> Choice | None:
        return self.ranked[0].choice if self.candidates else None

    @property
    def doubts(self) -> list[str]:
        """A doubt, unless most of the usable samples agree with the winner."""
        votes = [candidate.votes for candidate in self.ranked]
        return [f"The samples disagree: {self}."] if votes and votes[0] * 2 <= sum(votes) else []

    def is_settled(self, remaining: int) -> bool:
        """Whether the leader is out of reach, or 95% sure to be likelier than its best rival (flat prior)."""
        lead, *others = [candidate.votes for candidate in self.ranked] or [0]
        rival = max(others, default=0)
        draws = lead + rival + 1
        chance: float = sum(math.comb(draws, count) for count in range(lead + 1)) / 2**draws
        return lead - rival > remaining or chance >= _SURE_ENOUGH

    def __str__(self) -> str:
        return "; ".join(f"{candidate.label} ({candidate.votes} vote(s))" for candidate in self.ranked[:5])


def poll(
    run: Run,
    stage: str,
    messages: tuple[Message, ...],
    read: Callable[[str], Choice | None],
    *,
    key: Callable[[Choice], Hashable] = repr,
    label: Callable[[Choice], str] = str,
    grammar: str | None = None,
) -> Tally[Choice]:
    """Hold a vote. `read` gives a reply's choice, or None if it has no vote; choices of equal `key` are one."""
    chosen = options(run, stage)
    samples = chosen["samples"]
    size = chosen["round"] if chosen["stop_early"] and chosen["temperature"] else samples
    sampling = {name: chosen[name] for name in ("temperature", "max_tokens")}
    grammar = grammar if needs_grammar(run) else None
    tally: Tally[Choice] = Tally()
    for drawn in range(0, samples, size):
        count = min(size, samples - drawn)
        for completion in run.generate(stage, messages, n=count, seed=drawn, grammar=grammar, **sampling):
            if (choice := read(completion.text)) is not None:
                tally.add(key(choice), choice, label(choice), _weight(completion))
        if tally.is_settled(samples - drawn - count):
            break
    if samples > 1 and tally.candidates:
        votes = [{"choice": each.label, "votes": each.votes, "weight": each.weight} for each in tally.ranked]
        run.step(stage, f"votes after {drawn + count} of {samples} samples: {tally}", votes=votes)
    return tally


def _weight(completion: Completion) -> float:
    """The mean probability of its tokens (geometric), so that a long reply is not outvoted for its length."""
    return 1.0 if completion.logprob is None else math.exp(completion.logprob / max(completion.tokens, 1))


def same_values(rows: Iterable[Sequence[Any]]) -> Hashable:
    """A key under which results are equal whatever their row order, column names, number types and letter case."""
    return frozenset(Counter(tuple(map(_as_value, row)) for row in rows).items())


def _as_value(cell: Any) -> Hashable:
    if isinstance(cell, int | float | Decimal):
        # Rounding hides the noise of binary sums; whole numbers may be identifiers, so all their digits count.
        return str(int(cell)) if math.isfinite(cell) and cell == int(cell) else f"{float(cell):.12g}"
    if isinstance(cell, datetime) and cell.time() == time():
        return str(cell.date())
    return None if cell is None else " ".join(str(cell).casefold().split())


def show_values(rows: Iterable[Sequence[Any]]) -> str:
    return " | ".join(", ".join(map(show_value, row)) for row in rows)


def show_value(cell: Any) -> str:
    if isinstance(cell, float):
        return f"{cell:.12g}"
    return "blank" if cell is None else " ".join(str(cell).split())
