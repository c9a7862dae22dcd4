"""`tablellm ask` and `tablellm cache` against a loopback server."""

import json
import signal
import subprocess
import sys
import threading
import time

import pytest
from fake_server import error

from tablellm.cli.main import main

COUNT = "```sql\nSELECT COUNT(*) FROM sales\n```"
QUESTION = "How many sales are there?"


@pytest.fixture
def command(examples):
    return lambda server: ["ask", str(examples / "sales.csv"), "--model", "openai:fake", "--base-url", server.url]


@pytest.fixture
def questions(tmp_path):
    (tmp_path / "questions.txt").write_text(
        f"{QUESTION}\r\n\r\nCount the rows.\r\nCount them again.", encoding="utf-8-sig"
    )
    return ["--questions", str(tmp_path / "questions.txt")]


def test_show_prompt_prints_what_is_later_sent(serve, command, capsys):
    server = serve(COUNT)
    assert main([*command(server), QUESTION, "--show-prompt", "--json"]) == 0
    shown = json.loads(capsys.readouterr().out)
    assert main([*command(server), QUESTION, "--show-prompt"]) == 0
    assert shown["messages"][-1]["content"] in capsys.readouterr().out
    assert not server.bodies
    assert main([*command(server), QUESTION]) == 0
    assert server.bodies[0]["messages"] == shown["messages"]


def test_the_cache_is_used_skipped_and_cleared(serve, command, capsys):
    server = serve(COUNT)

    def requests(*flags):
        before = len(server.bodies)
        assert main([*command(server), QUESTION, *flags]) == 0
        return len(server.bodies) > before

    def stored(*words):
        capsys.readouterr()
        assert main(["cache", *words, "--json"]) == 0
        return json.loads(capsys.readouterr().out)["bytes"]["replies"]

    assert (requests("--no-cache"), stored()) == (True, 0)
    assert [requests(), requests(), requests("--no-cache")] == [True, False, True]
    assert stored() > 0 == stored("clear")
    assert requests()


def test_a_batch_prints_a_line_each_and_its_cost(serve, command, questions, capsys):
    assert main([*command(serve(COUNT)), *questions, "--json", "-o", "input_price=2", "-o", "output_price=8"]) == 0
    out, err = capsys.readouterr()
    answers = [json.loads(line) for line in out.splitlines()]
    assert [answer["rows"] for answer in answers] == [[[120]]] * 3
    assert f"cost {sum(answer['usage']['cost'] for answer in answers):.4f}" in err


def test_a_spent_quota_is_one_message_after_the_finished_answers(serve, command, questions, capsys):
    def respond(body):
        is_last = "Count them again." in body["messages"][-1]["content"]
        return time.sleep(0.5) or error(429, type="insufficient_quota") if is_last else COUNT

    assert main([*command(serve(respond)), *questions, "--json"]) == 1
    out, err = capsys.readouterr()
    assert [json.loads(line)["rows"] for line in out.splitlines()] == [[[120]]] * 2
    assert err.count("used up") == 1


def test_a_forgotten_question_is_a_usage_error(serve, command, examples):
    with pytest.raises(SystemExit, match="2"):
        main([*command(serve(COUNT)), str(examples / "customers.csv")])


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGINT")
def test_ctrl_c_does_not_wait_for_the_server(serve, command, questions):
    asked, released = threading.Event(), threading.Event()
    server = serve(lambda body: asked.set() or (released.wait(60) and COUNT))
    program = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); import tablellm.__main__"
    with subprocess.Popen([sys.executable, "-c", program, *command(server), *questions]) as process:
        try:
            assert asked.wait(30)
            process.send_signal(signal.SIGINT)
            assert process.wait(10) == 130
        finally:
            released.set()
