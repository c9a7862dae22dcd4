"""Options, and the order in which they are looked for: the call, the environment, the config file, the default."""

import os
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tablellm.errors import SettingsError
from tablellm.models.base import Model
from tablellm.models.options import build_checked
from tablellm.paths import config_file

DEFAULT_MODEL = "local:HuggingFaceTB/SmolLM2-1.7B-Instruct"
CONFIG_FORMAT = 1
_PATHS = ("prompts", "glossary", "examples")  # in the config file, relative to it
_SECRETS = {"api_key": "TABLELLM_API_KEY", "hf_token": "HF_TOKEN"}
_PRESETS = Path(__file__).parent / "strategies"


@dataclass(frozen=True)
class Settings:
    model: str | Model = DEFAULT_MODEL
    base_url: str | None = None
    model_options: Mapping[str, Any] = field(default_factory=dict)  # for the back end: its key variable, prices...
    strategy: str | Callable[..., Any] = "auto"
    stages: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # stage -> its settings
    prompts: str | None = None  # a folder of templates that replace built-in ones
    glossary: str | None = None  # a file that says what the user's words and columns mean
    examples: str | None = None  # a file of the user's own questions and queries
    cache: bool = True
    schema_only: bool = False  # no cell value reaches the model
    max_rows: int | None = 10_000
    prompt_tokens: int | None = None  # the budget for one prompt; by default it follows the model's context
    token_cap: int | None = None  # stop once a call, batch or evaluation has spent this many


def resolve_settings(**options: Any) -> Settings:
    """Fill in whatever `options` leave out or give as None (but `max_rows=None` means no limit)."""
    config = _read_config()
    named_models = _table(config.pop("models", {}), "models")
    environment = {name: os.environ.get(f"TABLELLM_{name.upper()}") or None for name in ("model", "base_url")}
    chosen: dict[str, Any] = {}
    for layer in (config, environment, options):
        chosen |= {name: value for name, value in layer.items() if value is not None or name == "max_rows"}
    chosen |= _choose_model(chosen, config, named_models, options)
    if isinstance(chosen.get("stages"), str | Path):
        chosen["stages"] = _read_stages(chosen["stages"])
    chosen |= {name: str(chosen[name]) for name in _PATHS if isinstance(chosen.get(name), Path)}
    if chosen.get("max_rows") == 0:  # TOML and the command line have no None
        chosen["max_rows"] = None
    settings = build_checked(Settings, chosen, "setting")
    for stage, values in settings.stages.items():
        _table(values, f"The stage {stage}")
    if options.get("base_url") and isinstance(settings.model, str) and not settings.model.startswith("openai:"):
        raise SettingsError(f"A base URL needs a model written openai:NAME, not {settings.model}. Add --model.")
    return settings


def _choose_model(
    chosen: dict[str, Any], config: dict[str, Any], named_models: dict[str, Any], options: dict[str, Any]
) -> dict[str, Any]:
    """A server or options written for one model never reach another: they may point at its key."""
    name = chosen.get("model")
    is_configured = all(chosen.get(key) == config.get(key, chosen.get(key)) for key in ("model", "base_url"))
    layers = [config.get("model_options") if is_configured else None, options.get("model_options")]
    found: dict[str, Any] = {}
    if isinstance(name, str) and name in named_models:
        entry = _table(named_models[name], f"models.{name}")
        if "model" not in entry:
            raise SettingsError(f'[models.{name}] in {config_file()} needs a line such as model = "openai:NAME".')
        own_url = entry.pop("base_url", None)
        found = {"model": entry.pop("model"), "base_url": options.get("base_url") or own_url}
        layers[0] = entry
    merged = {key: value for layer in layers for key, value in _table(layer or {}, "model_options").items()}
    for secret, variable in _SECRETS.items():
        if secret in merged or secret in chosen:
            raise SettingsError(f"Settings are recorded, so they take no key. Set {variable} instead of {secret}.")
    return found | {"model_options": merged}


def _read_config() -> dict[str, Any]:
    config = read_toml(config_file()) if config_file().exists() else {}
    if config.pop("format", CONFIG_FORMAT) != CONFIG_FORMAT:
        raise SettingsError(f"{config_file()} is not in format {CONFIG_FORMAT}, which this tablellm reads.")
    paths = [name for name in _PATHS if isinstance(config.get(name), str)]
    return config | {name: config_file().parent / Path(config[name]).expanduser() for name in paths}


def _read_stages(source: str | Path) -> dict[str, Any]:
    presets = {path.stem: path for path in _PRESETS.glob("*.toml")}
    return read_toml(presets.get(str(source)) or Path(source).expanduser())


def _table(value: Any, name: str) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise SettingsError(f"{name} must be a table of names and values.")
    return dict(value)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise SettingsError(f"Cannot read {path}: {error}") from error
