"""What kind of query a question's wording calls for. The cues are English; other questions simply show none."""

import re

from rapidfuzz import process
from rapidfuzz.distance import OSA

from tablellm.grounding.mentions import Mention

_HIGH = "most|best|peak|f[au]rthest|top(?! of the)|max(imum)?"
_HIGH += "|(high|larg|bigg|great|long|tall|heavi|hott|warm|busi|deep|wid|wett|prici|strong)est"
_LOW = "least|lowest|smallest|fewest|minimum|min|shortest|lightest|coldest|cheapest|youngest|quietest|driest"
MORE = "more|greater|higher|larger|bigger|longer|older|taller|heavier|faster|deeper|wider|warmer|hotter"
LESS = "less|fewer|lower|smaller|shorter|younger|cheaper|lighter|slower|colder"
SUPERLATIVE = f"{_HIGH}|{_LOW}|worst|oldest|newest|fastest|slowest"
COMPARATIVE = f"{MORE}|{LESS}"
_ABOVE = rf"\b(({MORE}) than|over|above|exceed\w*|at least) \W?N\b|\bN\W* (\w+ )?or (more|above|higher)\b"
_BELOW = rf"\b(({LESS}) than|under|below|at most) \W?N\b|\bN\W* (\w+ )?or (less|fewer|below|lower)\b"
CHANGE = r"\b(chang|gr[eo]w|r[io]se\b|[id]\wcreas|declin|drop|f[ae]ll\b|gain|los[et]\b|add\b|(go|went) (up|down))"
_PERIOD = "month|year|quarter|weekday|day of (the )?week"

