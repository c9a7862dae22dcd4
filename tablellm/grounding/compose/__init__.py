"""Put a query together clause by clause from a question's wording, with no model: one more candidate to rank."""

from tablellm.grounding.compose.clauses import Clauses
from tablellm.grounding.compose.conditions import having, wheres
from tablellm.grounding.compose.order import order_by
from tablellm.grounding.compose.outputs import find_outputs
from tablellm.grounding.schema import Grounding

_ONLY_SHAPES = {"percent", "difference", "change", "yes_or_no", "choice", "next", "previous", "same", "streak"}
_ONLY_SHAPES |= {"when", "monthly", "yearly", "weekday"}


def compose(grounding: Grounding) -> str | None:
    """None for a question of a kind that only a shape covers. `grounding` must have its roles."""
    outputs = find_outputs(grounding)
    if not outputs or grounding.cues & _ONLY_SHAPES:
        return None
    clauses = Clauses(grounding, outputs)
    plain, figures, source = clauses.plain, clauses.figures, clauses.joins.sql
    group_test, (sort_key, limit) = having(clauses), order_by(clauses)
    if group_test and figures and not plain and "each" not in grounding.cues and clauses.keys:
        keys = ", ".join(clauses.keys)  # "how many shops have over two branches"
        return f"SELECT COUNT(*) FROM (SELECT 1 FROM {source}{wheres(clauses)[0]} GROUP BY {keys}{group_test})"
    groups = clauses.groups if figures or group_test or "(" in sort_key else []
    shown = [*(plain or (groups[-1:] if figures and not group_test else [])), *figures]
    if "everything" in grounding.cues and not groups and not clauses.joins.links:
        shown = ["*"]
    if not shown:
        return None
    distinct = "DISTINCT " if "distinct" in grounding.cues and not figures and not groups else ""
    select = f"SELECT {distinct}{', '.join(dict.fromkeys(shown))} FROM {source}"
    grouping = f" GROUP BY {', '.join(groups)}{group_test}" if groups else ""
    query = " INTERSECT ".join(f"{select}{where}{grouping}" for where in wheres(clauses))
    return query + (f" ORDER BY {sort_key}{limit}" if sort_key and (groups or not figures) else "")
