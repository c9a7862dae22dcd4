"""The prompt: history, and completion of commands, paths and names."""

import re
from collections.abc import Iterator
from contextlib import suppress

from prompt_toolkit import PromptSession, prompt
from prompt_toolkit.auto_suggest import AutoSuggestFromHistory
from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.history import FileHistory, History, InMemoryHistory

from tablellm.cli.render import printable
from tablellm.cli.repl.commands import COMMANDS
from tablellm.cli.repl.state import State
from tablellm.engines.base import quote_name
from tablellm.paths import cache_folder

_HISTORY_FILE = "typed-1.txt"  # the number is its format


def open_prompt(state: State) -> PromptSession[str]:
    history: History = InMemoryHistory()
    with suppress(OSError):  # a chat works without a home folder
        history = _History(cache_folder("history") / _HISTORY_FILE)
    return PromptSession(
        history=history,
        completer=_Completer(state),
        complete_while_typing=False,
        auto_suggest=AutoSuggestFromHistory(),
        bottom_toolbar=lambda: printable(state.toolbar()),
    )


def read_line(message: str, default: str) -> str:
    return prompt(printable(message), default=default)


class _History(FileHistory):
    def store_string(self, string: str) -> None:
        if "://" not in string:  # an address may hold a password
            with suppress(OSError):
                super().store_string(string)


class _Completer(Completer):
    def __init__(self, state: State) -> None:
        self._state = state

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        text = document.text_before_cursor
        name, space, rest = text.partition(" ")
        command = COMMANDS.get(name)
        if text.startswith("/") and not space:
            yield from (
                Completion(each, -len(text), display_meta=COMMANDS[each].summary)
                for each in COMMANDS
                if each.startswith(text)
            )
        elif command and "FILE" in command.arguments:
            yield from PathCompleter(expanduser=True).get_completions(Document(rest), complete_event)
        elif not text:
            yield from map(Completion, map(printable, self._state.starters))
        elif word := re.search(r'"?\w+$', text):
            yield from self._names(word[0], for_sql=name == "/sql")

    def _names(self, start: str, for_sql: bool) -> Iterator[Completion]:
        from tablellm.sql.names import needs_quotes

        tables = self._state.db.tables.values()
        kinds = {column.name: column.type for table in tables for column in table.columns}
        for name, kind in (kinds | {table.name: "table" for table in tables}).items():
            if name.lower().startswith(start.lstrip('"').lower()):
                text = quote_name(name) if start[0] == '"' or (for_sql and needs_quotes(name)) else name
                yield Completion(printable(text), -len(start), display_meta=kind)
