"""Find the one query in a model's reply, whatever surrounds it."""

import json
import re
from collections.abc import Iterator
from typing import Any

from tablellm.sql.parsing import parse

_THINKING = r"(?:think|thinking|thought|reasoning)"
_UP_TO_END_OF_THINKING = re.compile(rf".*</{_THINKING}>", re.I | re.S)
_UNFINISHED_THINKING = re.compile(rf"<{_THINKING}>.*", re.I | re.S)
_LANGUAGE = r"[ \t]*(?:[\w+-]*[ \t]*\n|(?:sql|sqlite|duckdb)\b)?"
_BLOCK = re.compile(rf"(?:```+|~~~+)(?!\s*(?:select|with)\b){_LANGUAGE}|```+|~~~+|</?(?:sql|query|answer)>", re.I)
_INLINE_CODE = re.compile(r"(?<!`)`(\(?(?:select|with)\s[^`]+)`(?!`)", re.I)
_START = re.compile(
    r"(?:\(\s*)*\b(?:select(?=[\s*(])|with\s+(?:recursive\s+)?\S+?\s*(?:\([^()]*\)\s*)?\bas\s*(?:\w+\s+){0,2}\()", re.I
)
_OTHER_QUERY = re.compile(r"(?:from|pivot|unpivot)\s", re.I)  # DuckDB's own openings; too common in prose to seek there
_WRITE = re.compile(
    r"^\s*(?:insert\s+into|delete\s+from|update\s+\S+\s+set|(?:create|drop|alter)\s+(?:\w+\s+){0,3}(?:table|view))\b",
    re.I | re.M,
)
_QUOTED_OR_BREAK = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`|--[^\n]*|/\*.*?\*/|(?P<end>[;\n]|\.(?=\s|$))""", re.S)
# A line that opens like this goes on with the query, so cutting it off would change the question.
_GOES_ON = re.compile(
    r"\s*(?:[,()=<>+*/|]\s*[^*\s]|(?:(?i:from|where|having|join|union|intersect|except|qualify|limit\s+\d"
    r"|(?:group|order)\s+by|(?:left|right|inner|full|cross)\s+(?:outer\s+)?join)|AND|OR|ON|and|or|on)\b)"
)
_NEXT_SENTENCE = re.compile(r"\s+[A-Z][a-z]*\b(?!\s*(?:[,=<>)]|FROM))")
_MAX_STARTS = 20
_MAX_ENDS = 200


def extract_sql(reply: str) -> str | None:
    """The reply's last whole query; failing that, its last broken one, so that the error can be fed back.

    >>> extract_sql("Try this:\\n```sql\\nSELECT ';' FROM t;\\n```\\nIt lists semicolons.")
    "SELECT ';' FROM t"
    """
    text = _UNFINISHED_THINKING.sub("", _UP_TO_END_OF_THINKING.sub("", reply, 1) if "</" in reply else reply)
    text = text.replace("\r\n", "\n")
    blocks = [_from_json(block) or block for block in _BLOCK.split(text)[1::2]]
    for passages in ([_from_json(text) or ""], blocks, _INLINE_CODE.findall(text)):
        if found := [query for passage in passages for query in _queries(passage.strip(), is_code=True)]:
            return _best(found)
    return _best(list(_queries(_BLOCK.sub("\n;", text).strip(), is_code=False)))


def _best(queries: list[str]) -> str | None:
    return max(reversed(queries), key=lambda query: parse(query) is not None, default=None)


def _from_json(text: str) -> str | None:
    try:
        value, _ = json.JSONDecoder(strict=False).raw_decode(text, text.index("{"))
    except (ValueError, RecursionError):
        return None
    fields = [(name, value) for name, value in _strings(value, "") if _START.search(value)]
    named = [value for name, value in fields if re.search("sql|query", name, re.I)]
    opening = [value for _, value in fields if _START.match(value.strip())]
    return _BLOCK.sub("", (named or opening or [""])[-1]) or None


def _strings(value: Any, name: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield name, value
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else ((name, item) for item in value):
            yield from _strings(item, key)


def _queries(text: str, is_code: bool) -> Iterator[str]:
    if write := _WRITE.search(text):
        yield text[write.start() :].strip()  # whole, for the guard to refuse: its SELECT alone answers something else
        return
    text = re.sub(r"^\s*--[^\n]*\n", "", text, flags=re.M)
    if _OTHER_QUERY.match(text) and (is_code or text[:4].isupper()) and parse(query := _cut(text)):
        yield query
        return
    position = 0
    for _ in range(_MAX_STARTS):
        if not (start := _START.search(text, position)):
            return
        query = _cut(text[start.start() :])
        found = is_code or _is_not_prose(query)
        position = start.start() + len(query) if found else start.end()
        if found:
            yield query


def _cut(text: str) -> str:
    """The longest opening of `text` that is a query, up to the first semicolon or the next query."""
    ends = []
    for match in _QUOTED_OR_BREAK.finditer(text + ";"):
        if match["end"] == ";" or (match["end"] and not _GOES_ON.match(text, match.end())):
            ends.append(match.start())
        if match["end"] == ";" or (match["end"] == "." and _NEXT_SENTENCE.match(text, match.end())):
            break
    ends = ends or [len(text)]
    whole = [query for end in ends[:_MAX_ENDS] if parse(query := text[:end].strip().removesuffix("."))]
    # A lone word on the next line would parse as an alias.
    while len(whole) > 1 and re.fullmatch(r"\s*\n\s*[A-Z][a-z]+\W?", whole[-1].removeprefix(whole[-2])):
        whole.pop()
    rest = text[len(whole[-1]) : ends[-1]] if whole else ""
    if not whole or re.search(r"^\s*(?:FROM|WHERE|GROUP BY|ORDER BY)\b", re.split(_START, rest)[0], re.M):
        return text[: ends[-1]].strip()
    return whole[-1]


def _is_not_prose(query: str) -> bool:
    """Whether this is SQL and not a sentence such as "select the rows from the table"."""
    if re.match(r"[(\s]*(?:SELECT|WITH)\b", query):
        return parse(query) is not None or "FROM" in query
    return parse(query) is not None and not re.match(
        r"select\s+(?:the|an?|all|only|\w+\s+\w+$)\s*\b(?!\w*,)\s(?!from)", query, re.I
    )
