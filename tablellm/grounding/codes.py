"""Recognise a code or an abbreviation in a cell from its long form in the question, and the other way round."""

import re
from collections.abc import Callable, Iterator
from functools import cache

from tablellm.grounding.mentions import Field
from tablellm.grounding.peoples import country_stems
from tablellm.grounding.words import GLUE, Word, is_content, shortens, stems
from tablellm.sql.names import name_key
from tablellm.tables.table import COMMON_VALUES

_CODE = re.compile(r"[A-Z]{1,4}")
_LONGEST_NAME = 4
_FEW = 10  # among this few codes, sharing first letters with a word is rarely chance
OUTCOMES = {
    "W": "win wins won winning",
    "L": "loss losses lose lost losing",
    "D": "draw draws drew",
    "T": "tie ties tied",
}
_SEXES = {"F": "female females women woman girls", "M": "male males men man boys"}
_ONE_LETTER = [
    _SEXES,
    {"S": "small", "M": "medium", "L": "large"},
    OUTCOMES,
    {"H": "home", "A": "away", "N": "neutral"},
]

Span = tuple[int, int]


def spelled_out(field: Field, words: list[Word]) -> Iterator[tuple[str, Span]]:
    """Yield values of `field` with the first and last word that stand for them."""
    values = [value for value in field.values if isinstance(value, str)]
    if field.type != "text" or not values:
        return
    spans = [(first, last) for first in range(len(words)) for last in range(first, first + _LONGEST_NAME)]
    spans = [(first, last) for first, last in spans if last < len(words) and _is_phrase(words[first : last + 1])]
    if all(_CODE.fullmatch(value) for value in values):
        standard = _standard_for(frozenset(values)) if len(values[0]) > 1 else {}
        # Beside a column such as price_usd, "US dollars" more likely names that column than a currency's rows.
        column_words = {stem for column in field.table.columns for stem in stems(column.name)}
        for first, last in spans:
            span = words[first : last + 1]
            code = standard.get(tuple(word.stem for word in span))
            code = code or (standard.get(country_stems(span[0].text)) if first == last and standard else None)
            if code and code.lower() not in column_words:
                yield code, (first, last)
            elif not standard and field.distinct <= _FEW:
                yield from ((value, (first, last)) for value in values if _abbreviates(value, span, values))
        return
    for first, last in spans:
        span = words[first : last + 1]
        joined = name_key("".join(word.text for word in span))
        for value in values if field.distinct <= COMMON_VALUES else ():
            is_joined = last > first and " " not in value and name_key(value) == joined  # "e-wallet", "Ewallet"
            is_initials = first == last and span[0].text.isupper() and len(joined) > 1 and _initials(value) == joined
            is_alike = first == last and field.distinct <= _FEW and _is_another_form(joined, value.lower())
            if is_joined or is_initials or is_alike:
                yield value, (first, last)


def _is_another_form(word: str, value: str) -> bool:
    """As "tech" is of Technology, "Saturdays" of Sat, "men" of Male and "won" of Win."""
    if any({word, value} <= set(forms.split()) for forms in (*_SEXES.values(), *OUTCOMES.values())):
        return word != value
    is_day = word.removesuffix("s").endswith("day") and len(value) > 2 and word.startswith(value)
    return is_day or (len(word) > 3 and value.isalpha() and value.startswith(word) and len(value) > len(word) + 4)


def _is_phrase(span: list[Word]) -> bool:
    return any(map(is_content, span)) and span[0].text not in GLUE and span[-1].text not in GLUE


def _initials(text: str) -> str:
    return "".join(word[0] for word in text.lower().split() if word not in GLUE)


def _abbreviates(code: str, span: list[Word], codes: list[str]) -> bool:
    if len(span) > 1:
        return code.lower() == "".join(word.text[0] for word in span).lower()
    word = span[0].text.lower()
    if len(code) == 1:
        return any(set(codes) <= set(scale) and word in scale.get(code, "").split() for scale in _ONE_LETTER)
    return (word.startswith(code.lower()) and len(word) > len(code)) or shortens(code.lower(), word)


@cache
def _standard_for(codes: frozenset[str]) -> dict[tuple[str, ...], str]:
    """The names in the ISO list (countries, currencies, US states) that holds nearly all of `codes`."""
    if len(codes) < 3 or {len(code) for code in codes} not in ({2}, {3}):
        return {}
    import pycountry

    countries = [
        (getattr(country, name), country)
        for country in pycountry.countries
        for name in ("name", "common_name")
        if hasattr(country, name)
    ]
    lists: list[Callable[[], dict[str, str]]] = [
        lambda: {name.split(",")[0]: country.alpha_2 for name, country in countries},
        lambda: {name.split(",")[0]: country.alpha_3 for name, country in countries},
        lambda: {currency.name: currency.alpha_3 for currency in pycountry.currencies},
        lambda: {state.name: state.code[3:] for state in pycountry.subdivisions if state.country_code == "US"},
    ]
    for make in lists:
        names = make()
        if len(codes & set(names.values())) >= 0.9 * len(codes):
            return {stems(name): code for name, code in names.items()}
    if len(codes & set((names := lists[1]()).values())) >= 0.6 * len(codes):  # sport's codes are mostly ISO's
        return {stems(name): code for name, code in names.items() if code in codes}
    return {}
