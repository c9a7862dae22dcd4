"""Options, and the order in which they are looked for: the call, the environment, the config file, the default."""

import os
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from tablellm.errors import SettingsError
from tablellm.models.base import Model
from tablellm.paths import config_file

DEFAULT_MODEL = "local:HuggingFaceTB/SmolLM2-1.7B-Instruct"


@dataclass(frozen=True)
class Settings:
    model: str | Model = DEFAULT_MODEL
    base_url: str | None = None
    model_options: Mapping[str, Any] = field(default_factory=dict)  # for the back end: its key variable, prices...
    strategy: str | Callable[..., Any] = "auto"
    stages: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # stage -> its settings
    prompts: str | None = None  # a folder of templates that replace built-in ones
    cache: bool = True
    schema_only: bool = False  # no cell value reaches the model
    max_rows: int | None = 10_000
    prompt_tokens: int | None = None  # the budget for one prompt; by default it follows the model's context
    token_cap: int | None = None  # stop once a call, batch or evaluation has spent this many


def resolve_settings(**options: Any) -> Settings:
    """Fill in whatever `options` leave out or give as None (but `max_rows=None` means no limit)."""
    config = read_toml(config_file()) if config_file().exists() else {}
    named_models = config.pop("models", {})
    environment = {name: os.environ.get(f"TABLELLM_{name.upper()}") or None for name in ("model", "base_url")}
    chosen: dict[str, Any] = {}
    for layer in (config, environment, options):
        chosen |= {name: value for name, value in layer.items() if value is not None or name == "max_rows"}
    if unknown := chosen.keys() - {setting.name for setting in fields(Settings)}:
        known = ", ".join(setting.name for setting in fields(Settings))
        raise SettingsError(f"Unknown setting {min(unknown)!r}. The settings are: {known}.")
    if isinstance(name := chosen.get("model"), str) and name in named_models:
        entry = dict(named_models[name])
        if "model" not in entry:
            raise SettingsError(f'[models.{name}] in {config_file()} needs a line such as model = "openai:NAME".')
        chosen["model"] = entry.pop("model")
        # A named model brings its own server: a default meant for another must not receive its data or key.
        own_url = entry.pop("base_url", None)
        chosen["base_url"] = options.get("base_url") or own_url
        chosen["model_options"] = entry | dict(options.get("model_options") or {})
    if isinstance(chosen.get("stages"), str | Path):
        chosen["stages"] = read_toml(Path(chosen["stages"]))
    return Settings(**chosen)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise SettingsError(f"Cannot read {path}: {error}") from error
