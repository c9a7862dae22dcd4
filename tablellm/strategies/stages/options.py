"""A stage's settings: the user's, checked, over the defaults in thrifty.toml."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from tablellm.errors import SettingsError
from tablellm.settings import read_toml
from tablellm.strategies.run import Run

_MAY_BE_ZERO = {"temperature", "examples", "max_calls", "drafts", "corrections"}
_CHOICES = {("truncate", "mode"): ("fixed", "budget"), ("self-correct", "mode"): ("gentle", "generic")}


def options(run: Run, stage: str) -> dict[str, Any]:
    shared = {} if stage == "auto" else _defaults()["every"]
    small = _defaults()["small"].get(stage, {}) if run.model.abilities.small else {}
    defaults = shared | _defaults().get(stage, {}) | small
    chosen = (_checked(run, "every", shared) if shared else {}) | _checked(run, stage, defaults)
    merged: dict[str, Any] = defaults | chosen
    if merged.get("samples") == 1 and "temperature" not in chosen:
        merged["temperature"] = 0.0
    return merged


@cache
def _defaults() -> dict[str, Any]:
    return read_toml(Path(__file__).parent.parent / "thrifty.toml")


def _checked(run: Run, stage: str, defaults: dict[str, Any]) -> dict[str, Any]:
    chosen = run.settings.stages.get(stage, {})
    if not isinstance(chosen, Mapping):
        raise SettingsError(f"The settings of the stage {stage} go in a section: [{stage}].")
    for name, value in chosen.items():
        if name in defaults:
            _check(stage, name, value, defaults[name])
        elif stage in _defaults():  # a user's own stage has settings of its own
            raise SettingsError(f"[{stage}] has no setting {name!r}. Its settings are: {', '.join(defaults)}.")
    return dict(chosen)


def _check(stage: str, name: str, value: Any, default: Any) -> None:
    if choices := _CHOICES.get((stage, name)):
        is_right, wanted = value in choices, " or ".join(map(repr, choices))
    elif isinstance(default, bool | str):
        is_right, wanted = type(value) is type(default), "true or false" if isinstance(default, bool) else "text"
    else:
        least = 0 if name in _MAY_BE_ZERO else 1
        is_right = type(value) in (int, type(default)) and value >= least
        wanted = f"a {'whole ' if isinstance(default, int) else ''}number from {least} up"
    if not is_right:
        raise SettingsError(f"[{stage}] {name} must be {wanted}, not {value!r}.")
