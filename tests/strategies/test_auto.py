import pytest
from scripted import ScriptedModel

import tablellm
from tablellm.models.base import Completion

ROWS = [
    {"City": "Oslo", "Product": "Tea", "Units Sold": 3},
    {"City": "Oslo", "Product": "Coffee", "Units Sold": 5},
    {"City": "Lima", "Product": "Tea", "Units Sold": 7},
]
QUESTION = "How many units were sold in oslo?"
RIGHT = "SELECT SUM(units_sold) FROM shop WHERE city = 'Oslo'"


@pytest.fixture(scope="module")
def db():
    return tablellm.load({"shop": ROWS})


def test_a_good_query_takes_one_call(db):
    model = ScriptedModel(f"Sure!\n```sql\n{RIGHT};\n```")
    answer = tablellm.ask(db, QUESTION, model=model)
    assert (answer.status, answer.value, answer.usage.calls, answer.notes) == ("answered", 8, 1, [])
    assert "Oslo" in answer.reading
    assert len(answer.evidence.rows) == 2
    assert "city = 'Oslo'" in model.prompts[0]


def test_an_error_is_fed_back(db):
    model = ScriptedModel("SELECT SUM(weight) FROM shop WHERE city = 'Oslo'", RIGHT)
    assert tablellm.ask(db, QUESTION, model=model).value == 8
    assert "weight" in model.requests[1].messages[-1].content


def test_a_reply_without_a_query_gets_a_second_chance(db):
    assert tablellm.ask(db, QUESTION, model=ScriptedModel("Eight, I think.", RIGHT)).value == 8


def test_a_query_that_keeps_failing_gives_no_value(db):
    answer = tablellm.ask(db, QUESTION, model=ScriptedModel("SELECT weight FROM shop", repeat=True))
    assert (answer.status, answer.value) == ("unsure", None)
    assert "weight" in answer.notes[-1]


def test_a_cut_off_reply_is_never_run(db):
    cut = Completion("SELECT SUM(units_sold) FROM shop", "length")
    answer = tablellm.ask(db, QUESTION, model=ScriptedModel(cut, repeat=True))
    assert (answer.status, answer.sql) == ("unsure", None)


def test_a_write_is_refused(db):
    answer = tablellm.ask(db, QUESTION, model=ScriptedModel("DELETE FROM shop", repeat=True))
    assert answer.status == "unsure"
    assert db.sql("SELECT count(*) FROM shop").rows == [(3,)]


def test_no_rows_are_stated(db):
    model = ScriptedModel("SELECT product FROM shop WHERE city = 'Paris'", repeat=True)
    answer = tablellm.ask(db, "What sold in Paris?", model=model)
    assert (answer.status, answer.rows, answer.notes) == ("unsure", [], ["The query matched no rows."])


def test_truncated_rows_are_stated(db):
    answer = tablellm.ask(db, "List the products", model=ScriptedModel("SELECT product FROM shop"), max_rows=2)
    assert (answer.value, answer.truncated) == (["Tea", "Coffee"], True)
    assert "first 2 rows" in answer.notes[0]


def test_a_model_may_say_that_the_data_lacks_the_answer(db):
    answer = tablellm.ask(db, "Who was the cashier?", model=ScriptedModel("UNANSWERABLE: there is no cashier column."))
    assert answer.status == "unanswerable"
    assert "cashier" in answer.notes[0]


@pytest.mark.parametrize(
    ("question", "sql", "doubt"),
    [
        (QUESTION, "SELECT SUM(units_sold) FROM shop", '"oslo"'),
        ("How many rows have over 4 units sold?", "SELECT COUNT(*) FROM shop WHERE units_sold > 0", '"4"'),
        ("What percent of rows are Tea?", "SELECT COUNT(*) FROM shop WHERE product = 'Tea'", "share"),
        ("What is the average of units sold?", "SELECT SUM(units_sold) FROM shop", "average"),
        ("How many cities are there?", "SELECT city FROM shop", "number"),
    ],
)
def test_a_query_that_ignores_the_question_is_unsure(db, question, sql, doubt):
    answer = tablellm.ask(db, question, model=ScriptedModel(sql, repeat=True))
    assert answer.status == "unsure"
    assert doubt in answer.notes[0]


SMALL = {"small": True, "beams": True, "grammar": True}


def test_a_small_models_replies_are_ranked_in_one_call(db):
    likely, right = Completion("SELECT SUM(units_sold) FROM t", logprob=-0.1), Completion(RIGHT, logprob=-1.0)
    answer = tablellm.ask(db, QUESTION, model=ScriptedModel([likely, right], **SMALL), stages={"auto": {"drafts": 0}})
    assert (answer.value, answer.usage.calls) == (8, 1)


def test_a_query_shape_stands_in_for_a_small_model_but_is_not_sure(db):
    stray = Completion("SELECT product FROM t", logprob=-0.1)
    answer = tablellm.ask(db, QUESTION, model=ScriptedModel([stray], **SMALL))
    assert (answer.value, answer.status) == (8, "unsure")
    assert "select product from shop" in map(str.lower, answer.alternatives)
    assert tablellm.ask(db, QUESTION, model=ScriptedModel(stray, repeat=True)).value == ["Tea", "Coffee", "Tea"]


