"""Find the days, months, quarters and years that a question speaks of."""

import calendar
import datetime
import re
from dataclasses import dataclass, replace

from rapidfuzz.distance import OSA

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_HOLIDAYS = {"christmas eve": (12, 24), "christmas": (12, 25), "new year's eve": (12, 31), "new year's day": (1, 1)}
_ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4, "1st": 1, "2nd": 2, "3rd": 3, "4th": 4}

_YEAR = r"(?P<year>1[6-9]\d\d|20\d\d)(?!\d|[.,]\d)"
_OF_YEAR = rf"(?:,? (?:of |in )?{_YEAR})?"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?"
_MONTH = r"(?P<month>(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*)\b\.?"
_PATTERNS = [
    re.compile(rf"(?<![\w$£€.]){pattern}(?!\w)", re.IGNORECASE)
    for pattern in (
        rf"{_YEAR}[-/](?P<month>[01]\d)[-/](?P<day>[0-3]\d)",
        rf"(?P<holiday>{'|'.join(_HOLIDAYS)})(?: day)?{_OF_YEAR}",
        rf"{_DAY} (?:of )?{_MONTH}{_OF_YEAR}",
        rf"{_MONTH} (?:the )?{_DAY}(?!\d){_OF_YEAR}",
        rf"{_MONTH}{_OF_YEAR}",
        rf"(?P<unit>[qh])(?P<place>[1-4]){_OF_YEAR}",
        rf"(?P<place>{'|'.join(_ORDINALS)}|last) (?P<unit>quarter|half) of {_YEAR}",
        r"(?P<year>(?:1[6-9]|20)\d0)(?P<decade>'?s)",
        _YEAR,
    )
]
_BARE_DAY = re.compile(rf"(?<![\w:]){_DAY}(?= ?(?:and|to|through|-|–) ?$)", re.IGNORECASE)
_RELATIVE = re.compile(r"(?<!the )\b(?:(this|last) (year|month)|yesterday|today)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Period:
    start: int  # in the question's characters
    end: int
    year: int | None = None
    month: int | None = None
    day: int | None = None
    months: int = 1  # 3 for a quarter
    is_decade: bool = False

    def days(self) -> tuple[datetime.date, datetime.date] | None:
        """The first and last day, if the year is known."""
        if self.year is None:
            return None
        last_month = self.month + self.months - 1 if self.month else 12
        try:
            first = datetime.date(self.year, self.month or 1, self.day or 1)
            return first, datetime.date(
                self.year, last_month, self.day or calendar.monthrange(self.year, last_month)[1]
            )
        except ValueError:
            return None


def find_periods(question: str, today: datetime.date) -> list[Period]:
    periods = [_relative(match, today) for match in _RELATIVE.finditer(question)]
    for pattern in _PATTERNS:
        for match in pattern.finditer(question):
            is_free = all(match.end() <= other.start or other.end <= match.start() for other in periods)
            if is_free and (period := _read(match, question)):
                periods.append(period)
    for period in list(periods):  # "1 to 14 March"
        bare = _BARE_DAY.search(question[: period.start]) if period.day else None
        if bare and not any(other.start <= bare.start() < other.end for other in periods):
            periods.append(replace(period, start=bare.start(), end=bare.end(), day=int(bare["day"])))
    return sorted(periods, key=lambda period: period.start)


def _read(match: re.Match[str], question: str) -> Period | None:
    found = {name: text.lower() for name, text in match.groupdict().items() if text}
    period = Period(*match.span(), int(found["year"]) if "year" in found else None)
    if "holiday" in found:
        month, day = _HOLIDAYS[found["holiday"]]
        return replace(period, month=month, day=day)
    if "unit" in found:
        size = 3 if found["unit"][0] == "q" else 6
        place = 12 // size if found["place"] == "last" else _ORDINALS.get(found["place"]) or int(found["place"])
        first = (place - 1) * size + 1
        return replace(period, month=first, months=size) if first < 12 else None
    if "month" not in found:
        return replace(period, is_decade="decade" in found)
    is_verb = found == {"month": "may"} and not re.search(
        r"\b(in|of|for|to|from|and|or|during) $", question[: match.start()]
    )
    number = None if is_verb else _month_number(found["month"])
    return replace(period, month=number, day=int(found["day"]) if "day" in found else None) if number else None


def _month_number(text: str) -> int | None:
    if text.isdigit():
        return int(text)
    for number, name in enumerate(_MONTHS, 1):
        if text in (name, name[:3], "sept" * (number == 9)) or (len(name) > 6 and OSA.distance(text, name) == 1):
            return number
    return None


def _relative(match: re.Match[str], today: datetime.date) -> Period:
    back = (match[1] or match[0]).lower() in ("last", "yesterday")
    unit = (match[2] or "day").lower()
    if unit == "year":
        return Period(*match.span(), today.year - back)
    day = today - datetime.timedelta(back * (today.day if unit == "month" else 1))
    return Period(*match.span(), day.year, day.month, day.day if unit == "day" else None)
