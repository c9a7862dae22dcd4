import json
import signal
import subprocess
import sys
import threading
from collections import Counter
from types import SimpleNamespace

import pytest
from fake_server import DROP, FakeServer, reply

from tablellm.cli.main import main
from tablellm.eval import read_run

STRATEGY = """
from tablellm.models.base import Message

def ask(run):
    return run.answer(run.execute(run.generate("write", (Message("user", run.question),))[0].text))
"""


@pytest.fixture
def server(shop, tmp_path, monkeypatch):
    """An OpenAI-compatible server that is always right, and leaves the items in `held` unanswered."""
    state = SimpleNamespace(answered=[], held=set(), arrivals=threading.Semaphore(0), over=threading.Event())

    def respond(request):
        item = request["messages"][-1]["content"].split()[-1]
        if item in state.held:
            state.arrivals.release()
            state.over.wait()
            return DROP
        state.answered.append(item)
        return reply(f"SELECT stock FROM shop WHERE item = '{item}'", prompt_tokens=10, completion_tokens=5)

    fake = FakeServer(respond)
    (tmp_path / "one_call.py").write_text(STRATEGY)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    state.command = ["eval", "questions", "--data", str(shop), "--strategy", "one_call:ask", "--no-cache"]
    state.command += ["--model", "openai:m", "--base-url", fake.url]
    yield state
    state.over.set()
    fake.stop()


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_run_resumes_with_nothing_lost_or_asked_twice(server, capsys, stop):
    command = [*server.command, "--out", "run", "--concurrency", "2", "--json"]
    server.held = {"item3", "item7"}
    # A shell starts background jobs with SIGINT ignored, and their children inherit that.
    program = "import signal, runpy; signal.signal(2, signal.default_int_handler); runpy.run_module('tablellm')"
    with subprocess.Popen([sys.executable, "-c", program, *command]) as process:
        try:
            assert all(server.arrivals.acquire(timeout=60) for _ in server.held)
            process.send_signal(stop)
            assert process.wait(timeout=30) in (-signal.SIGKILL, 130)
        finally:
            process.kill()
    assert read_run("run").total == 6
    server.held = set()
    assert main(command) == 0
    out, err = capsys.readouterr()
    report = json.loads(out)
    assert [report[name] for name in ("total", "correct", "accuracy", "skipped")] == [12, 12, 1, 0]
    assert (report["usage"]["calls"], report["usage"]["prompt_tokens"]) == (12, 120)
    assert Counter(server.answered) == {f"item{n}": 1 for n in range(12)}
    assert "Resuming after 6" in err
    assert "[12/12] 12 of 12 right" in err


def test_estimate_shard_merge_compare_and_score(server, shop, tmp_path, capsys):
    def output(*words):
        assert main(list(words)) == 0
        return capsys.readouterr().out

    assert "12 to ask" in output(*server.command, "--dry-run")
    assert not server.answered
    for index in "12":
        assert "6 of 6" in output(*server.command, "--shard", f"{index}/2", "--out", index)
    assert "12 of 12, 100.0% (75.8 to 100.0)" in output("eval", "merge", "1", "2", "--out", "all")
    assert "1.00 calls, 15 tokens" in output("eval", "report", "all")
    assert "McNemar" in output("eval", "compare", "1", "all", "--html", "page.html")
    assert "Stock of item1" in (tmp_path / "page.html").read_text()
    scored = output("eval", "questions", "--data", str(shop), "--predictions", "all/predictions.jsonl", "--json")
    assert json.loads(scored)["correct"] == 12


@pytest.mark.parametrize(
    "words", ["merge a b", "compare", "report a --limit 3", "wikitq folder", "spider --predictions p --shuffle"]
)
def test_usage_mistakes(words):
    with pytest.raises(SystemExit) as stop:
        main(["eval", *words.split()])
    assert stop.value.code == 2