def test_of_two_queries_with_one_result_the_one_whose_checks_hold_is_shown(examples):
    single = "SELECT region FROM t WHERE year(date) = 2025 ORDER BY revenue DESC LIMIT 1"
    summed = single.replace("ORDER BY revenue", "GROUP BY region ORDER BY SUM(revenue)")
    model = ScriptedModel([Completion(single, logprob=-0.5), Completion(summed, logprob=-1.5)], **SMALL)
    answer = tablellm.ask(examples / "sales.csv", "Which region had the most revenue in 2025?", model=model)
    assert (answer.status, "SUM" in answer.sql) == ("answered", True)


def test_a_strong_model_may_ask_for_facts_and_the_answer_says_so(db):
    sql = "SELECT SUM(units_sold) FROM shop WHERE llm_map('Is it in Europe?', city)"
    answer = tablellm.ask(db, "How many units were sold in Europe?", model=ScriptedModel(sql, "1. no\n2. yes"))
    assert answer.value == 8
    assert "The model, not the table, supplied 2" in answer.notes[0]
    hidden = ScriptedModel(sql, repeat=True)
    assert tablellm.ask(db, "How many units were sold in Europe?", model=hidden, schema_only=True).value is None
    assert not any("Lima" in prompt for prompt in hidden.prompts)


def test_repairs_have_a_switch(db):
    model = ScriptedModel(RIGHT.replace("Oslo", "oslo"), repeat=True)
    assert tablellm.ask(db, QUESTION, model=model).value == 8
    assert tablellm.ask(db, QUESTION, model=model, stages={"auto": {"repairs": False}}).value is None


@pytest.mark.parametrize(
    ("sql", "tie"),
    [
        ("SELECT city FROM shop ORDER BY length(product) LIMIT 1", True),
        ("SELECT city, length(city) AS n FROM shop GROUP BY city ORDER BY n LIMIT 1", True),
        ("SELECT city, length(city) FROM shop GROUP BY city ORDER BY 2 LIMIT 1", True),
        ("SELECT product FROM shop ORDER BY length(product) LIMIT 1", False),
        ("SELECT city FROM shop ORDER BY length(product) LIMIT 2", False),
        ("SELECT city FROM shop ORDER BY units_sold LIMIT 1", False),
    ],
)
def test_a_tie_that_a_limit_hides_is_stated(db, sql, tie):
    answer = tablellm.ask(db, "Which comes out best?", model=ScriptedModel(sql))
    assert any("ties with" in note for note in answer.notes) == tie


def test_a_strong_model_gets_no_grammar_and_no_examples(db):
    strong, small = ScriptedModel(RIGHT, grammar=True), ScriptedModel(RIGHT, grammar=True, small=True)
    for model in (strong, small):
        tablellm.ask(db, QUESTION, model=model)
    assert (strong.requests[0].grammar, len(strong.requests[0].messages)) == (None, 2)
    assert small.requests[0].grammar
    assert len(small.requests[0].messages) > 2


def test_the_prompt_fits_its_budget():
    wide = [{f"sensor {number}": number for number in range(420)} | {"rainfall": 9}]
    model = ScriptedModel("SELECT MAX(rainfall) FROM wide")
    assert tablellm.ask({"wide": wide}, "What is the highest rainfall?", model=model, prompt_tokens=400).value == 9
    assert model.count_tokens(model.prompts[0]) <= 400
    assert "rainfall int" in model.prompts[0]


def test_the_baselines_take_the_reply_as_it_is(db):
    assert tablellm.ask(db, QUESTION, model=ScriptedModel(RIGHT), strategy="plain-sql").value is None
    text = tablellm.ask(db, "Which cities?", model=ScriptedModel("Oslo | Lima"), strategy="plain-text")
    assert (text.value, text.status) == (["Oslo", "Lima"], "unsure")


def test_code_composes_a_join_that_a_small_model_misses(load_text):
    db = load_text(
        buyer="buyer_id,name\n1,Ada\n2,Bo\n3,Cy\n", purchase="purchase_id,buyer_id,item\n7,1,pen\n8,1,ink\n9,2,pad\n"
    )
    model = ScriptedModel(Completion("SELECT name FROM buyer", logprob=-4.0), small=True)
    assert tablellm.ask(db, "List the names of buyers who have no purchases.", model=model).value == "Cy"


def test_code_declines_for_a_small_model_when_the_period_is_absent(examples):
    model = ScriptedModel("SELECT SUM(revenue) FROM t WHERE year(date) = 1999", small=True)
    answer = tablellm.ask(examples / "sales.csv", "What was the total revenue in 1999?", model=model)
    assert (answer.status, answer.notes) == ("unanswerable", ['The data has nothing for "1999" in date.'])


def test_a_negation_may_be_written_as_the_other_values(db):
    model = ScriptedModel("SELECT COUNT(*) FROM shop WHERE product IN ('Tea')")
    assert tablellm.ask(db, "How many rows are not coffee?", model=model).status == "answered"


def test_a_misspelt_switch_is_refused(db):
    with pytest.raises(tablellm.TableLLMError, match="no setting 'gramar'"):
        tablellm.ask(db, QUESTION, model=ScriptedModel(RIGHT), stages={"auto": {"gramar": False}})
