"""Dates and times in their usual spellings."""

import re
from collections.abc import Collection
from dataclasses import replace
from datetime import date

from tablellm.tables.types.reading import Habits, Reading, matches, substitute, text_list

# English, then German, French, Spanish, Italian, Portuguese and Dutch. Any start of three letters or more counts.
_MONTH_NAMES = (
    "january januar jänner janvier enero gennaio janeiro januari",
    "february februar février fevrier febrero febbraio fevereiro februari",
    "march märz mrz mars marzo março maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août aout agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre decembre diciembre dicembre dezembro",
)
_MONTHS = {
    name[:length]: names[:3]
    for names in _MONTH_NAMES
    for name in names.split()
    for length in range(3, len(name) + 1)
    if name[:length] != "jui"
}
# Each step is a pattern and its replacement, run alike on the sample and, where the sample needs it, in SQL.
Step = tuple[str, str]
_TIDYING: list[Step] = [
    (r"(?i)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +", ""),
    (r"(?i)([0-9])(?:st|nd|rd|th|er)\b", r"\1"),
    (r"(?i) (?:of|de|at) ", " "),
    (r"(?i)([0-9]) ?([ap])\.?m\.?", r"\1 \2m"),
    (r"([0-9]) ?(?:Z|UTC|GMT)$", r"\1"),
    (r"([0-9])T([0-9])", r"\1 \2"),
    (r"[年月] ?", "-"),
    (r"日", ""),
    (r",? +|,", " "),
    (r"^([0-9]{1,2})\. ?([0-9]{1,2})\. ([0-9]{4})", r"\1.\2.\3"),
    (r"^([0-9]{1,2})\. ", r"\1 "),
]
_TIME = re.compile(r" ([0-9]{1,2}):([0-9]{2})(:[0-9]{2})?(\.[0-9]+)?( [ap]m)?( ?[-+][0-9]{2}(?::?[0-9]{2})?)?$", re.I)
_NAMED_MONTH = {
    r"[0-9]{1,2}([-/ ]?)[a-z]{3}\1([0-9]{4}|[0-9]{2})": "%d{0}%b{0}{1}",
    r"[a-z]{3}([-/ ])[0-9]{1,2}\1([0-9]{4}|[0-9]{2})": "%b{0}%d{0}{1}",
    r"[0-9]{4}([-/ ])[a-z]{3}\1([0-9]{1,2})": "%Y{0}%b{0}%d",
}
_YEAR_FIRST = re.compile(r"[0-9]{4}([-/.])[0-9]{1,2}\1[0-9]{1,2}")
# Short forms with points or dashes, such as 1.2.10 and 9-3-12, are versions and scores.
_YEAR_LAST = re.compile(r"(?=.*/|.*[0-9]{4}|.{8})([0-9]{1,2})([-/.])([0-9]{1,2})\2([0-9]{4}|[0-9]{2})")
_DATE_NAME = re.compile(
    r"(?i)(?<![a-z])(date|datum|fecha|dob|birthday|timestamp|since|until|deadline|expiry)(?![a-z])"
    r"|[_ ](at|on)$|(?-i:[a-z]Date)|日期|日付"
)
_BIRTH_NAME = re.compile(r"(?i)birth|born|dob")
_LAST_SHORT_YEAR = 2049  # as spreadsheets have it
_MAY_BE_DATE = re.compile(r"[^0-9]{0,24}[0-9]{1,4}[^0-9]{1,20}[0-9]{1,2}(?:[0-9]{2})?(?:$|[^0-9].{0,40})")
_ISO = r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
_ISO_MOMENT = _ISO + r"[ T][0-9]{2}:[0-9]{2}:[0-9]{2}"


def looks_like_date(cell: str) -> bool:
    return bool(_MAY_BE_DATE.fullmatch(cell)) and _format(_tidied([cell])[0][0], day_first=True) is not None


