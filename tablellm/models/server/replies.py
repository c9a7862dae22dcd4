"""Read a server's reply, in which any field may be null or missing."""

import re
from dataclasses import dataclass
from typing import Any, Literal

from tablellm.models.base import Completion, Usage
from tablellm.models.reasoning import split_reasoning

_WHOLE = (None, "", "stop", "eos", "eos_token", "end_turn", "stop_sequence")
_PIECES = re.compile(r"[^\W\d]+|\d{1,3}|[^\w\s]+")


@dataclass(frozen=True)
class Sample:
    completion: Completion
    reasoned: bool = False


def read_samples(reply: dict[str, Any]) -> list[Sample]:
    reasoning_tokens = _count(reply, "usage", "completion_tokens_details", "reasoning_tokens")
    share = _count(reply, "usage", "completion_tokens") // len(reply["choices"])
    return [_read_choice(choice, reasoning_tokens > 0, share) for choice in reply["choices"]]


def _read_choice(choice: dict[str, Any], reasoned_unseen: bool, share: int) -> Sample:
    content = _at(choice, "message", "content")
    if isinstance(content, list):  # in parts, some of which are thinking
        content = "".join(str(_at(part, "text") or "") for part in content if _at(part, "type") == "text")
    text, tagged = split_reasoning(content if isinstance(content, str) else "")
    apart = _at(choice, "message", "reasoning") or _at(choice, "message", "reasoning_content")
    reasoned = bool(tagged or apart or reasoned_unseen)
    reason = choice.get("finish_reason")
    finish: Literal["stop", "length", "refusal"] = "stop"
    if (refusal := _at(choice, "message", "refusal")) or str(reason).startswith(("content_filter", "refusal")):
        text, finish = str(refusal or ""), "refusal"
    elif reason not in _WHOLE or (reasoned and not text.strip()):  # "abort" and "error" are cut off too
        finish = "length"
    logprobs = [_at(token, "logprob") for token in _scored_tokens(choice)]
    logprob = sum(logprobs) if logprobs and all(isinstance(each, int | float) for each in logprobs) else None
    return Sample(Completion(text, finish, logprob, len(logprobs) or share), reasoned)


def read_usage(reply: dict[str, Any], prompt_estimate: int, completion_estimate: int) -> Usage:
    """Estimates stand in for counts left out, so that a token cap still holds."""
    prompt = _count(reply, "usage", "prompt_tokens") or prompt_estimate
    cached = _count(reply, "usage", "prompt_tokens_details", "cached_tokens") or _count(reply, "timings", "cache_n")
    completion = max(
        _count(reply, "usage", "completion_tokens"),
        _count(reply, "usage", "total_tokens") - prompt,  # Gemini counts thinking only in the total
        sum(len(_scored_tokens(choice)) for choice in reply["choices"]),  # llama-server, one choice
    )
    return Usage(1, prompt, min(cached, prompt), completion or completion_estimate)


def tokens_read_if_cut(reply: dict[str, Any], prompt: str, known_to_cut: bool) -> int | None:
    """A server that cut the prompt reports fewer tokens than any tokenizer could make of it."""
    read = _count(reply, "usage", "prompt_tokens")
    # Gateways also miscount, so from other servers only a count the size of a context window is believed.
    is_window = any(read > step - 8 and (read + 8) % step <= 16 for step in (512, 2_000))
    if read and (known_to_cut or is_window):
        fewest = len(_PIECES.findall(prompt)) * 0.8
        if read < (fewest if known_to_cut else min(fewest, len(prompt) / 4.2)):
            return read
    return None


def _scored_tokens(choice: dict[str, Any]) -> list[Any]:
    tokens = _at(choice, "logprobs", "content")
    return tokens if isinstance(tokens, list) else []


def _at(value: Any, *path: str) -> Any:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def _count(value: Any, *path: str) -> int:
    number = _at(value, *path)
    return number if isinstance(number, int) and number > 0 else 0
