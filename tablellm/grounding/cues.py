"""What kind of query a question's wording calls for. The cues are English; other questions simply show none."""

import re

from tablellm.grounding.mentions import Mention

_HIGH = "most|best|top(?! of the)|max(imum)?|(high|larg|bigg|great|long|tall|heavi|hott|warm|busi)est"
_LOW = "least|lowest|smallest|fewest|minimum|min|shortest|lightest|coldest|cheapest|youngest"
_MORE = "more|greater|higher|larger|bigger|longer|older|taller|heavier"
_LESS = "less|fewer|lower|smaller|shorter|younger|cheaper"
_ABOVE = rf"\b(({_MORE}) than|over|above|exceed\w*|at least) \W?N\b|\bN\W* (\w+ )?or (more|above|higher)\b"
_BELOW = rf"\b(({_LESS}) than|under|below|at most) \W?N\b|\bN\W* (\w+ )?or (less|fewer|below|lower)\b"
CHANGE = r"\b(chang|gr[eo]w|r[io]se\b|[id]\wcreas|declin|drop|f[ae]ll\b|gain|los[et]\b|add\b|(go|went) (up|down))"

# In a masked question, VALUE is a cell, WHEN a period, N a number and NAME a column's name of several words.
_CUES = {
    "count": r"\bhow many\b|\bcount\b|(^|\b(the|total|what|and) )number of\b|\bhow often\b",
    "amount": r"\bhow much\b",
    "total": r"\b(total|sum|combined|altogether|in all)\b",
    "average": r"\b(average|mean|avg)\b",
    "median": r"\bmedian\b",
    "distinct": r"\b(different|distinct|unique)\b",
    "percent": r"\b(percent(age)?|share|proportion|fraction|rate)\b|(?<!N)%",
    "high": rf"(?<!at )\b({_HIGH})\b",
    "low": rf"(?<!at )\b({_LOW})\b",
    "extreme": rf"(?<!at )\b({_HIGH}|{_LOW}|worst|oldest|newest|fastest|slowest)\b",
    "common": r"\b(most|least|fewest) (common|frequent|popular|often|\w+s\b)|\b(most|least|\w+est) number of\b",
    "top_n": rf"\b(top|bottom|first|last) N\b|\bN ({_HIGH}|{_LOW}|worst)\b|^(which|what are the|list the) N\b",
    "above": _ABOVE,
    "below": _BELOW,
    "threshold": f"{_ABOVE}|{_BELOW}",
    "inclusive": r"\bat (least|most) \W?N\b|\bN\W* (\w+ )?or (more|above|less|fewer|below)\b",
    "between": r"\bbetween \W?N and \W?N\b",
    "than_average": r"\b(above|below|than)( the)?( overall)? (average|mean)\b",
    "than_value": rf"\b({_MORE}|{_LESS})\b.* than (the )?VALUE",
    "difference": rf"\bdifference\b|\bhow (many|much) (\w+ )?({_MORE}|{_LESS})\b|\bby how (many|much)\b",
    "change": CHANGE,
    "comparative": rf"\b({_MORE}|{_LESS}|first|better|earlier|later|most)\b",
    "choice": r"\b(VALUE|WHEN),? or (the |in )?(VALUE|WHEN)\b",
    "each": r"\b(each|every|breakdown|broken down)\b|(?<!ed )\b(by|per) (?!VALUE|WHEN|N\b)\w+\W*($|for |in )",
    "monthly": r"\b(monthly (total|breakdown|sales|revenue|count)s?|(each|every|by|per|which|what) month)\b",
    "yearly": r"\b(yearly|(each|every|by|per|which|what) year)\b",
    "which": r"^\W*(\w+ )?(which|who|whose|where)\b|^name\b|[,.] (which|who)\b"
    r"|^what (?!is|was|are|were|do|did|s\b|percent|share|number)\w",
    "when": r"^when\b|\b(what|which) (date|day)\b|\w+est (date|day)\b",
    "first": r"\b(first|earliest|earlier|top of the)\b(?! names?\b)",
    "last": r"\b(last|latest|later|bottom of the|most recent\w*|newest)\b(?! names?\b)",
    "next": r"\b(after|next|below|following|behind)\b.*VALUE",
    "previous": r"\b(before|previous|above|prior|preced\w+|ahead)\b.*VALUE",
    "same": r"\b(same|as many|tied)\b",
    "negation": r"\b(not|no|non|never|without|other than|except|besides)\b|n't\b",
    "missing": r"\b(missing|blank|empty|unknown|have no|has no|without)\b",
    "yes_or_no": r"^(is|was|were|are|did|does|do|has|have)\b(?!.*\bor\b)",
    "both": r"\bboth\b",
    "sorted": r"\b(sorted|ordered|order of|alphabetical\w*|ascending|descending|sort)\b",
}
_PATTERNS = {name: re.compile(pattern) for name, pattern in _CUES.items()}
_MASKS = {"value": "VALUE", "date": "WHEN", "number": "N", "column": "NAME"}
_SIGNS = {"negative": "below N", "positive": "above N"}


def find_cues(question: str, mentions: list[Mention]) -> frozenset[str]:
    masked, place = "", 0
    for mention in mentions:
        if mention.kind != "column" or (mention.sure and "_" in mention.fields[0].alias):
            mask = "VALUE" if mention.kind == "number" and mention.condition else _MASKS[mention.kind]
            masked += question[place : mention.start].lower()
            masked += _SIGNS.get(question[mention.start : mention.end].lower(), mask)
            place = mention.end
    masked += question[place:].lower()
    return frozenset(name for name, pattern in _PATTERNS.items() if pattern.search(masked))
