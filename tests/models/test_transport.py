"""Retries, concurrency and failures that stop everything."""

import itertools
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from fake_server import DROP, Raw, error

from tablellm.errors import ModelError, ModelUnavailable
from tablellm.models.base import Message, Request
from tablellm.models.server.model import ServerModel


def say(server, text="Hello", **options):
    reply = ServerModel("fake", server.url, options).complete(Request((Message("user", text),)))
    return reply.completions[0].text


def say_together(server, count, **options):
    model = ServerModel("fake", server.url, options)
    with ThreadPoolExecutor(count) as pool:
        return [pool.submit(model.complete, Request((Message("user", str(number)),))) for number in range(count)]


def echo(body):
    return body["messages"][0]["content"]


@pytest.mark.parametrize(
    "fault",
    [
        error(429),
        error(429, "You exceeded your current quota, please check your plan.", status_text="RESOURCE_EXHAUSTED"),
        error(429, "Too many tokens, please wait."),
        error(500),
        error(503, "Loading model"),
        error(529, "Overloaded"),
        DROP,
        Raw(200, '{"choices": [{"mess'),
        Raw(200, {"error": {"message": "Upstream failed."}}),
        Raw(502, "<html>Bad gateway</html>", {"Content-Type": "text/html"}),
    ],
)
def test_a_passing_fault_is_retried(serve, fault):
    server = serve(fault, fault, "Hi")
    assert (say(server), len(server.bodies)) == ("Hi", 3)


def test_retry_after_is_honoured(serve):
    arrivals = []
    script = iter([error(429, headers={"Retry-After": "0.2"}), "Hi"])
    say(serve(lambda body: arrivals.append(time.monotonic()) or next(script)))
    assert arrivals[1] - arrivals[0] >= 0.2


@pytest.mark.parametrize(
    ("failure", "advice"),
    [
        (error(401, "Incorrect API key provided."), "Check the key in TABLELLM_API_KEY"),
        (Raw(400, [{"error": {"message": "API key not valid. Please pass a valid API key."}}]), "Check the key"),
        (error(429, "You exceeded your current quota.", type="insufficient_quota"), "quota or credit is used up"),
        (error(400, "Your credit balance is too low."), "quota or credit is used up"),
        (error(429, headers={"Retry-After": "86400"}), "a wait of 86,400 s"),
        (error(404, "The model `fake` does not exist."), "has no model 'fake'"),
        (Raw(200, "<html>Welcome</html>", {"Content-Type": "text/html"}), "not an OpenAI-compatible route"),
    ],
)
def test_a_hopeless_failure_stops_everyone_waiting(serve, failure, advice):
    server = serve(lambda body: time.sleep(0.1) or failure)
    errors = [future.exception() for future in say_together(server, 6, concurrency=1)]
    assert all(isinstance(each, ModelUnavailable) and advice in str(each) for each in errors)
    assert len(server.bodies) <= 2


def test_a_mended_server_is_tried_again(serve):
    server = serve(error(402), "Hi")
    with pytest.raises(ModelUnavailable):
        say(server)
    assert say(server) == "Hi"


def test_a_dead_server(serve):
    server = serve("Hi")
    server.stop()
    with pytest.raises(ModelUnavailable, match=r"cannot be reached.*running"):
        say(server)


def test_one_request_may_keep_failing_but_not_three_in_a_row(serve):
    server = serve(error(500))
    kinds = []
    for _ in range(3):
        with pytest.raises(ModelError, match="keeps failing") as raised:
            say(server)
        kinds.append(raised.type)
    assert kinds == [ModelError, ModelError, ModelUnavailable]
    assert len(server.bodies) == 3 * 8  # one retry layer


def test_a_slow_reply_times_out(serve):
    with pytest.raises(ModelError, match=r"no reply in 0\.05 s"):
        say(serve("Hi", delay=1), timeout=0.05)


def test_concurrency_is_used_and_bounded(serve):
    server = serve(echo, delay=0.1)
    futures = say_together(server, 20, concurrency=5)
    assert [future.result().completions[0].text for future in futures] == [str(number) for number in range(20)]
    assert server.most_in_flight == 5


def test_concurrency_backs_off_to_what_the_server_takes(serve):
    server = serve(echo, delay=0.02, capacity=3)
    assert not any(future.exception() for future in say_together(server, 60))
    assert server.turned_away < 30


def test_all_finish_when_a_fifth_of_replies_fail(serve):
    faults = itertools.cycle([fault for each in (error(429), error(500), DROP) for fault in (each, *[None] * 4)])
    futures = say_together(serve(lambda body: next(faults) or echo(body)), 60)
    assert [future.result().completions[0].text for future in futures] == [str(number) for number in range(60)]


def test_a_refusal_is_met_once_by_concurrent_requests(serve):
    server = serve(lambda body: error(400, param="temperature") if "temperature" in body else "Hi")
    say(serve("Hi"))  # the SDK's first request is slow
    assert not any(future.exception() for future in say_together(server, 12, concurrency=12))
    assert sum("temperature" in body for body in server.bodies) < 12


def test_a_redirect_is_not_followed(serve):
    elsewhere = serve("Hi")
    with pytest.raises(ModelUnavailable, match="307"):
        say(serve(Raw(307, "", {"Location": f"{elsewhere.url}/chat/completions"})))
    assert not elsewhere.bodies


def test_a_proxy_is_not_used_for_this_machine(serve, monkeypatch):
    proxy = serve("From the proxy")
    monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
    monkeypatch.setenv("no_proxy", "")
    assert say(serve("Direct")) == "Direct"
