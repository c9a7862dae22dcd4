"""Write requests the way one served model takes them, and learn from those that it refuses."""

from dataclasses import asdict
from typing import Any

from tablellm.models.base import Request, without_system
from tablellm.models.cache import Store
from tablellm.models.server.failures import Rejected
from tablellm.models.server.services import Service

_LENGTH_FIELDS = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}
_REMEMBERED_SECONDS = 7 * 24 * 3600  # servers get upgraded


class Dialect:
    def __init__(self, service: Service, memory: Store | None, key: Any) -> None:
        self._service = service
        self._memory = memory
        self._key = key
        self._saved = (memory.get(key) if memory is not None else None) or {"refused": [], "reasons": False}
        self.refused = frozenset(self._saved["refused"]) | frozenset(service.never)
        self.reasons: bool | None = self._saved["reasons"] or None  # None until a reply shows
        self.context_tokens: int | None = None  # from an overflow
        self.grammar_checked = False

    @property
    def takes_grammar(self) -> bool:
        return bool(self._service.grammar_field) and self._service.grammar_field[0] not in self.refused

    def refuse_grammar(self) -> None:
        self.refused |= set(self._service.grammar_field[:1])

    def write(self, request: Request, first_sample: int, length: int) -> dict[str, Any]:
        service = self._service
        optional: dict[str, Any] = {"temperature": request.temperature, **service.always}
        if request.temperature > 0:
            optional |= {"seed": request.sample_seed(first_sample), **service.when_sampling}
        if request.n > 1:
            optional |= {"n": request.n, "logprobs": True}
        if self.reasons is False and (stops := [stop for stop in request.stop if stop.strip()]):
            optional["stop"] = stops[:4]  # OpenAI's limit; Anthropic takes no blank ones. We cut at them all.
        if request.grammar and service.grammar_field:
            optional |= _nested(service.grammar_field, request.grammar)
        refused = self.refused | {"top_logprobs"} if "logprobs" in self.refused else self.refused
        field = _LENGTH_FIELDS[service.length_field] if service.length_field in refused else service.length_field
        messages = without_system(request.messages) if "system" in refused else request.messages
        kept = {name: value for name, value in optional.items() if name not in refused}
        return {"messages": [asdict(message) for message in messages], field: length, **kept}

    def learn(self, rejected: Rejected, fixed: set[str]) -> bool:
        """Drop what the server blames, but for the user's `fixed` fields, and say if there was any."""
        failure, body = rejected.failure, rejected.body
        if failure.is_overflow:
            self.context_tokens = failure.context_tokens or self.context_tokens
            return False
        suspects = body.keys() - {"model", "messages", *_LENGTH_FIELDS, *fixed}
        if not is_too_long(rejected):
            suspects |= body.keys() & {self._service.length_field} - fixed
        if body["messages"][0]["role"] == "system":
            suspects.add("system")
        blamed = {name for name in suspects if failure.blames(name)}
        self.refused |= blamed
        return bool(blamed)

    def save(self) -> None:
        """After a success, which shows that the lessons were the right ones."""
        lessons = {"refused": sorted(self.refused - set(self._service.never)), "reasons": bool(self.reasons)}
        if self._memory is not None and lessons != self._saved:
            self._saved = lessons
            self._memory.set(self._key, lessons, _REMEMBERED_SECONDS)


def _nested(path: tuple[str, ...], value: str) -> Any:
    return {path[0]: _nested(path[1:], value)} if path else value


def is_too_long(rejected: Rejected) -> bool:
    """Whether the server minds the size of the length limit, not the name of its field."""
    failure = rejected.failure
    about_size = any(words in failure.message for words in ("too large", "at most", "less than", " > ", "range"))
    return about_size and any(map(failure.blames, _LENGTH_FIELDS))
