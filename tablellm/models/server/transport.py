"""Send one request, and try again where that can help. This is the only retry layer: the SDK's is off."""

import json
import random
import threading
import time
from collections import Counter
from collections.abc import Callable
from typing import Any, Literal

import httpx2
import openai

from tablellm.errors import ModelError, ModelUnavailable
from tablellm.models.server.endpoint import Endpoint
from tablellm.models.server.failures import Rejected, read_failure, retry_after
from tablellm.models.server.gate import Gate

Body = dict[str, Any]
Kind = Literal["busy", "fault", "timeout", "unreachable"]

FIRST_PAUSE = 0.1  # seconds, doubling
_LONGEST_PAUSE = 15.0
_LONGEST_RETRY_AFTER = 120.0
_ATTEMPTS: dict[Kind, int] = {"busy": 14, "fault": 8, "timeout": 2, "unreachable": 4}  # "busy" outlasts a minute
_CONNECT_SECONDS = 5.0
_FAILURES_IN_A_ROW = 3  # one question can upset a server; three, with no success between, mean that it is down


class _Setback(Exception):
    def __init__(self, kind: Kind, text: str, wait: float = 0.0) -> None:
        super().__init__(text)
        self.kind = kind
        self.wait = wait


class Transport:
    def __init__(self, endpoint: Endpoint, model: str, concurrency: int, timeout: float) -> None:
        endpoint.require_key()
        self._endpoint = endpoint
        self._model = model
        self._timeout = timeout
        self._gate = Gate(concurrency)
        self._client = openai.OpenAI(
            api_key="unused",  # the endpoint signs each request
            base_url=endpoint.url,
            default_query={"api-version": endpoint.api_version} if endpoint.api_version else None,
            timeout=httpx2.Timeout(timeout, connect=_CONNECT_SECONDS),
            max_retries=0,
            http_client=endpoint.http_client(),
        )
        self._lock = threading.Lock()
        self._failures_in_a_row = 0
        self._last_success = self._doomed_at = float("-inf")
        self._doom = ""

    def post(self, write_body: Callable[[], Body], on_rejected: Callable[[Rejected], bool]) -> Body:
        """Both callbacks run inside the gate, so that requests still queued profit from what this one learns.

        `on_rejected` says whether the next body will differ.
        """
        started = time.monotonic()
        setbacks: Counter[Kind] = Counter()
        while True:
            with self._gate.place():
                if self._doomed_at >= started:
                    raise ModelUnavailable(self._doom)
                try:
                    return self._attempt(write_body())
                except Rejected as rejected:
                    if not on_rejected(rejected):
                        raise
                    continue
                except _Setback as error:
                    setback = error
            setbacks[setback.kind] += 1
            if setbacks[setback.kind] >= _ATTEMPTS[setback.kind] or setback.wait > _LONGEST_RETRY_AFTER:
                raise self._give_up(setback, started)
            pause = min(FIRST_PAUSE * 2 ** (setbacks[setback.kind] - 1), _LONGEST_PAUSE)
            time.sleep(max(setback.wait, pause) + random.uniform(0, pause / 4))

    def _attempt(self, body: Body) -> Body:
        response = self._send(body)
        text = self._endpoint.redact(response.text)
        status = response.status_code
        if response.is_success and "html" not in response.headers.get("content-type", ""):
            if reply := _with_choices(text):
                self._gate.widen()
                self._last_success, self._failures_in_a_row = time.monotonic(), 0
                return reply
            status = 502  # gateways report a failure upstream with a 200
        failure = read_failure(status, text)
        if doom := failure.doom(self._model, self._endpoint.key_variable):
            raise self._stop_all(f"{doom}. ({failure})")
        if not failure.is_passing:
            raise Rejected(failure, body)
        if status == 429:
            self._gate.narrow()
            raise _Setback("busy", f"is still limiting the rate ({failure})", retry_after(response.headers))
        kind: Kind = "busy" if "loading model" in failure.message.lower() else "fault"
        raise _Setback(kind, f"keeps failing ({failure})", retry_after(response.headers))

    def _send(self, body: Body) -> httpx2.Response:
        try:
            return self._client.post("/chat/completions", body=body, cast_to=httpx2.Response)
        except openai.APIStatusError as error:
            return error.response
        except UnicodeError:
            raise ModelError("The prompt holds bytes that are not text. Check the question's encoding.") from None
        except openai.APIConnectionError as error:
            cause = self._endpoint.redact(str(error.__cause__ or error))
            if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
                raise _Setback("unreachable", f"cannot be reached ({cause}). Is the server running?") from None
            if isinstance(error, openai.APITimeoutError):
                raise _Setback("timeout", f"gave no reply in {self._timeout:g} s (the option timeout)") from None
            raise _Setback("fault", f"keeps dropping the connection ({cause})") from None

    def _give_up(self, setback: _Setback, started: float) -> ModelError:
        with self._lock:
            self._failures_in_a_row += 1
            is_down = setback.kind in ("busy", "unreachable") or self._failures_in_a_row >= _FAILURES_IN_A_ROW
        if setback.wait > _LONGEST_RETRY_AFTER:
            return self._stop_all(f"{setback} and asks for a wait of {setback.wait:,.0f} s")
        if setback.kind == "unreachable" or (is_down and self._last_success < started):
            return self._stop_all(str(setback))
        return ModelError(f"{self._endpoint.url} {setback}")

    def _stop_all(self, reason: str) -> ModelUnavailable:
        """Requests already waiting fail too. Later ones try afresh, since the user may have mended it."""
        self._doom, self._doomed_at = f"{self._endpoint.url} {reason}", time.monotonic()
        return ModelUnavailable(self._doom)


def _with_choices(text: str) -> Body | None:
    try:
        reply = json.loads(text)
    except ValueError:
        return None
    choices = reply.get("choices") if isinstance(reply, dict) else None
    is_whole = isinstance(choices, list) and choices and all(isinstance(choice, dict) for choice in choices)
    return reply if is_whole else None
