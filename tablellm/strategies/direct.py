"""The few-shot table reasoner (Chen 2023): cut the table, reason, answer."""

from tablellm.answer import Answer
from tablellm.strategies.run import Run, Task
from tablellm.strategies.stages.evidence import main_table, truncate
from tablellm.strategies.stages.reason import reason


def ask(run: Run, task: Task = "ask") -> Answer:
    table = main_table(run)
    return reason(run, table, truncate(run, table), task)


def verify(run: Run) -> Answer:
    return ask(run, "verify")
