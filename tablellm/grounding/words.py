"""Split questions, names and cells into words that compare equal across case, accents and inflection."""

import re
from dataclasses import dataclass
from functools import lru_cache

from tablellm.sql.names import words

# Chinese and Japanese have no spaces, so each character counts as a word.
_CJK = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_CJK}]|\d+(?:[.,]\d+)*(?:st|nd|rd|th)?(?:(?=[^\W\d_]{{2}})|\b)|[^\W_{_CJK}]+")
_ENDING = re.compile(r"(?<=\w{3})(?:ies|ied|ing|ed|es|(?<!s)s)$")
# Words that the rules below would cut too little, or cut to another word: "county" is no "count".
_IRREGULAR = {"ids": "id", "people": "person", "children": "child", "counties": "county", "themes": "theme"}
_IRREGULAR |= {word: word for word in ("county", "many", "theme")}
_COMMAND = re.compile(
    r"(?i)(^|[.?!] |\band )((return|show|give|list|display|rank) (?=(the|me|all|our)\b)|order(ed)? (?=by\b))"
)

_GLUE = """
    a about all also an and any are as at be been being by can could did do does each ever every for from get give got
    had has have he her here his how i if in into is it its just me my no not of on only or our out per please s she
    so t tell than that the their them then there these they this those through to up us vs was we were what whats when
    where which while who whom whose why will with would yes you your
"""
# Words that shape the query. Alone they name no cell, though "Total" or "First" may well be one.
_OPERATIONS = """
    above after altogether amount average before below best between biggest both bottom chart combined common compared
    count data day difference different distinct earliest exactly fewer fewest find first five four frequent
    greater greatest highest included larger largest last latest least less list listed longer longest lowest many
    maximum mean median minimum month more most much name next number often one order other over overall percent
    percentage popular previous recent recently record row same share shortest show smallest sum table ten three time
    times top total two under unique value week worst year
"""
ORDINALS = {
    **{"first": "1st", "second": "2nd", "third": "3rd", "fourth": "4th", "fifth": "5th"},
    **{"sixth": "6th", "seventh": "7th", "eighth": "8th", "ninth": "9th", "tenth": "10th"},
}


@dataclass(frozen=True)
class Word:
    text: str  # as written
    stem: str
    start: int
    end: int


def split(text: str) -> list[Word]:
    return [Word(match[0], stem(match[0]), *match.span()) for match in _WORD.finditer(text)]


def without_commands(question: str) -> list[Word]:
    """Its words, where a verb such as the first of "Return the orders" or "order by" can match nothing."""
    verbs = {match.start(2) for match in _COMMAND.finditer(question)}
    return [Word("the", "the", word.start, word.end) if word.start in verbs else word for word in split(question)]


def stems(text: str) -> tuple[str, ...]:
    return tuple(map(stem, _WORD.findall(text)))


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """A rough stem: "cities" and "city" share one, as do "shipped" and "ship", and "foggy" and "fog"."""
    word = word.lower().replace(",", "") if word.isascii() else "".join(words(word))
    if not word.isalpha() or word in _IRREGULAR:
        return _IRREGULAR.get(word, word)
    bare = _ENDING.sub("", word)
    if len(bare) > 3 and bare[-1] in "ey":
        bare = bare[:-1]
    return bare[:-1] if len(bare) > 3 and bare[-1] == bare[-2] else bare


GLUE = frozenset(_GLUE.split())
GLUE_STEMS = frozenset(map(stem, GLUE)) - {stem("can"), stem("will")}
OPERATION_STEMS = frozenset(map(stem, _OPERATIONS.split()))


def shortens(short: str, word: str) -> bool:
    """Whether `short` is the word's start ("sal"), or its first letter and some consonants ("mgr", "acct")."""
    if len(short) < 3 or len(short) >= len(word) or short[0] != word[0]:
        return False
    letters = iter(word)
    is_skeleton = len(short) < 5 and not set(short[1:]) & set("aeiou") and all(letter in letters for letter in short)
    return is_skeleton or (len(short) == 3 and word.startswith(short))


def is_content(word: Word) -> bool:
    return word.text.lower() not in GLUE and word.stem not in OPERATION_STEMS
