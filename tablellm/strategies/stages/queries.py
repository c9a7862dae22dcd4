"""Have the model write queries, run each distinct one once, and vote on their results."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from tablellm.answer import Answer
from tablellm.engines.base import Result
from tablellm.grounding.grammar import select_grammar
from tablellm.grounding.schema import LEAST_DETAIL, ground
from tablellm.models.base import Message
from tablellm.sql.extract import extract_sql
from tablellm.strategies.checks import find_problems
from tablellm.strategies.run import Attempt, Run
from tablellm.strategies.stages.grammars import around_query, needs_grammar
from tablellm.strategies.stages.options import options
from tablellm.strategies.stages.prompt import fit
from tablellm.strategies.stages.vote import poll, same_values, show_values

_PLAN = r'"Plan: " [^\n]{10,200} "\nSQL: " my-select'
_REPLY_FORMS = {"easy": '"SQL: " my-select', "non-nested": _PLAN, "nested": _PLAN}


class Schema:
    """The tables as a prompt for SQL shows them, grounded in the run's question or in another."""

    def __init__(self, run: Run, question: str | None = None) -> None:
        self.run = run
        with_values = not run.settings.schema_only
        self.grounding = ground(run.db.tables, question or run.question, with_values=with_values)
        self.hints = self.grounding.hints

    @property
    def names(self) -> dict[str, list[str]]:
        """Each table's columns, as the text names them; the best table first."""
        shown, aliases = self.grounding.shown(0), self.grounding.table_aliases
        tables = (table for table in self.grounding.tables if table in shown)
        return {aliases[table.name]: [column.alias for column in shown[table]] for table in tables}

    def texts(self) -> Iterator[str]:
        for detail in range(LEAST_DETAIL + 1):
            self.run.chose(list(self.grounding.shown(detail)))
            yield self.grounding.render(detail)

    def problems(self, sql: str, result: Result) -> list[str]:
        """Where a query strays from the question. The faint signs count only against a small model."""
        problems = find_problems(self.grounding, sql, result)
        return [problem.text for problem in problems if problem.is_firm or self.run.model.abilities.small]

    def answer(self, query: "Query", doubts: Sequence[str] = ()) -> Answer:
        """Present a query. The checks set only its status, so the answer is the pipeline's own."""
        attempt = query.attempt
        problems = self.problems(attempt.sql, attempt.result) if attempt and attempt.result and query.rows else []
        return self.run.answer(attempt, [*query.doubts, *doubts, *problems])

    def grammar(self, root: str = "my-select", *rules: str) -> str | None:
        """A reply's grammar, in which `my-select` is one query over these tables. None for a model that needs none."""
        if not needs_grammar(self.run):
            return None
        return around_query(select_grammar(self.grounding), root, *rules)


@dataclass(frozen=True)
class Query:
    written: str | None = None  # before repair, which may have put cell values into it
    attempt: Attempt | None = None
    doubts: list[str] = field(default_factory=list)

    @property
    def ran(self) -> bool:
        return self.attempt is not None and self.attempt.result is not None

    @property
    def rows(self) -> list[tuple[object, ...]]:
        """Its result, or nothing if that holds no value."""
        result = self.attempt.result if self.attempt else None
        return result.rows if result and result.has_values else []


def executor(run: Run, resolve: Callable[[str], str] | None = None) -> Callable[[str], Query]:
    """A function that runs a query, but only the first time that it sees it."""
    return cache(lambda sql: Query(sql, run.execute(sql, resolve=resolve)))


def vote_on_queries(
    run: Run,
    stage: str,
    messages: tuple[Message, ...],
    grammar: str | None = None,
    resolve: Callable[[str], str] | None = None,
) -> Query:
    """The query whose result wins. Errors and empty results do not vote, but are returned for want of any other."""
    execute = executor(run, resolve)
    tried = []

    def read(reply: str) -> Query | None:
        if (sql := extract_sql(reply)) is None:
            return None
        tried.append(query := execute(sql))
        return query if query.rows else None

    tally = poll(
        run,
        stage,
        messages,
        read,
        key=lambda query: same_values(query.rows),
        label=lambda query: show_values(query.rows[:10]),
        grammar=grammar,
    )
    best = tally.winner or max(tried, key=lambda query: query.ran, default=Query())
    run.step(stage, f"chose {best.written}" if best.ran else "no reply held a query that runs", fallback=not best.ran)
    return replace(best, doubts=tally.doubts)


def generate(
    run: Run, schema: Schema, difficulty: str = "easy", links: Sequence[str] = (), sub_questions: Sequence[str] = ()
) -> Query:
    """Write SQL after the examples of one class. The harder two go through a plan that leaves out joins."""
    prompt = fit(run, "generate", "generate", difficulty, schema.texts(), links=links, sub_questions=sub_questions)
    return vote_on_queries(run, "generate", prompt.messages, schema.grammar(_REPLY_FORMS[difficulty]))


def self_correct(run: Run, schema: Schema, draft: Query) -> Query:
    """Have the model review a query. As in the paper, it sees neither the result nor any error."""
    if draft.written is None:
        return draft
    mode = options(run, "self-correct")["mode"]
    prompt = fit(run, "self-correct", "self-correct", mode, schema.texts(), sql=draft.written)
    reviewed = vote_on_queries(run, "self-correct", prompt.messages, schema.grammar())
    if not reviewed.ran:
        run.step("self-correct", "kept the draft")
        return draft
    return replace(reviewed, doubts=[*draft.doubts, *reviewed.doubts])
