"""One question in progress: what a strategy can see and do. Calls and queries made through it are traced."""

import threading
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, Protocol

from tablellm.answer import Answer, Status, Step, to_json
from tablellm.engines.base import Engine, Result
from tablellm.errors import QueryError, SettingsError
from tablellm.grounding.shortlist import choice_note
from tablellm.models.base import Completion, Message, Model, Request, Usage
from tablellm.output.text import show_cell
from tablellm.settings import Settings
from tablellm.sql.describe import data_notes, evidence_query
from tablellm.sql.fan_out import multiplied_sums
from tablellm.sql.reading import read_aloud
from tablellm.sql.repair import PART_RULES, RULES, repair
from tablellm.sql.ties import tied_row
from tablellm.tables.table import Table
from tablellm.templates import Templates

EVIDENCE_ROWS = 10
Task = Literal["ask", "verify"]


class Data(Protocol):
    """What a strategy needs of a `Database`."""

    @property
    def engine(self) -> Engine: ...

    @property
    def tables(self) -> dict[str, Table]: ...


@dataclass(frozen=True)
class Attempt:
    """A query after repair, with its result or its error."""

    sql: str
    result: Result | None = None
    error: str | None = None
    repairs: tuple[str, ...] = ()  # those that a reader should hear of
    resolved: str | None = None  # what ran in its place, with the model's values written in
    doubts: tuple[str, ...] = ()  # repairs that may have changed the answer


@dataclass(frozen=True)
class Turn:
    """What a later question of a chat may know of an earlier one."""

    question: str
    sql: str | None  # None if no query ran
    written: str | None  # the query before repair
    result: str  # its first cells
    sure: bool


@dataclass
class Run:
    db: Data
    question: str
    model: Model
    templates: Templates
    settings: Settings
    prompt_tokens: int  # the budget for one prompt
    on_step: Callable[[Step], None] | None = None
    earlier: tuple[Turn, ...] = ()  # in a chat, the last few turns
    trace: list[Step] = field(default_factory=list)
    choice: list[str] = field(default_factory=list)  # a note on which tables the model saw, if not all
    usage: Usage = field(default_factory=Usage)
    _lock: threading.Lock = field(default_factory=threading.Lock, repr=False)  # a stage may call from several threads

    def setting(self, stage: str, name: str, default: Any) -> Any:
        value = self.settings.stages.get(stage, {}).get(name, default)
        if isinstance(default, int) and (not isinstance(value, int | float) or value < 0):
            wanted = "true or false" if isinstance(default, bool) else "a number from 0 up"
            raise SettingsError(f"[{stage}] {name} must be {wanted}, not {value!r}.")
        return value

    def step(self, stage: str, summary: str, *, fallback: bool = False, **detail: Any) -> None:
        step = Step(stage, summary, to_json(detail), fallback)
        self.trace.append(step)
        if self.on_step:
            self.on_step(step)

    def chose(self, shown: list[Table]) -> None:
        """Say which tables the model sees, where that is not all of them."""
        if (note := choice_note(shown, self.db.tables)) and note not in self.choice:
            self.choice = [note]
            self.step("find", note, tables=[table.name for table in shown])

    def fits(self, messages: tuple[Message, ...]) -> bool:
        return self.model.count_messages(messages) <= self.prompt_tokens

    def generate(self, stage: str, messages: tuple[Message, ...], **sampling: Any) -> list[Completion]:
        """Call the model, with `Request`'s fields as `sampling`. Cut-off replies and refusals are left out."""
        reply = self.model.complete(Request(messages, **sampling))
        with self._lock:
            self.usage += replace(reply.usage, seconds=0.0)
        whole = [completion for completion in reply.completions if completion.finish == "stop"]
        self.step(
            stage,
            f"{len(whole)} of {len(reply.completions)} replies complete, {reply.usage.tokens} tokens",
            messages=[asdict(message) for message in messages],
            replies=[asdict(completion) for completion in reply.completions],
        )
        return whole

    def execute(
        self, sql: str, stage: str = "execute", resolve: Callable[[str], str] | None = None, repairs: bool = True
    ) -> Attempt:
        """Repair a model's query and run it on the whole data. A failure is returned, not raised.

        `resolve` turns a repaired query with model calls into plain SQL. Without `repairs`, only names are resolved.
        """
        attempt = Attempt(sql)
        try:
            repaired = repair(sql, self.db.tables, RULES if repairs else PART_RULES)
            attempt = Attempt(repaired.sql, repairs=repaired.notes, doubts=repaired.doubts)
            if resolve and (resolved := resolve(repaired.sql)) != repaired.sql:
                attempt = replace(attempt, resolved=resolved)
            result = self.db.engine.query(attempt.resolved or attempt.sql, self.settings.max_rows)
        except QueryError as error:
            self.step(stage, f"{attempt.sql} failed: {error}", sql=attempt.sql, error=str(error))
            return replace(attempt, error=str(error))
        summary = f"{attempt.sql} gave {len(result.rows)} row(s)"
        self.step(stage, summary, sql=attempt.sql, columns=result.columns, rows=result.rows[:EVIDENCE_ROWS])
        return replace(attempt, result=result)

    def answer(self, attempt: Attempt | None, doubts: list[str] | None = None) -> Answer:
        """Present a query's result. Any doubt, the strategy's or one about the result or data, makes it unsure."""
        doubts = list(doubts or [])
        if attempt is None:
            return Answer(self.question, "unsure", notes=[*doubts, "The model wrote no usable query.", *self.choice])
        if attempt.result is None:
            return Answer(
                self.question,
                "unsure",
                sql=attempt.sql,
                notes=[*doubts, f"No query ran: {attempt.error}", *self.choice],
            )
        result = attempt.result
        notes, data_doubts = data_notes(attempt.sql, self.db.tables)
        doubts += [*attempt.doubts, *data_doubts, *multiplied_sums(attempt.resolved or attempt.sql, self.db.tables)]
        if not result.has_values:
            doubts.append("The query found no values." if result.rows else "The query matched no rows.")
        if tied := tied_row(attempt.resolved or attempt.sql, result, self.db.engine):
            notes.insert(0, f"The last row shown ties with at least one more: {', '.join(map(show_cell, tied))}.")
        if result.truncated:
            notes.append(f"Only the first {len(result.rows):,} rows are here; raise max_rows for the rest.")
        status: Status = "unsure" if doubts else "answered"
        return Answer(
            self.question,
            status,
            result.columns,
            result.rows,
            result.truncated,
            attempt.sql,
            reading=read_aloud(attempt.sql),
            evidence=self._evidence(attempt.resolved or attempt.sql),
            notes=list(dict.fromkeys([*doubts, *attempt.repairs, *notes, *self.choice])),
        )

    def _evidence(self, sql: str) -> Result | None:
        query = evidence_query(sql)
        try:
            return self.db.engine.query(query, EVIDENCE_ROWS) if query else None
        except QueryError:
            return None  # the answer stands without it


Strategy = Callable[[Run], Answer]