def read_dates(name: str, cell: str, values: Collection[str], habits: Habits, forced: bool) -> Reading | None:
    """`forced` takes whole numbers for dates whatever the column is called."""
    if (forced or _DATE_NAME.search(name)) and (reading := _from_numbers(cell, values)):
        return reading
    if all(re.fullmatch(_ISO, value) for value in values):
        return Reading("date", f"CASE WHEN {cell} LIKE '____-__-__' THEN TRY_CAST({cell} AS DATE) END")
    if all(re.fullmatch(_ISO_MOMENT, value) for value in values) and any("00:00:00" not in value for value in values):
        return Reading(
            "timestamp", f"CASE WHEN {cell} LIKE '____-__-_____:__:__' THEN TRY_CAST({cell} AS TIMESTAMP) END"
        )
    if all(re.fullmatch(r"([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9])?", value) for value in values):
        is_span = re.search(r"(?i)length|duration|elapsed|pace|gap|split|run.?time|result|record|best", name)
        fits = matches(cell, "[0-9]{1,2}:[0-9]{2}(:[0-9]{2})?")
        return None if is_span else Reading("time", f"CASE WHEN {fits} THEN TRY_CAST({cell} AS TIME) END")
    return _from_spellings(name, cell, values, habits) if looks_like_date(next(iter(values))) else None


def _from_numbers(cell: str, values: Collection[str]) -> Reading | None:
    compact, serial = r"(19|20)[0-9]{2}(0[1-9]|1[0-2])[0-3][0-9]", r"[2-5][0-9]{4}(\.0+)?"
    if all(re.fullmatch(compact, value) for value in values):
        return Reading("date", f"CASE WHEN {matches(cell, compact)} THEN try_strptime({cell}, '%Y%m%d')::DATE END")
    for kind, pattern in (("date", serial), ("timestamp", r"[2-5][0-9]{4}(\.[0-9]+)?")):
        if all(re.fullmatch(pattern, value) for value in values):
            moment = f"TIMESTAMP '1899-12-30' + to_seconds(round({cell}::DOUBLE * 86400))"
            value = f"CASE WHEN {matches(cell, pattern)} THEN CAST({moment} AS {kind}) END"
            return Reading("date" if kind == "date" else "timestamp", value, notes=("serial numbers read as dates",))
    return None


def _tidied(values: Collection[str]) -> tuple[list[str], list[Step]]:
    """Bring the values to a few spellings, and return the steps that changed any."""
    words = {word for value in values for word in re.findall(r"[^\W\d_]{3,}", value.lower())}
    months = [(rf"(?i){word}\.?([^a-zà-ü.]|$)", rf"{_MONTHS[word]}\1") for word in sorted(words & _MONTHS.keys())]
    texts, used = list(values), []
    for pattern, replacement in [*_TIDYING[:3], *months, *_TIDYING[3:]]:
        compiled = re.compile(pattern)
        changed = [compiled.sub(replacement, text) for text in texts]
        if changed != texts:
            texts = changed
            used.append((pattern, replacement))
    return texts, used


def _format(text: str, day_first: bool) -> str | None:
    """The strptime format of one tidied value."""
    clock = ""
    if time := _TIME.search(text):
        text = text[: time.start()]
        zone = time[6] and (" %z" if time[6][0] == " " else "%z")
        pieces = (" %I:%M" if time[5] else " %H:%M", time[3] and ":%S", time[4] and ".%n", time[5] and " %p", zone)
        clock = "".join(piece for piece in pieces if piece)
    if match := _YEAR_FIRST.fullmatch(text):
        return match[1].join(("%Y", "%m", "%d")) + clock
    if match := _YEAR_LAST.fullmatch(text):
        return match[2].join((*(("%d", "%m") if day_first else ("%m", "%d")), _year(match[4]))) + clock
    for pattern, template in _NAMED_MONTH.items():
        if (match := re.fullmatch(pattern, text)) and any(month[:3] in text for month in _MONTH_NAMES):
            return template.format(match[1], _year(match[2])) + clock
    return None


def _year(digits: str) -> str:
    return "%Y" if len(digits) == 4 else "%y"


