"""Hold a query to its time limit."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from tablellm.errors import QueryStopped

Outcome = TypeVar("Outcome")
_POLL_SECONDS = 0.1
_MOST_INTERRUPTS = 20


def within(seconds: float, work: Callable[[], Outcome], interrupt: Callable[[], object]) -> Outcome:
    """`work` gets its own thread, so that the limit and Ctrl-C hold even while the engine ignores an interrupt."""
    outcome: Future[Outcome] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    deadline = time.monotonic() + seconds
    try:
        while not wait([outcome], _POLL_SECONDS).done:
            if time.monotonic() > deadline:
                raise QueryStopped(f"The query was stopped after {seconds:g} s.")
        return outcome.result()
    finally:
        # An interrupt that lands between two statements is lost, so send it until it takes.
        for _ in range(_MOST_INTERRUPTS):
            if outcome.done():
                break
            interrupt()
            wait([outcome], _POLL_SECONDS)
