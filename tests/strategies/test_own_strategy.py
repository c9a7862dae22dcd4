import re
import sys

import pytest
from scripted import ScriptedModel

import tablellm
from tablellm.errors import SettingsError


def test_the_manuals_own_strategy_runs_with_its_stage_file(long_table, examples, tmp_path, monkeypatch):
    manual = (examples.parent / "docs" / "strategies.md").read_text()
    [code] = re.findall(r"```python\n(def ask.*?)```", manual, re.S)
    [settings] = re.findall(r"```toml\n(.*?)```", manual, re.S)
    assert code in (examples / "lookup_strategy.py").read_text()
    (tmp_path / "stages.toml").write_text(settings)
    monkeypatch.chdir(examples)
    monkeypatch.setattr(sys, "path", list(sys.path))
    model = ScriptedModel("Columns: runner | lap", "There are {...} laps.", "SELECT count(*) FROM runs", "Answer: 110")
    answer = tablellm.ask(
        long_table, "When did Zola run?", model=model, strategy="lookup_strategy:ask", stages=tmp_path / "stages.toml"
    )
    request = model.requests[-1].messages[-1].content
    assert (answer.value, model.requests[-1].n, request.count("In row")) == (110, 5, 10)
    assert "runner is Zola" in request and "There are 120 laps." in request


def test_a_users_folder_replaces_a_template_or_its_examples(medals, tmp_path):
    (tmp_path / "examples").mkdir()
    (tmp_path / "examples" / "reason.toml").write_text('[[ask]]\nquestion = "Ping?"\nreply = "Answer: pong"')
    model = ScriptedModel("Answer: x", repeat=True)
    tablellm.ask(medals, "{{ 1 + 1 }}?", model=model, strategy="direct", prompts=str(tmp_path))
    assert [message.content for message in model.requests[0].messages[1:3]] == ["Question: Ping?", "Answer: pong"]
    (tmp_path / "reason.j2").write_text("Mine: {{ question }}")
    tablellm.ask(medals, "{{ 1 + 1 }}?", model=model, strategy="direct", prompts=str(tmp_path))
    assert model.prompts[1] == "Mine: {{ 1 + 1 }}?"


@pytest.mark.parametrize(
    ("stages", "message"),
    [
        ({"reason": {"smaples": 3}}, "no setting 'smaples'"),
        ({"reason": {"samples": 0}}, "whole number from 1"),
        ({"every": {"samples": "3"}}, "whole number from 1"),
        ({"reason": {"layout": "html"}}, "markdown, marked-rows"),
        ({"truncate": {"mode": "smart"}}, "'fixed' or 'budget'"),
    ],
)
def test_a_wrong_setting_is_named(medals, stages, message):
    with pytest.raises(SettingsError, match=message):
        tablellm.ask(medals, "Who?", model=ScriptedModel(), strategy="direct", stages=stages)


@pytest.mark.parametrize("name", ["nonsense", "no_such_module:ask", "json:nothing", ":ask"])
def test_a_wrong_strategy_is_named(medals, name):
    with pytest.raises(SettingsError, match=name):
        tablellm.ask(medals, "Who?", model=ScriptedModel(), strategy=name)
