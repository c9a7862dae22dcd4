"""Semantic types that code can tell from a column's values, and the labels that may stand for each."""

import calendar
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

from tablellm.sql.names import name_key

_DATE = r"(?:\d{4}-\d\d?-\d\d?|\d\d?[/.]\d\d?[/.]\d{2,4}|\d\d? [a-z]{3,9},? \d{4}|[a-z]{3,9}\.? \d\d?,? \d{4})"
_TIME = r"\d\d?:\d\d?(?::\d\d(?:\.\d+)?)? ?(?:[ap]\.?m\.?)?"
_PAYMENTS = "cash|visa|master ?card|credit|debit|american express|amex|paypal|che(?:que|ck)|bank transfer|e-?wallet"
_MONEY = r"(?:[$€£¥₹]|\b(?:USD|EUR|GBP)\b)"
_LEAST_SHARE = 0.6


@dataclass(frozen=True)
class ValueType:
    names: tuple[str, ...]  # our label, then others that mean the same, the nearest first
    holds: Callable[[str], object]
    is_hint: bool = False  # other things look the same, so it only narrows the choice


def _pattern(text: str) -> Callable[[str], object]:
    return re.compile(text, re.I | re.S).fullmatch


def _one_of(*names: str) -> str:
    return "(?:" + "|".join(filter(None, names)) + ")"


def _listed(kind: str) -> Callable[[str], object]:
    return lambda text: (text if text.isupper() and len(text) <= 3 else name_key(text)) in _iso_lists()[kind]


@cache
def _iso_lists() -> dict[str, set[str]]:
    import pycountry

    names = (
        getattr(each, name, "") for each in pycountry.countries for name in ("name", "common_name", "official_name")
    )
    countries = {name_key(name.split(",")[0]) for name in names} | {"UK", "russia", "england", "turkey"}
    regions = list(pycountry.subdivisions)
    coded = {region.code[3:] for region in regions if region.country_code in ("US", "CA", "AU")}
    return {
        "country": countries | {code for each in pycountry.countries for code in (each.alpha_2, each.alpha_3)},
        "currency": {currency.alpha_3 for currency in pycountry.currencies},
        "region": {name_key(region.name) for region in regions} | coded,
    }


def _is_phone(text: str) -> bool:
    digits = sum(map(str.isdigit, text))
    is_bare = text.isdigit() and not text.startswith("0") and digits != 10
    return bool(re.fullmatch(r"\+?[\d ()./-]+", text)) and 8 <= digits <= 15 and not is_bare and text.count(".") != 1


_DAYS = _one_of(*calendar.day_name, *calendar.day_abbr)

# The first that holds for enough of a column wins among equals, so narrower types come first.
VALUE_TYPES = (
    ValueType(("email", "mail"), _pattern(r"(?:mailto:)?[^@\s]+@[^@\s]+\.\w+")),
    ValueType(
        ("image", "photograph", "photo", "picture", "logo", "url"),
        _pattern(r"(?:https?:)?//\S*(?:\.(?:jpe?g|png|gif|webp|svg)|/(?:images?|photos?|img)/)\S*"),
    ),
    ValueType(("url", "website", "link"), _pattern(r"(?:https?://|www\.)\S+")),
    ValueType(("date and time", "datetime", "timestamp", "date"), _pattern(rf"{_DATE}[t, ]+{_TIME}.{{0,12}}")),
    ValueType(("date", "datetime", "day"), _pattern(_DATE)),
    ValueType(
        ("duration", "length"), _pattern(r"PT?(?:[\d.]+[YMWDHS]T?)+|(?:\d+ ?(?:h|hrs?|hours?|mins?|minutes?) ?)+")
    ),
    ValueType(("time of day", "time", "hours", "duration"), _pattern(rf"(?:{_TIME}[ ,–-]*)+\d{{0,2}}:?")),
    ValueType(("day of week", "weekday"), _pattern(rf"(?:(?:\S+/)?{_DAYS}\b[ ,]*)+\S*")),
    ValueType(("month",), _pattern(_one_of(*calendar.month_name, *calendar.month_abbr))),
    ValueType(("yes or no", "boolean", "flag"), _pattern("true|false|yes|no")),
    ValueType(("price level", "price range", "price"), _pattern(r"[$€£¥₹][$€£¥₹ –-]*")),
    ValueType(
        ("amount of money", "price", "cost", "money"), _pattern(rf".{{0,24}}(?:{_MONEY} ?\d|\d ?{_MONEY}).{{0,20}}")
    ),
    ValueType(("percentage", "percent", "share"), _pattern(r"-?[\d.,]+ ?%")),
    ValueType(("coordinate", "latitude", "longitude", "geo"), _pattern(r"-?(?:1[0-7]\d|\d\d?)\.\d{3,}"), True),
    ValueType(("phone number", "telephone", "phone", "fax"), _is_phone),
    ValueType(("year",), _pattern(r"1[89]\d\d|20[0-4]\d"), True),
    ValueType(
        ("postal code", "zip", "postcode"), _pattern(r"\d{4,6}(?:-\d{3,4})?|[a-z]{1,2}\d[a-z\d]? ?\d[a-z][a-z\d]"), True
    ),
    ValueType(("rating", "score", "stars"), _pattern(r"(?:10|\d)(?:\.\d\d?)?"), True),
    ValueType(("currency",), _listed("currency")),
    ValueType(("country", "nation", "nationality"), _listed("country")),
    ValueType(("state or region", "region", "state", "province"), _listed("region"), True),
    ValueType(("payment method", "payment"), _pattern(rf".{{0,20}}\b(?:{_PAYMENTS})\b.{{0,150}}")),
    ValueType(
        ("description", "review", "comment", "summary", "text", "feature"), lambda text: text.count(" ") >= 10, True
    ),
)


def value_types(values: Sequence[str]) -> list[ValueType]:
    """The types that most of the values have, the best fit first."""
    shares = [(sum(bool(each.holds(value[:300])) for value in values) / len(values), each) for each in VALUE_TYPES]
    return [each for share, each in sorted(shares, key=lambda pair: -pair[0]) if share >= _LEAST_SHARE]
