"""The functions that most programs need."""

import warnings
from collections.abc import Iterable, Mapping
from typing import Any

from tablellm.answer import Answer
from tablellm.database import Database
from tablellm.engines.base import Limits
from tablellm.errors import InputError, SettingsError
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


def find(tables: Any, question: str, limit: int | None = None) -> list[str]:
    """The names of the tables, those that suit the question best first. A folder's index is kept between calls."""
    from tablellm.grounding.shortlist import search
    from tablellm.tasks.find import as_folder, search_folder

    if not isinstance(question, str) or not question.strip():
        raise InputError("Give a question, or a few words, to search for.")
    if limit is not None and (not isinstance(limit, int) or limit < 1):
        raise SettingsError(f"limit must be a whole number above 0, or None, not {limit!r}.")
    if not (folder := as_folder(tables)):
        return [hit.name for hit in search(as_database(tables).tables, question)[:limit]]
    found = search_folder(folder, question)
    for problem in found.unread:
        warnings.warn(problem, stacklevel=2)
    return [hit.name for hit in found.hits[:limit]]


def as_database(table: Any) -> Database:
    if isinstance(table, Database):
        return table
    is_several = isinstance(table, list | tuple) and not all(isinstance(item, Mapping) for item in table)
    return load(*table) if is_several else load(table)


def _is_column(value: Any) -> bool:
    if getattr(value, "ndim", None) == 1:  # an array or a series
        return True
    return isinstance(value, list | tuple) and not any(isinstance(item, Mapping) for item in value)
