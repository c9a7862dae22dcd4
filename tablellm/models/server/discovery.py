"""Ask a self-hosted server what it is and what it serves. These requests carry nothing of the user's data."""

import re
from dataclasses import asdict, dataclass, replace
from typing import Any

import httpx2

from tablellm.models.cache import Store
from tablellm.models.server.endpoint import Endpoint
from tablellm.models.server.services import service_at

_SECONDS = 3.0
_ATTEMPTS = 3
_MULTIPLES = {"K": 10**3, "M": 10**6, "B": 10**9, "T": 10**12}


@dataclass(frozen=True)
class Facts:
    service: str = "generic"
    weights: str | None = None  # changes when other weights are served under the same name
    context_tokens: int | None = None
    parameters: int | None = None
    slots: int | None = None


class _NoAnswer(Exception):
    pass


def discover(endpoint: Endpoint, model: str, memory: Store | None) -> Facts:
    """While a server is down its last known facts stand, so that prompts are the same and cached replies replay."""
    if service_at(endpoint.host):
        return Facts(endpoint.service or "generic")
    key = ["facts", endpoint.url, model]
    known = Facts(**(memory.get(key) or {})) if memory is not None else Facts()
    try:
        with endpoint.http_client() as client:
            facts = _ask(client, endpoint.url, model)
    except _NoAnswer:
        facts = known
    except (AttributeError, LookupError, TypeError, ValueError):  # a listing in some other shape
        facts = Facts()
    if facts.context_tokens is None and facts.weights == known.weights:  # Ollama only tells while a model is loaded
        facts = replace(facts, context_tokens=known.context_tokens)
    if memory is not None and facts != known:
        memory.set(key, asdict(facts))
    return replace(facts, service=endpoint.service or facts.service)


def _ask(client: httpx2.Client, url: str, model: str) -> Facts:
    root = url.removesuffix("/v1")
    cards = _get(client, f"{url}/models").get("data") or [{}]
    listed = next((card for card in cards if card.get("id") in (model, f"{model}:latest")), None)
    card = listed or (cards[0] if len(cards) == 1 else {})  # llama-server answers to any name
    if cards[0].get("owned_by") == "llamacpp":
        return _llama_server(card, _get(client, f"{root}/props"))
    if cards[0].get("owned_by") == "vllm":
        return Facts("vllm", card.get("root"), _number(card.get("max_model_len")))
    if isinstance(cards[0].get("status"), dict) and cards[0]["id"].startswith(f"{cards[0].get('owned_by')}/"):
        return Facts("transformers")
    if ":" in card.get("id", "") and (tags := _get(client, f"{root}/api/tags").get("models")):
        return _ollama(card["id"], tags, _get(client, f"{root}/api/ps").get("models") or [])
    return Facts(context_tokens=_number(card.get("max_model_len") or card.get("context_length")))


def _llama_server(card: dict[str, Any], properties: dict[str, Any]) -> Facts:
    meta = card.get("meta") or {}
    weights = f"{properties.get('model_path') or card.get('id')} {meta.get('size')}"
    context = (properties.get("default_generation_settings") or {}).get("n_ctx") or meta.get("n_ctx")
    slots = properties.get("total_slots")
    return Facts("llama-server", weights, _number(context), _number(meta.get("n_params")), _number(slots))


def _ollama(name: str, installed: list[dict[str, Any]], loaded: list[dict[str, Any]]) -> Facts:
    tag = next((each for each in installed if each["name"] == name), {})
    context = next((each.get("context_length") for each in loaded if each["name"] == name), None)
    size = re.fullmatch(r"([\d.]+)([KMBT])", (tag.get("details") or {}).get("parameter_size", ""))
    parameters = round(float(size[1]) * _MULTIPLES[size[2]]) if size else None
    return Facts("ollama", tag.get("digest"), _number(context), parameters)


def _number(value: Any) -> int | None:
    return value if isinstance(value, int) and value > 0 else None


def _get(client: httpx2.Client, url: str) -> Any:
    for _ in range(_ATTEMPTS):
        try:
            response = client.get(url, timeout=_SECONDS)
        except httpx2.TimeoutException:
            break
        except httpx2.HTTPError:
            continue
        if response.is_success:
            return response.json()
        if response.status_code in (404, 405, 501):
            return {}
    raise _NoAnswer
