"""Build `auto`'s request: as much of the schema as the budget allows, and a small model's supports."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from tablellm.errors import ContextOverflow
from tablellm.grounding.examples import make_examples
from tablellm.grounding.grammar import select_grammar
from tablellm.grounding.schema import LEAST_DETAIL, Grounding
from tablellm.grounding.stand_ins import with_stand_ins
from tablellm.models.base import Message
from tablellm.strategies.run import Run

# A small model reads slowly and is distracted by detail, so it gets a leaner schema whatever the budget.
_SMALL_DETAIL = 2
_SMALL_SCHEMA_TOKENS = 650


@dataclass(frozen=True)
class Correction:
    reply: str
    problem: str


class Prompt:
    def __init__(self, run: Run, grounding: Grounding) -> None:
        self._run = run
        self._small = run.model.abilities.small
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
        count = run.setting("auto", "examples", 3 if self._small else 0)
        self._examples = (
            make_examples(run.templates.examples("auto")["shapes"], with_stand_ins(grounding), count) if count else []
        )
        self._detail = self._fit()
        self.sampling: dict[str, Any] = {"max_tokens": 120 if self._small else 600}
        if run.setting("auto", "grammar", self._small) and run.model.abilities.grammar:
            self.sampling["grammar"] = select_grammar(grounding, self._detail)

    def messages(self, corrections: Sequence[Correction] = ()) -> tuple[Message, ...]:
        return self._render(self.grounding.render(self._detail), corrections)

    def _fit(self) -> int:
        """Give up detail first, and examples only after that."""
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
            if not self._examples:
                raise ContextOverflow(
                    f"The question and the barest schema do not fit in {self._run.prompt_tokens} tokens."
                )
            del self._examples[0]

    def _render(self, schema: str, corrections: Sequence[Correction] = ()) -> tuple[Message, ...]:
        return self._run.templates.render(
            "auto",
            small=self._small,
            ordered=all(table.ordered for table in self.grounding.tables),
            schema=schema,
            examples=self._examples,
            question=self._run.question,
            hints=self.grounding.hints,
            corrections=corrections,
        )
