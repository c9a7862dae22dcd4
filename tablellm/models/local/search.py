"""Decode several replies to one prompt together.

On a CPU, reading a few tokens costs little more than reading one. So each step reads every live reply's next token
along with a draft of what follows it, and a reply moves on for as long as its own choices agree with the draft.
"""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import torch

from tablellm.models.base import Completion, Request
from tablellm.models.local.constraint import Constraint
from tablellm.models.local.drafts import Drafts
from tablellm.models.local.network import Memory, Network
from tablellm.models.local.text import cut_at_stop

_FAINTEST_FORK = math.log(0.06)  # against the likeliest token at the same place
_HOPELESS = 5.0  # a departure this far below the greedy reply's log-probability is abandoned
_FORKS_A_TOKEN = 3
_DRAFTED_A_STEP = 8


@dataclass(frozen=True)
class _Branch:
    constraint: Constraint
    tokens: list[int] = field(default_factory=list)
    slots: list[int] = field(default_factory=list)  # where in memory the tokens that were read are
    logprob: float = 0.0
    is_fork: bool = False  # it left the greedy path at one token
    copies: int = 1  # samples that have agreed so far


@dataclass
class Search:
    network: Network
    memory: Memory
    request: Request
    end_tokens: set[int]
    decode: Callable[[list[int]], str]
    drafts: Drafts | None

    def __post_init__(self) -> None:
        self._forks: list[tuple[_Branch, int, float, float]] = []  # paths not taken: branch, token, logprob, regret
        self.completions: list[Completion] = []
        self.replies: list[list[int]] = []

    def run(self, scores: torch.Tensor, constraint: Constraint) -> list[Completion]:
        """Sample `n` replies; or, at temperature 0, take the greedy one and then its likeliest departures."""
        root = _Branch(constraint, copies=self.request.n if self.request.temperature else 1)
        self._finish(self._advance(root, scores, [], []))
        wanted = self.request.n - len(self.completions)
        forks = sorted(self._forks, key=lambda fork: fork[3])[:wanted]
        forked = (self._extend(replace(branch, is_fork=True), token, logprob) for branch, token, logprob, _ in forks)
        self._finish([branch for branch in forked if branch])
        return self.completions

    def _finish(self, live: list[_Branch]) -> None:
        while live:
            live = self._step(live)

    def _step(self, live: list[_Branch]) -> list[_Branch]:
        prompt_length, first = len(self.memory.prompt), self.memory.used
        chains = [[branch.tokens[-1], *self._draft(branch, _DRAFTED_A_STEP // len(live))] for branch in live]
        tokens = [token for chain in chains for token in chain]
        visible = torch.zeros(len(tokens), first + len(tokens), dtype=torch.bool)
        visible[:, :prompt_length] = True
        positions: list[int] = []
        spans = []
        for branch, chain in zip(live, chains, strict=True):
            start, end = len(positions), len(positions) + len(chain)
            visible[start:end, branch.slots] = True
            visible[start:end, first + start : first + end] = torch.ones(len(chain), len(chain)).tril().bool()
            positions += [prompt_length + len(branch.slots) + offset for offset in range(len(chain))]
            spans.append((start, end))
        scores = self.network.read(self.memory, tokens, positions, visible, len(tokens))
        following = []
        for branch, chain, (start, end) in zip(live, chains, spans, strict=True):
            read = replace(branch, slots=[*branch.slots, first + start])
            following += self._advance(read, scores[start:end], chain[1:], list(range(first + start + 1, first + end)))
        return following

    def _draft(self, branch: _Branch, most: int) -> list[int]:
        if self.drafts is None:
            return []
        forced = branch.constraint.forced()
        guess = self.drafts.guess([*self.memory.prompt[-4:], *branch.tokens, *forced])[:most]
        return branch.constraint.allowed_part(forced + guess)

    def _advance(self, branch: _Branch, scores: torch.Tensor, draft: list[int], slots: list[int]) -> list[_Branch]:
        """Choose from `scores[0]`, and go on through the later rows while the choice is the drafted token."""
        live = []
        for token, copies in self._choose(branch, scores[0]).items():
            child = self._extend(replace(branch, copies=copies), token, float(scores[0, token]))
            if child and draft and token == draft[0]:
                live += self._advance(replace(child, slots=[*child.slots, slots[0]]), scores[1:], draft[1:], slots[1:])
            elif child:
                live.append(child)
        return live

    def _choose(self, branch: _Branch, scores: torch.Tensor) -> dict[int, int]:
        allowed = branch.constraint.restrict(scores)
        if self.request.temperature:
            weights = (allowed / self.request.temperature).softmax(-1)
            # Seeded by the text so far, since drafts change the order in which the branches draw.
            chance = torch.Generator().manual_seed(hash((self.request.seed, *branch.tokens)) % 2**32)
            return Counter(torch.multinomial(weights, branch.copies, True, generator=chance).tolist())
        best = allowed.topk(1 + _FORKS_A_TOKEN if self.request.n > 1 and not branch.is_fork else 1)
        (top, *others), (token, *other_tokens) = best.values.tolist(), best.indices.tolist()
        for logprob, other in zip(others, other_tokens, strict=True):
            if (regret := top - logprob) < -_FAINTEST_FORK:
                self._forks.append((branch, other, logprob, regret))
        return {token: 1}

    def _extend(self, branch: _Branch, token: int, logprob: float) -> _Branch | None:
        """Add a token, and return the branch unless that finishes it."""
        ended = token in self.end_tokens
        tokens = [*branch.tokens, token]
        constraint = branch.constraint if ended else branch.constraint.after([token])
        branch = replace(branch, tokens=tokens, constraint=constraint, logprob=branch.logprob + logprob)
        if branch.is_fork and branch.logprob < (self.completions[0].logprob or 0.0) - _HOPELESS:
            return None
        text, stopped = cut_at_stop(self.decode(tokens[:-1] if ended else tokens), self.request.stop)
        whole = ended or stopped or constraint.is_complete
        if not whole and len(tokens) < self.request.max_tokens:
            return branch
        self.completions += [
            Completion(text, "stop" if whole else "length", branch.logprob, len(tokens))
        ] * branch.copies
        self.replies.append(tokens)
        if self.drafts is not None:
            self.drafts.learn(tokens)
        return None
