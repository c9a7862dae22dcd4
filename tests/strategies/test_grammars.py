"""The grammars that hold a small model must parse, and must allow each stage's own reply format."""

import pytest
from scripted import ScriptedModel

import tablellm

llguidance = pytest.importorskip("llguidance")

GOLD = "SELECT gold FROM medals WHERE nation = 'Kenya'"
MAPPED = "SELECT COUNT(*) FROM medals WHERE llm_map('South?', nation)"
LINKS = "Columns: medals.gold, medals.nation\nValues: 'Kenya'"


class Bytes:
    eos_token_id, bos_token_id = 256, None
    tokens = (*(bytes([byte]) for byte in range(256)), b"<eos>")
    special_token_ids = (256,)

    def __call__(self, text):
        return list(text)


def allows(grammar, text):
    tokenizer = llguidance.LLTokenizer(llguidance.TokenizerWrapper(Bytes()))
    matcher = llguidance.LLMatcher(tokenizer, llguidance.grammar_from("gbnf", grammar), log_level=0)
    assert not matcher.is_error(), matcher.get_error()
    return matcher.consume_tokens(list(text.encode())) and matcher.is_accepting()


@pytest.mark.parametrize(
    ("task", "strategy", "replies"),
    [
        ("ask", "direct", ["Kenya has 3 gold.\nAnswer: 3"]),
        ("verify", "direct", ["Kenya has 3 gold.\nAnswer: true"]),
        (
            "ask",
            "dater",
            ["Columns: nation | gold", "Rows: 2, 3", "Kenya won {...}.", GOLD, "It won 3 gold.\nAnswer: 3"],
        ),
        ("ask", "din-sql", [LINKS, "Class: easy", f"SQL: {GOLD}", GOLD]),
        (
            "ask",
            "din-sql",
            [LINKS, "Class: nested\nSub-question: Which row?", f"Plan: find the gold\nSQL: {GOLD}", GOLD],
        ),
        ("ask", "binder", [GOLD]),
        ("ask", "binder", [MAPPED, '1. "Chile" => yes\n2. "Kenya" => no\n3. "Norway" => no\n4. "Peru" => yes']),
        ("ask", "binder", [f"SELECT llm_answer('Odd?', ({GOLD}))", "Answer: yes"]),
        ("verify", "binder", [f"SELECT ({GOLD}) = 3"]),
        ("verify", "binder", [f"SELECT ({GOLD}) > ({GOLD})"]),
        ("verify", "binder", [f"SELECT EXISTS ({GOLD})"]),
        ("verify", "auto", [f"Masked: Kenya won {{...}} gold\nSQL: {GOLD}\nClaimed: = 3"]),
        ("verify", "auto", [f"Masked: Kenya won {{...}} gold\nSQL: {GOLD}\nClaimed: >= {GOLD}"]),
    ],
)
def test_only_a_small_model_is_held_to_the_format(medals, fallbacks, task, strategy, replies):
    small, strong = (ScriptedModel(*replies, grammar=True, small=is_small) for is_small in (True, False))
    for model in (small, strong):
        assert not fallbacks(getattr(tablellm, task)(medals, "Kenya won 3 gold", model=model, strategy=strategy))
    assert not any(request.grammar for request in strong.requests)
    for request, reply in zip(small.requests, replies, strict=True):
        assert allows(request.grammar, reply), reply
        assert not allows(request.grammar, "Sure!\nLet me see.")
