"""Ask a sample's questions, and turn each answer into a record."""

import threading
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from tablellm.answer import Answer, Step, to_json
from tablellm.batch import Batch
from tablellm.database import Database
from tablellm.errors import ModelUnavailable, SettingsError, TableLLMError
from tablellm.eval.benchmarks.base import Benchmark, Question
from tablellm.eval.dialogues import Dialogues
from tablellm.eval.record import Record
from tablellm.eval.sample import Sample
from tablellm.eval.shuffle import shuffle_tables
from tablellm.pipeline import Pipeline

KEPT_ROWS = 50


class Tables:
    """Loads the tables of a group of questions once, and lets go of them after the last."""

    def __init__(self, benchmark: Benchmark, questions: Sequence[Question], shuffle_seed: int | None) -> None:
        self._benchmark = benchmark
        self._shuffle_seed = shuffle_seed
        self._uses_left = Counter(question.files for question in questions)
        self._locks = {files: threading.Lock() for files in self._uses_left}
        self._loaded: dict[tuple[Path, ...], Database] = {}

    def take(self, question: Question) -> Database:
        files = question.files
        with self._locks[files]:
            self._uses_left[files] -= 1
            if files not in self._loaded:
                db = self._benchmark.load(files, question.caption)
                if self._shuffle_seed is not None:
                    shuffle_tables(db, f"{self._shuffle_seed}:{files[0].name}")
                self._loaded[files] = db
            return self._loaded[files] if self._uses_left[files] else self._loaded.pop(files)


def ask_all(
    benchmark: Benchmark,
    sample: Sample,
    pipeline: Pipeline,
    keep: Callable[[Record], None],
    shuffle_seed: int | None = None,
    concurrency: int | None = None,
) -> None:
    """Pass each record to `keep` the moment that its question finishes, on that question's thread."""
    tables = Tables(benchmark, sample.questions, shuffle_seed)
    dialogues = Dialogues(pipeline, sample.questions)
    questions = {question.id: question for question in sample.questions}

    def ask(name: str) -> Answer:
        question = questions[name]
        answer, prediction, cells = _attempt(benchmark, dialogues, tables, question)
        record = judge(benchmark, sample, question, answer.status, prediction)
        keep(_with_answer(record, answer, cells))
        return Answer(name, answer.status)  # the batch holds on to what it gets, and a whole answer can be large

    for _ in Batch(list(questions), ask, threading.Event()).run(concurrency or pipeline.model.abilities.concurrency):
        pass


def judge(benchmark: Benchmark, sample: Sample, question: Question, status: str, prediction: Any = None) -> Record:
    position = sample.positions[question.id]
    record = Record(
        question.id, position, question.text, question.gold, question.fields, question.needs_row_order, status
    )
    if record.scored:
        cause = "no answer" if prediction is None else benchmark.miss(question, prediction)
        return replace(record, correct=cause is None, cause=cause, prediction=prediction)
    return replace(record, correct=status == "unanswerable", prediction=prediction)


def _attempt(
    benchmark: Benchmark, dialogues: Dialogues, tables: Tables, question: Question
) -> tuple[Answer, Any, int | None]:
    """The pipeline gets the tables and the questions' text, and nothing else."""
    steps: list[Step] = []
    answer, cells = Answer(question.text, "error", trace=steps), None
    try:
        db = tables.take(question)
        cells = sum(table.row_count * len(table.columns) for table in db.tables.values() if not table.derived_from)
        answer = dialogues.ask(db, question, steps.append)
        return answer, benchmark.predict(answer, db), cells
    except (ModelUnavailable, SettingsError):
        raise
    except Exception as error:  # a table that cannot be read, or a bug that one question meets, must not end a long run
        note = str(error) if isinstance(error, TableLLMError) else f"{type(error).__name__}: {error}"
        return replace(answer, status="error", notes=[note]), None, cells


def _with_answer(record: Record, answer: Answer, cells: int | None) -> Record:
    shown = replace(answer, rows=answer.rows[:KEPT_ROWS]).to_dict() | {
        "row_count": len(answer.rows),
        "score": answer.score,
    }
    return replace(
        record,
        cause=record.cause and (_earlier_cause(answer) or record.cause),
        cells=cells,
        answer={name: value for name, value in shown.items() if name not in ("question", "status", "usage")},
        usage=answer.usage,
        trace=[to_json(asdict(step)) for step in answer.trace],
    )


def _earlier_cause(answer: Answer) -> str | None:
    """What went wrong before the scorer saw anything."""
    if answer.status == "error":
        return "error"
    if answer.verdict:
        return None
    if answer.status == "unanswerable":
        return "declined"
    if not answer.columns and not answer.rows:
        return "the query failed" if answer.sql else "no answer"
    return "empty result" if all(cell is None for row in answer.rows for cell in row) else None
