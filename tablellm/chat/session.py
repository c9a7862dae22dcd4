"""`tablellm.Chat`."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from tablellm.answer import Answer
from tablellm.api import as_database
from tablellm.chat import queries
from tablellm.chat.requests import ChartRequest, asks_why, breakdown_query, chart_request
from tablellm.chat.saved import Saved, Source
from tablellm.chat.turns import after, to_turn
from tablellm.database import Database
from tablellm.errors import InputError
from tablellm.grounding.schema import ground
from tablellm.grounding.teaching import Taught, add_definition, add_example, read_examples, read_glossary
from tablellm.models.base import Usage
from tablellm.pipeline import OnStep, Pipeline
from tablellm.settings import resolve_settings
from tablellm.strategies.follow_ups.detect import is_follow_up
from tablellm.strategies.run import Task, Turn
from tablellm.tables.table import Table

_TEACHING_FILES = {"glossary": "tablellm-glossary.toml", "examples": "tablellm-examples.toml"}


class Chat:
    """Questions that can build on one another. It takes the tables and settings that `ask` takes."""

    def __init__(self, table: Any, **settings: Any) -> None:
        self.settings = resolve_settings(**settings)
        read_glossary(self.settings.glossary)  # a mistake in these shows now, not at the first question
        read_examples(self.settings.examples)
        self.db = as_database(table)
        self.sources = to_sources(table if isinstance(table, list | tuple) else [table], {})
        self.turns: list[Turn] = []
        self.last: Answer | None = None
        self.options = settings
        self._pipelines: dict[Task, Pipeline] = {}
        self._spent = Usage()  # by pipelines that are gone

    @property
    def usage(self) -> Usage:
        return sum((pipeline.usage for pipeline in self._pipelines.values()), self._spent)

    def pipeline(self, task: Task = "ask") -> Pipeline:
        """Opened on first use, since your own SQL, charts and exports need no model."""
        if task not in self._pipelines:
            self._pipelines.setdefault(task, self._open(task, self.options))
        return self._pipelines[task]

    def ask(self, question: str, on_step: OnStep = None) -> Answer:
        """A question, a follow-up, "why?", or "plot ...", which returns the rows for `answer.plot()`."""
        if isinstance(question, str) and asks_why(question):
            return queries.explain(self.result(), question)
        if isinstance(question, str) and (request := chart_request(question)):
            return self._rows_to_plot(request, on_step)
        return self._keep(after(self.turns, self.pipeline()).answer(self.db, question, on_step))

    def sql(self, query: str) -> Answer:
        """Run your own query. Follow-ups build on it, and `teach` can keep it for the last question."""
        return self._keep(queries.run_own(self.db, query, self.settings, self.options))

    def verify(self, claim: str, on_step: OnStep = None) -> Answer:
        self.last = self.pipeline("verify").answer(self.db, claim, on_step)
        return self.last

    def result(self) -> Answer:
        """The last answer, which must have a result."""
        if self.last is None or not self.last.columns:
            raise InputError("There is no result yet. Ask a question first.")
        return self.last

    def readings(self) -> list[Answer]:
        """After an unsure answer: that answer, then other ways to read the question that give other results."""
        last = self.last
        if last is None or not last.alternatives:
            return []
        others = [queries.run_written(self.db, last.question, sql, self.settings) for sql in last.alternatives[:3]]
        return [last, *(other for other in others if other.rows)]

    def pick(self, number: int) -> Answer:
        """Settle on one of `readings`, counting from 1."""
        readings = self.readings()
        if not 1 <= number <= len(readings):
            raise InputError(f"Pick from 1 to {len(readings)}." if readings else "There are no readings to pick from.")
        chosen = readings[number - 1]
        self.turns.pop()
        return self._keep(queries.run_written(self.db, chosen.question, chosen.written or "", self.settings))

    def export(self, path: str | Path, overwrite: bool = False) -> Path:
        """Save every row of the last result as .csv, .xlsx, .parquet or .md."""
        return self.result().whole(self.db.engine).export(path, overwrite)

    def load(self, source: Any, **options: Any) -> list[Table]:
        tables = self.db.add(source, **options)
        self.sources += to_sources([source], options)
        return tables

    def configure(self, **settings: Any) -> None:
        """Change settings, such as the model or strategy. If they are wrong, nothing changes."""
        options = self.options | settings
        if settings.get("model", self.settings.model) != self.settings.model:  # another model's server and key
            options |= {name: settings.get(name) for name in ("base_url", "model_options")}
        opened: dict[Task, Pipeline] = (
            {} if settings.keys() <= _TEACHING_FILES.keys() else {"ask": self._open("ask", options)}
        )
        self.settings, self._spent = resolve_settings(**options), self.usage
        self.options, self._pipelines = options, opened

    def reset(self) -> None:
        """Forget the turns so far."""
        self.turns, self.last = [], None

    def teach(self, question: str | None = None) -> tuple[Taught, Path]:
        """Keep the last query as the right one for the last question, or for `question`."""
        sql = self.result().sql
        asked = [turn.question for turn in self.turns if turn.question != queries.OWN_QUERY]
        if not question and len(asked) > 1 and is_follow_up(ground(self.db.tables, asked[-1], with_values=True)):
            raise InputError(f'"{asked[-1]}" does not stand alone. Give the whole question that this query answers.')
        if not sql or self.result().verdict or not (question or asked):
            raise InputError("Teaching needs a query, and the question that it answers.")
        example, path = Taught(question or asked[-1], sql), self._teaching_file("examples")
        add_example(path, example)
        self.configure(examples=str(path))
        if self.turns:
            self.turns[-1] = replace(self.turns[-1], sure=True)
        return example, path

    def define(self, term: str, meaning: str) -> Path:
        """Add a word to the glossary."""
        if not term.strip() or not meaning.strip():
            raise InputError("A definition needs a term and its meaning.")
        path = self._teaching_file("glossary")
        add_definition(path, term.strip(), meaning.strip())
        self.configure(glossary=str(path))
        return path

    def save(self, path: str | Path, overwrite: bool = False) -> Path:
        files = [name and _absolute(name) for name in (self.settings.glossary, self.settings.examples)]
        return Saved(self.sources, self.turns, *files).write(path, overwrite)

    @classmethod
    def resume(cls, path: str | Path, table: Any = None, **settings: Any) -> "Chat":
        """Carry on with a saved chat. Its files are read again, unless `table` takes their place."""
        saved = Saved.read(path)
        files = {name: settings.get(name) or getattr(saved, name) for name in _TEACHING_FILES}
        if table is None and not saved.sources:
            raise InputError(f"{path} names no files, since its data came from elsewhere. Give the data too.")
        chat = cls(Database() if table is None else table, **settings | files)
        for source in saved.sources if table is None else ():
            chat.load(source.path, **source.options)
        chat.turns = saved.turns
        for turn in (turn for turn in saved.turns[-1:] if turn.sql):
            chat.last = queries.run_again(chat.db, turn, chat.settings)
        return chat

    def _open(self, task: Task, options: dict[str, Any]) -> Pipeline:
        """A token cap is for the whole chat, so a switch of model does not renew it."""
        cap = resolve_settings(**options).token_cap
        return Pipeline(task, **options | {"token_cap": cap and max(cap - self.usage.tokens, 1)})

    def _keep(self, answer: Answer) -> Answer:
        self.turns.append(to_turn(answer))
        self.last = answer
        return answer

    def _rows_to_plot(self, request: ChartRequest, on_step: OnStep) -> Answer:
        if not request.subject:
            return self.result()
        subject = read_glossary(self.settings.glossary).spell_out(request.subject)[0]
        if self.pipeline().model.abilities.small and self.settings.strategy == "auto":
            sql = breakdown_query(self.db.tables, subject)
            if sql and (answer := queries.run_written(self.db, request.subject, sql, self.settings)).rows:
                return self._keep(answer)
        answer = after(self.turns, self.pipeline()).answer(self.db, f"Show {request.subject}", on_step)
        return self._keep(replace(answer, question=request.subject))

    def _teaching_file(self, name: str) -> Path:
        return Path(getattr(self.settings, name) or _TEACHING_FILES[name]).expanduser()


def to_sources(sources: Iterable[Any], options: dict[str, Any]) -> list[Source]:
    """Those that can be read again. An address is never kept: it may hold a password."""
    paths = [str(source) for source in sources if isinstance(source, str | os.PathLike)]
    return [Source(_absolute(path), options) for path in paths if "://" not in path and path != "-"]


def _absolute(path: str) -> str:
    return str(Path(path).expanduser().absolute())
