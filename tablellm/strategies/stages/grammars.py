"""Grammars that hold a small model to a stage's reply format, built around the one for a query."""

import json
from collections.abc import Iterable

from tablellm.strategies.run import Run

# Binder's programs: a model call may stand as a value, as the left side of a comparison, or as a condition.
_CALL_PLACES = ("term", "left", "test")
_CALL = """my-call ::= "llm_map(" string ", " column ")" | "llm_answer(" string ", (" my-select "))" """
PROGRAMS = {
    "ask": "my-select",
    "verify": """"SELECT " ("NOT "? "EXISTS (" my-select ")" | "(" my-select ")" compare (string | term))""",
}


def needs_grammar(run: Run) -> bool:
    """A strong model follows a format unaided, and stays free."""
    return run.model.abilities.small and run.model.abilities.grammar


def one_of(texts: Iterable[str]) -> str:
    """GBNF for exactly one of these texts. JSON escapes a string as GBNF does."""
    return " | ".join(json.dumps(text, ensure_ascii=False) for text in dict.fromkeys(texts))


def around_query(query_grammar: str, root: str, *rules: str) -> str:
    """A grammar whose `root` and `rules` may use `my-select` for one query."""
    return "\n".join([f"root ::= {root}", *rules]) + f"\n{query_grammar}".replace("\nroot ::=", "\nmy-select ::=")


def with_model_calls(grammar: str | None) -> str | None:
    if grammar is None:
        return None
    for rule in _CALL_PLACES:
        grammar = grammar.replace(f"\n{rule} ::= ", f"\n{rule} ::= my-call | ")
    return f"{grammar.rstrip()}\n{_CALL.strip()}\n"
