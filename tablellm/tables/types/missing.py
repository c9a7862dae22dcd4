"""Cells that stand for a missing value."""

import re
from collections.abc import Collection

# Among numbers or dates, none of these can be a value.
_MARKER = re.compile(
    r"""[-–—−‒_.…:?*/\\†‡]+ | [$€£]\ *[-–—] | :\ [a-z]{1,3}
    | n\.?\ ?/?\ ?[ad]\.? | n/?[rs] | k\.\ ?a\. | s/[dio] | \\n | <na> | nan | nat | null | nil | none | x
    | \#(n/a|nv|div/0!|value!|ref!|name\?|num!|null!|error!?|\#+)
    | \((null|blank|[a-z]{1,2}|n/a|-+)\) | \[[a-z]{1,2}\]
    | missing | unknown | unk | undefined | unavailable | undisclosed | withheld | confidential | blank | tb[adc]
    | no[ _]?(data|value) | (data\ )?not[ _]?(available|applicable|reported|stated|known|provided|recorded|specified)
    | [a-z]*\ ?suppressed""",
    re.IGNORECASE | re.VERBOSE,
)
# Among words most of those can be ("None", "-", "Unknown"), so only what programs write counts.
TEXT_MARKERS = ("NA", "N/A", "n/a", "#N/A", "NULL", "null", "NaN", "<NA>", "\\N")
_CODE = re.compile(r"[A-Z]{2}|EMEA|APAC|LATAM|EUW?|ROW")


def is_marker(cell: str) -> bool:
    return _MARKER.fullmatch(cell) is not None


def text_markers(values: Collection[str]) -> list[str]:
    """Beside country or region codes, "NA" is Namibia or North America."""
    others = [value for value in values if value not in TEXT_MARKERS]
    has_codes = 2 * sum(_CODE.fullmatch(value) is not None for value in others) >= len(others)
    return [marker for marker in TEXT_MARKERS if not (marker == "NA" and has_codes)]
