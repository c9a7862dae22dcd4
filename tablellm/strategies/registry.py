"""Find a strategy by its name, or as `module:function`."""

import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from tablellm.errors import SettingsError
from tablellm.strategies.run import Strategy
from tablellm.strategies.run import Task as Task

_BUILT_IN: dict[Task, dict[str, str]] = {
    "ask": {
        "auto": "auto:ask",
        "direct": "direct:ask",
        "dater": "dater:ask",
        "binder": "binder:ask",
        "din-sql": "din_sql:ask",
        "plain-sql": "plain:ask_with_sql",
        "plain-text": "plain:ask_with_text",
    },
    "verify": {
        "auto": "verify:verify",
        "direct": "direct:verify",
        "dater": "dater:verify",
        "binder": "binder:verify",
    },
}


def find_strategy(name: str | Callable[..., Any], task: Task) -> Strategy:
    if callable(name):
        return name
    target = f"tablellm.strategies.{_BUILT_IN[task][name]}" if name in _BUILT_IN[task] else name
    module, _, function = target.partition(":")
    if not function:
        raise SettingsError(f"No strategy {name!r} can {task}. Use {', '.join(_BUILT_IN[task])} or module:function.")
    if name not in _BUILT_IN[task] and (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)  # a console script does not look in the current folder
    try:
        strategy: Strategy = getattr(import_module(module), function)
    except (ImportError, AttributeError, SyntaxError, TypeError, ValueError) as error:
        raise SettingsError(f"Cannot load the strategy {name}: {error}") from error
    return strategy
