import pickle
import sqlite3
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields, replace

import pytest
from scripted import ScriptedModel

from tablellm.errors import ModelError
from tablellm.models import cache
from tablellm.models.base import Completion, Message, Request
from tablellm.models.cache import CachedModel, Store

REQUEST = Request((Message("user", "Größe 表"),))


def text(model, request=REQUEST):
    return model.complete(request).completions[0].text


def test_a_replay_equals_the_reply_and_says_so(home):
    first = CachedModel(ScriptedModel([Completion("ä", "length", -1.5, 3), "b"])).complete(REQUEST)
    again = CachedModel(ScriptedModel()).complete(REQUEST)
    assert again == replace(first, usage=replace(first.usage, replayed_calls=1))
    assert stat.S_IMODE((home / "cache" / "replies").stat().st_mode) == 0o700


def test_every_part_of_a_request_and_the_model_is_in_the_key():
    changes = {"messages": (Message("system", "Größe 表"),), "max_tokens": 9, "n": 2, "temperature": 0.5}
    changes |= {"grammar": 'root ::= "a"', "stop": (";",), "seed": 1}
    assert changes.keys() == {field.name for field in fields(Request)}
    model = CachedModel(ScriptedModel("first", "other", repeat=True))
    text(model)
    assert {text(model, replace(REQUEST, **{name: value})) for name, value in changes.items()} == {"other"}
    model.model.name = "scripted:another"
    assert text(model) == "other"


def test_failures_and_empty_replies_are_not_kept():
    model = CachedModel(ScriptedModel(ModelError("down"), "", "up"))
    with pytest.raises(ModelError):
        text(model)
    assert [text(model), text(model), text(model)] == ["", "up", "up"]


def test_threads_and_processes_share_it():
    script = "from tablellm.models.cache import Store; s = Store('replies'); [s.set([{0}, i], i) for i in range(50)]"
    processes = [subprocess.Popen([sys.executable, "-c", script.format(number)]) for number in range(2)]
    store = Store("replies")
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda index: store.set([2, index], index), range(50)))
    assert [process.wait() for process in processes] == [0, 0]
    assert all(store.get([writer, index]) == index for writer in range(3) for index in range(50))


def test_it_is_bounded(monkeypatch):
    monkeypatch.setattr(cache, "SIZE_LIMIT", 200_000)
    store = Store("replies")
    for number in range(200):
        store.set(number, "x" * 5_000)
    assert store.get(199)
    assert sum(store.get(number) is not None for number in range(200)) < 50


def test_a_damaged_file_costs_only_the_cache(home, caplog):
    (home / "cache" / "replies").mkdir(parents=True)
    (home / "cache" / "replies" / "cache.db").write_bytes(b"not a database" * 100)
    assert text(CachedModel(ScriptedModel("Hi"))) == "Hi"
    assert "tablellm cache clear" in caplog.text


def test_nothing_is_unpickled(home):
    store = Store("replies")
    store.set("key", "value")
    with sqlite3.connect(home / "cache" / "replies" / "cache.db") as connection:
        connection.execute("UPDATE Cache SET mode = 4, value = ?", [pickle.dumps('"unpickled"')])
    assert store.get("key") is None


def test_a_hit_does_not_import_the_sdk(serve):
    server = serve("Hi")
    script = f"""
import sys
from tablellm.models.base import Message, Request
from tablellm.models.registry import open_model
open_model("openai:fake", "{server.url}", {{}}, cache=True).complete(Request((Message("user", "Hello"),)))
print("openai" in sys.modules)"""
    assert [subprocess.check_output([sys.executable, "-c", script], text=True) for _ in range(2)] == [
        "True\n",
        "False\n",
    ]
