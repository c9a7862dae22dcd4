"""How servers differ. Anything not listed here is learned from their refusals."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Service:
    hosts: tuple[str, ...] = ()  # a leading dot matches any subdomain
    key_variable: str | None = None  # read only for those hosts
    key_header: str = "Authorization"
    context_tokens: int = 32_000  # unless the server says
    concurrency: int = 16
    most_samples: int = 128  # in one request
    length_field: str = "max_tokens"
    grammar_field: tuple[str, ...] = ()  # the path to it in a request
    always: Mapping[str, Any] = field(default_factory=dict)
    when_sampling: Mapping[str, Any] = field(default_factory=dict)  # undoes the server's own defaults
    never: tuple[str, ...] = ()
    hides_reasoning: bool = False  # so any reply that is cut off may have been starved by it
    cuts_prompts: bool = False  # and replies as if it had not
    tiktoken: bool = False


SERVICES = {
    "generic": Service(),
    "openai": Service(
        hosts=("api.openai.com", ".api.openai.com"),
        key_variable="OPENAI_API_KEY",
        context_tokens=128_000,
        most_samples=8,  # the limit on its reasoning models
        length_field="max_completion_tokens",
        hides_reasoning=True,
        tiktoken=True,
    ),
    "azure": Service(
        hosts=(".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com"),
        key_variable="AZURE_OPENAI_API_KEY",
        key_header="api-key",
        context_tokens=128_000,
        most_samples=8,
        length_field="max_completion_tokens",
        hides_reasoning=True,
        tiktoken=True,
    ),
    "anthropic": Service(
        hosts=("api.anthropic.com",),
        key_variable="ANTHROPIC_API_KEY",
        context_tokens=200_000,
        most_samples=1,
        never=("seed", "logprobs"),
        hides_reasoning=True,
    ),
    "gemini": Service(
        hosts=("generativelanguage.googleapis.com",),
        key_variable="GEMINI_API_KEY",
        context_tokens=128_000,
        most_samples=1,
        never=("seed", "logprobs"),
        hides_reasoning=True,
    ),
    "vllm": Service(
        concurrency=64,
        grammar_field=("structured_outputs", "grammar"),
        always={"logprobs": True, "repetition_penalty": 1.0},
        when_sampling={"top_p": 1.0, "top_k": -1, "min_p": 0.0},
    ),
    "llama-server": Service(
        grammar_field=("grammar",),
        always={"logprobs": True, "top_logprobs": 1},  # its default is 20 rivals for every token
        when_sampling={"top_p": 1.0, "top_k": 0, "min_p": 0.0},
    ),
    "ollama": Service(context_tokens=4_096, concurrency=4, most_samples=1, cuts_prompts=True),
    "transformers": Service(
        concurrency=4,
        most_samples=1,
        when_sampling={"generation_config": '{"do_sample": true}'},  # a temperature alone leaves it greedy
    ),
}


def service_at(host: str) -> str | None:
    for name, service in SERVICES.items():
        if any(host.endswith(known) if known.startswith(".") else host == known for known in service.hosts):
            return name
    return None
