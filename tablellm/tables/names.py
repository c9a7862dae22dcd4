"""Names for tables and columns."""

import re
import unicodedata
from collections.abc import Iterable


def tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).replace("\ufeff", "").replace("\0", "").split())


def identifier(text: str) -> str:
    """Make a name that needs no quotes, in any script."""
    return re.sub(r"[^\w\u0300-\u036f\u0900-\u0eff]+", "_", tidy(text).lower()).strip("_")


def unused(name: str, taken: Iterable[str]) -> str:
    lowered = {other.lower() for other in taken}
    candidate, number = name, 1
    while candidate.lower() in lowered:
        number += 1
        candidate = f"{name}_{number}"
    return candidate


def column_names(header: Iterable[str]) -> list[str]:
    """Keep names as written, but trimmed, never empty, and unique without regard to case."""
    written = [tidy(cell) or f"column_{position}" for position, cell in enumerate(header, 1)]
    taken = {"rowid"} | {name.lower() for name in written}  # a column of that name would hide the row order
    seen = {"rowid"}
    names = []
    for name in written:
        names.append(unused(name, taken) if name.lower() in seen else name)
        seen.add(name.lower())
        taken.add(names[-1].lower())
    return names
