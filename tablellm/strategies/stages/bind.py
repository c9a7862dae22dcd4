"""Resolve a query's model calls, innermost first, and write the model's values into it as literals."""

import math

from tablellm.errors import QueryError, QueryRefused
from tablellm.grounding.excerpt import from_result
from tablellm.sql import model_calls as calls
from tablellm.sql.model_calls import Call, Kind
from tablellm.sql.parsing import write
from tablellm.strategies.run import Attempt, Run
from tablellm.strategies.stages import typed
from tablellm.strategies.stages.grammars import needs_grammar
from tablellm.strategies.stages.mapping import ECHO_LETTERS, ValueQuestion, ask_batches, batch_size, in_batches
from tablellm.strategies.stages.options import options
from tablellm.strategies.stages.prompt import fit
from tablellm.strategies.stages.replies import labelled


class ModelCalls:
    """One question's calls. Its candidate programs share the budget, and no value is asked about twice."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.options = options(run, "map")
        self.spent = 0
        self._known: dict[tuple[str, str, Kind], dict[str, str | None]] = {}
        self._supplied: dict[str, list[tuple[str, list[str | None]]]] = {}

    def resolve(self, sql: str) -> str:
        """The query with no model call left in it."""
        if not calls.has_model_calls(sql):
            return sql
        if self.run.settings.schema_only:
            raise QueryRefused("A model call shows cell values to the model, which schema_only forbids.")
        self._rehearse(sql)
        tree = calls.editable(sql)
        self._supplied[sql] = []
        while call := calls.next_call(tree):
            spellings = calls.compared_texts(call)
            kind = typed.narrowed(calls.needed_kind(call, self.run.db.tables), spellings)
            values = self._map(call, kind) if call.name == calls.MAP else self._answer(call, kind)
            self._supplied[sql].append((call.question, list(values.values())))
            key = call.key if call.name == calls.MAP else "''"
            call.replace(typed.lookup(key, values, kind, spellings))
        return write(tree)

    def report(self, attempt: Attempt | None) -> tuple[list[str], list[str]]:
        """Notes on what the model supplied to this query, and doubts where it did not know."""
        supplied = self._supplied.get(attempt.sql, []) if attempt else []
        notes = [f'The model, not the table, supplied {len(values)} value(s) for "{ask}".' for ask, values in supplied]
        unknown = [(ask, values.count(None)) for ask, values in supplied if None in values]
        return notes, [f'The model did not know {count} value(s) for "{ask}".' for ask, count in unknown]

    def _rehearse(self, sql: str) -> None:
        """Raise now, before anything is spent, if the query would be refused or cannot run."""
        tree = calls.editable(sql)
        while call := calls.next_call(tree):
            call.replace(typed.null(calls.needed_kind(call, self.run.db.tables)))
        self.run.db.engine.query(f"SELECT * FROM ({write(tree)}) LIMIT 0")

    def _binds(self, sql: str) -> bool:
        try:
            self.run.db.engine.query(sql)
        except QueryError:
            return False
        return True

    def _map(self, call: Call, kind: Kind) -> dict[str, str | None]:
        known = self._known.setdefault((call.name, call.question, kind), {})
        question = ValueQuestion(call.question, kind)
        values = self._distinct_values(call, batch_size(self.run, question), len(known))
        # A second pass, for the values that a reply skipped or garbled.
        for attempt in range(2):
            batches = list(in_batches(self.run, question, [value for value in values if value not in known]))
            if attempt and batches:
                self.run.step("map", f"asking again about {sum(map(len, batches))} value(s)", fallback=True)
            self._spend(call, len(batches), f"{sum(map(len, batches)):,} values")
            for answers in ask_batches(self.run, question, batches, seed=attempt):
                known |= {value: answer for value, (answer, *_) in answers.items()}
        if missing := [value for value in values if value not in known]:
            raise QueryError(
                f'The model gave no usable answer to "{call.question}" for {len(missing)} of {len(values)} values. '
                "Its replies are cached; --no-cache asks afresh."
            )
        mapped = {value: known[value] for value in values}
        shown = ", ".join(f"{value[:ECHO_LETTERS]} => {answer}" for value, answer in list(mapped.items())[:5])
        self.run.step("map", f"{call.question} {len(values)} distinct value(s): {shown}", values=mapped)
        return mapped

    def _distinct_values(self, call: Call, batch: int, known: int) -> list[str]:
        """In a fixed order, so that a query asked again sends the same batches and meets the reply cache."""
        query = calls.values_query(call, self._binds)
        result = self.run.db.engine.query(query, self.options["max_calls"] * batch + known)
        if result.truncated:
            [(count, letters)] = self.run.db.engine.query(f"SELECT count(*), sum(length(value)) FROM ({query})").rows
            load = f"{count:,} distinct values (roughly {letters // 3 + count * 10:,} tokens)"
            self._spend(call, math.ceil((count - known) / batch), load)
        return sorted(value for (value,) in result.rows)

    def _spend(self, call: Call, count: int, load: str) -> None:
        if self.spent + count > self.options["max_calls"]:
            raise QueryRefused(
                f'{call.name}("{call.question}") would send {load} in {count:,} model call(s), past the budget of '
                f"{self.options['max_calls']} ({self.spent} spent). Filter the rows first, or raise max_calls under "
                "[map] in the stage settings."
            )
        self.spent += count

    def _answer(self, call: Call, kind: Kind) -> dict[str, str | None]:
        result = self.run.db.engine.query(calls.rows_query(call), self.options["rows"])
        if result.truncated:
            raise QueryRefused(
                f"{call.name} reads at most {self.options['rows']} rows. Filter its sub-query, or raise rows under "
                "[map] in the stage settings."
            )
        known = self._known.setdefault((repr(result), call.question, kind), {} if result.rows else {"": None})
        if not known:
            self._spend(call, 1, f"{len(result.rows)} rows")
            prompt = fit(
                self.run, "map", "map-answer", kind, [from_result(result)], question=call.question, wanted=kind
            )
            grammar = f'root ::= "Answer: " ({typed.GRAMMARS[kind]})' if needs_grammar(self.run) else None
            for reply in self.run.generate(
                "map", prompt.messages, max_tokens=self.options["max_tokens"], grammar=grammar
            ):
                known |= typed.read("", labelled(reply.text, "answer") or reply.text, kind)
        if not known:
            self.run.step("map", "no usable reply", fallback=True)
            raise QueryError(f'The model gave no usable answer to "{call.question}".')
        self.run.step("map", f"{call.question} {known['']}", value=known[""])
        return known
