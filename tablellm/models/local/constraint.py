"""Hold a reply to a grammar, through llguidance."""

from typing import Self

import llguidance
import numpy
import torch

from tablellm.errors import ModelError


class Constraint:
    """One reply's place in a grammar. Without a matcher it allows everything."""

    def __init__(self, matcher: llguidance.LLMatcher | None = None) -> None:
        self._matcher = matcher

    @classmethod
    def start(cls, vocabulary: llguidance.LLTokenizer, gbnf: str) -> Self:
        try:
            matcher = llguidance.LLMatcher(vocabulary, llguidance.grammar_from("gbnf", gbnf), log_level=0)
        except Exception as error:  # its GBNF reader raises bare exceptions
            raise ModelError(f"The grammar is not valid GBNF: {error}") from error
        if matcher.is_error():
            raise ModelError(f"The grammar cannot be used: {matcher.get_error()}")
        return cls(matcher)

    def restrict(self, scores: torch.Tensor) -> torch.Tensor:
        if self._matcher is None:
            return scores
        bits = numpy.frombuffer(self._matcher.compute_bitmask(), numpy.uint8)
        allowed = torch.from_numpy(numpy.unpackbits(bits, count=len(scores), bitorder="little")).bool()
        return scores.masked_fill(~allowed.to(scores.device), -torch.inf)

    def after(self, tokens: list[int]) -> "Constraint":
        if self._matcher is None:
            return self
        matcher = self._matcher.deep_copy()
        matcher.consume_tokens(tokens)
        return Constraint(matcher)

    def forced(self) -> list[int]:
        return self._matcher.compute_ff_tokens() if self._matcher else []

    def allowed_part(self, tokens: list[int]) -> list[int]:
        return tokens[: self._matcher.validate_tokens(tokens)] if self._matcher and tokens else tokens

    @property
    def is_complete(self) -> bool:
        """Nothing more can follow."""
        return self._matcher is not None and self._matcher.is_stopped() and not self._matcher.is_error()
