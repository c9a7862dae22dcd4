"""Messages that are not plain questions: "why?", and requests for a chart."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from tablellm.grounding.schema import ground
from tablellm.output.chart import KINDS
from tablellm.sql.names import plain_names
from tablellm.strategies.follow_ups.edits import edit_query
from tablellm.strategies.follow_ups.previous import Previous
from tablellm.tables.table import Table

_WHY = re.compile(
    r"(?i)\W*(but |and )?(why( is that| so| that)?|how come|how so|explain( that| this| it)?|show your work\w*"
    r"|how (did|do) you (get|know|calculate|work out)( that| this| it)?|where does (that|this) come from)\W*"
)
_KIND = "|".join(KINDS)
_CHART = re.compile(
    rf"(?i)\W*(?:(?:now|and|please|can you|could you) )*"
    rf"(?:(?:(?:plot|draw|make|show|give)(?: me)? )?(?:an? )?"
    rf"(?:(?P<kind>{_KIND}) ?(?:chart|graph|plot)|(?P<alone>histogram)|(?:chart|graph|plot)(?= of))(?: of| for)?"
    rf"|plot|chart|graph|visuali[sz]e)\b(?! (?:position|number|size|type)s?\b)\s*(?P<subject>.*?)"
    rf"(?:\s*\bas an? (?P<last>{_KIND})(?: chart| graph| plot)?)?[.?!\s]*"
)
_PERIODS = {"daily": "day", "monthly": "month", "yearly": "year", "annual": "year", "over time": "month"}


@dataclass(frozen=True)
class ChartRequest:
    subject: str  # empty for the last result
    kind: str | None


def asks_why(message: str) -> bool:
    return bool(_WHY.fullmatch(message))


def chart_request(message: str) -> ChartRequest | None:
    if not (match := _CHART.fullmatch(" ".join(message.split()))):
        return None
    kind = match["kind"] or match["alone"] or match["last"]
    is_last = re.fullmatch(r"(?i)(it|that|this|th[eo]se|them|the results?)?( please)?", match["subject"])
    return ChartRequest("" if is_last else match["subject"], kind and kind.lower())


def breakdown_query(tables: Mapping[str, Table], subject: str) -> str | None:
    """The query for a plain subject such as "monthly sales by region", which a small model often gets wrong."""
    if period := re.search(rf"(?i)\b({'|'.join(_PERIODS)})\b", subject):
        subject = f"{subject[: period.start()]}{subject[period.end() :]} by {_PERIODS[period[1].lower()]}"
    queries = [_breakdown(table, tables, subject.strip()) for table in tables.values() if not table.derived_from]
    found = list(filter(None, queries))
    return found[0] if len(found) == 1 else None


def _breakdown(table: Table, tables: Mapping[str, Table], subject: str) -> str | None:
    everything = Previous.of(f"SELECT * FROM {table.sql_name}", None, tables)
    grounding = ground({table.name: table}, subject, with_values=True)
    first = next(iter(grounding.mentions), None)
    is_grouped = re.search(r"(?i)\b(by|per|each)\b", subject)
    has_figure = grounding.cues & {"average", "median", "count", "extreme"} or re.search(r"\b(total|sum) ", subject)
    if is_grouped and first and not has_figure:
        start = subject[: first.start] + ("total " if first.fields and first.fields[0].is_additive else "average ")
        grounding = ground({table.name: table}, start + subject[first.start :], with_values=True)
    grounding = replace(grounding, table_aliases=plain_names(list(tables)))
    return edit_query(everything, grounding) if everything else None
