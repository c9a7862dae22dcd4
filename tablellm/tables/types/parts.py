"""Values inside compound cells, such as "3rd", "W 21-7", "1:02.5", "1998-2001" and "Rome (ITA)"."""

import re
from collections import Counter
from collections.abc import Callable

from tablellm.engines.base import quote_name, quote_text
from tablellm.tables.table import ColumnType, Part
from tablellm.tables.types.numbers import CURRENCY, MINUS, UNIT, decimal_mark, loose_number
from tablellm.tables.types.reading import extract, substitute

Found = list[tuple[str, ColumnType, str]]  # each part's suffix, type and expression

_MOST = 0.6
_DASH = " ?[-–—−] ?"
_MONTH = (
    r"(?i:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_YEAR = r"\b(1[0-9]{3}|20[0-9]{2})\b"
_DAY = r"\b([0-3]?[0-9])(?:st|nd|rd|th)?\b"
_NUMERIC_DATE = r"^([0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{4})\b"
_CLOCK = r"(?i)^([0-9]{1,2})(?:[:.]([0-9]{2}))?(?::[0-9]{2})? ?([ap])\.?m\b"
_DURATION = r"^\+? ?(?:(?:([0-9]+):)?([0-9]+):)?([0-9]+(?:\.[0-9]+)?)(?:$|[^0-9:,.a-zA-Z ]| (?:[^a-zL]|min))"
_SPAN = r"^(?:([0-9]+) ?h(?:rs?|ours?)?)? ?(?:([0-9]+) ?m(?:ins?|inutes?)?)?$"
_YEARS = r"^(1[0-9]{3}|20[0-9]{2})(?:(?: ?[-–—−/] ?| to )([0-9]{4}|[0-9]{2}|[A-Za-z]*))?(?:$|[^-0-9/])"
_SCORE = (
    rf"^(?:([WLTD])[a-z]*,? ?)?\(?([0-9]{{1,3}}){_DASH}([0-9]{{1,3}})(?:{_DASH}([0-9]{{1,2}}))?(?:$|[^-–0-9A-Za-z])"
)
_HEIGHT = r"^([0-9]) ?(?:ft|['′’])\.?[ -]?(?:([0-9]{1,2}(?:\.[0-9]+)?))?"
_LEAD = r"(?i:[~≈<>≤≥#=*(]|t-?|no\.?|ca?\.|approx\.?|approximately|about|around|circa|over|under|est\.?)"
_DIGITS = r"[0-9]{1,3}(?: [0-9]{3})+\b(?:[.,][0-9]+)?|\.?[0-9]+(?:[.,][0-9]+)*"
_SIGNED = rf"((?:[{MINUS}+] ?)?(?:(?:{CURRENCY}) ?)?(?:{_DIGITS}))"
_END = r"(?:$|[^-0-9A-Z:]|[KMB]\b)"  # "7590-VHVEG" and "12A" are codes
_SCALES = {"1e3": r"[kK]|thousand", "1e6": r"M|mn|[mM]illion", "1e9": r"B|bn|[bB]illion", "1e12": r"[tT]rillion"}
_COUNTED = r"^([^(]*[^( \n])(?:\s*\(|\s*\n)([0-9]+(?:,[0-9]{3})*)\)?$"
_BRACKETED = r"^([^(\[]*[^(\[ \n])[ \n]*[(\[]([^)\]]+)[)\]]$"


class _Sample:
    def __init__(self, counts: Counter[str]) -> None:
        self.counts = dict(counts.most_common(300))
        self.size = sum(self.counts.values())

    def share(self, pattern: str) -> float:
        search = re.compile(pattern, re.ASCII).search
        return sum(count for value, count in self.counts.items() if search(value)) / self.size

    def captured(self, pattern: str) -> list[str]:
        return [match[1] for value in self.counts if (match := re.search(pattern, value, re.ASCII))]


def find_parts(name: str, counts: Counter[str]) -> tuple[Part, ...]:
    """The parts by the first rule that holds for most of the cells."""
    if not counts:
        return ()
    sample, cell = _Sample(counts), quote_name(name)
    rules = _RULES if sample.share("[0-9]") >= 0.4 else (_bracketed,)
    found = next(filter(None, (rule(cell, sample) for rule in rules)), [])
    stem = re.sub(r"\W+", "_", name.lower()).strip("_") or "cell"
    return tuple(Part(f"{stem}_{suffix}", kind, expression) for suffix, kind, expression in found)


def mixed_units(counts: Counter[str]) -> list[str]:
    """The units of a column whose cells are each a number and a unit, if they differ."""
    pattern = re.compile(rf"[{MINUS}(]?({CURRENCY})? ?[{MINUS}]?[0-9][0-9.,]* ?({CURRENCY}|{UNIT}|[CD][Rr])?\)?")
    units = set()
    for value in counts:
        if not (match := pattern.fullmatch(value)):
            return []
        units.add(re.sub(r"(?<=\w\w)s$", "", match[1] or match[2] or ""))
    return sorted(units - {""}) if len(units - {""}) > 1 else []


def _whole(cell: str, pattern: str, group: int = 1) -> str:
    return f"TRY_CAST({extract(cell, pattern, group)} AS BIGINT)"


def _real(cell: str, pattern: str, group: int) -> str:
    return f"TRY_CAST({extract(cell, pattern, group)} AS DOUBLE)"


def _date(cell: str, sample: _Sample) -> Found:
    """A missing day or month counts as the first, and dates that all lack the year fall in the leap year 2000."""
    if sample.share(r"^[0-9]{4}-[0-9]{2}-[0-9]{2}\b") >= _MOST:
        return [("date", "date", f"TRY_CAST(left({cell}, 10) AS DATE)")]
    if sample.share(_NUMERIC_DATE) >= _MOST:
        return _numeric_date(cell, sample)
    if sample.share(r"^[0-9]{4}-(0[1-9]|1[0-2])$") == 1 and sample.share(r"^..(0[0-9]|1[01])-") < 1:
        return [("date", "date", f"TRY_CAST({cell} || '-01' AS DATE)")]
    dated = rf"^(?:[A-Za-z]+\.?,? )?(?:[0-9]{{1,2}}[a-z]{{0,2}}(?:{_DASH}[0-9]{{1,2}})?[-. ]+)?{_MONTH}\b"
    if sample.share(dated) < 0.3 or sample.share(rf"{dated}|^{_YEAR}$") < _MOST:
        return []
    month = "coalesce(nullif(left(" + extract(cell, rf"\b({_MONTH})\b") + ", 3), ''), 'jan')"
    if sample.share(rf"^{_MONTH}-[0-9]{{2}}$") == 1:  # how spreadsheets show a month
        return [("date", "date", f"try_strptime({month} || right({cell}, 2), '%b%y')::DATE")]
    day = f"coalesce({_whole(cell, _DAY)}, 1)"
    has_year = sample.share(_YEAR) >= 0.5
    year = (
        extract(cell, _YEAR) if has_year else f"CASE WHEN regexp_matches({cell}, {quote_text(_MONTH)}) THEN '2000' END"
    )
    value = f"try_strptime({year} || ' ' || {month} || ' ' || {day}, '%Y %b %d')::DATE"
    return [("date" if has_year else "day", "date", value)]


def _numeric_date(cell: str, sample: _Sample) -> Found:
    """No part is better than one with day and month swapped."""
    day_first, month_first = (sample.share(rf"^{before}(1[3-9]|[23][0-9])[-/.]") for before in ("", "[0-9]+[-/.]"))
    if bool(day_first) == bool(month_first):
        return []
    text = substitute(extract(cell, _NUMERIC_DATE), "[-.]", "/")
    return [("date", "date", f"try_strptime({text}, '{'%d/%m' if day_first else '%m/%d'}/%Y')::DATE")]


def _clock(cell: str, sample: _Sample) -> Found:
    if sample.share(r"^[0-2]?[0-9]:[0-9]{2} ?(UTC|GMT|[A-Z]{1,3}T|hrs|Uhr)\b") >= _MOST:
        return [("time", "time", f"TRY_CAST({extract(cell, '^([0-9]+:[0-9]{2})')} AS TIME)")]
    if sample.share(_CLOCK) < _MOST:
        return []
    pieces = (
        f"{extract(cell, _CLOCK, 1)} || ':' || coalesce({_whole(cell, _CLOCK, 2)}, 0) || {extract(cell, _CLOCK, 3)}"
    )
    return [("time", "time", f"try_strptime({pieces} || 'm', '%I:%M%p')::TIME")]


def _duration(cell: str, sample: _Sample) -> Found:
    if (
        sample.share(r"^\+? ?[0-9]+:[0-5][0-9]\b") < (0.01 if sample.share(r"\.[0-9]") > _MOST else 0.25)
        or sample.share(_DURATION) < 0.5
    ):
        return []
    hours, minutes, seconds = (_real(cell, _DURATION, group) for group in (1, 2, 3))
    return [("seconds", "decimal", f"round(coalesce({hours}, 0) * 3600 + coalesce({minutes}, 0) * 60 + {seconds}, 6)")]


def _hours_and_minutes(cell: str, sample: _Sample) -> Found:
    if sample.share(_SPAN) < _MOST or not sample.share(r"^[0-9]+ ?h[a-z]* ?[0-9]"):
        return []
    hours, minutes = (_real(cell, _SPAN, group) for group in (1, 2))
    return [("minutes", "decimal", f"coalesce({hours} * 60 + coalesce({minutes}, 0), {minutes})")]


def _years(cell: str, sample: _Sample) -> Found:
    if sample.share(_YEARS) < _MOST or not sample.share(r"^[0-9]{4}( ?[-–—−/]| to )"):
        return []
    start, end = _whole(cell, _YEARS), _whole(cell, _YEARS, 2)
    is_open = f"regexp_matches({cell}, '^[0-9]{{4}}({_DASH}| to )[A-Za-z]*$')"
    in_full = f"CASE WHEN {end} < 100 THEN {start} + ({end} - {start} % 100 + 100) % 100 ELSE {end} END"
    return [
        ("start", "integer", start),
        ("end", "integer", f"CASE WHEN NOT {is_open} THEN coalesce({in_full}, {start}) END"),
    ]


def _score(cell: str, sample: _Sample) -> Found:
    if sample.share(_SCORE) < _MOST or sample.share(r"^0[0-9]") > 0.2:
        return []
    found: Found = [("first", "integer", _whole(cell, _SCORE, 2)), ("second", "integer", _whole(cell, _SCORE, 3))]
    if sample.share("^[WLTD]") >= _MOST:
        found.append(("outcome", "text", f"nullif({extract(cell, _SCORE)}, '')"))
    return found


def _height(cell: str, sample: _Sample) -> Found:
    if sample.share(_HEIGHT) < _MOST:
        return []
    return [("inches", "decimal", f"({_whole(cell, _HEIGHT)} * 12 + coalesce({_real(cell, _HEIGHT, 2)}, 0))")]


def _number(cell: str, sample: _Sample) -> Found:
    """A number that opens the cell, or follows a word that most cells share, as in "Round 3"."""
    if sample.share(r"^[0-9]+ [A-Z][A-Za-z.]* [A-Za-z]") >= 0.5:  # an address, or an event named for its year
        return [("year", "integer", _whole(cell, f"^{_YEAR}"))] if sample.share(f"^{_YEAR}") >= _MOST else []
    words = Counter(sample.captured(r"^([A-Za-z]+\.? )[0-9]"))
    label = f"|{words.most_common(1)[0][0].replace('.', '[.]')}" if words and max(words.values()) > 2 else ""
    mostly_bare = sample.share(f"^{_SIGNED}$") >= 0.8
    lead = "[^0-9]*?" if mostly_bare else f"(?:{_LEAD}{label})? ?"
    pattern = f"^{lead}{_SIGNED}{_END}"
    is_code = sample.share(r"^(0[0-9]{3}|[0-9]{16}|\+[0-9]{2}[0-9 ]{7})|^[0-9]+(\.[0-9]+){2}|^[0-9]+/[0-9]+/") > 0.02
    if sample.share(pattern) < (0.4 if sample.share("[0-9]") < _MOST else 0.5) or (is_code and not _is_grouped(sample)):
        return []
    numbers = sample.captured(pattern)
    mark = decimal_mark([re.sub(r"^[^0-9.]+", "", number) for number in numbers])
    text = extract(cell, pattern)
    if sample.share(rf"^\((?:{CURRENCY})?[0-9]+[.,][0-9.,]+\)$"):
        text = f"(CASE WHEN {cell} LIKE '(%)' THEN '-' ELSE '' END || {text})"
    value = loose_number(substitute(text, r"[A-Za-z]+\.") if sample.share(r"[a-z]\. ?[0-9]") else text, mark)
    short = {"1e6": "|m", "1e9": "|b"} if sample.share(rf"^(?:{CURRENCY})") else {}  # "$5m" is not metres
    scales = {size: rf"^[^0-9]*[0-9][0-9.,]* ?(?:{word}{short.get(size, '')})\b" for size, word in _SCALES.items()}
    cases = [
        f"WHEN regexp_matches({cell}, {quote_text(p)}) THEN {size}" for size, p in scales.items() if sample.share(p)
    ]
    if cases:
        return [("number", "decimal", f"round({value} * CASE {' '.join(cases)} ELSE 1 END, 6)")]
    return [("number", "decimal", value)]


def _is_grouped(sample: _Sample) -> bool:
    return sample.share(r"^[0-9]{1,3}(\.[0-9]{3})+\b") >= _MOST and not sample.share(r"\.[0-9]{1,2}\.")


def _bracketed(cell: str, sample: _Sample) -> Found:
    """A name, then a detail in brackets or a count in brackets or on a line of its own."""
    if sample.share(_COUNTED) >= _MOST:
        name = f"coalesce(nullif({extract(cell, _COUNTED)}, ''), {cell})"
        return [("number", "decimal", loose_number(extract(cell, _COUNTED, 2), ".")), ("name", "text", name)]
    if sample.share(_BRACKETED) < _MOST:
        return []
    name = f"coalesce(nullif({extract(cell, _BRACKETED)}, ''), {cell})"
    return [("name", "text", name), ("detail", "text", f"nullif({extract(cell, _BRACKETED, 2)}, '')")]


_RULES: tuple[Callable[[str, _Sample], Found], ...]
_RULES = (_date, _clock, _duration, _hours_and_minutes, _years, _score, _height, _number, _bracketed)
