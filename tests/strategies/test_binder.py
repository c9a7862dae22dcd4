import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scripted import ScriptedModel

import tablellm
from tablellm.errors import QueryError, QueryRefused, SettingsError
from tablellm.strategies.stages import typed

SOUTH = {"Norway": "no", "Kenya": "no", "Peru": "Yes.", "Chile": "yes"}


class Mapper:
    """Replies to a map's batches from a function of the value, and remembers what was sent."""

    def __init__(self, answer):
        self.answer, self.sent = answer, []

    def __call__(self, request):
        lines = re.findall(r'^(\d+)\. (".*")$', request.messages[-1].content, re.M)
        self.sent += [json.loads(value) for _, value in lines]
        return "\n".join(f"{number}. {self.answer(json.loads(value))}" for number, value in lines)


def run(db, query, answer, **settings):
    mapper = Mapper(answer)
    return db.sql(query, model=ScriptedModel(mapper, repeat=True), **settings).rows, mapper.sent


def test_a_map_sends_only_the_distinct_values_that_pass_the_filters(load_text):
    db = load_text(big="shelf,item\n" + "".join(f"{n % 50},item{n % 50}\n" for n in range(100_000)))
    query = "SELECT count(*) FROM big WHERE llm_map('Even?', item) AND shelf < 10"
    rows, sent = run(db, query, lambda item: int(item[4:]) % 2 == 0)
    assert (rows, sent) == ([(10_000,)], [f"item{n}" for n in range(10)])


@pytest.mark.parametrize(
    ("query", "rows", "sent"),
    [
        ("SELECT nation FROM medals WHERE {} = 'yes' AND gold = 3", ["Peru"], 2),
        ("SELECT nation FROM medals WHERE {} OR gold = 7", ["Norway", "Peru", "Chile"], 4),
        ("SELECT nation FROM medals WHERE NOT ({} AND gold = 3)", ["Norway", "Kenya", "Chile"], 4),
        ("SELECT nation FROM medals WHERE {} AND gold > 99", [], 0),
        ("SELECT count_if({}) FROM medals", [2], 4),
        ("SELECT count(*) FROM medals WHERE {} AND gold + random() < 0", [0], 4),
        ("SELECT count(*) FROM medals WHERE {} = 1", [2], 4),
        ("SELECT {0}::BOOLEAN FROM medals GROUP BY {0}::BOOLEAN ORDER BY 1", [False, True], 4),
        ("SELECT {}::BOOLEAN AS south FROM medals WHERE south AND gold = 3", [True], 2),
        ("SELECT {}::BOOLEAN FROM medals LIMIT 1", [False], 1),
        ("SELECT {}::BOOLEAN FROM medals ORDER BY gold LIMIT 1", [True], 1),
        ("SELECT {}::BOOLEAN AS south FROM medals ORDER BY south DESC LIMIT 1", [True], 4),
        ("WITH few AS (FROM medals WHERE gold = 3) SELECT nation FROM few WHERE {}", ["Peru"], 2),
        ("WITH south AS (FROM medals WHERE {}) SELECT sum(gold) FROM south", [4], 4),
        ("SELECT n FROM (VALUES (1), (7)) v(n) WHERE EXISTS (FROM medals WHERE gold = n AND {})", [1], 4),
        ("SELECT n FROM (VALUES (1), (7)) v(n) JOIN medals ON gold = n AND {}", [1], 2),
        ("SELECT n FROM (VALUES (1), (7)) v(n) LEFT JOIN medals ON gold = n AND {} WHERE city IS NULL", [7], 2),
    ],
)
def test_filters_run_first_only_where_the_result_stays_the_same(medals, query, rows, sent):
    found, asked = run(medals, query.format("llm_map('In South America?', nation)"), SOUTH.get)
    assert ([cell for (cell,) in found], len(asked)) == (rows, sent)


def test_one_call_filters_the_next(medals):
    query = "SELECT llm_map('Length?', city) + 0 FROM medals WHERE llm_map('South?', nation)"
    rows, sent = run(medals, query, lambda value: SOUTH.get(value, len(value)))
    assert (rows, sent[4:]) == ([(4,), (8,)], ["Lima", "Santiago"])


def test_numbers_sort_as_numbers_and_columns_keep_a_name(medals):
    model = ScriptedModel(Mapper({"Oslo": 9, "Lima": "10", "Nairobi": "1,100", "Santiago": "unknown"}.get))
    result = medals.sql("SELECT llm_map('Size?', city) FROM medals ORDER BY 1", model=model)
    assert (result.columns, result.rows) == (["Size?"], [(9,), (10,), (1100,), (None,)])


def test_a_map_takes_several_columns_and_spells_values_as_the_query_does(medals):
    query = "SELECT gold FROM medals WHERE llm_map('Where?', city, nation) = 'Africa'"
    assert run(medals, query, lambda value: "AFRICA" if value == "Nairobi | Kenya" else "other")[0] == [(3,)]


