"""Turn the periods in a question into conditions on the table's date or year column."""

import datetime
import re
from dataclasses import replace

from tablellm.grounding.cues import CHANGE
from tablellm.grounding.mentions import Field, Mention
from tablellm.grounding.periods import Period, find_periods

_RANGE_JOIN = re.compile(r" ?(?:-|–|to|through|until|till|(and))(?: the)?(?: end of)? ?", re.IGNORECASE)
# "From March to April" is a span, unless the question is about the step from one to the other.
_CHANGE = re.compile(rf"{CHANGE}|\b(differ|jump|improv)", re.IGNORECASE)
_BOUND = re.compile(
    r"(?i)\b(on or before|on or after|before|prior to|pre|earlier than|after|post|later than"
    r"|since|until|up to|at least)[ -](?:the )?(?:year |(?:start|beginning) of )?$"
)
_BOUND_AFTER = re.compile(
    r"(?i) (?:(onwards?|(?:or|and) (?:later|after))|(?:or|and) (?:earlier|before))\b(?! \d| than)"
)
_AMOUNT = re.compile(r"(?i)\b((more|less|fewer|greater|higher|lower|longer) than|above|below|under|exceed\w*) $")
_OPERATORS = {
    "before": "<",
    "prior to": "<",
    "pre": "<",
    "earlier than": "<",
    "after": ">",
    "post": ">",
    "later than": ">",
    "since": ">=",
    "on or after": ">=",
    "at least": ">=",
}  # the rest are <=
_DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
_WEEKDAYS = re.compile(rf"\b(?:(?:{'|'.join(_DAYS)}|weekend)s?(?:,? (?:and |or )?(?=\w+day))?)+\b", re.IGNORECASE)


def date_mentions(question: str, fields: list[Field], with_values: bool) -> list[Mention]:
    """`fields` come likeliest first."""
    dates = [field for field in fields if field.is_date]
    years = [field for field in fields if _holds_years(field)]
    periods = find_periods(question, datetime.date.today())
    if len(periods) == 1 and not periods[0].month and _AMOUNT.search(question[: periods[0].start]):
        return []
    named_years = {period.year for period in periods if period.year}
    known = named_years or (_years_in(dates[0]) if dates and with_values else set())
    mentions = []
    for first, last in _spans(question, periods):
        if first.month and not dates and first is last and (split := _in_two_columns(question, first, fields, years)):
            mentions += split
            continue
        homes = dates if first.month else [field for field in fields if field in dates or field in years]
        if not homes or (_is_yearless(homes[0]) and not first.month):
            continue
        if first.year is None and last.year and first is not last:
            first = replace(first, year=last.year - ((first.month or 0) > (last.month or 12)))
        if (first.day or first is not last or named_years) and len(known) == 1:
            first, last = (replace(period, year=period.year or min(known)) for period in (first, last))
        bound = _BOUND.search(question[: first.start])
        operator = _OPERATORS.get(bound[1].lower(), "<=") if bound else None
        if after := None if bound else _BOUND_AFTER.match(question, last.end):
            operator, last = ">=" if after[1] else "<=", replace(last, end=after.end())
        if condition := _condition(first, last, operator, homes[0]):
            literals = tuple(re.findall(r"[\d-]+", condition))
            start = bound.start() if bound else first.start
            mentions.append(Mention("date", start, last.end, tuple(homes[:1]), condition, literals))
    for match in _WEEKDAYS.finditer(question) if dates else ():
        text = match[0].lower().replace("weekend", "saturday sunday")
        days = tuple(day for day in _DAYS if day.lower() in text)
        condition = f"dayname({{}}) IN ({', '.join(map(repr, days))})"
        mentions.append(Mention("date", *match.span(), (dates[0],), condition, days, sure=False))
    return mentions


def _in_two_columns(question: str, period: Period, fields: list[Field], years: list[Field]) -> list[Mention]:
    """ "March 2015", in a table with a number for the month and another for the year."""
    month = next((field for field in fields if field.alias == "month" and field.type == "integer"), None)
    if not month or period.day or period.months > 1:
        return []
    end = period.end - 5 if period.year and question[period.end - 4 : period.end].isdigit() else period.end
    found = [Mention("date", period.start, end, (month,), f"{{}} = {period.month}", (str(period.month),))]
    if years and end < period.end:
        found.append(Mention("date", end + 1, period.end, (years[0],), f"{{}} = {period.year}", (str(period.year),)))
    return found


def _holds_years(field: Field) -> bool:
    if field.part_of:
        return (
            field.type == "integer" and bool(re.search("year|season", field.alias)) and not field.alias.endswith("end")
        )
    return bool(field.values) and all(re.fullmatch(r"(1[6-9]|20)\d\d(\.0)?", str(value)) for value in field.values)


def _is_yearless(field: Field) -> bool:
    """Days written without a year are set in 2000."""
    return bool(field.part_of) and field.name.endswith("_day")


def _years_in(field: Field) -> set[int]:
    if field.part_of or not field.values:
        return {2000} if _is_yearless(field) else set()
    profile = field.table.profile[field.name]
    return {profile.minimum.year, profile.maximum.year}


def _spans(question: str, periods: list[Period]) -> list[tuple[Period, Period]]:
    spans: list[tuple[Period, Period]] = []
    for period in periods:
        if period.is_decade and period.year:
            spans.append((period, replace(period, year=period.year + 9)))
            continue
        if spans and spans[-1][0] is spans[-1][1] and not _CHANGE.search(question):
            previous = spans[-1][0]
            join = _RANGE_JOIN.fullmatch(question[previous.end : period.start])
            if join and (not join[1] or re.search(r"between (the )?(years )?$", question[: previous.start].lower())):
                spans[-1] = (previous, period)
                continue
        spans.append((period, period))
    return spans


def _condition(first: Period, last: Period, operator: str | None, field: Field) -> str | None:
    def compare(column: str, low: object, high: object) -> str:
        if operator:
            return f"{column} {operator} {low if operator in ('<', '>=') else high}"
        return f"{column} = {low}" if low == high else f"{column} BETWEEN {low} AND {high}"

    if not first.month and not last.month:
        return compare("year({})" if field.is_date else "{}", first.year, last.year)
    if (opening := first.days()) and (closing := last.days()):
        if first == last and not first.day and first.months == 1 and not operator:
            return f"year({{}}) = {first.year} AND month({{}}) = {first.month}"
        return compare("date({})" if field.type == "timestamp" else "{}", f"'{opening[0]}'", f"'{closing[1]}'")
    if first.day or last.day:
        is_one_day = first == last and not operator and not first.year
        return f"month({{}}) = {first.month} AND day({{}}) = {first.day}" if is_one_day else None
    if first.month and last.month and first.month <= last.month:
        return compare("month({})", first.month, last.month + last.months - 1)
    return None
