"""Numbers as people write them: grouped, with a decimal comma, a unit, or parentheses for a minus."""

import re
from collections.abc import Collection
from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

from tablellm.engines.base import quote_text
from tablellm.tables.types.reading import Habits, Reading, matches, substitute

_CODES = "USD|EUR|GBP|JPY|CHF|CAD|AUD|NZD|CNY|RMB|INR|BRL|MXN|SEK|NOK|DKK|PLN|CZK|HUF|RUB|ZAR|SGD|HKD|KRW|TRY|AED"
CURRENCY = rf"(?:US|AU|CA|NZ|HK|NT|[ACRS])?\$|[€£¥￥₹₩₽₺₪₫₱฿₦]|{_CODES}|Rs\.?|Rp|kr\.?|zł|Kč|Ft|円|元|руб\.?"
UNIT = (
    r"%|‰|°[CF]?|℃|[kcmµμn]?m|[kc]?m[²³23]|mi|miles?|ft|feet|in|yds?|ha|acres?|sq\.? ?(?:ft|mi|km|m)|[kmµμ]?g|lbs?|oz"
    r"|t|tons?|tonnes?|m?l|mL|gal|km/h|kph|mph|m/s|mpg|rpm|hp|cc|[kMG]?Wh?|[kMG]?Hz|[kKMGT]B|k?cal|kJ|[hkM]?Pa|psi|bar"
    r"|ppm|dB|m?s|secs?|mins?|minutes?|h|hrs?|hours?|days?|weeks?|months?|years?|yrs?|pcs|units|pts"
)
MINUS = "-−–"
_WIDE, _NARROW = "０１２３４５６７８９．，－＋％\u202f\u2009’", "0123456789.,-+%  '"
_TO_NARROW = str.maketrans(_WIDE, _NARROW)
_WRITTEN = re.compile(
    rf"[{MINUS}+(]? ?({CURRENCY})? ?[{MINUS}+(]? ?([.,]?[0-9](?:[0-9.,' ]*[0-9])?)([eE][-+]?[0-9]+)?\)?"
    rf" ?({CURRENCY}|{UNIT})?[-)]?"
)
_BARE_INTEGER = re.compile("0|-?[1-9][0-9]{0,13}")
_NEGATIVE = f"^[^0-9]*[{MINUS}(]|-$"
_INFINITY = r"[-+]?(?i:inf|infinity)"
_IDENTIFIER_NAME = re.compile(r"(?i)(id|code|number|no\.?|phone|mobile|tel|account|card|ean|upc|gtin|isbn|sku|imei)$")
_MOST_DIGITS = 15  # a longer run of bare digits is an identifier
_MOST_EXACT_PLACES = 6  # more places come from arithmetic, not from a ledger


def looks_like_number(cell: str) -> bool:
    return _WRITTEN.fullmatch(cell.translate(_TO_NARROW)) is not None


def loose_number(text: str, decimal: str) -> str:
    """SQL for the number in text that holds one and no other digits, whatever surrounds it."""
    return f"TRY_CAST({_bare(text, decimal)} AS DOUBLE)"


def rough_value(cell: str, decimal: str) -> float | None:
    """The same for one cell in hand."""
    match = _WRITTEN.fullmatch(cell.partition("[")[0].rstrip("*† ").translate(_TO_NARROW))
    digits = re.sub(f"[^0-9{decimal}]", "", match[2]).replace(",", ".") if match else ""
    if not match or digits.count(".") > 1:
        return None
    return float(digits + (match[3] or "")) * (-1 if re.search(_NEGATIVE, cell) else 1)


def decimal_mark(digits: Collection[str]) -> str:
    """The mark under which more of these numbers are well formed."""
    marked = [each for each in digits if not each.isdigit()]
    return max(".,", key=lambda mark: sum(map(bool, map(re.compile(_digits(mark)).fullmatch, marked))))


def misfits_of_mark(cells: Collection[str]) -> list[str]:
    """The numbers that do not follow the decimal mark of the others."""
    digits = {cell: match[2] for cell in cells if (match := _WRITTEN.fullmatch(cell)) and ", " not in cell}
    pattern = re.compile(_digits(decimal_mark(digits.values()), padded=True))
    return [cell for cell, number in digits.items() if re.search("[.,]", number) and not pattern.fullmatch(number)]


