"""The slots that follow a question's wording: its direction, its comparison, its aggregate and its free numbers."""

import re

from tablellm.grounding.cues import LESS, MORE
from tablellm.grounding.mentions import Field
from tablellm.grounding.schema import Grounding

_COMPARISONS = {
    (False, False): ("over", ">"),
    (False, True): ("at least", ">="),
    (True, False): ("below", "<"),
    (True, True): ("at most", "<="),
}
_AGGREGATES = {"median": ("median", "MEDIAN"), "average": ("average", "AVG")}
_ASCENDING = {"descending": "ascending", "ORDER": ""}
_PLACES = re.compile(r"(^|_)(rank|ranking|place|position|pos|finish|seed)(_|$)")
_ILLS = re.compile("delay|late|wait|loss|error|cost|death|time")  # the worst of these is the highest


def wording(grounding: Grounding, cues: set[str], number: Field | None) -> dict[str, str]:
    """`number` is the column that is ranked or added up."""
    values = {}
    numbers = [mention for mention in grounding.mentions if mention.kind == "number" and not mention.condition]
    for slot, mention in zip(("n", "n2"), sorted(numbers, key=lambda mention: not mention.sure), strict=False):
        values[slot] = mention.literals[0]
    low = ("low" in cues and "high" not in cues) or ("less" in cues and "extreme" not in cues)
    low |= "worst" in cues and not (number and _ILLS.search(number.alias))
    values |= {"highest": "lowest", "most": "fewest"} if low else {"highest": "highest", "most": "most"}
    values |= {"more": "less", "BEYOND": "<"} if low else {"more": "more", "BEYOND": ">"}
    values["WITHIN"] = ">=" if low else "<="
    low ^= bool(number and "measure" in cues and _PLACES.search(number.alias))  # the highest place is the first
    low ^= {"drop", "which"} <= cues
    values |= {"MAX": "MIN", "DESC": "ASC"} if low else {"MAX": "MAX", "DESC": "DESC"}
    values |= {"descending": "descending", "ORDER": " DESC"} if "descending" in cues else _ASCENDING
    if pair := re.search(rf"\b({MORE}) or ({LESS})\b", grounding.question.lower()):
        values |= {"greater": pair[1], "lesser": pair[2]}
    over, operator = _COMPARISONS["below" in cues, "inclusive" in cues]
    values |= {"over": over, "GT": operator, "IS": operator if "threshold" in cues else "="}
    word, function = next((pair for cue, pair in _AGGREGATES.items() if cue in cues), ("total", "SUM"))
    values |= {"total": word, "SUM": function}
    return values
