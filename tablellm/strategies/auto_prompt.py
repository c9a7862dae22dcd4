"""Build `auto`'s request: as much of the schema as the budget allows, and a small model's supports."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from tablellm.errors import ContextOverflow
from tablellm.grounding.compose import compose
from tablellm.grounding.examples import Example, make_examples
from tablellm.grounding.grammar import select_grammar
from tablellm.grounding.roles import with_roles
from tablellm.grounding.schema import LEAST_DETAIL, Grounding
from tablellm.grounding.stand_ins import with_stand_ins
from tablellm.models.base import Message
from tablellm.strategies.follow_ups.previous import Previous
from tablellm.strategies.run import Run
from tablellm.strategies.stages.options import options
from tablellm.strategies.understanding import Understanding

# A small model reads slowly and is distracted by detail, so it gets a leaner schema whatever the budget.
_SMALL_DETAIL = 2
_SMALL_SCHEMA_TOKENS = 650


@dataclass(frozen=True)
class Correction:
    reply: str
    problem: str


def _drafts(bank: list[dict[str, Any]], grounding: Grounding) -> list[str]:
    """The closest shape is the better guess on one table, and the composed query across several."""
    drafts = [example.sql for example in reversed(make_examples(bank, grounding, 2))]
    if composed := compose(grounding):
        drafts.insert(0 if len(grounding.tables) > 1 else 1, composed)
    return drafts


class Prompt:
    def __init__(self, run: Run, understood: Understanding) -> None:
        self._run = run
        self._question = understood.question
        self._glossary = understood.glossary
        self._small = run.model.abilities.small
        grounding = with_roles(understood.grounding) if self._small else understood.grounding
        only = grounding.tables[0]
        if (
            self._small
            and len(grounding.tables) == 1
            and not only.derived_from
            and "t" not in run.db.tables.keys() - {only.name}
        ):
            # A file's name can cost ten tokens in every example and reply. Repair puts it back.
            grounding = replace(grounding, table_aliases={only.name: "t"})
        self.grounding = grounding
        chosen = options(run, "auto")
        bank = run.templates.examples("auto")["shapes"] if chosen["examples"] or chosen["drafts"] else []
        shown = [shape for shape in bank if shape.get("shown", True)]
        self._examples = make_examples(shown, with_stand_ins(grounding), chosen["examples"]) if bank else []
        own = self._own_examples(understood)
        # Code's queries know nothing of what the user taught or asked before.
        self.drafts = _drafts(bank, grounding)[: chosen["drafts"]] if self._small and bank and not own else []
        self.offers_calls = chosen["calls"] and not run.settings.schema_only
        self._examples = [*self._examples[len(own) :], *own]  # last, where a small model looks hardest
        self._earlier = [] if self._small else list(run.earlier)
        self.detail = self._fit()
        self.sampling: dict[str, Any] = {"max_tokens": 120 if self._small else 600}
        if chosen["grammar"] and run.model.abilities.grammar:
            self.sampling["grammar"] = select_grammar(grounding, self.detail)

    def messages(self, corrections: Sequence[Correction] = ()) -> tuple[Message, ...]:
        return self._render(self.grounding.render(self.detail), corrections)

    def _own_examples(self, understood: Understanding) -> list[Example]:
        if understood.previous:
            return [Example(self._run.earlier[-1].question, understood.previous.sql(self.grounding), [])]
        queries = [(each, Previous.of(each.sql, None, self._run.db.tables)) for each in understood.taught]
        return [Example(each.question, query.sql(self.grounding), []) for each, query in queries if query]

    def _fit(self) -> int:
        """Give up detail first, and examples and earlier turns only after that."""
        while True:
            for detail in range(_SMALL_DETAIL if self._small else 0, LEAST_DETAIL + 1):
                schema = self.grounding.render(detail)
                is_lean = (
                    not self._small
                    or detail == LEAST_DETAIL
                    or self._run.model.count_tokens(schema) <= _SMALL_SCHEMA_TOKENS
                )
                if is_lean and self._run.fits(self._render(schema)):
                    return detail
            if not self._examples and not self._earlier:
                raise ContextOverflow(
                    f"The question and the barest schema do not fit in {self._run.prompt_tokens} tokens."
                )
            del (self._examples or self._earlier)[0]

    def _render(self, schema: str, corrections: Sequence[Correction] = ()) -> tuple[Message, ...]:
        return self._run.templates.render(
            "auto",
            small=self._small,
            calls=self.offers_calls,
            ordered=all(table.ordered for table in self.grounding.tables),
            schema=schema,
            examples=self._examples,
            glossary=self._glossary,
            earlier=self._earlier,
            with_values=self.grounding.with_values,
            question=self._question,
            hints=self.grounding.hints,
            corrections=corrections,
        )
