"""A stand-in for WikiTQ's `targetCanon`, which CoreNLP computed, for copies of the data that lack it."""

import re

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH = "(?P<month>" + "|".join(f"{name}|{name[:3]}" for name in _MONTHS) + r"|sept)\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?:,? (?P<year>\d{4}))?"
_DATES = [re.compile(f"{_MONTH}(?: {_DAY})?{_YEAR}"), re.compile(f"{_DAY} {_MONTH}{_YEAR}")]
_SCALES = {"thousand": 1e3, "million": 1e6, "billion": 1e9}
_QUANTITY = re.compile(
    r"[$£€]?(?P<digits>[-+]?(?:\d{1,3}(?:[, ]\d{3})+|\d+|(?=\.))(?:\.\d+)?)(?:st|nd|rd|th)?"
    rf"(?: (?P<scale>{'|'.join(_SCALES)}))?(?: ?%| [a-z/]+\.?)?(?: \(.*\))?"
)


def guess_canonical(target: str) -> str:
    """Give "March 4, 2006" as 2006-03-04 and "17 years" as 17.0. Any other text stays as it is."""
    text = " ".join(target.lower().split())
    for pattern in _DATES:
        if date := pattern.fullmatch(text):
            month = [name[:3] for name in _MONTHS].index(date["month"][:3]) + 1
            return f"{date['year'] or 'xxxx'}-{month:02}-{(date['day'] or 'xx').zfill(2)}"
    if (quantity := _QUANTITY.fullmatch(text)) and any(map(str.isdigit, quantity["digits"])):
        return str(round(float(re.sub("[, ]", "", quantity["digits"])) * _SCALES.get(quantity["scale"], 1), 9))
    return target
