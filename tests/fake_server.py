"""An OpenAI-compatible server on loopback that replies as told. It proves the client's logic, never a real server's."""

import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import pytest

from tablellm.models.server.model import _shared_transport

DROP = object()  # close the connection without a reply


@dataclass
class Raw:
    """Exactly this status and body."""

    status: int
    body: Any
    headers: dict = field(default_factory=dict)


def error(status, message="Something went wrong.", headers=None, **fields):
    return Raw(status, {"error": {"message": message, **fields}}, headers or {})


def choice(content, finish="stop", **fields):
    return {"message": {"role": "assistant", "content": content, **fields}, "finish_reason": finish}


def reply(*choices, **usage):
    """Texts or choices. Without `usage`, the reply has none."""
    listed = [choice(each) if isinstance(each, str) else each for each in choices]
    return Raw(200, {"object": "chat.completion", "choices": listed, "usage": usage or None})


class FakeServer(ThreadingHTTPServer):
    """Each request takes the next item of `script`, and the last serves all later ones.

    An item is a text, a `Raw`, `DROP`, or a function from the request's body to one of those. `pages` answers GETs.
    Past `capacity` requests at once, it replies 429.
    """

    request_queue_size = 512

    def __init__(self, *script, pages=None, delay=0.0, capacity=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script, self.pages, self.delay, self.capacity = list(script), pages or {}, delay, capacity
        self.bodies, self.headers = [], []
        self.in_flight = self.most_in_flight = self.turned_away = 0
        self.is_stopped = False
        self._lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    @property
    def settings(self):
        return {"model": "openai:fake", "base_url": self.url}

    def stop(self):
        self.is_stopped = True
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A client that has given up is no fault."""

    def respond(self, body, headers):
        with self._lock:
            self.bodies.append(body)
            self.headers.append({name.lower(): value for name, value in headers.items()})
            if self.capacity is not None and self.in_flight >= self.capacity:
                self.turned_away += 1
                return error(429, "Too many requests at once.")
            self.in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self.in_flight)
            item = self.script.pop(0) if len(self.script) > 1 else self.script[0]
        try:
            item = item(body) if callable(item) else item
            if isinstance(item, str):
                time.sleep(self.delay)
                return reply(*[item] * body.get("n", 1))
            return item
        finally:
            with self._lock:
                self.in_flight -= 1


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self._send(Raw(200, self.server.pages[self.path]) if self.path in self.server.pages else error(404))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        is_known = self.path.partition("?")[0] == "/v1/chat/completions"
        self._send(self.server.respond(body, self.headers) if is_known else error(404, "No such route."))

    def _send(self, raw):
        if raw is DROP or self.server.is_stopped:
            self.close_connection = True
            return
        content = (raw.body if isinstance(raw.body, str) else json.dumps(raw.body)).encode()
        self.send_response(raw.status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(content), **raw.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *args):
        pass


@pytest.fixture
def serve(monkeypatch):
    """Start `FakeServer`s that stop with the test. The client's pauses between attempts are cut short."""
    monkeypatch.setattr("tablellm.models.server.transport.FIRST_PAUSE", 0.00001)
    started = []

    def start(*script, **options):
        started.append(FakeServer(*script, **options))
        return started[-1]

    yield start
    for server in started:
        server.stop()
    _shared_transport.cache_clear()  # a later server may get the same port
