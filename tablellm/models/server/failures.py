"""What a server's error means: try again, change the request, shrink the prompt, or stop everything."""

import json
import re
from dataclasses import dataclass
from typing import Any

import httpx2

_LONGEST_MESSAGE = 400
_OVERFLOW = re.compile(
    r"context[ _](length|size|window)|maximum model length|(prompt|input) is too long|input token count.*exceeds"
    r"|too many (input )?tokens|input tokens exceed",
    re.IGNORECASE,
)
_CONTEXT_SIZE = re.compile(r"(?:context length (?:is|of)(?: only)?|context size \(|tokens >) ?(\d+)")
# Gemini words a per-minute limit like OpenAI's spent quota, so a 429 is judged by its codes, never by its sentence.
_NO_QUOTA = re.compile(r"insufficient_quota|credit.balance|billing_hard_limit|billing_not_active|PerDay")
_BAD_KEY = re.compile(r"api.key (is )?(not valid|expired)|(invalid|incorrect|valid).api.key", re.IGNORECASE)
_NO_MODEL = re.compile(r"model_not_found|(invalid|unknown) model|model \S+ (not found|does not exist)", re.IGNORECASE)
# How servers speak of a parameter when they do not use its name. "n" is too short to look for bare.
_WORDINGS = {
    "n": r"['\"`]n['\"`]|\bn ?(must|value|is|parameter|[=>:])|: n\b|n_cmpl|multiple candidates|completion choice",
    "system": r"system (role|message|instruction)|role.*'system'|developer instruction",
}


@dataclass(frozen=True)
class Failure:
    status: int
    message: str
    raw: str = ""
    parameter: str | None = None

    @property
    def is_overflow(self) -> bool:
        if self.status == 429:  # other talk of tokens in a 429 is about the rate
            return "request too large" in self.message.lower()
        return self.status == 413 or bool(_OVERFLOW.search(self.raw))

    @property
    def context_tokens(self) -> int | None:
        size = _CONTEXT_SIZE.search(self.message)
        return int(size[1]) if size else None

    @property
    def is_filtered(self) -> bool:
        return self.status == 400 and bool(re.search(r'"(content_filter|content_policy_violation)"', self.raw))

    @property
    def is_passing(self) -> bool:
        return (self.status in (408, 409, 429) or self.status >= 500) and not self.is_overflow

    def blames(self, parameter: str) -> bool:
        if self.parameter == parameter:
            return True
        return bool(re.search(_WORDINGS.get(parameter, rf"\b{parameter}\b"), self.message, re.IGNORECASE))

    def doom(self, model: str, key_variable: str) -> str | None:
        """Why no request can succeed, if that is so."""
        if self.status == 402 or _NO_QUOTA.search(self.raw):
            return "says that the quota or credit is used up"
        if self.status == 404 or _NO_MODEL.search(self.raw):
            return f"has no model {model!r}, or the base URL is wrong (most end in /v1)"
        is_denied = self.status == 403 and not self.blames("logprobs")  # OpenAI refuses those with a 403
        if self.status == 401 or is_denied or _BAD_KEY.search(self.message):
            return f"refused access. Check the key in {key_variable}"
        if self.status < 400 or self.status in (405, 501):
            return "is not an OpenAI-compatible route. Check the base URL"
        return None

    def __str__(self) -> str:
        return f"HTTP {self.status}: {' '.join(self.message.split())[:_LONGEST_MESSAGE]}"


def read_failure(status: int, text: str) -> Failure:
    try:
        error = json.loads(text)
    except ValueError:
        return Failure(status, text, text)
    error = error[0] if isinstance(error, list) and error else error  # Gemini wraps it in a list
    error = error.get("error") or error.get("detail") or error if isinstance(error, dict) else error
    if isinstance(error, list):  # FastAPI's complaints, which also quote the whole request
        message = "; ".join(f"{item.get('loc')} {item.get('msg')}" for item in error if isinstance(item, dict))
        return Failure(status, message, message)
    if not isinstance(error, dict):
        return Failure(status, str(error), text)
    return Failure(status, str(error.get("message") or text), text, error.get("param"))


def retry_after(headers: httpx2.Headers) -> float:
    for name, scale in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        if re.fullmatch(r"\d+(\.\d+)?", headers.get(name, "")):
            return float(headers[name]) * scale
    return 0.0


class Rejected(Exception):
    """The server will not take this body, but may take another."""

    def __init__(self, failure: Failure, body: dict[str, Any]) -> None:
        self.failure = failure
        self.body = body
