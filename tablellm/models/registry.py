"""Open a model by name."""

import json
import threading
from collections.abc import Mapping
from functools import lru_cache
from importlib import import_module
from inspect import signature
from typing import Any

from tablellm.errors import ModelUnavailable, SettingsError
from tablellm.models.base import Model
from tablellm.models.cache import CachedModel
from tablellm.paths import config_file

_IN_PROCESS = {"local": ("local.model", "LocalModel"), "vllm": ("vllm_engine", "VLLMModel")}
_opening = threading.Lock()

_WAYS_TO_A_MODEL = """\
To run a model on this machine, in your clone of tablellm:
    pip install ".[{extra}]"
To use a hosted model, which receives parts of your table:
    export OPENAI_API_KEY=...
    tablellm ask FILE "QUESTION" --model openai:gpt-5-mini
To use your own server, such as Ollama:
    tablellm ask FILE "QUESTION" --model openai:NAME --base-url http://localhost:11434/v1"""


def open_model(model: str | Model, base_url: str | None, options: Mapping[str, Any], *, cache: bool) -> Model:
    """A `Model` of your own is used as it is; a named one gets the reply cache."""
    if isinstance(model, Model):
        return model
    kind, _, name = str(model).strip().partition(":")
    if not name or kind not in (*_IN_PROCESS, "openai"):
        raise SettingsError(
            f"Unknown model {model!r}. Write local:NAME, vllm:NAME or openai:NAME, or a name from {config_file()}."
        )
    if kind == "openai":
        from tablellm.models.server.model import ServerModel

        opened: Model = ServerModel(name, base_url, options, remember=cache)
    else:
        with _opening:
            opened = _in_process(kind, name, _Options(options))
    return CachedModel(opened) if cache else opened


class _Options(dict[str, Any]):
    def __hash__(self) -> int:  # type: ignore[override]
        return hash(json.dumps(self, sort_keys=True, default=repr))


@lru_cache(maxsize=2)  # weights load once; two, so that a pair of models can be compared without filling the memory
def _in_process(kind: str, name: str, options: _Options) -> Model:
    module, class_name = _IN_PROCESS[kind]
    try:
        back_end = getattr(import_module(f"tablellm.models.{module}"), class_name)
        try:
            signature(back_end).bind(name, **options)
        except TypeError as error:
            raise SettingsError(f"Wrong option for {kind}:{name}: {error}.") from None
        model: Model = back_end(name, **options)
    except ImportError as error:
        ways = _WAYS_TO_A_MODEL.format(extra=kind)
        raise ModelUnavailable(f"No model is available: {kind}:{name} cannot run here ({error}).\n{ways}") from error
    return model
