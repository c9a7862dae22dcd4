import json

import pytest
from scripted import ScriptedModel

import tablellm
from tablellm.chat.requests import ChartRequest, chart_request
from tablellm.errors import InputError, SettingsError

WEST = "SELECT SUM(revenue) FROM sales WHERE region = 'West'"


def test_why_shows_the_source_rows_and_leaves_the_thread_alone(open_chat):
    chat, model = open_chat(WEST, small=True)
    chat.ask("What is the total revenue in West?")
    why = chat.ask("Why?")
    assert [row[1] for row in why.rows] == ["West"] * 3
    assert "West" in why.reading
    assert chat.ask("only 2025").value == 80
    assert len(model.requests) == 1


def test_an_unsure_answer_offers_readings_and_the_pick_is_built_on(open_chat):
    queries = ["SELECT SUM(quantity) FROM t", "SELECT SUM(price) FROM t", "SELECT SUM(quantity) + 0 FROM t"]
    chat, _ = open_chat(queries, small=True, beams=True)
    assert chat.ask("What is the total haul?").status == "unsure"
    values = [reading.value for reading in chat.readings()]
    assert sorted(values[:2]) == [27, 342]
    assert chat.pick(values.index(342) + 1).status == "answered"
    assert chat.ask("only North").value == 1
    with pytest.raises(InputError, match="no readings"):
        chat.pick(1)


@pytest.mark.parametrize(
    ("message", "request_"),
    [
        ("plot monthly sales by region", ChartRequest("monthly sales by region", None)),
        ("Plot that.", ChartRequest("", None)),
        ("can you plot it as a line chart?", ChartRequest("", "line")),
        ("show me a bar chart of price by product", ChartRequest("price by product", "bar")),
        ("histogram of price", ChartRequest("price", "histogram")),
        ("Which plot is largest?", None),
        ("Chart position of Help?", None),
    ],
)
def test_chart_requests(message, request_):
    assert chart_request(message) == request_


def test_a_plain_chart_needs_no_small_model(open_chat):
    chat, _ = open_chat(small=True)
    chart = chat.ask("plot monthly sales by region").plot()
    assert (chart.kind, chart.series["East"][:2]) == ("line", [40, 300])
    assert chat.ask("only 2024").plot().series.keys() == {"East", "West"}


def test_export_is_whole(open_chat, tmp_path):
    chat, _ = open_chat(max_rows=2)
    assert chat.sql("SELECT * FROM sales").truncated
    assert len(chat.export(tmp_path / "all.csv").read_text().splitlines()) == 8


def test_a_saved_chat_resumes_from_another_folder(open_chat, tmp_path, monkeypatch):
    (tmp_path / "days.csv").write_text("day,n\n01/02/2025,1\n")
    chat, _ = open_chat(WEST, small=True)
    chat.load("days.csv", day_first=True)
    chat.ask("What is the total revenue in West?")
    path = chat.save(tmp_path / "chat.json")
    monkeypatch.chdir(tmp_path.parent)
    resumed = tablellm.Chat.resume(path, model=ScriptedModel(small=True))
    assert resumed.last.value == 190
    assert resumed.ask("only 2024").value == 110
    assert resumed.sql("SELECT month(day) FROM days").value == 2
    with pytest.raises(InputError, match="already exists"):
        resumed.save(path)


@pytest.mark.parametrize(
    ("content", "message"),
    [("[]", "not a saved chat"), ("{", "not a saved chat"), (json.dumps({"format": 2}), "not in format 1")],
)
def test_another_file_is_not_resumed(tmp_path, content, message):
    (tmp_path / "chat.json").write_text(content)
    with pytest.raises(InputError, match=message):
        tablellm.Chat.resume(tmp_path / "chat.json")


def test_a_wrong_switch_changes_nothing(open_chat):
    chat, _ = open_chat(WEST)
    with pytest.raises(SettingsError):
        chat.configure(strategy="nope")
    assert chat.ask("Total revenue in West?").value == 190


def test_switching_model_keeps_the_usage_but_not_the_server(sales, serve):
    first = serve(WEST)
    chat = tablellm.Chat(sales, **first.settings)
    chat.ask("Total revenue in West?")
    chat.configure(model=ScriptedModel(WEST))
    chat.ask("Total revenue in West?")
    assert (chat.settings.base_url, chat.usage.calls) == (None, 2)
