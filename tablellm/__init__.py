"""Answer questions about tables with a language model."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tablellm.answer import Answer as Answer
    from tablellm.api import ask as ask
    from tablellm.api import ask_many as ask_many
    from tablellm.api import load as load
    from tablellm.api import verify as verify
    from tablellm.chat.session import Chat as Chat
    from tablellm.database import Database as Database
    from tablellm.errors import TableLLMError as TableLLMError
    from tablellm.tasks.annotate import annotate as annotate
    from tablellm.tasks.check import check as check
    from tablellm.tasks.fill import fill as fill
    from tablellm.tasks.find import find as find
    from tablellm.tasks.match import match as match
    from tablellm.tasks.suggest import suggest as suggest

# Imported on first use, so that `tablellm --help` does not wait for DuckDB.
_HOMES = {
    "Answer": "answer",
    "Chat": "chat.session",
    "Database": "database",
    "TableLLMError": "errors",
    "ask": "api",
    "ask_many": "api",
    "load": "api",
    "verify": "api",
    "annotate": "tasks.annotate",
    "check": "tasks.check",
    "fill": "tasks.fill",
    "find": "tasks.find",
    "match": "tasks.match",
    "suggest": "tasks.suggest",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tablellm' has no attribute {name!r}")
    return getattr(import_module(f"tablellm.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
