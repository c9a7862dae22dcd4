"""The functions that most programs need."""

from collections.abc import Iterable, Mapping
from typing import Any

from tablellm.answer import Answer
from tablellm.database import Database
from tablellm.engines.base import Limits
from tablellm.errors import InputError
from tablellm.pipeline import Pipeline


def load(*sources: Any, limits: Limits | None = None, **options: Any) -> Database:
    """Load files, frames or a database URL once, to ask about them often. A dict of sources gives them names."""
    db = Database(limits)
    for source in sources:
        is_named = isinstance(source, Mapping) and not any(map(_is_column, source.values()))
        for name, each in source.items() if is_named else [(None, source)]:
            db.add(each, name, **options)
    if not db.tables:
        raise InputError("There is nothing to load: give at least one file or frame.")
    return db


def ask(table: Any, question: str, **settings: Any) -> Answer:
    """Answer a question about a file, a frame, a list of those, or what `load` returned."""
    return Pipeline("ask", **settings).answer(as_database(table), question)


def ask_many(table: Any, questions: Iterable[str], **settings: Any) -> list[Answer]:
    """Answer concurrently and in order. A question that fails has status "error"."""
    if isinstance(questions, str):
        raise InputError("ask_many takes a list of questions; use ask for one.")
    return list(Pipeline("ask", **settings).answer_many(as_database(table), questions))


def verify(table: Any, claim: str, **settings: Any) -> Answer:
    """Check a claim against the data; the result's `verdict` says how it fared."""
    return Pipeline("verify", **settings).answer(as_database(table), claim)


def as_database(table: Any) -> Database:
    if isinstance(table, Database):
        return table
    is_several = isinstance(table, list | tuple) and not all(isinstance(item, Mapping) for item in table)
    return load(*table) if is_several else load(table)


def _is_column(value: Any) -> bool:
    if getattr(value, "ndim", None) == 1:  # an array or a series
        return True
    return isinstance(value, list | tuple) and not any(isinstance(item, Mapping) for item in value)
