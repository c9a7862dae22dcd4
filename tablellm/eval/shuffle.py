"""Permute loaded tables, to measure how much answers lean on the layout."""

import re

_ORDER_WORDS = re.compile(
    r"\b(first|last|next|previous(ly)?|before|after|prior|preced\w+|follow(s|ed|ing)?|succeed\w*|consecutive\w*"
    r"|in a row|streak|bottom|top(?! (\d|two|three|four|five|ten))|(above|below|under)(?! [$£€]?\d)|ahead|behind"
    r"|(second|third|\dnd|\drd|\dth) (row|\w+ listed))\b",
    re.IGNORECASE,
)


def mentions_row_order(question: str) -> bool:
    """Whether the wording may refer to the order of rows. It errs towards yes."""
    return _ORDER_WORDS.search(question) is not None
