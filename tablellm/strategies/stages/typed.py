"""Hold a model call's answers to the type that the query needs, and write them as SQL."""

import datetime
import re
from collections.abc import Mapping

from tablellm.engines.base import quote_text
from tablellm.sql.model_calls import Kind
from tablellm.strategies.stages.replies import as_number, as_truth, bare, is_unknown

_TEXT = r"[^\n ] [^\n]{0,60}"
GRAMMARS: dict[Kind, str] = {
    "boolean": '"yes" | "no"',
    "number": '"-"? ("0" | [1-9] [0-9]{0,14}) ("." [0-9]{1,6})? | "unknown"',
    "date": '[0-9]{4} "-" [01] [0-9] "-" [0-3] [0-9] | "unknown"',
    "text": _TEXT,
    "any": _TEXT,
}
_SQL_TYPES = {"boolean": "BOOLEAN", "number": "DOUBLE", "date": "DATE", "text": "VARCHAR"}
_YES_OR_NO = {"yes", "no", "true", "false"}


def narrowed(kind: Kind, spellings: list[str]) -> Kind:
    """A call compared with 'yes' or 'no' asks a yes-or-no question."""
    return "boolean" if spellings and {text.lower() for text in spellings} <= _YES_OR_NO else kind


def read(key: str, reply: str, kind: Kind) -> dict[str, str | None]:
    """`{key: value}`, where None means that the model does not know; or nothing, if the reply is of another type."""
    text = bare(reply.replace("\0", ""))
    if is_unknown(text):
        return {key: None}
    value: object = text or None
    if kind == "boolean":
        value = as_truth(text)
    elif kind == "number":
        value = _number(text)
    elif kind == "date":
        value = _date(text)
    return {} if value is None else {key: str(value)}


def _number(text: str) -> object:
    if text.lower() in _YES_OR_NO:  # as in llm_map(...) = 1
        return int(bool(as_truth(text)))
    return as_number(re.sub(r"^[$€£]|\s?%$", "", text))


def _date(text: str) -> datetime.date | None:
    try:
        return datetime.date.fromisoformat(text)
    except ValueError:
        return None


def null(kind: Kind) -> str:
    return "coalesce(NULL)" if kind == "any" else f"CAST(NULL AS {_SQL_TYPES[kind]})"


def lookup(key: str, values: Mapping[str, str | None], kind: Kind, spellings: list[str]) -> str:
    """SQL that turns `key` into its value. A value that the query compares with is spelled as the query spells it."""
    known = {name: value for name, value in values.items() if value is not None}
    if not known:
        return null("text" if spellings else kind)
    sql_type = _sql_type(list(known.values()), kind)
    if spellings and kind in ("boolean", "text"):
        same = as_truth if kind == "boolean" else str.casefold
        spelled = {same(text): text for text in spellings}
        known, sql_type = {name: spelled.get(same(value), value) for name, value in known.items()}, "VARCHAR"
    elif kind == "any" and sql_type != "VARCHAR":
        known = {name: str(as_number(value)) for name, value in known.items()}
    names, answers = (", ".join(map(quote_text, texts)) for texts in (known, known.values()))
    return f"map_extract_value(MAP([{names}], CAST([{answers}] AS {sql_type}[])), {key})"


def _sql_type(values: list[str], kind: Kind) -> str:
    """Where the query does not say, answers that are all numbers are numbers, so that they sort and add as such."""
    numbers = [as_number(value) for value in values]
    if kind in ("number", "any") and None not in numbers:
        return "BIGINT" if all(isinstance(number, int) and abs(number) < 2**63 for number in numbers) else "DOUBLE"
    return _SQL_TYPES.get(kind, "VARCHAR")
