"""Binder (Cheng 2023): write SQL that may call the model, run each program, and vote on the results."""

from tablellm.answer import Answer
from tablellm.strategies.run import Run, Task
from tablellm.strategies.stages.bind import ModelCalls
from tablellm.strategies.stages.grammars import PROGRAMS, with_model_calls
from tablellm.strategies.stages.prompt import fit, needs_cells
from tablellm.strategies.stages.queries import Schema, vote_on_queries
from tablellm.strategies.stages.verdict import truth_of, with_verdict


def ask(run: Run, task: Task = "ask") -> Answer:
    schema = Schema(run)
    calls = ModelCalls(run)
    prompt = fit(run, "program", "binder", task, schema.texts(), hints=schema.hints)
    grammar = with_model_calls(schema.grammar(PROGRAMS[task]))
    best = vote_on_queries(run, "program", prompt.messages, grammar, calls.resolve)
    notes, doubts = calls.report(best.attempt)
    answer = schema.answer(best, doubts)
    answer.notes += notes
    return answer


def verify(run: Run) -> Answer:
    answer = ask(run, "verify")
    return with_verdict(answer, truth_of(answer))


def run_as_written(run: Run) -> Answer:
    """For `Database.sql`: the question is the user's own program, so nothing is repaired and a failure is raised."""
    needs_cells(run, "A query with llm_map or llm_answer")
    result = run.db.engine.query(ModelCalls(run).resolve(run.question), run.settings.max_rows)
    return Answer(run.question, "answered", result.columns, result.rows, result.truncated)
