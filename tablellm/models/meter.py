"""Count what a run spends, price it, and stop it at its cap."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from tablellm.errors import ContextOverflow, SettingsError, TokenCapReached
from tablellm.models.base import Model, Reply, Request, Usage, Wrapper

PRICE_OPTIONS = ("input_price", "output_price", "cached_price")


@dataclass(frozen=True)
class Prices:
    """For a million tokens, in any one currency."""

    input: float
    output: float
    cached: float

    def cost(self, prompt_tokens: int, completion_tokens: int, cached_tokens: int = 0) -> float:
        read = (prompt_tokens - cached_tokens) * self.input + cached_tokens * self.cached
        return (read + completion_tokens * self.output) / 1_000_000


def read_prices(options: Mapping[str, Any]) -> Prices | None:
    if not any(name in options for name in PRICE_OPTIONS):
        return None
    given = {"cached_price": options.get("input_price"), **options}
    prices: list[Any] = [given.get(name) for name in PRICE_OPTIONS]
    if not all(type(price) in (int, float) and price >= 0 for price in prices):
        raise SettingsError("Give both input_price and output_price, as plain numbers, for a million tokens.")
    return Prices(*prices)


class Meter(Wrapper):
    """Calls already under way when the cap is reached still finish; replayed ones do not count towards it."""

    def __init__(self, model: Model, prices: Prices | None, token_cap: int | None) -> None:
        super().__init__(model)
        self.prices = prices
        self.usage = Usage()
        self._token_cap = token_cap
        self._spent = 0
        self._reserved = 0
        self._changed = threading.Condition()

    def complete(self, request: Request) -> Reply:
        reserved = self._reserve(request)
        usage = Usage()
        try:
            reply = self.model.complete(request)
            usage = reply.usage
            if self.prices:
                cost = self.prices.cost(usage.prompt_tokens, usage.completion_tokens, usage.cached_tokens)
                usage = replace(usage, cost=cost)
            return replace(reply, usage=usage)
        except ContextOverflow as overflow:
            overflow.prompt_tokens = self.count_messages(request.messages)
            raise
        finally:
            with self._changed:
                self.usage += usage
                self._spent += 0 if usage.replayed_calls else usage.tokens
                self._reserved -= reserved
                self._changed.notify_all()

    def _reserve(self, request: Request) -> int:
        """Near the cap, calls go one at a time, so that concurrency does not multiply the overshoot."""
        if (cap := self._token_cap) is None:
            return 0
        likely = self.count_messages(request.messages) + request.n * request.max_tokens
        with self._changed:
            self._changed.wait_for(lambda: not self._reserved or self._spent + self._reserved < cap)
            if self._spent >= cap:
                raise TokenCapReached(f"Stopped at the cap of {cap:,} tokens ({self._spent:,} spent). Raise token_cap.")
            self._reserved += likely
        return likely
