"""Tell whether a question leans on the one before it. The signs are English."""

import re

from tablellm.grounding.schema import Grounding
from tablellm.grounding.words import is_content, split

_OPENING = re.compile(
    r"^\W*(ok\w*\W+|now\W+|please |can you |could you )*"
    r"(and|but|also|only|just|then|same|no|actually|(what|how) about|what if|without|except|exclud\w+|includ\w+|add"
    r"|remove|drop|(sort|order|rank|group|split|break|broken)\w*( down)? (by|in|from)|with"
    r"|((by|per|for each)( \w+){1,3}|(the )?(top|bottom) \w+( \w+| by \w+)?)(?=\W*$))\b"
)
_POINTING = re.compile(
    r"\b(these|instead|as well|too\W*$|(which|each) ones?|for each\W*$|the same\W*$|the (rest|result)\W*$)"
    r"|\b(of|for|in|on|from|by|to|about|is|was|split|break|sort|plot|show) (that|this)\b(?! (year|month|week|quarter))"
    r"|\b(just the|the ones|also\W*$|the (above |previous )?results|the above(?! average)|this group)\b"
    r"|\b((has|have|had|is|was) the (most|least|fewest)|many exist)\W*$"
    r"|\b(of|among|for|from|in|only|just|about) those\b|\bthose\b(?! (who|that|which|with|whose)\b)"
    r"|\bhow (many|much) (per|by|for each|in each|are there (per|by|for each|in each))\b"
)
_PRONOUN = re.compile(r"\b(they|them|their|it|its|he|she|his|her|him|those)\b")
_WHOLE_DATA = re.compile(r"\b(rows?|records?|entries|overall|table|file|data(set)?)\b")


def is_follow_up(grounding: Grounding) -> bool:
    text = grounding.question.lower()
    if _OPENING.search(text) or _POINTING.search(text):
        return True
    filters = [mention for mention in grounding.mentions if mention.kind != "column"]
    subjects = [mention.start for mention in grounding.mentions if mention.kind == "column"] + [
        word.start
        for word in split(grounding.question)
        if (is_content(word) or word.text.lower() == "orders")
        and not any(mention.start <= word.start < mention.end for mention in filters)
    ]
    if pronoun := _PRONOUN.search(text):
        # In "teachers and their courses" the pronoun has its owner in the same sentence.
        between = text[min(subjects, default=len(text)) : pronoun.end()]
        return not re.search(r"\b(and|with|that|who|which|where|when)\b", between)
    return not subjects and not _WHOLE_DATA.search(text)
