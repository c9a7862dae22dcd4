"""A strategy of one's own: compute facts first, then answer from them and from the rows that match the question."""

from tablellm.answer import Answer
from tablellm.grounding.excerpt import snapshot
from tablellm.strategies.run import Run
from tablellm.strategies.stages.decompose import backfill, decompose
from tablellm.strategies.stages.evidence import choose_columns, main_table
from tablellm.strategies.stages.reason import reason


def ask(run: Run) -> Answer:
    table = main_table(run)
    rows = snapshot(table, run.question, run.setting("lookup", "rows", 30))
    evidence = choose_columns(run, rows)
    facts = backfill(run, decompose(run, evidence))
    return reason(run, table, evidence, facts=facts)
