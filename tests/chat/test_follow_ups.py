import pytest
from hypothesis import given
from hypothesis import strategies as st
from scripted import ScriptedModel

import tablellm
from tablellm.grounding.schema import ground
from tablellm.sql.parsing import parse
from tablellm.strategies.follow_ups.detect import is_follow_up
from tablellm.strategies.follow_ups.edits import edit_query
from tablellm.strategies.follow_ups.previous import Previous

TOTAL = "SELECT SUM(revenue) FROM sales"
BY_PRODUCT = "SELECT product, SUM(revenue) AS sold FROM sales WHERE year(date) = 2024 GROUP BY 1 ORDER BY sold DESC"
WEST = "SELECT product, price FROM sales WHERE region = 'West'"


@pytest.mark.parametrize(
    ("first", "follow_ups", "rows"),
    [
        (TOTAL, ["only 2024"], [(450,)]),
        (TOTAL, ["only 2024", "what about 2025?"], [(285,)]),
        (TOTAL, ["only 2024", "just January"], [(140,)]),
        (TOTAL, ["only 2024", "and by region?", "top one of those"], [("East", 340)]),
        (TOTAL, ["West?", "what about East?"], [(340,)]),
        (TOTAL, ["only West", "also include North"], [(195,)]),
        (TOTAL, ["excluding West"], [(545,)]),  # the row with no region is not West either
        (TOTAL, ["only 2024", "not West or North"], [(340,)]),
        (TOTAL, ["without West and East"], [(205,)]),
        (TOTAL, ["and quantity?"], [(27,)]),
        (TOTAL, ["what about the average?"], [(105,)]),
        (TOTAL, ["only 2024", "only West", "and by region?"], [("East", 340), ("West", 110)]),
        (TOTAL, ["by year"], [(2024, 450), (2025, 285)]),
        (BY_PRODUCT, ["top two of those"], [("Desk", 400), ("Lamp", 40)]),
        (BY_PRODUCT, ["bottom 2"], [("Pen", 10), ("Lamp", 40)]),
        (BY_PRODUCT, ["and by region?"], [("East", 340), ("West", 110)]),
        (BY_PRODUCT, ["which is the lowest?"], [("Pen",)]),
        (BY_PRODUCT, ["only those over 30", "how many are there?"], [(2,)]),
        (BY_PRODUCT, ["only those over 30", "what about over 50?"], [("Desk", 400)]),
        (WEST, ["how many of those?"], [(3,)]),
        (WEST, ["sort them by price, highest first"], [("Desk", 100), ("Lamp", 20), ("Pen", 1)]),
        (WEST, ["with quantity over 5", "also show their quantity"], [("Pen", 1, 10)]),
    ],
)
def test_code_makes_plain_changes_for_a_small_model(open_chat, first, follow_ups, rows):
    chat, model = open_chat(small=True)
    chat.sql(first)
    answers = [chat.ask(follow_up) for follow_up in follow_ups]
    assert (answers[-1].rows, answers[-1].status, model.requests) == (rows, "answered", [])


@pytest.mark.parametrize(
    ("first", "follow_up"),
    [
        (TOTAL, "only the weekend ones"),
        (TOTAL, "and the median delay by region?"),
        (f"{BY_PRODUCT} LIMIT 2", "of those, only West"),
        (f"{BY_PRODUCT} LIMIT 2", "bottom one of those"),
        ("SELECT SUM(revenue) FILTER (WHERE region = 'West') / SUM(revenue) FROM sales", "what about East?"),
        ("SELECT product FROM sales WHERE price = (SELECT MAX(price) FROM sales)", "only North"),
        (WEST, "only those with quantity < 5"),
    ],
)
def test_a_change_with_two_readings_or_unknown_words_goes_to_the_model(open_chat, first, follow_up):
    chat, model = open_chat("SELECT 1", small=True, repeat=True)
    chat.sql(first)
    chat.ask(follow_up)
    assert model.requests[0].messages[-2].role == "assistant"
    assert parse(model.requests[0].messages[-2].content) == parse(first.replace("sales", "t"))


