"""A bound on requests in flight that follows what the server will take."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_RECOVERY = 0.2  # of a place, for each success
_HEAD_START = 0.25  # seconds for the first request to meet a bad key or a refused parameter on behalf of all


class Gate:
    def __init__(self, most: int) -> None:
        self._most = most
        self._limit = float(most)
        self._in_flight = 0
        self._opens_at: float | None = None
        self._changed = threading.Condition()

    @contextmanager
    def place(self) -> Iterator[None]:
        with self._changed:
            if self._opens_at is None:
                self._opens_at = time.monotonic() + _HEAD_START
            else:
                self._changed.wait_for(lambda: not self._in_flight, self._opens_at - time.monotonic())
                self._changed.wait_for(lambda: self._in_flight < int(self._limit))
            self._in_flight += 1
        try:
            yield
        finally:
            with self._changed:
                self._in_flight -= 1
                self._changed.notify_all()

    def narrow(self) -> None:
        """One place for each 429: a burst of them leaves what the server took, and a stray one costs little."""
        with self._changed:
            self._limit = max(1.0, self._limit - 1)

    def widen(self) -> None:
        with self._changed:
            self._limit = min(self._most, self._limit + _RECOVERY)
