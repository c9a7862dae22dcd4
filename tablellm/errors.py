"""Every failure that a user can act on. The message is the whole explanation: the command prints it bare."""

from collections.abc import Sequence
from typing import Any


class TableLLMError(Exception):
    pass


class SettingsError(TableLLMError):
    """An option, a config file or a template is wrong."""


class InputError(TableLLMError):
    """A file, a frame or a question cannot be read."""


class QueryError(TableLLMError):
    """A query did not run."""


class QueryRefused(QueryError):
    """The guard did not let a query start."""


class QueryStopped(QueryError):
    """A query passed its time or memory limit."""


class ModelError(TableLLMError):
    """One request failed; the next may succeed."""


class ModelUnavailable(ModelError):
    """No request can succeed (no model, a bad key, no quota, a dead server), so a batch stops."""

    answers: Sequence[Any] = ()  # what the batch had finished, in order


class ContextOverflow(ModelError):
    """The prompt does not fit the model's context."""

    prompt_tokens: int | None = None  # by our own count; None unless a model refused it


class TokenCapReached(ModelUnavailable):
    """The run has spent the tokens that it was allowed."""