def test_a_small_model_is_reminded_of_filters_and_doubted_for_dropping_them(open_chat):
    chat, model = open_chat("SELECT product FROM t WHERE dayname(date) = 'Friday'", small=True)
    chat.sql(WEST)
    answer = chat.ask("which of those went out on a Friday?")
    assert "region = 'West'" in model.requests[0].messages[-1].content
    assert answer.status == "unsure"
    assert any("West" in note for note in answer.notes)


def test_a_new_topic_gets_the_same_request_as_outside_a_chat(open_chat, sales):
    question, sql = "How many different products are there?", "SELECT COUNT(DISTINCT product) FROM t"
    chat, model = open_chat(sql, sql, small=True)
    chat.sql(WEST)
    chat.ask(question)
    tablellm.ask(sales, question, model=model)
    assert model.requests[0] == model.requests[1]


def test_doubt_is_inherited(open_chat):
    chat, _ = open_chat(TOTAL, small=True)
    assert chat.ask("What is the average revenue?").status == "unsure"
    assert chat.ask("only 2024").status == "unsure"


def test_a_strong_model_reads_the_earlier_turns_and_is_never_overruled(open_chat):
    chat, model = open_chat(TOTAL, f"{TOTAL} WHERE date < '2025-01-01' AND date >= '2024-01-01'")
    chat.ask("What is the total revenue?")
    assert chat.ask("only 2024").value == 450
    assert all(text in model.prompts[1] for text in ("What is the total revenue?", TOTAL, "Result: 735"))


def test_schema_only_keeps_earlier_results_from_the_model(open_chat):
    chat, model = open_chat("SELECT DISTINCT product FROM sales WHERE region = 'west'", TOTAL, schema_only=True)
    assert "Desk" in chat.ask("Which products sold in the west?").value
    chat.ask("and their total revenue?")
    assert "Desk" not in model.prompts[-1]
    assert "West" not in model.prompts[-1]


@pytest.mark.parametrize("small", [False, True])
def test_the_prompt_does_not_grow(open_chat, small):
    chat, _ = open_chat(TOTAL, repeat=True, small=small)
    tokens = [chat.ask("and the total revenue, once more?").usage.prompt_tokens for _ in range(50)]
    assert tokens[49] == tokens[4] > 0


def test_another_strategy_gets_the_questions_of_the_topic(open_chat):
    chat, model = open_chat(TOTAL, repeat=True, strategy="plain-sql")
    for question in ("How many products are there?", "What is the total revenue?"):
        chat.ask(question)
    assert chat.ask("only 2024").question == "only 2024"
    assert "What is the total revenue? Then: only 2024" in model.prompts[-1]
    assert "How many products" not in model.prompts[-1]


@pytest.fixture(scope="module")
def shop(examples):
    return tablellm.load(examples / "sales.csv")


@pytest.mark.parametrize(
    "question",
    [
        "How many orders are there?",
        "Which region sold the most?",
        "For each region, what is the revenue?",
        "List the customers and their revenue",
        "How many rows are there in 2024?",
        "What was the revenue for this year?",
        "Top 3 customers by revenue",
    ],
)
def test_a_whole_question_is_a_new_topic(shop, question):
    assert not is_follow_up(ground(shop.tables, question, with_values=True))


WORDS = """only top bottom 3 five of those by per region month revenue quantity West East 2024 March not and or also how
    many average total highest sort them over under what about which F0 C9 N1 ' ( ? ."""


@given(
    st.sampled_from([TOTAL, BY_PRODUCT, "SELECT * FROM sales"]), st.lists(st.sampled_from(WORDS.split()), max_size=5)
)
def test_any_edit_is_a_query_that_runs(shop, first, words):
    grounding = ground(shop.tables, " ".join(words), with_values=True)
    if sql := edit_query(Previous.of(first, None, shop.tables), grounding):
        assert shop.sql(sql).columns


def test_a_follow_up_finds_names_in_the_table_under_discussion():
    db = tablellm.load({"shops": {"shop_name": ["A", "B"], "size": [1, 9]}, "staff": {"name": ["Ann"], "age": [30]}})
    chat = tablellm.Chat(db, model=ScriptedModel(small=True))
    chat.sql("SELECT COUNT(*) FROM shops WHERE size > 5")
    assert chat.ask("What are their names?").value == "B"
