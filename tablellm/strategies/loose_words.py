"""The words of a question that neither the data nor a query accounts for: the main sign of a question misread."""

import re
from collections.abc import Collection

from tablellm.grounding.mentions import Field
from tablellm.grounding.schema import Grounding
from tablellm.grounding.words import Word, is_content, split, stems

# Light verbs, fillers and words for rows in general, which a right query does not need.
_IDLE = """
    across actual actually add amongst among anybody anyone anything appear around avg back based became become bring
    brought busiest came change chart come daily doing done drop entire entry everybody everyone everything exist fall
    fastest fell file find go going gone grew grow grown happen held higher hold including inclusive item keep kind know
    like line ll look lower made make monthly need never people person place play put ran rank re really receive return
    rise rose run said saw say see sent single somebody someone something still take taken terms thanks thing together
    took type use ve want way went whole work yearly
"""
_IDLE_STEMS = frozenset(stems(_IDLE))
_COUNTED = re.compile(r"(?i)\b(many( more| fewer| different)?|(number|percent|percentage|share) of( the| our)?) $")


def find_loose_words(grounding: Grounding, fields: Collection[Field], used: set[str]) -> list[Word]:
    """`fields` are those that the query reads, and `used` the stems of its names and literals."""
    titles = {stem for table in grounding.tables for stem in stems(f"{table.name} {table.caption or ''}")}
    explained = _IDLE_STEMS | titles | used
    heeded = [m for m in grounding.mentions if m.sure or m.kind != "column" or set(m.fields) & set(fields)]
    return [
        word
        for word in split(grounding.question)
        if is_content(word)
        and len(word.text) > 1
        and word.stem not in explained
        and not any(mention.start <= word.start < mention.end for mention in heeded)
    ]


def names_a_thing(word: Word, question: str) -> bool:
    """Not a verb, nor the question's own word for the rows that it counts."""
    return not word.text.endswith("ed") and not _COUNTED.search(question[: word.start])
