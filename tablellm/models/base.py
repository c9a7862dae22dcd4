"""The interface between strategies and back ends."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from typing import Any, Literal, Self

_LIKELY_TOKEN = re.compile(r"[A-Z]?[a-z]{1,7}|[A-Z]{1,2}| (?=[\d ])|[^ ]")


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant"]
    content: str


def without_system(messages: tuple[Message, ...]) -> tuple[Message, ...]:
    """For models with no system role: the user says it instead."""
    if messages[0].role != "system":
        return messages
    return (Message("user", "\n\n".join(message.content for message in messages[:2])), *messages[2:])


@dataclass(frozen=True)
class Request:
    messages: tuple[Message, ...]
    max_tokens: int = 256  # for the visible reply; a back end adds room for hidden reasoning
    n: int = 1  # above 1 at temperature 0: the n likeliest replies where `Abilities.beams`, else just one
    temperature: float = 0.0
    grammar: str | None = None  # GBNF; ignored without `Abilities.grammar`
    stop: tuple[str, ...] = ()
    seed: int = 0  # tells repeated samples of one prompt apart, in the cache too

    def sample_seed(self, index: int = 0) -> int:
        """Engines give sample i the seed plus i, so neighbouring seeds are spread apart. Some take 0 for none."""
        return (1 + self.seed * 1_000 + index) % 2**31


@dataclass(frozen=True)
class Completion:
    text: str  # without any reasoning text
    finish: Literal["stop", "length", "refusal"] = "stop"
    logprob: float | None = None  # summed over its tokens
    tokens: int = 0


@dataclass(frozen=True)
class Usage:
    calls: int = 0
    prompt_tokens: int = 0  # includes `cached_tokens`
    cached_tokens: int = 0  # prompt tokens that the back end did not have to read again
    completion_tokens: int = 0
    seconds: float = 0.0
    replayed_calls: int = 0  # calls answered by the reply cache; their tokens are counted as first spent
    cost: float = 0.0  # from the user's prices; 0 without them

    def __add__(self, other: Self) -> Self:
        return type(self)(*(getattr(self, field.name) + getattr(other, field.name) for field in fields(self)))

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens


@dataclass(frozen=True)
class Reply:
    completions: tuple[Completion, ...]
    usage: Usage


@dataclass(frozen=True)
class Abilities:
    context_tokens: int = 32_000
    grammar: bool = False
    beams: bool = False  # returns the n likeliest replies for about the price of one
    concurrency: int = 1  # how many questions are worth asking at once
    small: bool = False  # under about 4 billion parameters: does better in a narrow SQL grammar, with examples


class Model(ABC):
    """A back end. Making one is cheap: weights and connections wait for the first request. Thread-safe."""

    name: str  # as users write it: "local:NAME"

    @property
    @abstractmethod
    def abilities(self) -> Abilities: ...

    @abstractmethod
    def complete(self, request: Request) -> Reply: ...

    def identity(self) -> dict[str, Any]:
        """Everything besides the request that shapes a reply, as JSON. Never a key."""
        return {"name": self.name}

    def count_tokens(self, text: str) -> int:
        """A cautious estimate: tables are dense in digits and punctuation, which cost about a token each."""
        return len(_LIKELY_TOKEN.findall(text)) + (len(text.encode(errors="replace")) - len(text)) // 2

    def count_messages(self, messages: tuple[Message, ...]) -> int:
        """With an allowance for the chat template's own tokens."""
        return sum(self.count_tokens(message.content) + 5 for message in messages)


class Wrapper(Model):
    """Stands in front of another model and changes only `complete`."""

    def __init__(self, model: Model) -> None:
        self.name = model.name
        self.model = model

    @property
    def abilities(self) -> Abilities:
        return self.model.abilities

    def identity(self) -> dict[str, Any]:
        return self.model.identity()

    def count_tokens(self, text: str) -> int:
        return self.model.count_tokens(text)