def test_calls_nest(medals):
    inner = "SELECT city FROM medals WHERE llm_map('South?', nation)"
    model = ScriptedModel(Mapper(SOUTH.get), "Answer: Lima")
    query = f"SELECT gold FROM medals WHERE city = llm_answer('Northernmost?', ({inner}))"
    assert medals.sql(query, model=model).rows == [(3,)]
    assert "| Santiago |" in model.prompts[1] and "Oslo" not in model.prompts[1]


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0")), st.text("a'\"\\;-\n{}", min_size=1))
def test_values_stay_text_in_the_query(medals, key, value):
    literal = "'" + key.replace("'", "''") + "'"
    assert medals.engine.query(f"SELECT {typed.lookup(literal, {key: value}, 'text', [])}").rows == [(value,)]


def test_a_garbled_value_is_asked_again_and_never_guessed(medals):
    query = "SELECT count(*) FROM medals WHERE llm_map('South?', nation)"
    model = ScriptedModel("1. yes\n2. perhaps\n3. no\n4. yes", "1. no")
    assert medals.sql(query, model=model).rows == [(2,)]
    assert model.prompts[1].endswith('1. "Kenya"')
    with pytest.raises(QueryError, match="4 of 4 values"):
        medals.sql(query, model=ScriptedModel("What?", repeat=True))


def test_values_go_in_batches_up_to_a_budget(long_table):
    query = "SELECT sum(llm_map('Twice?', lap)) FROM runs"
    model = ScriptedModel(Mapper(lambda lap: int(lap) * 2), repeat=True, concurrency=4)
    assert (long_table.sql(query, model=model).rows, len(model.requests)) == ([(14_520,)], 3)
    with pytest.raises(QueryRefused, match=r"120 distinct values .* 3 model call"):
        long_table.sql(query, model=ScriptedModel(), stages={"map": {"max_calls": 2}})


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("DELETE FROM medals WHERE llm_map('q', nation)", "Only"),
        ("SELECT llm_map('q', nation), current_setting('threads') FROM medals", "refused"),
        ("SELECT llm_map('q', nation), zzz FROM medals", "zzz"),
        ("SELECT llm_map(nation) FROM medals", "Write llm_map as"),
        ("SELECT llm_answer('q', nation) FROM medals", "Write llm_answer as"),
        ("SELECT llm_map('q', max(nation)) FROM medals", "sub-query first"),
        ("SELECT llm_map('q', nation) FROM (FROM medals ORDER BY random() LIMIT 2)", "random sample"),
        ("SELECT llm_answer('q', (FROM range(999)))", "at most 200 rows"),
    ],
)
def test_a_bad_query_fails_before_any_call(medals, query, message):
    with pytest.raises(QueryError, match=message):
        medals.sql(query, model=ScriptedModel())


def test_plain_sql_opens_no_model(medals):
    assert medals.sql("SELECT 'llm_map(1)'", model="nonsense").rows == [("llm_map(1)",)]


def test_schema_only_sends_no_cells(medals):
    program = "SELECT llm_map('q', nation) FROM medals"
    with pytest.raises(SettingsError, match="schema_only"):
        medals.sql(program, model=ScriptedModel(), schema_only=True)
    model = ScriptedModel(program)
    answer = tablellm.ask(medals, "Who?", model=model, strategy="binder", schema_only=True)
    assert "schema_only" in answer.notes[0] and "Kenya" not in model.prompts[0]


def test_programs_run_once_and_vote_by_result(medals):
    mapped = "SELECT count(*) FROM medals WHERE llm_map('South?', nation)"
    others = ["SELECT 9", f"{mapped} AND gold > 0", *["SELECT zzz FROM qqq", "SELECT 1 WHERE false"] * 3]
    model = ScriptedModel([mapped, mapped, *others], Mapper(SOUTH.get))
    answer = tablellm.ask(medals, "How many in South America?", model=model, strategy="binder")
    assert (answer.status, answer.value, len(answer.evidence.rows)) == ("answered", 2, 2)
    assert "llm_map" in answer.sql.lower() and "The model, not the table, supplied 4" in answer.notes[-1]
    assert sum(step.stage == "execute" for step in answer.trace) == 5


def test_a_value_that_the_model_does_not_know_is_a_doubt(medals):
    program = "SELECT count(*) FROM medals WHERE llm_map('South?', nation)"
    model = ScriptedModel(program, Mapper({**SOUTH, "Peru": "unknown"}.get))
    assert tablellm.ask(medals, "How many?", model=model, strategy="binder").status == "unsure"


def test_no_program_that_runs_falls_back(medals, fallbacks):
    answer = tablellm.ask(medals, "Who?", model=ScriptedModel(["Hello.", "SELECT zzz FROM qqq"]), strategy="binder")
    assert (answer.status, fallbacks(answer)) == ("unsure", ["program"])
