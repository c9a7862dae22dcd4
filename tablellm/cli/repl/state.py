"""What the terminal holds around a `Chat`."""

import argparse
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from tablellm.answer import Answer
from tablellm.chat.starters import starter_questions
from tablellm.cli.files import load_files, read_arguments
from tablellm.cli.model_options import model_settings
from tablellm.models.base import Wrapper

if TYPE_CHECKING:
    from tablellm.chat.session import Chat


class State:
    """The first prompt waits only for the files. The chat's other imports, and the model, come behind it."""

    def __init__(self, args: argparse.Namespace) -> None:
        self._args = args
        self._chat: Chat | None = None
        self._opening = threading.Lock()
        self.warming = threading.Thread()
        self.model_status = ""
        self.is_resumed = bool(args.resume)
        self.last_plot: tuple[Answer | None, str | None] = None, None  # and the kind that was asked for
        self.read_line: Callable[[str, str], str] = lambda prompt, default: input(prompt)
        self.redraw: Callable[[], None] = lambda: None
        if args.files:
            self.db = load_files(args.files, args)
        if args.resume:
            self.resume(args.resume, with_own_files=bool(args.files))
        self.starters = starter_questions(self.db.tables.values())

    @property
    def chat(self) -> "Chat":
        with self._opening:
            if self._chat is None:
                from tablellm.chat.session import Chat

                self._chat = self._with_sources(Chat(self.db, **model_settings(self._args)))
            return self._chat

    def resume(self, path: str, with_own_files: bool = False) -> None:
        from tablellm.chat.session import Chat

        settings = self._chat.options if self._chat else model_settings(self._args)
        chat = Chat.resume(path, self.db if with_own_files else None, **settings)
        self._chat, self.db = self._with_sources(chat) if with_own_files else chat, chat.db

    def warm_up(self) -> None:
        self.model_status = "warming up"
        self.warming = threading.Thread(target=self._warm_up, daemon=True)
        self.warming.start()

    def toolbar(self) -> str:
        settings = self._chat.settings if self._chat else None
        model = f"{settings.model} ({self.model_status}) · {settings.strategy} · " if settings else ""
        return f" {model}/help"

    def _warm_up(self) -> None:
        """A model in this process loads its weights and reads the schema. A server is sent no prompt."""
        status = "unavailable"
        with suppress(Exception):  # the first question meets the same failure, and reports it
            pipeline = self.chat.pipeline()
            self.redraw()
            request, model = pipeline.preview(self.db, self.starters[0]), pipeline.model
            while isinstance(model, Wrapper):  # the reply cache would answer without loading anything
                model = model.model
            if request and model.name.startswith(("local:", "vllm:")):
                model.complete(replace(request, max_tokens=1, n=1))
            status = "ready"
        self.model_status = status
        self.redraw()

    def _with_sources(self, chat: "Chat") -> "Chat":
        from tablellm.chat.session import to_sources

        chat.sources = to_sources(dict.fromkeys(self._args.files), read_arguments(self._args)[1])
        return chat
