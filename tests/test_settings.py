import sys

import pytest

from tablellm.errors import ModelUnavailable, SettingsError
from tablellm.models import registry
from tablellm.settings import DEFAULT_MODEL, resolve_settings

CONFIG = """
model = "openai:usual"
base_url = "http://usual.test/v1"
max_rows = 0
model_options = { api_key_env = "USUAL_KEY" }

[models.work]
model = "openai:big"
base_url = "http://work.test/v1"
concurrency = 4

[models.hosted]
model = "openai:gpt"
"""


@pytest.fixture
def configure(home):
    return lambda text: (home / "config.toml").write_text(text, encoding="utf-8-sig")


def test_a_key_in_the_environment_turns_nothing_on(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test")
    assert resolve_settings().model == DEFAULT_MODEL


def test_the_call_beats_the_environment_which_beats_the_file(configure, monkeypatch):
    configure(CONFIG)
    assert (resolve_settings(model=None).model, resolve_settings().max_rows) == ("openai:usual", None)
    monkeypatch.setenv("TABLELLM_MODEL", "openai:environment")
    assert resolve_settings().model == "openai:environment"
    assert resolve_settings(model="openai:call").model == "openai:call"


def test_a_named_model_brings_its_own_server_and_options(configure, monkeypatch):
    configure(CONFIG)
    monkeypatch.setenv("TABLELLM_BASE_URL", "http://environment.test/v1")
    work = resolve_settings(model="work", model_options={"timeout": 5})
    assert (work.model, work.base_url) == ("openai:big", "http://work.test/v1")
    assert work.model_options == {"concurrency": 4, "timeout": 5}
    assert resolve_settings(model="hosted").base_url is None


def test_the_default_models_key_goes_nowhere_else(configure):
    configure(CONFIG)
    assert resolve_settings(model_options={"timeout": 5}).model_options == {"api_key_env": "USUAL_KEY", "timeout": 5}
    assert resolve_settings(base_url="http://other.test/v1").model_options == {}
    assert resolve_settings(model="local:other").model_options == {}


def test_paths_in_the_file_are_relative_to_it(configure, home):
    configure('glossary = "words.toml"')
    assert resolve_settings().glossary == str(home / "words.toml")


def test_stages_come_from_a_preset_or_a_file(tmp_path):
    (tmp_path / "mine.toml").write_text("[vote]\nsamples = 3")
    assert resolve_settings(stages=tmp_path / "mine.toml").stages == {"vote": {"samples": 3}}
    assert resolve_settings(stages="paper").stages


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("model = openai:x", "line 1"),
        ('modle = "x"', "Unknown setting 'modle'"),
        ('schema_only = "no"', "true or false"),
        ("prompt_tokens = -5", "above 0"),
        ("token_cap = true", "whole number"),
        ("models = 3", "must be a table"),
        ("stages = { vote = 3 }", "must be a table"),
        ('model = "work"\n[models.work]\nconcurrency = 2', "needs a line"),
        ('model = "work"\n[models.work]\nmodel = "openai:x"\napi_key = "sk-secret"', "take no key"),
        ("format = 2", "format 1"),
    ],
)
def test_a_mistake_in_the_file_is_named(configure, text, cause):
    configure(text)
    with pytest.raises(SettingsError, match=cause):
        resolve_settings()


def test_a_base_url_is_not_silently_ignored():
    with pytest.raises(SettingsError, match="openai:NAME"):
        resolve_settings(base_url="http://localhost:8000/v1")


@pytest.mark.parametrize("name", ["gpt-4o", "ollama:llama3", "openai:"])
def test_an_unknown_kind_of_model(name):
    with pytest.raises(SettingsError, match="local:NAME, vllm:NAME or openai:NAME"):
        registry.open_model(name, None, {}, cache=False)


def test_without_the_extra_the_error_gives_both_commands(monkeypatch):
    monkeypatch.setitem(sys.modules, "tablellm.models.local.model", None)
    with pytest.raises(ModelUnavailable) as raised:
        registry.open_model("local:not-installed", None, {}, cache=False)
    assert 'pip install ".[local]"' in str(raised.value)
    assert "--model openai:" in str(raised.value)


def test_a_wrong_option_for_a_local_model():
    with pytest.raises(SettingsError, match="tunde"):
        registry.open_model("local:any", None, {"tunde": False}, cache=False)
