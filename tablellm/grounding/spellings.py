"""Read "names that start with A" and "titles containing 'sea'" as LIKE conditions."""

import re

from tablellm.engines.base import quote_text
from tablellm.grounding.mentions import Field, Mention

_NAMED = r"(?:letter|word|substring|string|text|character|phrase) (\w+\b)"
_QUOTED = r"""(?:\w+ )?["'‘“]([^"'’”]+)["'’”]"""
_PIECE = rf"(?:(?:the|an?) )*(?:{_NAMED}|{_QUOTED})"
_HAVING = r"(?:ha(?:s|ve|ving)|with) (?=the (?:letter|word|substring)|\S+ in (?:its|their))"
_PATTERNS = {
    "{}%": re.compile(rf"\b(?:start|begin)\w* with (?:{_PIECE}|((?-i:[A-Z\d])\w*))", re.IGNORECASE),
    "%{}": re.compile(rf"\bend\w* (?:with|in) {_PIECE}", re.IGNORECASE),
    "%{}%": re.compile(rf"\b(?:(?:contain|includ|mention)\w* |{_HAVING}){_PIECE}", re.IGNORECASE),
}


def spelling_mentions(
    question: str, columns: list[Mention], fields: list[Field], values: list[Mention]
) -> list[Mention]:
    """Each is about the text column that is named after "in", or else last before it, or else one called name."""
    texts = [mention for mention in columns if mention.fields[0].type == "text"]
    names = tuple(field for field in fields if field.type == "text" and re.search("name|title", field.alias))
    cells = {v.literals[0].lower() for v in values if v.sure and " = " in v.sql() and v.fields[0].is_category}
    mentions = []
    for shape, pattern in _PATTERNS.items():
        for match in pattern.finditer(question):
            piece = next(filter(None, match.groups()))
            if shape == "%{}%" and piece.lower() in cells:
                continue  # "roles that include 'Host'" names a whole cell
            after = [m for m in texts if re.fullmatch(r" in (\w+ ){0,2}", question[match.end() : m.start])]
            before = sorted((m for m in texts if m.end <= match.start()), key=lambda m: -m.end)
            if homes := next((mention.fields for mention in after + before), names):
                condition = f"{{}} LIKE {quote_text(shape.format(piece))}"
                mentions.append(Mention("value", *match.span(), homes, condition, (piece,), sure=True))
    return mentions
