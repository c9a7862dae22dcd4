"""Mend the text of a query that does not parse, or that names what does not exist. Valid queries never come here."""

import re
from collections.abc import Iterable, Mapping

from tablellm.engines.base import quote_name
from tablellm.sql.names import RESERVED, column_aliases, name_key, needs_quotes, plain_names, words
from tablellm.tables.table import Table

_QUOTED = r"""'(?:[^']|'')*'|"[^"]*"|`[^`]*`"""
_BEFORE_A_NAME = re.compile(
    r"(?:[,(.=<>+/-]|\b(?:select|distinct|where|by|and|or|on|having|when|then|else|from|join))\s*$", re.I
)
_AFTER_A_NAME = re.compile(
    r"\s*(?:$|[,).=<>!+*/;-]|(?:from|where|as|is|in|not|i?like|between|asc|desc|and|or|group|order|limit|join)\b)", re.I
)
_TOP = re.compile(r"^(\s*select\s+(?:distinct\s+)?)top\s*\(?\s*(\d+)\s*\)?\s(?!\s*percent)(.*?)[\s;]*$", re.I | re.S)


def mend_text(sql: str, tables: Mapping[str, Table]) -> str:
    names = [table.name for table in tables.values()]
    names += [name for table in tables.values() for name in column_aliases(table)]
    sql = _TOP.sub(r"\1\3 LIMIT \2", _mend_quotes(sql))
    sql = _quote_names(sql, names)
    return re.sub(rf"({_QUOTED})|([!<>])\s+=", lambda match: match[1] or f"{match[2]}=", sql)


def real_names(sql: str, tables: Mapping[str, Table]) -> str:
    """Swap aliases for names word by word, in a query whose syntax DuckDB may know though sqlglot does not."""
    aliased = [plain_names([table.name for table in tables.values()]), *map(column_aliases, tables.values())]
    names = {alias: name for aliases in aliased for name, alias in aliases.items() if alias != name.lower()}
    word = rf"{_QUOTED}|\w+\b(?!\()"
    return re.sub(word, lambda match: quote_name(names[match[0]]) if match[0] in names else match[0], sql)


def _mend_quotes(sql: str) -> str:
    """Curly quotes, and an apostrophe that is escaped with a backslash or not at all."""
    sql = re.sub(r"(?<=[A-Za-z]{2})\\?'(?=[a-z]{1,2}\b)|(?<=\b[OdDlL])\\?'(?=[A-Za-z])|(?<=\w)\\'(?=[\w ])", "''", sql)
    curly = rf"({_QUOTED})|‘([^‘’']*)’|“([^“”\"]*)”"
    return re.sub(curly, lambda match: match[1] or (f"'{match[2]}'" if match[2] else f'"{match[3] or ""}"'), sql)


def _quote_names(sql: str, names: Iterable[str]) -> str:
    """Quote [bracketed] names, and those written bare although they hold spaces or symbols or are reserved words."""
    keys = set(map(name_key, names))
    squeezed = "".join(sql.lower().split())
    bare = {
        " ".join(name.lower().split()): name
        for name in names
        if needs_quotes(name)
        and not re.fullmatch(r"[\W\d]*\d[\W\d]*|\s*\*?", name)
        and "".join(name.lower().split()) in squeezed
    }
    spellings = "|".join(r"\s+".join(map(re.escape, name.split())) for name in sorted(bare, key=len, reverse=True))

    def quoted(match: re.Match[str]) -> str:
        if match["bracketed"]:
            is_alias = match.string[: match.start()].lower().endswith(" as ")
            return quote_name(match["bracketed"]) if is_alias or name_key(match["bracketed"]) in keys else match[0]
        name = bare.get(" ".join((match["bare"] or "").lower().split()))
        if not name or ((name.lower() in RESERVED or not words(name)) and not _stands_as_name(match)):
            return match[0]
        return quote_name(name)

    pattern = rf"{_QUOTED}|(?<!\w)(?P<bare>{spellings or '(?!)'})(?!\w)|(?<![\w)\]])\[(?P<bracketed>[^\]']+)\]"
    return re.sub(pattern, quoted, sql, flags=re.I)


def _stands_as_name(match: re.Match[str]) -> bool:
    before = match.string[max(0, match.start() - 40) : match.start()]
    return bool(_BEFORE_A_NAME.search(before) and _AFTER_A_NAME.match(match.string, match.end()))
