"""A model behind an OpenAI-compatible server."""

import threading
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tablellm.errors import ContextOverflow, ModelError
from tablellm.models.base import Abilities, Completion, Message, Model, Reply, Request, Usage
from tablellm.models.cache import Store
from tablellm.models.options import build_checked
from tablellm.models.reasoning import REASONING_TOKENS, cut_at_stop
from tablellm.models.server.dialect import Dialect, is_too_long
from tablellm.models.server.discovery import Facts, discover
from tablellm.models.server.endpoint import Endpoint, find_endpoint
from tablellm.models.server.failures import Rejected
from tablellm.models.server.replies import Sample, read_samples, read_usage, tokens_read_if_cut
from tablellm.models.server.services import SERVICES
from tablellm.models.server.tokens import openai_encoder
from tablellm.paths import config_file

if TYPE_CHECKING:
    from tablellm.models.server.transport import Transport

_SMALL = 4_000_000_000
_LEAST_ROOM = 1_000
_PROBE_TEXT = "zq7"
_PROBE = Request((Message("user", "Say hello."),), max_tokens=8, grammar=f'root ::= "{_PROBE_TEXT}"')
_sharing = threading.Lock()


@dataclass(frozen=True)
class ServerOptions:
    api_key_env: str | None = None
    service: str | None = None
    context_tokens: int | None = None
    concurrency: int | None = None
    timeout: float = 300.0
    small: bool | None = None
    grammar: bool = True
    reasoning_tokens: int | None = None
    extra_body: Mapping[str, Any] = field(default_factory=dict)

    MAY_BE_0 = ("reasoning_tokens",)


