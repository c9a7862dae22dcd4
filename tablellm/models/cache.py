"""Keep replies on disk, so that the same request is paid for once."""

import hashlib
import json
import logging
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from typing import Any

import diskcache

from tablellm.models.base import Completion, Model, Reply, Request, Usage, Wrapper
from tablellm.paths import cache_folder

FORMAT = 1
SIZE_LIMIT = 500_000_000
_log = logging.getLogger("tablellm")


class _TextOnly(diskcache.Disk):  # type: ignore[misc]
    """diskcache would unpickle whatever a changed file told it to."""

    def fetch(self, mode: int, filename: str | None, value: Any, read: bool) -> str | None:
        return value if isinstance(value, str) else None


class Store:
    """JSON by JSON key, shared by threads and processes. A broken or full disk costs the cache, never the answer."""

    def __init__(self, name: str) -> None:
        self._entries: diskcache.Cache | None = None
        with self._forgiving():
            self._entries = diskcache.Cache(
                cache_folder(name), timeout=10, disk=_TextOnly, size_limit=SIZE_LIMIT, disk_min_file_size=SIZE_LIMIT
            )

    def get(self, key: Any) -> Any:
        with self._forgiving():
            if self._entries is not None and (text := self._entries.get(_digest(key))):
                return json.loads(text)
        return None

    def set(self, key: Any, value: Any, seconds: float | None = None) -> None:
        with self._forgiving():
            if self._entries is not None:
                self._entries.set(_digest(key), json.dumps(value), expire=seconds)

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError, sqlite3.Error, diskcache.Timeout) as error:
            self._entries = None
            _log.warning("Going on without the cache (%s). `tablellm cache clear` resets it.", error)


def _digest(key: Any) -> str:
    return hashlib.sha256(json.dumps([FORMAT, key], sort_keys=True, default=str).encode()).hexdigest()


class CachedModel(Wrapper):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._store = Store("replies")

    def complete(self, request: Request) -> Reply:
        key = [self.identity(), asdict(request)]
        if stored := self._store.get(key):
            completions = tuple(Completion(**completion) for completion in stored["completions"])
            usage = Usage(**stored["usage"])
            return Reply(completions, replace(usage, seconds=0.0, replayed_calls=usage.calls))
        reply = self.model.complete(request)
        # An empty reply is often a server's passing fault; kept, it would fail that question for good.
        if any(completion.text for completion in reply.completions):
            self._store.set(key, asdict(reply))
        return reply
