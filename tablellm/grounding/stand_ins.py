"""Swap what a question names for other things of the same kind, to build examples from.

A small model will not repeat an earlier answer word for word: shown the very query that it needs, it adds a filter or
changes a column. Shown that query about another value, it puts the right one in.
"""

import re
from dataclasses import replace

from tablellm.engines.base import quote_text
from tablellm.grounding.mentions import Field, Mention
from tablellm.grounding.schema import Grounding

_LONGEST_VALUE = 30


def with_stand_ins(grounding: Grounding) -> Grounding:
    """The grounding of a like question. Its cues stay those of the real one."""
    taken = {literal for mention in grounding.mentions for literal in mention.literals}
    swaps = {}
    for mention in grounding.mentions:
        if swap := _other_literal(mention, grounding.text_of(mention), taken):
            swaps[mention] = swap
            taken.update(swap[1].literals)
    for mention in () if swaps else grounding.mentions[::-1]:
        if mention.kind == "column" and mention.sure and (field := _other_field(mention.fields[0], grounding)):
            swaps[mention] = field.alias.replace("_", " "), replace(mention, fields=(field,))
            break
    question, mentions = "", []
    for original in grounding.mentions:
        text, mention = swaps.get(original, (grounding.text_of(original), original))
        mentions.append(replace(mention, start=len(question), end=len(question) + len(text)))
        question += text
    return replace(grounding, question=question, mentions=mentions)


def _other_literal(mention: Mention, text: str, taken: set[str]) -> tuple[str, Mention] | None:
    if mention.kind == "number":
        number = next(str(number) for number in (5, 4, 10, 20, 30, len(taken) + 40) if str(number) not in taken)
        condition = mention.condition and re.sub(r"[\d.]+", number, mention.condition, count=1)
        return number, replace(mention, literals=(number,), condition=condition)
    if mention.kind == "date" and mention.condition and re.search(r"\d{4}", text):
        # Four years, so that leap days stay real.
        text, condition = (
            re.sub(r"\d{4}", lambda year: str(int(year[0]) - 4), each) for each in (text, mention.condition)
        )
        return text, replace(mention, condition=condition)
    if mention.kind == "value":
        for value in map(str, mention.fields[0].values):
            if value not in taken and len(value) <= _LONGEST_VALUE and value.isprintable():
                words, operator = ("not ", "!=") if mention.is_negated else ("", "=")
                return words + value, replace(
                    mention, condition=f"{{}} {operator} {quote_text(value)}", literals=(value,)
                )
    return None


def _other_field(field: Field, grounding: Grounding) -> Field | None:
    named = {mention.fields[0] for mention in grounding.mentions if mention.fields}

    def kind(each: Field) -> tuple[object, ...]:
        return each.table, each.is_number or each.type, each.is_category and not each.is_number, each.distinct == 2

    others = [
        other for other in grounding.fields if other not in named and not other.part_of and kind(other) == kind(field)
    ]
    return min(others, key=lambda other: other.alias.endswith("id"), default=None)
