import pytest
from scripted import ScriptedModel

import tablellm
from tablellm.errors import InputError, SettingsError
from tablellm.grounding.teaching import Glossary, read_examples

GLOSSARY = """format = 1
[columns]
quantity = "How many boxes were shipped"
[synonyms]
patch = "region"
[definitions]
takings = "price times quantity"
"""
TAKINGS = "SELECT SUM(price * quantity) FROM sales"
GOOD = "SELECT COUNT(*) FROM sales WHERE revenue >= 100"


@pytest.fixture
def glossary(tmp_path):
    (tmp_path / "words.toml").write_text(GLOSSARY)
    return tmp_path / "words.toml"


def test_a_strong_model_is_given_the_glossary(sales, glossary):
    model = ScriptedModel(TAKINGS)
    answer = tablellm.ask(sales, "What are the total takings?", model=model, glossary=glossary)
    assert '"takings" means price times quantity' in model.prompts[0]
    assert "Column quantity: How many boxes were shipped" in model.prompts[0]
    assert any("takings" in note for note in answer.notes)


@pytest.mark.parametrize(
    ("question", "read"),
    [
        ("What are the total takings by patch?", "What are the total (price * quantity) by region?"),
        ("How many boxes in all?", "How many quantity (boxes) in all?"),
    ],
)
def test_a_small_model_gets_the_meanings_written_in(sales, glossary, question, read):
    model = ScriptedModel(TAKINGS, small=True)
    assert tablellm.ask(sales, question, model=model, glossary=glossary).question == question
    assert model.requests[0].messages[-1].content == read


def test_terms_may_use_one_another_even_in_a_circle():
    glossary = Glossary(terms={"net margin": "profit divided by sales", "profit": "sales minus cost", "cost": "profit"})
    assert glossary.spell_out("Net margins?")[0] == "((sales - profit) / sales)?"


def test_a_long_glossary_is_cut_to_what_the_question_needs():
    lines = Glossary(terms={f"term{'x' * n}": "something" for n in range(500)} | {"churn": "left"}).lines("Any churn?")
    assert len(lines) == 40
    assert '"churn" means left' in lines


def test_a_corrected_query_is_reused_by_ask(open_chat, sales):
    chat, _ = open_chat("SELECT COUNT(*) FROM sales")
    chat.ask("How many big sales were there?")
    chat.sql(GOOD)
    _, path = chat.teach()
    assert tablellm.ask(sales, "how many big sales were there", model=ScriptedModel(), examples=path).value == 3
    model = ScriptedModel(GOOD, repeat=True)
    tablellm.ask(sales, "How many big sales were there in 2024?", model=model, examples=path)
    assert model.requests[0].messages[-2].content == GOOD
    tablellm.ask(
        {"other": {"a": [1]}},
        "How many big sales were there?",
        model=(model := ScriptedModel("SELECT 1")),
        examples=path,
    )
    assert GOOD not in model.prompts[0]


def test_teaching_keeps_comments_and_replaces_the_same_question(open_chat, tmp_path):
    path = tmp_path / "ours.toml"
    path.write_text("# agreed with finance\nformat = 1\n")
    chat, _ = open_chat(examples=path)
    for sql, question in [("SELECT 1", "Big?"), ("SELECT 'a\"\\\n'", "Odd?"), (GOOD, "big")]:
        chat.sql(sql)
        chat.teach(question)
    assert [example.sql for example in read_examples(path)] == [GOOD, "SELECT 'a\"\\\n'"]
    assert path.read_text().startswith("# agreed with finance")


def test_a_follow_up_is_not_taught_as_a_whole_question(open_chat):
    chat, _ = open_chat("SELECT SUM(revenue) FROM t", small=True)
    chat.ask("What is the total revenue?")
    chat.ask("only 2024")
    with pytest.raises(InputError, match="stand alone"):
        chat.teach()


@pytest.mark.parametrize("content", ["format = 2", "[synonym]\na = 'b'", "[columns]\nsales.price = 'x'", "a b"])
def test_a_wrong_glossary_is_named(sales, glossary, content):
    glossary.write_text(content)
    with pytest.raises(SettingsError, match=r"words\.toml"):
        tablellm.Chat(sales, glossary=glossary)
