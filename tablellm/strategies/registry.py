"""Find a strategy by its name, or as `module:function`."""

from collections.abc import Callable
from importlib import import_module
from typing import Any, Literal

from tablellm.errors import SettingsError
from tablellm.strategies.run import Strategy

Task = Literal["ask", "verify"]

_BUILT_IN: dict[Task, dict[str, str]] = {
    "ask": {
        "auto": "auto:ask",
        "plain-sql": "plain:ask_with_sql",
        "plain-text": "plain:ask_with_text",
    },
    "verify": {},
}


def find_strategy(name: str | Callable[..., Any], task: Task) -> Strategy:
    if callable(name):
        return name
    target = f"tablellm.strategies.{_BUILT_IN[task][name]}" if name in _BUILT_IN[task] else name
    module, _, function = target.partition(":")
    if not function:
        raise SettingsError(f"No strategy {name!r} can {task}. Use {', '.join(_BUILT_IN[task])} or module:function.")
    try:
        strategy: Strategy = getattr(import_module(module), function)
    except (ImportError, AttributeError) as error:
        raise SettingsError(f"Cannot load the strategy {name}: {error}") from error
    return strategy
