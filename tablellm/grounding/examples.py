"""Worked examples on the user's own table: query shapes chosen by the question's cues, and filled with its words."""

from dataclasses import dataclass
from string import Formatter
from typing import Any

from tablellm.grounding.schema import Grounding
from tablellm.grounding.slots import Slots


@dataclass(frozen=True)
class Example:
    question: str
    sql: str
    hints: list[str]


def make_examples(bank: list[dict[str, Any]], grounding: Grounding, count: int) -> list[Example]:
    """The shapes that account for the most cues, the best one last. prompts/examples/auto.toml explains the slots."""
    slots = Slots(grounding)
    fitting = [
        shape
        for shape in bank
        if set(shape["cues"]) <= slots.cues
        and not set(shape.get("unless", ())) & slots.cues
        and _slot_names(shape["question"] + shape["sql"]) <= slots.values.keys()
    ]
    examples: dict[str, Example] = {}
    for shape in sorted(fitting, key=lambda shape: -len(shape["cues"])):
        sql = shape["sql"].format_map(slots.values)
        hints = [hint for hint in grounding.hints if hint.rpartition(" = ")[2] in sql or hint in sql]
        examples.setdefault(sql, Example(shape["question"].format_map(slots.values), sql, hints))
    return list(examples.values())[:count][::-1]


def _slot_names(text: str) -> set[str]:
    return {name for _, name, _, _ in Formatter().parse(text) if name}