# In a masked question, VALUE is a cell, WHEN a period, N a number and NAME a column's name of several words.
_CUES = {
    "count": r"\bhow many\b|\b(head)?count\b|(^|\b(the|total|what|and) )number of\b"
    r"|\bhow often\b|\b(amount|number) (of )?times\b|^what number\b",
    "amount": r"\bhow much\b",
    "total": r"\b(totals?|sum|combined|altogether|in all(?! [a-zN]))\b",
    "average": r"\b(average|mean|avg)\b",
    "median": r"\bmedian\b",
    "distinct": r"\b(different|distinct|unique)\b",
    "percent": r"\b(percent(age)?(?! points?\b)|share|proportion|fraction|rate(?! per\b))\b|(?<!N)%",
    "high": rf"(?<!at )\b({_HIGH})\b",
    "low": rf"(?<!at )\b({_LOW})\b",
    "extreme": rf"(?<!at )\b({SUPERLATIVE})\b",
    "less": rf"\b({LESS}|below)\b",
    "common": r"\b(most|least|fewest) (common|frequent|popular|often|\w+s\b)|\b(most|least|\w+est) number of\b",
    "top_n": rf"\b(top|bottom|first|last) N\b|\bN ({_HIGH}|{_LOW}|worst)\b"
    r"|^(which|what are the|list the|name the) N\b",
    "below": _BELOW,
    "threshold": f"{_ABOVE}|{_BELOW}",
    "inclusive": r"\bat (least|most) \W?N\b|\bN\W* (\w+ )?or (more|above|less|fewer|below)\b",
    "between": r"\bbetween \W?N and \W?N\b",
    "than_average": r"\b(above|below|than)( the)?( overall)? (average|mean)\b",
    "than_value": rf"\b({MORE}|{LESS})\b.* than (the )?VALUE",
    "difference": rf"\bdifference\b|\bhow (many|much) (\w+ )?({MORE}|{LESS})\b|\bby how (many|much)\b",
    "change": CHANGE,
    "than": rf"\b({MORE}|{LESS}|better)\b.*\bthan\b(?! \W?N)",
    "by_margin": rf"\bN (\w+ )?({MORE}|{LESS})\b|\bdifference\b|\bby N\b",
    "all": r"\b(all|every|always)\b",
    "none": r"\bnone\b",
    "only": r"\bonly\b",
    "gap": r"\bdifference\b",
    "drop": r"\b(decreas|declin|drop|f[ae]ll\b|los[et]\b|(go|went) down)",
    "worst": r"\bworst\b",
    "heaps": r"\b(most|fewest|least|more|fewer|top|busiest)\b(?! (expensive|recent))",
    "span": r"\bhow (long|many years)\b",
    "only_once": r"\b(only|just) N\b|\bN (\w+ )?only\b",
    "with_figure": r"\bwith (its|their)\b|\band (how (much|many)|its|their)\b|\bnames? and\b",
    "comparative": rf"\b({MORE}|{LESS}|first|last|better|earlier|later|most|\w+est)\b",
    "choice": r"\b(VALUE|WHEN)( \w+)?,? or ((the|in|on|at|for|from|with) ){0,2}(VALUE|WHEN)\b",
    "more_or_less": rf"\b({MORE}) or ({LESS})\b",
    "streak": r"\b(consecutive\w*|in a row|streak)\b",
    "listed": r"\b(listed|list|chart|table)\b",
    "having": r"\b(ha(s|ve|d)|with) an? ",
    "what_is": rf"^\W*what('s| is| was)( the| his| her| their| our) (({SUPERLATIVE}) (number|amount) of|most \w+s)\b",
    "years_apart": r"\b(how many years|how long)\b.*\b(after|before|between|later|earlier|apart)\b",
    "as_share": r"\bas an? (percent(age)?|share|proportion|fraction) of\b",
    "everything": r"\ball (the )?(info|information|data|details)\b",
    "days": r"\b(how many|number of) days\b",
    "each": rf"\b(each|break(s|ing)? ?down|broken down|monthly( \w+)? totals|(by|per) ({_PERIOD}))\b",
    "monthly": r"\b(monthly( \w+)? (total|breakdown|sales|revenue|count)s?|(each|every|by|per|which|what) month)\b",
    "yearly": r"\b(yearly|(each|every|by|per|which|what) year)\b",
    "weekday": r"\b(days? of (the )?week|(each|by|per|which|what) weekday)\b",
    "hourly": r"\b(hour of (the )?day|(each|by|which|what|busiest) hour)\b",
    "quarterly": r"\b(quarterly|(each|every|by|per|which|what) quarter)\b",
    "which": r"^\W*(\w+ )?(which|who|whose|where)\b|^name\b|[,.] (which|who)\b"
    r"|^what (?!is|was|are|were|do|did|s\b|percent|share|number)\w",
    "who": r"^\W*who\b",
    "when": r"^when\b|\b(what|which|only) (date|day)\b(?! of (the )?week)|\w+est (date|day)\b",
    "first": r"\b(first|earliest|earlier|top of the)\b(?! names?\b)",
    "last": r"\b(last|latest|later|bottom of the|most recent\w*|newest)\b(?! names?\b)",
    "next": r"\b(after|next|below|following|behind)\b.*VALUE",
    "previous": r"\b(before|previous|above|prior|preced\w+|ahead)\b.*VALUE",
    "same": r"\b(same|as many|tied)\b",
    "negation": r"\b(not|no|non|never|without|other than|except|besides)\b|n't\b",
    "missing": r"\b(missing|blank|empty|unknown|have no|has no|without)\b",
    "yes_or_no": r"^(is|was|were|are|did|does|do|has|have)\b(?!.*\bor\b)",
    "both": r"\bboth\b",
    "sorted": r"\b(sorted|ordered|order of|alphabetic\w*|ascending|descending|sort)\b",
    "descending": r"\b(descending|decreasing|reverse\w*|(high|larg|bigg?|old)e?(st)? (first|to))\b",
    "several": r"\band\b|,.*,|\bwith (its|their)\b",
    "or": r"\bor\b",
}
_PATTERNS = {name: re.compile(pattern) for name, pattern in _CUES.items()}
_MASKS = {"value": "VALUE", "date": "WHEN", "number": "N", "column": "NAME"}
_OFTEN_MISSPELT = ("average", "percent", "percentage", "highest", "different", "difference", "distinct")
_SIGNS = {"negative": "below N", "positive": "above N"}


def find_cues(question: str, mentions: list[Mention]) -> frozenset[str]:
    masked, place = "", 0
    for mention in mentions:
        if mention.kind != "column" or (mention.sure and "_" in mention.fields[0].alias):
            mask = "VALUE" if mention.kind == "number" and mention.condition else _MASKS[mention.kind]
            masked += question[place : mention.start].lower()
            masked += _SIGNS.get(question[mention.start : mention.end].lower(), mask)
            place = mention.end
    masked = re.sub(r"[a-z]{6,}", _respelt, masked + question[place:].lower())
    return frozenset(name for name, pattern in _PATTERNS.items() if pattern.search(masked))


def _respelt(word: re.Match[str]) -> str:
    near = process.extractOne(word[0], _OFTEN_MISSPELT, scorer=OSA.distance, score_cutoff=1)
    return near[0] if near else word[0]
