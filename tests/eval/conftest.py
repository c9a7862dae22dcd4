import json

import pytest
from scripted import ScriptedModel

from tablellm.answer import Answer
from tablellm.eval import evaluate
from tablellm.models.base import Message


def one_query(run):
    """The least strategy: show the tables, and run the reply."""
    shown = [run.db.engine.query(f"SELECT * FROM {table.sql_name}", 50) for table in run.db.tables.values()]
    [reply] = run.generate("write", (Message("system", repr(shown)), Message("user", run.question)))
    if reply.text == "decline":
        return Answer(run.question, "unanswerable")
    sql, _, doubt = reply.text.partition(" ? ")
    return run.answer(run.execute(sql), [doubt] if doubt else [])


def right_reply(request):
    return f"SELECT stock FROM shop WHERE item = '{request.messages[-1].content.split()[-1]}'"


@pytest.fixture
def shop(tmp_path):
    """Twelve questions on one file."""
    folder = tmp_path / "set"
    folder.mkdir()
    (folder / "shop.csv").write_text("item,stock,aisle\n" + "".join(f"item{n},{100 + n},a{n % 3}\n" for n in range(12)))
    questions = [
        {"id": f"q{n}", "file": "shop.csv", "question": f"Stock of item{n}", "answer": [[100 + n]]}
        | {"level": "easy" if n < 8 else "hard"}
        for n in range(12)
    ]
    (folder / "questions.jsonl").write_text("".join(json.dumps(question) + "\n" for question in questions))
    return folder


@pytest.fixture
def add_question(shop):
    def add(**question):
        with (shop / "questions.jsonl").open("a") as file:
            file.write(json.dumps({"file": "shop.csv"} | question) + "\n")

    return add


@pytest.fixture
def strategy():
    return one_query


@pytest.fixture
def model():
    """Make a model that is right, but for the questions whose last word is given another reply."""

    def make(concurrency=1, **replies):
        def reply(request):
            scripted = replies.get(request.messages[-1].content.split()[-1])
            if isinstance(scripted, BaseException):
                raise scripted
            return scripted or right_reply(request)

        return ScriptedModel(reply, repeat=True, concurrency=concurrency)

    return make


@pytest.fixture
def run(shop, model):
    return lambda **options: evaluate("questions", shop, **{"model": model(), "strategy": one_query} | options)
