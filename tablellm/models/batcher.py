"""Turn single calls from many threads into batches for an engine that takes one call at a time."""

import queue
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import Generic, TypeVar

In = TypeVar("In")
Out = TypeVar("Out")

_QUIET_SECONDS = 0.1  # a batch leaves when nothing has joined it for this long
_GATHER_SECONDS = 2.0


class Batcher(Generic[In, Out]):
    """`run` gives a result or an exception for each item, in order, and always runs on the same thread."""

    def __init__(self, run: Callable[[list[In]], Sequence[Out | Exception]]) -> None:
        self._run = run
        self._waiting: queue.SimpleQueue[tuple[In, Future[Out]]] = queue.SimpleQueue()
        threading.Thread(target=self._serve, daemon=True).start()

    def call(self, item: In) -> Out:
        future: Future[Out] = Future()
        self._waiting.put((item, future))
        return future.result()

    def _serve(self) -> None:
        while True:
            batch = self._gather()
            try:
                results = self._run([item for item, _ in batch])
            except Exception as error:
                results = [error] * len(batch)
            for (_, future), result in zip(batch, results, strict=True):
                if isinstance(result, Exception):
                    future.set_exception(result)
                else:
                    future.set_result(result)

    def _gather(self) -> list[tuple[In, Future[Out]]]:
        batch = [self._waiting.get()]
        deadline = time.monotonic() + _GATHER_SECONDS
        with suppress(queue.Empty):
            while time.monotonic() < deadline:
                batch.append(self._waiting.get(timeout=_QUIET_SECONDS))
        return batch
