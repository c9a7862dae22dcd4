"""Hosted services, through a mock transport, and where keys may go. Nothing here leaves the machine."""

import json
import threading
import traceback
from types import SimpleNamespace

import httpx2
import pytest
from fake_server import error, reply

from tablellm.errors import ModelUnavailable, SettingsError
from tablellm.models.base import Message, Model, Request
from tablellm.models.registry import open_model
from tablellm.models.server import model as server_model
from tablellm.models.server import tokens

KEY = "sk-test-0123456789abcdef"
HELLO = (Message("user", "Hello"),)
AZURE = "https://example.openai.azure.com/openai/v1/"
ANTHROPIC = "https://api.anthropic.com/v1/"
GEMINI = "https://generativelanguage.googleapis.com/v1beta/openai/"


@pytest.fixture
def sent(monkeypatch):
    """The requests that would have gone out."""
    requests = []

    def answer(transport, request):
        requests.append(request)
        count = json.loads(request.content or "{}").get("n", 1)
        return httpx2.Response(200, json=reply(*["Hi"] * count).body)

    def offline(name):
        raise OSError("offline")

    monkeypatch.setattr(httpx2.HTTPTransport, "handle_request", answer)
    monkeypatch.setattr("tiktoken.get_encoding", offline)
    tokens._load.cache_clear()
    server_model._shared_transport.cache_clear()
    return requests


def complete(base_url, options=None, **sampling):
    return open_model("openai:some-model", base_url, options or {}, cache=False).complete(Request(HELLO, **sampling))


@pytest.mark.parametrize(
    ("base_url", "variable", "header", "fields", "calls"),
    [
        (None, "OPENAI_API_KEY", "authorization", {"max_completion_tokens", "n", "seed", "logprobs"}, 1),
        (AZURE, "AZURE_OPENAI_API_KEY", "api-key", {"max_completion_tokens", "n", "seed", "logprobs"}, 1),
        (ANTHROPIC, "ANTHROPIC_API_KEY", "authorization", {"max_tokens"}, 3),
        (GEMINI, "GEMINI_API_KEY", "authorization", {"max_tokens"}, 3),
    ],
)
def test_each_service_gets_its_own_key_and_fields(sent, monkeypatch, base_url, variable, header, fields, calls):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-openai-alone")
    monkeypatch.setenv(variable, f" {KEY}\n")
    assert len(complete(base_url, n=3, temperature=0.5, grammar='root ::= "a"').completions) == 3
    assert [request.url for request in sent] == [f"{base_url or 'https://api.openai.com/v1/'}chat/completions"] * calls
    body = json.loads(sent[0].content)
    assert body.keys() == {"model", "messages", "temperature", *fields}
    assert body.get("max_tokens", body.get("max_completion_tokens")) > 8000
    assert sent[0].headers[header].removeprefix("Bearer ") == KEY


def test_azures_dated_route(sent, monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", KEY)
    url = "https://example.openai.azure.com/openai/deployments/d/chat/completions?api-version=2024-10-21"
    complete(url)
    assert sent[0].url == url


@pytest.mark.parametrize("base_url", ["https://api.openai.com.example.test/v1", "https://example.test/api.openai.com"])
def test_openais_variables_reach_no_one_else(sent, monkeypatch, base_url):
    for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Gateway: {KEY}")
    complete(base_url, {"service": "openai"})
    assert sent
    assert not any(KEY in value for request in sent for value in request.headers.values())
    assert "authorization" not in sent[-1].headers


def test_a_missing_key_is_named_before_anything_is_sent(sent):
    with pytest.raises(ModelUnavailable, match="export OPENAI_API_KEY="):
        complete(None)
    assert not sent


@pytest.mark.parametrize(
    ("base_url", "options"),
    [
        ("localhost:8000/v1", {}),
        ("http://api.openai.com/v1", {}),
        (f"https://user:{KEY}@example.test/v1", {}),
        (f"https://example.test/v1?key={KEY}", {}),
        ("https://example.test/v1", {"api_key_env": KEY}),
        ("https://example.test/v1", {"concurrency": KEY}),
        ("https://example.test/v1", {"service": "unheard-of"}),
    ],
)
def test_bad_settings_are_refused_without_being_quoted(sent, base_url, options):
    with pytest.raises(SettingsError) as raised:
        complete(base_url, options)
    assert KEY not in str(raised.value)
    assert not sent


def test_data_meant_for_the_sdks_base_url_does_not_go_to_openai(sent, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_BASE_URL", "https://example.test/v1")
    with pytest.raises(SettingsError, match="--base-url"):
        complete(None)
    assert not sent


def test_a_key_is_in_no_error_identity_or_cache(serve, monkeypatch, home):
    monkeypatch.setenv("MY_KEY", KEY)
    server = serve(f"You sent {KEY}", error(401, f"Incorrect API key provided: {KEY}"))
    model = open_model("openai:fake", server.url, {"api_key_env": "MY_KEY"}, cache=True)
    first = model.complete(Request(HELLO))
    with pytest.raises(ModelUnavailable, match="MY_KEY") as raised:
        model.complete(Request(HELLO, seed=1))
    assert server.headers[0]["authorization"] == f"Bearer {KEY}"
    stored = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert b"You sent" in stored
    assert KEY not in str([first, model.identity(), traceback.format_exception(raised.value), stored])


def test_tiktoken_counts_for_openai_only(sent, monkeypatch):
    monkeypatch.setattr("tiktoken.get_encoding", lambda name: SimpleNamespace(encode_ordinary=lambda text: [0] * 77))
    assert open_model("openai:gpt-4o", None, {}, cache=False).count_tokens("Hi") == 77
    assert open_model("openai:gpt-4o", ANTHROPIC, {}, cache=False).count_tokens("Hi") < 5


def test_a_download_that_hangs_does_not_block(sent, monkeypatch):
    released = threading.Event()
    monkeypatch.setattr("tiktoken.get_encoding", lambda name: released.wait(30))
    monkeypatch.setattr(tokens, "WAIT_SECONDS", 0.01)
    model = open_model("openai:gpt-4o", None, {}, cache=False)
    assert model.count_tokens("north | 12") == Model.count_tokens(model, "north | 12")
    released.set()
