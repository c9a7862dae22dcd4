"""Before any SQL: link the question to columns and values, and judge how hard its query is."""

import re

from tablellm.sql.names import name_key
from tablellm.strategies.run import Run
from tablellm.strategies.stages.grammars import one_of
from tablellm.strategies.stages.prompt import fit
from tablellm.strategies.stages.queries import Schema
from tablellm.strategies.stages.replies import bare, labelled
from tablellm.strategies.stages.vote import poll

_CLASS_GRAMMAR = r"""root ::= "Class: " ("easy" | "non-nested" | "nested" ("\nSub-question: " [^\n]{5,140}){1,2})"""
_MOST_SUB_QUESTIONS = 4


def link_schema(run: Run, schema: Schema) -> list[str]:
    """The columns that the question needs, as `table.column`, then the values. Names that do not exist are dropped."""
    names = schema.names
    columns = one_of(f"{table}.{column}" for table in names for column in ["*", *names[table]])
    grammar = r'root ::= "Columns: " name (", " name){0,7} "\nValues: " [^\n]{1,80}' + f"\nname ::= {columns}"
    prompt = fit(run, "link", "link", "ask", schema.texts(), hints=schema.hints)
    links = poll(run, "link", prompt.messages, lambda reply: _read_links(reply, names), grammar=grammar).winner
    run.step("link", ", ".join(links or ["no usable reply; going on without links"]), fallback=not links, links=links)
    return links or []


def _read_links(reply: str, names: dict[str, list[str]]) -> list[str] | None:
    columns = []
    for table, column in re.findall(r"(?:(\w+)\W?\.\W??)?(\w+|\*)", labelled(reply, "columns?") or reply):
        owners = [name for name in names if name_key(name) == name_key(table)]
        if column == "*":
            columns += [f"{owner}.*" for owner in owners]
        else:
            found = (f"{owner}.{name}" for owner in owners or names for name in names[owner] if _same(name, column))
            columns += [next(found, "")]
    values = bare(labelled(reply, "values?") or "none")
    links = list(dict.fromkeys(filter(None, columns)))
    return None if not links else links if values.lower() == "none" else [*links, values]


def _same(name: str, written: str) -> bool:
    return name_key(name) == name_key(written)


def classify(run: Run, schema: Schema, links: list[str]) -> tuple[str, list[str]]:
    """The class (easy, non-nested with a join, or nested), and the sub-questions that a nested query answers first."""
    prompt = fit(run, "classify", "classify", "ask", schema.texts(), links=links)
    choice = poll(run, "classify", prompt.messages, _read_class, key=lambda choice: choice[0], grammar=_CLASS_GRAMMAR)
    if choice.winner is None:
        run.step("classify", "no usable reply; treating it as nested, the most general class", fallback=True)
        return "nested", []
    difficulty, sub_questions = choice.winner
    run.step("classify", " ".join([difficulty, *sub_questions]), difficulty=difficulty, sub_questions=sub_questions)
    return difficulty, sub_questions


def _read_class(reply: str) -> tuple[str, list[str]] | None:
    named = re.findall(r"\b(easy|non[- _]?nested|nested)\b", (labelled(reply, "class|label") or reply).lower())
    if not named:
        return None
    if named[-1] != "nested":
        return "easy" if named[-1] == "easy" else "non-nested", []
    sub_questions = re.findall(r"sub-? ?questions?(?: \d+)?\**:[* ]*(.+)", reply, re.I)
    return "nested", [question.strip() for question in sub_questions[:_MOST_SUB_QUESTIONS]]
