"""Answer many questions at once, in order, and keep what was finished when the batch has to stop."""

import threading
from collections.abc import Callable, Iterator, Sequence

from tablellm.answer import Answer
from tablellm.errors import ModelUnavailable

_GRACE_SECONDS = 2.0  # for the questions under way when another has doomed the batch


class Batch:
    """Its threads are daemons, unlike an executor's, so that Ctrl-C need not wait for a slow server."""

    def __init__(self, questions: Sequence[str], answer: Callable[[str], Answer], stopped: threading.Event) -> None:
        self._questions = questions
        self._answer = answer
        self._stopped = stopped
        self._unstarted = iter(range(len(questions)))
        self._answers: dict[int, Answer] = {}
        self._failure: BaseException | None = None
        self._running = 0
        self._changed = threading.Condition()

    def run(self, threads: int) -> Iterator[Answer]:
        try:
            if threads > 1:
                for _ in range(min(threads, len(self._questions))):
                    threading.Thread(target=self._work, daemon=True).start()
            for index in range(len(self._questions)):
                if threads <= 1:
                    self._answer_next()  # on this thread, Ctrl-C reaches a model that runs in process
                with self._changed:
                    while index not in self._answers and not self._failure:
                        self._changed.wait()
                if self._failure:
                    yield from self._wind_up(index, self._failure)
                yield self._answers[index]
        finally:
            self._stopped.set()

    def _work(self) -> None:
        while self._answer_next():
            pass

    def _answer_next(self) -> bool:
        with self._changed:
            index = None if self._stopped.is_set() else next(self._unstarted, None)
            if index is None:
                return False
            self._running += 1
        try:
            self._answers[index] = self._answer(self._questions[index])
        except BaseException as error:
            with self._changed:
                self._failure = self._failure or error
            self._stopped.set()
        with self._changed:
            self._running -= 1
            self._changed.notify_all()
        return True

    def _wind_up(self, start: int, failure: BaseException) -> Iterator[Answer]:
        """Yield up to the last finished answer, with errors in the gaps so that positions hold; then raise."""
        with self._changed:
            self._changed.wait_for(lambda: not self._running, _GRACE_SECONDS)
            finished = dict(self._answers)
        answers = [
            finished.get(index) or Answer(question.strip(), "error", notes=[f"The batch stopped: {failure}"])
            for index, question in enumerate(self._questions[: max(finished, default=-1) + 1])
        ]
        yield from answers[start:]
        if isinstance(failure, ModelUnavailable):
            failure.answers = answers
        raise failure