def _from_spellings(name: str, cell: str, values: Collection[str], habits: Habits) -> Reading | None:
    texts, steps = _tidied(values)
    numeric = [match for text in texts if (match := _YEAR_LAST.fullmatch(text.partition(" ")[0]))]
    possible = [first for first, month in ((True, 3), (False, 1)) if all(int(m[month]) <= 12 for m in numeric)]
    if not possible:
        return None
    day_first, is_guess = (possible[0], False) if len(possible) == 1 else _order(numeric, habits)
    formats = {_format(text, day_first) for text in texts}
    if None in formats:
        return None
    text = cell
    for step in steps:
        text = substitute(text, *step)
    reading = _conversion(name, text, texts, sorted(filter(None, formats), key=lambda each: ("%Y" in each, each)))
    if not numeric:
        return reading
    order, other = ("day", "month") if day_first else ("month", "day")
    if not is_guess:
        shows = Habits(day_first=day_first if len(possible) == 1 else None)
        return replace(reading, notes=(f"dates read {order} first", *reading.notes), shows=shows)
    doubt = (
        f'The file does not show whether "{numeric[0][0]}" in "{name}" has the day or the month first. It was read '
        f"{order} first; settle it with --{order}-first or --{other}-first (day_first=)."
    )
    # A day past the 12th must come to light, since it ends the doubt.
    settles = f"regexp_matches({text}, '^([0-9]{{1,2}}[-/.])?(1[3-9]|[23][0-9])[-/.][0-9]')"
    return replace(reading, value=f"CASE WHEN NOT {settles} THEN {reading.value} END", doubt=doubt)


def _order(numeric: list[re.Match[str]], habits: Habits) -> tuple[bool, bool]:
    """Whether the day is first where no number is past 12, and whether that is a guess."""
    if habits.day_first is not None:
        return habits.day_first, False
    if all(match[2] == "." for match in numeric):
        return True, False
    for day_first, day in ((True, 1), (False, 3)):
        if len(numeric) > 2 and all(int(match[day]) == 1 for match in numeric):  # the first of each month
            months = {int(match[4 - day]) for match in numeric}
            return day_first, len(months) > 1 and not (len(months) == 12 and len({m[4] for m in numeric}) > 1)
    return habits.separator == ";" or habits.decimal == ",", True


def _conversion(name: str, text: str, texts: list[str], formats: list[str]) -> Reading:
    times = [time for each in texts if (time := _TIME.search(each))]
    zones = sorted({time[6] for time in times if time[6]})
    notes = []
    if len(zones) == 1:  # one zone throughout: keep the clock times as written
        text = substitute(text, zones[0].replace("+", r"\+") + "$")
        formats = [each.removesuffix("%z").rstrip() for each in formats]
    moment = f"try_strptime({text}, [{text_list(formats)}])"
    if len(zones) > 1:
        moment = f"timezone('UTC', {moment}::TIMESTAMPTZ)"
        notes.append("times in several zones converted to UTC")
    checks = ["year(x) >= 1000"]  # %Y would take a two-digit year for one in antiquity
    result = "x"
    if all("%y" in each for each in formats):
        last = date.today().year if _BIRTH_NAME.search(name) else _LAST_SHORT_YEAR
        result = f"CASE WHEN year(x) > {last} THEN x - INTERVAL 100 YEAR ELSE x END"
        notes.append(f"two-digit years read as {last - 99} to {last}")
    is_date = len(zones) < 2 and all(
        re.match(r" (0?0:00(?!.*pm)|12:00(?=.*am))(?![:.0]*[1-9])", t[0].lower()) for t in times
    )
    if is_date and times:
        checks.append("x::TIMESTAMP = x::DATE")
    # The lambda names the parsed value, so that it is parsed once.
    value = f"list_transform([{moment}], lambda x: CASE WHEN {' AND '.join(checks)} THEN {result} END)[1]"
    return Reading(
        "date" if is_date else "timestamp", f"{value}::{'DATE' if is_date else 'TIMESTAMP'}", notes=tuple(notes)
    )