def read_numbers(name: str, cell: str, values: Collection[str], habits: Habits, forced: bool) -> Reading | None:
    """`forced` takes digits for numbers even where they look like codes."""
    found = []
    for value in values:
        if match := _WRITTEN.fullmatch(value.translate(_TO_NARROW)):
            found.append(match)
        elif not re.fullmatch(_INFINITY, value):
            return None
    units = {unit for match in found for unit in (match[1], match[4]) if unit}
    if not found or len(units) > 1 or (not forced and _are_codes(name, found)):
        return None
    unit = min(units, default=None)
    marks = [
        mark for mark in ".," if all(map(re.compile(_digits(mark, padded=forced)).fullmatch, (m[2] for m in found)))
    ]
    if not marks:
        return None
    is_open = len(marks) == 2 and any(not match[2].replace(" ", "").replace("'", "").isdigit() for match in found)
    known = habits.decimal or ("." if unit in ("$", "£", "US$") else None)
    mark = marks[0] if len(marks) == 1 else known or ("," if is_open and habits.separator == ";" else ".")
    reading = _conversion(cell, values, found, mark, unit, forced)
    if len(marks) == 1:
        return replace(reading, shows=Habits(decimal=mark))
    return _with_doubt(reading, name, cell, found, mark, habits) if is_open and not known else reading


def _digits(mark: str, places: str = "[0-9]+", padded: bool = False) -> str:
    group = "[, ']" if mark == "." else "[. ']"
    indian = "|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if mark == "." else ""
    ungrouped = "[0-9]+" if padded else "0|[1-9][0-9]*"
    whole = f"(?:{ungrouped}|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+{indian})"
    return f"(?:{whole}(?:[{mark}]{places})?|[{mark}]{places})" if places else whole


def _are_codes(name: str, found: list[re.Match[str]]) -> bool:
    texts = [match[0] for match in found]
    if any(
        text.count("(") != text.count(")") or re.fullmatch(r"[0-9]+[eE][0-9]+|\+[0-9 ]{10,}", text) for text in texts
    ):
        return True
    if all(re.fullmatch(r"\([0-9]+\)|[0-9]{3}0s", text) for text in texts):  # seeds, decades
        return True
    if any(re.fullmatch(r"\((19|20)[0-9]{2}\)|(19|20)[0-9]{2}[-–]", text) for text in texts):  # years
        return all(re.fullmatch(r"\(?[0-9]{4}[-–)]?", text) for text in texts)
    longest = max((len(text) for text in texts if text.isdigit()), default=0)
    has_fractions = any(not text.lstrip("-").isdigit() for text in texts)
    return not has_fractions and (longest > _MOST_DIGITS or (longest >= 10 and bool(_IDENTIFIER_NAME.search(name))))


def _conversion(
    cell: str, values: Collection[str], found: list[re.Match[str]], mark: str, unit: str | None, padded: bool
) -> Reading:
    if all(map(_BARE_INTEGER.fullmatch, values)):  # the commonest case, checked faster than by a pattern
        number = f"TRY_CAST({cell} AS BIGINT)"
        fits = f"strlen({cell}) <= {_MOST_DIGITS} AND {number}::VARCHAR = {cell}"
        return Reading("integer", f"CASE WHEN {fits} THEN {number} END")
    size = _measure(found, mark, has_infinity=len(found) < len(values))
    whole = "[0-9]+" if padded else f"(?:0|[1-9][0-9]{{0,{max(size.digits, _MOST_DIGITS) - 1}}})"
    plain = f"-?{whole}" + (rf"(?:\.{size.fraction})?" if size.fraction else "") + size.exponent
    plain += f"|{_INFINITY}" if size.type == "DOUBLE" else ""
    if (mark == "." or not any("." in value for value in values)) and all(map(re.compile(plain).fullmatch, values)):
        fits, text = matches(cell, plain), cell
    else:
        narrow = f"translate({cell}, {quote_text(_WIDE)}, {quote_text(_NARROW)})"
        label = f"(?:{re.escape(unit)})?".replace("\\ ", " ") if unit else ""
        number = _digits(mark, size.fraction, padded) + size.exponent
        fits = matches(narrow, rf"[{MINUS}+(]? ?{label} ?[{MINUS}+(]? ?{number}\)? ?{label}[-)]?")
        text = _bare(f"replace({narrow}, {quote_text(unit)}, '')" if unit else narrow, mark)
    if size.exponent and size.type != "DOUBLE":  # the pattern cannot tell that nothing is rounded away
        fits += f" AND TRY_CAST({text} AS {size.type})::DOUBLE = TRY_CAST({text} AS DOUBLE)"
    value = f"CASE WHEN {fits} THEN TRY_CAST({text} AS {size.type}) END"
    # DuckDB parses narrow decimals faster, but it multiplies them within 18 digits, and overflows.
    value = f"CAST({value} AS DECIMAL(38, {size.places}))" if size.type.startswith("DECIMAL") else value
    return Reading("integer" if size.type == "BIGINT" else "decimal", value, unit, _notes(found, mark, unit))


