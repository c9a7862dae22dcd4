"""Names that a model can write without quotes, and the key under which two spellings count as one."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from sqlglot import exp

from tablellm.tables.table import Table

# Words that DuckDB or sqlglot does not read as a name when they stand bare.
_RESERVED_WORDS = """
    all alter analyse analyze and anti any array as asc asof asymmetric at authorization between binary both by case
    cast check collate collation column columns concurrently connect_by_root constraint create cross cube
    current_catalog current_date current_time current_timestamp current_user default deferrable desc describe distinct
    do drop else end except exists false fetch for force foreign freeze from full generated glob grant group having if
    ilike in initially inner insert install intersect interval into is isnull join lambda lateral leading left like
    limit localtime localtimestamp lock map natural not notnull null offset on only or order outer overlaps
    partitioned_by pivot pivot_longer pivot_wider placing positional primary qualify references regexp returning revoke
    right rlike rollback rollup rowid select semi session_user show similar some struct summarize symmetric table
    tablesample then to trailing true try_cast tuple uncache union unique unpack unpivot using values variadic verbose
    when where window with xor
"""
RESERVED = frozenset(_RESERVED_WORDS.split())

_SPELLED_OUT = str.maketrans({"%": " pct ", "#": " num ", "+": " plus ", "'": "", "’": ""})
_LATIN = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"})
_LATIN_ACCENTS = re.compile(r"(?<=[a-z])[\u0300-\u036f]+")
_CAMEL_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")


def plain_names(names: Sequence[str]) -> dict[str, str]:
    """Give each name a unique snake_case alias that needs no quotes. No alias spells another of the names.

    >>> list(plain_names(["Unit Price ($)", "Growth %", "Order", "2024", "CustomerID"]).values())
    ['unit_price', 'growth_pct', 'order_', 'col_2024', 'customer_id']
    """
    owners = {name.lower(): name for name in reversed(names)}
    aliases = {}
    for name in dict.fromkeys(names):
        alias = stem = _plain(name)
        count = 1
        while owners.setdefault(alias, name) != name:
            count += 1
            alias = f"{stem.rstrip('_')}_{count}"
        aliases[name] = alias
    return aliases


def column_aliases(table: Table) -> dict[str, str]:
    """The aliases of a table's columns and of their parts: the ones that `repair` maps back."""
    parts = [part.name for column in table.columns for part in column.parts]
    return plain_names([*(column.name for column in table.columns), *parts])


def needs_quotes(name: str) -> bool:
    return not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) or (name.lower() in RESERVED and name != "rowid")


def identifier(name: str) -> exp.Identifier:
    return exp.Identifier(this=name, quoted=needs_quotes(name))


@lru_cache(maxsize=8192)
def name_key(name: str) -> str:
    """What is left of a name without its case, accents, spacing and punctuation."""
    return "".join(words(name.translate(_SPELLED_OUT)))


def words(text: str) -> list[str]:
    """The runs of letters and digits, in lower case and without Latin accents."""
    lower = unicodedata.normalize("NFKD", text).casefold().translate(_LATIN)
    bare = unicodedata.normalize("NFC", _LATIN_ACCENTS.sub("", lower))
    # Marks stay: they are the vowels of Indic and Thai words.
    return "".join(char if unicodedata.category(char)[0] in "LNM" else " " for char in bare).split()


@lru_cache(maxsize=8192)
def _plain(name: str) -> str:
    alias = "_".join(words(_CAMEL_HUMP.sub(" ", name).translate(_SPELLED_OUT))) or "col"
    if not alias[0].isalpha():
        return f"col_{alias}"
    return f"{alias}_" if alias in RESERVED else alias
