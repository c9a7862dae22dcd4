"""Turn "more than 10 shops" and "between 5 and 9" into conditions on the column that they are about."""

import re
from dataclasses import replace
from decimal import Decimal

from tablellm.grounding.cues import LESS, MORE
from tablellm.grounding.mentions import Field, Mention
from tablellm.grounding.schema import Grounding
from tablellm.grounding.words import OPERATION_STEMS, stems

_BEFORE = {
    ">=": rf"at least|not? ({LESS}) than|minimum of",
    "<=": rf"at most|not? ({MORE}) than|up to|maximum of",
    ">": rf"({MORE}|later)( \w+){{0,2}} than|over|above|exceed\w*|after|beyond",
    "<": rf"({LESS}|earlier)( \w+){{0,2}} than|under|below|before",
}
_AFTER = {
    ">=": rf"\+|\W* (\w+ )?(or|and) ({MORE}|above|over|up)\b(?! than)",
    "<=": rf"\W* (\w+ )?(or|and) ({LESS}|below|under)\b(?! than)",
}
_SIGNS = {"negative": "<", "positive": ">"}
_OF_GROUPS = re.compile(r"\b(total|average|combined|sum of)( \w+)? $")
_LONGEST_GAP = 45  # letters between a column's name and its number


def with_bounds(grounding: Grounding, fields: list[Field]) -> list[Mention]:
    text, found = grounding.question.lower(), list(grounding.mentions)
    mentions = [mention for mention in found if not grounding.names_a_table(mention)]
    for index, number in enumerate(mentions):
        if number.kind != "number" or number.condition or number not in found:
            continue
        following = mentions[index + 1] if index + 1 < len(mentions) else None
        if following and _is_range(text, number, following):
            literals = (*number.literals, *following.literals)
            bound = replace(number, end=following.end, literals=literals, sure=True)
            test = "BETWEEN {} AND {}".format(*literals)
        elif operator := operator_of(text, number):
            bound, test, following = number, f"{operator} {number.literals[0]}", None
        else:
            found[found.index(number)] = _as_label(text, number, fields)
            continue
        counts_things = any(re.fullmatch(r" (\w+ )?", text[bound.end : thing.start]) for thing in grounding.things)
        if not counts_things and (field := _bounded(text, bound, mentions)):
            if _is_share_of_one(text, bound, field) and following is None:
                bound = replace(bound, literals=(f"{Decimal(bound.literals[0]) / 100:f}",))
                test = f"{test.split()[0]} {bound.literals[0]}"
            found[found.index(number)] = replace(bound, fields=(field,), condition=f"{{}} {test}", sure=True)
            found = [mention for mention in found if mention is not following]
    return found


def _as_label(text: str, number: Mention, fields: list[Field]) -> Mention:
    """The 42 of "member 42", where a column has that word in its name."""
    word, value = stems(text[: number.start].removesuffix("#"))[-1:], number.literals[0]
    for field in fields if word and text[number.start].isdigit() and word[0] not in OPERATION_STEMS else ():
        is_named = len(word[0]) > 3 and any(each.endswith(word[0]) for each in stems(field.alias))
        if field.type == "integer" and is_named and _reaches(field, float(value)):
            return replace(number, fields=(field,), condition=f"{{}} = {value}")
    return number


def _is_share_of_one(text: str, number: Mention, field: Field) -> bool:
    """The question says 80%, and the column would say 0.8."""
    is_percent = re.match(r" ?(%|per ?cent)", text[number.end :])
    return bool(is_percent) and field.type == "decimal" and not field.part_of and 0 < (field.profile.maximum or 0) <= 1


def _is_range(text: str, low: Mention, high: Mention) -> bool:
    opening = re.search(r"\b(between|from) \W?$", text[: low.start])
    return bool(opening and high.kind == "number" and re.fullmatch(r"\W*(and|to)\W*", text[low.end : high.start]))


def operator_of(text: str, number: Mention) -> str | None:
    after = (sign for sign, words in _AFTER.items() if re.match(words, text[number.end :]))
    before = (sign for sign, words in _BEFORE.items() if re.search(rf"\b({words}) \W?$", text[: number.start]))
    return _SIGNS.get(text[number.start : number.end]) or next(after, None) or next(before, None)


def _bounded(text: str, number: Mention, mentions: list[Mention]) -> Field | None:
    """The column named right after the number, or else the nearest before it, or after. Its values must reach it."""

    def distance(column: Mention) -> float:
        gap = text[min(column.end, number.end) : max(column.start, number.start)]
        is_after = column.start > number.start
        return (len(gap) + 20 * bool(re.search(r"\b(and|or)\b(?! (more|less))", gap))) * (
            0 if is_after and not gap.strip(" %") else 2 if is_after else 1
        )

    columns = [mention for mention in mentions if mention.kind == "column" and not mention.condition]
    columns = [column for column in columns if distance(column) < _LONGEST_GAP]
    for column in sorted(columns, key=distance):
        fields = [
            field
            for field in column.fields
            if field.is_quantity or (field.is_number and column.sure and not field.alias.endswith("id"))
        ]
        if column.fields[0].alias == "month":
            continue  # "under 2 months of stock"
        if not fields and not distance(column):
            return None  # "more than 3 cities" counts them
        if fields and _OF_GROUPS.search(text[: column.start]) and not text.startswith(("what", "total", "average")):
            return None
        fitting = [
            field
            for field in fields
            if _reaches(field, float(number.literals[0])) or _is_share_of_one(text, number, field)
        ]
        if fitting or (fields and column.sure and not distance(column)):
            return (fitting or fields)[0]
    return None


def _reaches(field: Field, number: float) -> bool:
    profile = field.profile
    if field.part_of or not field.is_number or profile.minimum is None:
        return True
    low, high = float(profile.minimum), float(profile.maximum)
    return low - abs(low) * 0.9 - 1 <= number <= high + abs(high) + 1