class _Size(NamedTuple):
    type: str
    digits: int  # before the decimal mark
    places: int
    fraction: str  # the pattern of the digits after it
    exponent: str


def _measure(found: list[re.Match[str]], mark: str, has_infinity: bool) -> _Size:
    """The narrowest type that holds all these numbers exactly."""
    pieces = [_written_out(match, mark).partition(mark) for match in found]
    fractions = {fraction for _, _, fraction in pieces}
    digits, places = max(sum(map(str.isdigit, whole)) for whole, _, _ in pieces), max(map(len, fractions))
    exponent = "(?:[eE][-+]?[0-9]+)?"
    has_exponent = any(match[3] for match in found)
    if places > _MOST_EXACT_PLACES or digits > (_MOST_DIGITS if has_exponent else 30) or has_infinity:
        return _Size("DOUBLE", digits, places, "[0-9]+", exponent)
    if fractions <= {"", "0"} and digits <= 18:
        size = _Size("BIGINT", digits, 0, "0" * places, "")
    else:
        exact = f"DECIMAL({18 if digits + places < 16 else 38}, {places})"
        size = _Size(exact, digits, places, f"[0-9]{{1,{max(places, 1)}}}", "")
    return size._replace(fraction="[0-9]+", exponent=exponent) if has_exponent else size


def _written_out(match: re.Match[str], mark: str) -> str:
    if not match[3]:
        return match[2]
    number = float(re.sub(f"[^0-9{mark}]", "", match[2]).replace(mark, ".") + match[3])
    return f"{Decimal(repr(min(number, 1e99))).normalize():f}".replace(".", mark)


def _bare(text: str, decimal: str) -> str:
    is_negative = f"regexp_matches({text}, '{_NEGATIVE}')"
    digits = substitute(text, f"([eE][-+]?[0-9]+)|[^0-9{decimal}]", r"\1")
    digits = digits if decimal == "." else f"replace({digits}, ',', '.')"
    return f"(CASE WHEN {is_negative} THEN '-' ELSE '' END || {digits})"


def _notes(found: list[re.Match[str]], mark: str, unit: str | None) -> tuple[str, ...]:
    has_comma, has_point = (any(sign in match[2] for match in found) for sign in ",.")
    changes = {
        "percentages read as written (12% is 12)": unit == "%",
        f'"{unit}" taken off the numbers': unit not in (None, "%"),
        "commas read as decimal marks": mark == "," and has_comma,
        "points read as thousands separators": mark == "," and has_point,
        "commas read as thousands separators": mark == "." and has_comma,
        "numbers in parentheses read as negative": any("(" in match[0] for match in found),
    }
    return tuple(change for change, applies in changes.items() if applies)


def _with_doubt(
    reading: Reading, name: str, cell: str, found: list[re.Match[str]], mark: str, habits: Habits
) -> Reading:
    """Only delimited files are doubted, and "1,234" not even there if commas also separate the cells."""
    example = next(match[2] for match in found if re.search("[.,]", match[2]))
    if habits.separator is None or (habits.separator == "," and "," in example):
        return reading
    other = "," if mark == "." else "."
    doubt = (
        f'The file does not show whether "{example}" in "{name}" has a decimal mark or a thousands separator. '
        f'"{mark}" was taken as the decimal mark; settle it with --decimal {mark} or --decimal {other} (decimal=).'
    )
    # A cell that only one mark explains must come to light, since it ends the doubt.
    still_open = matches(cell, r"[^0-9.,]*(?:[0-9]+|[1-9][0-9]{0,2}[.,][0-9]{3})(?:[^0-9.,].*)?")
    return replace(reading, value=f"CASE WHEN {still_open} THEN {reading.value} END", doubt=doubt)
