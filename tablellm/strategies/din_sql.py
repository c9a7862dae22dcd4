"""DIN-SQL (Pourreza 2023): link the schema, classify and decompose, generate by class, correct."""

from tablellm.answer import Answer
from tablellm.strategies.run import Run
from tablellm.strategies.stages.plan import classify, link_schema
from tablellm.strategies.stages.queries import Schema, generate, self_correct


def ask(run: Run) -> Answer:
    schema = Schema(run)
    links = link_schema(run, schema)
    difficulty, sub_questions = classify(run, schema, links)
    draft = generate(run, schema, difficulty, links, sub_questions)
    return schema.answer(self_correct(run, schema, draft))
