"""Read "names that start with A" and "titles containing 'sea'" as LIKE conditions."""

import re

from tablellm.engines.base import quote_text
from tablellm.grounding.mentions import Field, Mention

_PIECE = r"""(?:(?:the|an?) )*(?:(?:letter|word|substring|string|text|character|phrase) (?P<bare>\w+\b)|(?:\w+ )?["'‘“](?P<quoted>[^"'’”]+)["'’”]"""
_PATTERNS = {
    "{}%": re.compile(rf"\b(?:start|begin)\w* with {_PIECE}|(?P<plain>(?-i:[A-Z\d])\w*))", re.IGNORECASE),
    "%{}": re.compile(rf"\bend\w* (?:with|in) {_PIECE})", re.IGNORECASE),
    "%{}%": re.compile(
        rf"\b(?:(?:contain|includ|mention)\w* |(?:ha(?:s|ve|ving)|with) (?=the (?:letter|word|substring)|\S+ in (?:its|their))){_PIECE})",
        re.IGNORECASE,
    ),
}


def spelling_mentions(question: str, columns: list[Mention], fields: list[Field]) -> list[Mention]:
    """Each is about the text column that is named after "in", or else last before it, or else one called name."""
    texts = [mention for mention in columns if mention.fields[0].type == "text"]
    names = tuple(field for field in fields if field.type == "text" and re.search("name|title", field.alias))
    mentions = []
    for shape, pattern in _PATTERNS.items():
        for match in pattern.finditer(question):
            piece = next(filter(None, match.groups()))
            after = [m for m in texts if re.fullmatch(r" in (\w+ ){0,2}", question[match.end() : m.start])]
            before = sorted((m for m in texts if m.end <= match.start()), key=lambda m: -m.end)
            if homes := next((mention.fields for mention in after + before), names):
                condition = f"{{}} LIKE {quote_text(shape.format(piece))}"
                mentions.append(Mention("value", *match.span(), homes, condition, (piece,), sure=True))
    return mentions