class ServerModel(Model):
    def __init__(self, name: str, base_url: str | None, options: Mapping[str, Any], *, remember: bool = False) -> None:
        """With `remember`, what is learned about the server is kept on disk."""
        self.name = f"openai:{name}"
        self._served_name = name
        self._options = build_checked(ServerOptions, options, "model option")
        self._endpoint = find_endpoint(base_url, self._options.service, self._options.api_key_env)
        self._facts = discover(self._endpoint, name, Store("servers") if remember else None)
        self._service = SERVICES[self._facts.service]
        self._concurrency = self._options.concurrency or self._facts.slots or self._service.concurrency
        with _sharing:
            self._dialect = _shared_dialect(self._endpoint.url, name, self._facts, config_file(), remember)
        self._probing = threading.Lock()

    @property
    def abilities(self) -> Abilities:
        is_small = (self._facts.parameters or _SMALL) < _SMALL
        return Abilities(
            context_tokens=self._known_context or self._service.context_tokens,
            grammar=self._options.grammar and self._dialect.takes_grammar,
            concurrency=2 * self._concurrency,  # questions also spend time on their own side of the gate
            small=is_small if self._options.small is None else self._options.small,
        )

    def identity(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "base_url": self._endpoint.url,
            "api_version": self._endpoint.api_version,
            "service": self._facts.service,
            "weights": self._facts.weights,
            "grammar": self._options.grammar,
            "reasoning_tokens": self._options.reasoning_tokens,
            "extra_body": dict(self._options.extra_body),
        }

    def count_tokens(self, text: str) -> int:
        encode = openai_encoder(self._served_name) if self._service.tiktoken else None
        return len(encode(text)) if encode else super().count_tokens(text)

    def complete(self, request: Request) -> Reply:
        started = time.perf_counter()
        spent: list[Usage] = []
        if request.grammar and not self._grammar_works(spent):
            request = replace(request, grammar=None)
        completions = self._sample(request if request.temperature > 0 else replace(request, n=1), spent)
        self._dialect.save()
        usage = sum(spent, Usage(seconds=time.perf_counter() - started))
        return Reply(tuple(cut_at_stop(completion, request.stop) for completion in completions), usage)

    @property
    def _known_context(self) -> int | None:
        sizes = (self._dialect.context_tokens, self._options.context_tokens or self._facts.context_tokens)
        return min(filter(None, sizes), default=None)

    @cached_property
    def _transport(self) -> "Transport":
        with _sharing:
            return _shared_transport(self._endpoint, self._served_name, self._concurrency, self._options.timeout)

    def _grammar_works(self, spent: list[Usage]) -> bool:
        """Servers ignore a field that they do not know, so try a grammar that no model would follow by chance."""
        with self._probing:
            if self.abilities.grammar and not self._dialect.grammar_checked:
                if self._sample(_PROBE, spent)[0].text.strip() != _PROBE_TEXT:
                    self._dialect.refuse_grammar()
                self._dialect.grammar_checked = True
        return self.abilities.grammar

    def _sample(self, request: Request, spent: list[Usage]) -> list[Completion]:
        """Ask once, to see how many samples the server gives at a time, then for the rest together."""
        most = min(self._service.most_samples, self._facts.slots or request.n)
        completions = self._draw(replace(request, n=min(request.n, most)), 0, spent)
        while len(completions) < request.n:
            most = min(most, len(completions))
            starts = range(len(completions), request.n, most)
            parts = [replace(request, n=min(most, request.n - start)) for start in starts]
            with ThreadPoolExecutor(self._concurrency) as pool:
                for drawn in pool.map(self._draw, parts, starts, [spent] * len(parts)):
                    completions += drawn
        return completions[: request.n]

    def _draw(self, request: Request, first_sample: int, spent: list[Usage]) -> list[Completion]:
        """One call, and a second with more room if it turns out that reasoning used up the first."""
        dialect, given, hidden = self._dialect, self._options.reasoning_tokens, self._service.hides_reasoning
        # Hosted services count the length limit against the rate limit, so room is left only while it may be needed.
        is_expected = hidden if dialect.reasons is None else dialect.reasons
        samples = self._call(request, first_sample, REASONING_TOKENS * is_expected if given is None else given, spent)
        if given is None and not is_expected and self._starved(samples):
            dialect.reasons = dialect.reasons or hidden or None
            samples = self._call(request, first_sample, REASONING_TOKENS, spent)
        if any(sample.reasoned for sample in samples):
            dialect.reasons = True
        elif dialect.reasons is None and not request.grammar:
            dialect.reasons = False
        return [sample.completion for sample in samples]

    def _starved(self, samples: list[Sample]) -> bool:
        cut = [sample for sample in samples if sample.completion.finish == "length"]
        if any(self._service.hides_reasoning or sample.reasoned or not sample.completion.text for sample in cut):
            return True
        # Where the chat template opened the reasoning, nothing shows until it closes: find out once.
        return len(cut) == len(samples) and self._dialect.reasons is None and not self.abilities.small

    def _call(self, request: Request, first_sample: int, room: int, spent: list[Usage]) -> list[Sample]:
        estimate = self.count_messages(request.messages)
        extra = self._options.extra_body

        def write_body() -> dict[str, Any]:
            free = self.abilities.context_tokens - estimate * 11 // 10
            length = max(request.max_tokens, min(request.max_tokens + room, free))
            return {"model": self._served_name, **self._dialect.write(request, first_sample, length), **extra}

        def adapt(rejected: Rejected) -> bool:
            nonlocal request, room
            if request.grammar and any(map(rejected.failure.blames, ("grammar", *self._service.grammar_field))):
                request = replace(request, grammar=None)  # the fault may be this grammar's alone
                return True
            if self._dialect.learn(rejected, set(extra)):
                return True
            had_room, room = room > 0, room // 3 if room >= 3 * _LEAST_ROOM else 0
            return had_room and (rejected.failure.is_overflow or is_too_long(rejected))

        try:
            reply = self._transport.post(write_body, adapt)
        except Rejected as rejected:
            if rejected.failure.is_filtered:
                return [Sample(Completion(rejected.failure.message, "refusal"))] * request.n
            error = ContextOverflow if rejected.failure.is_overflow else ModelError
            raise error(f"{self._endpoint.url} refused the request ({rejected.failure}).") from None
        self._check_whole(reply, request)
        samples = read_samples(reply)
        spent.append(read_usage(reply, estimate, sum(self.count_tokens(each.completion.text) for each in samples)))
        return samples

    def _check_whole(self, reply: dict[str, Any], request: Request) -> None:
        prompt = "\n".join(message.content for message in request.messages)
        if read := tokens_read_if_cut(reply, prompt, self._service.cuts_prompts):
            raise ContextOverflow(f"{self._endpoint.url} read only {read:,} tokens of the prompt: raise its context.")


# Shared between calls, so that connections, the bound on concurrency and the lessons outlive one question.
@lru_cache(maxsize=16)
def _shared_transport(endpoint: Endpoint, name: str, concurrency: int, timeout: float) -> "Transport":
    from tablellm.models.server.transport import Transport  # the SDK takes a second to import

    return Transport(endpoint, name, concurrency, timeout)


@lru_cache(maxsize=16)
def _shared_dialect(url: str, name: str, facts: Facts, home: Path, remember: bool) -> Dialect:
    return Dialect(SERVICES[facts.service], Store("servers") if remember else None, ["dialect", url, name, facts])
