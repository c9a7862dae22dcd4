"""DATER (Ye 2023): decompose the table and the question, compute the parts in SQL, then reason over both."""

from tablellm.answer import Answer
from tablellm.strategies.run import Run, Task
from tablellm.strategies.stages.decompose import backfill, decompose
from tablellm.strategies.stages.evidence import main_table, sub_table
from tablellm.strategies.stages.reason import reason


def ask(run: Run, task: Task = "ask") -> Answer:
    table = main_table(run)
    evidence = sub_table(run, table)
    statements = decompose(run, evidence, task)
    facts = backfill(run, statements)
    return reason(run, table, evidence, task, facts, stage="conclude")


def verify(run: Run) -> Answer:
    return ask(run, "verify")
