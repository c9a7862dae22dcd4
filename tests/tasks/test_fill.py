import copy
import random
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scripted import ScriptedModel

import tablellm
from tablellm.errors import InputError, ModelError, SettingsError
from tablellm.models.cache import CachedModel

CAPITALS = {f"land{letter}": f"town{letter}{letter}" for letter in "abcdefghijklmnop"}


def capitals(*blank):
    return [{"land": land, "capital": None if land in blank else town} for land, town in CAPITALS.items()]


def knowing(value):
    return CAPITALS[value.removeprefix("land: ")]


def test_dependencies_and_formulas_need_no_model(sales):
    whole = copy.deepcopy(sales)
    sales[3]["category"] = sales[10]["revenue"] = sales[20]["quantity"] = ""
    before = copy.deepcopy(sales)
    result = tablellm.fill(sales, model=ScriptedModel())
    assert {(guess.row, guess.column, guess.value, guess.source) for guess in result.filled} == {
        (4, "category", whole[3]["category"], "table"),
        (11, "revenue", Decimal(whole[10]["revenue"]), "table"),
        (21, "quantity", int(whole[20]["quantity"]), "table"),
    }
    assert sales == before
    row = dict(zip(result.columns, result.rows[3], strict=True))
    assert (row["category_source"], row["revenue_source"]) == ("table", None)
    assert row["category_confidence"] > 0.9


def test_part_of_a_cell_can_settle_another():
    towns = {"201": "Oban", "305": "Uig", "412": "Tarbert"}
    rows = [
        {"phone": f"{code}-{100 + 7 * n}-{4000 + n}", "town": town} for code, town in towns.items() for n in range(9)
    ]
    rows[0]["town"] = rows[20]["town"] = None
    assert [guess.value for guess in tablellm.fill(rows, use_model=False).filled] == ["Oban", "Tarbert"]


@given(st.integers(0, 1000))
def test_noise_is_never_taken_for_a_dependency(seed):
    chance = random.Random(seed)
    rows = [{name: chance.choice(["ash", "elm", "oak", "yew", "fir"]) for name in "abc"} for _ in range(120)]
    for row in rows[:10]:
        row["c"] = None
    assert tablellm.fill(rows, use_model=False).filled == []


def test_a_column_of_ticks_is_left_alone():
    rows = [{"name": f"n{n}", "team": "ab"[n % 2], "captain": "x" if n % 5 == 0 else None} for n in range(30)]
    result = tablellm.fill(rows, model=ScriptedModel())
    assert not result.filled
    assert "fewer than two values" in " ".join(result.notes)


@pytest.mark.parametrize("small", [False, True])
def test_the_models_values_are_marked_and_it_is_tried_without_seeing_the_answers(answering, small):
    model = answering(knowing, small=small, grammar=small)
    [guess] = tablellm.fill(capitals("landc"), model=model).filled
    assert (guess.row, guess.value, guess.source, guess.confidence) == (3, "towncc", "model", 0.92)
    for request in model.requests:
        examples = " ".join(message.content for message in request.messages[:-1])
        assert "town" in examples
        assert not [land for land in CAPITALS if land in request.messages[-1].content and CAPITALS[land] in examples]


def test_a_model_that_fails_on_known_cells_is_not_asked_about_the_rest(answering):
    model = answering(lambda value: "Paris")
    result = tablellm.fill(capitals("landc"), model=model)
    assert (result.filled, result.rows[2]) == ([], ("landc", None))
    assert "land: landc" not in model.asked


def test_samples_that_disagree_leave_the_cell_empty(answering):
    model = answering(lambda value: ["one", "two", "three"] if value.endswith("landc") else knowing(value))
    result = tablellm.fill(capitals("landc"), model=model)
    assert (result.filled, [guess.value for guess in result.doubtful]) == ([], ["one"])


def test_an_added_column_sends_each_distinct_value_of_the_named_column_once(sales, answering):
    model = answering(lambda value: "unknown" if "West" in value else str(len(value)))
    result = tablellm.fill(sales, add={"letters": "the length of the region"}, model=model)
    assert sorted(model.asked) == [f"region: {name}" for name in ("East", "North", "South", "West")]
    assert result.columns[-3:] == ["letters", "letters_source", "letters_confidence"]
    assert {row[-3:] for row in result.rows} == {(12, "model", 0.75), (13, "model", 0.75), (None, None, None)}


def test_the_estimate_comes_first_and_the_budget_holds(sales, answering):
    model, seen = answering(lambda value: "x"), []
    with pytest.raises(SettingsError, match="up to 3 model call"):
        tablellm.fill(sales, add={"note": "anything"}, model=model, max_calls=2)
    assert not model.requests
    tablellm.fill(sales, add={"note": "anything"}, model=model, progress=lambda *counts: seen.append(counts))
    assert seen == [(0, 3), (1, 3), (2, 3), (3, 3)]


def test_a_stopped_job_resumes_from_the_cache(sales, answering):
    model = answering(lambda value: "x")
    model.script = [model.script[0], ModelError("dropped"), model.script[0]]
    with pytest.raises(ModelError):
        tablellm.fill(sales, add={"note": "anything"}, model=CachedModel(model))
    result = tablellm.fill(sales, add={"note": "anything"}, model=CachedModel(model))
    assert (len(result.filled), result.usage.replayed_calls, len(model.requests)) == (120, 1, 4)


def test_schema_only_sends_nothing():
    assert tablellm.fill(capitals("landc"), model=ScriptedModel(), schema_only=True).filled == []
    with pytest.raises(SettingsError, match="shows cell values"):
        tablellm.fill(capitals(), add={"a": "b"}, model=ScriptedModel(), schema_only=True)


def test_mistakes_are_named(sales, examples, monkeypatch):
    with pytest.raises(InputError, match="no column 'town'"):
        tablellm.fill(sales, "town")
    with pytest.raises(InputError, match="already has a column"):
        tablellm.fill(sales, add={"Region": "again"})
    with pytest.raises(InputError, match="takes one table"):
        tablellm.fill([examples / "sales.csv", examples / "customers.csv"])
    monkeypatch.setattr("tablellm.tasks.cells.MAX_CELLS", 100)
    with pytest.raises(InputError, match="at most 100"):
        tablellm.fill(sales)


def test_suggestions_are_new_and_ranked_by_agreement(answering):
    model = answering(lambda value: ["LANDA", "landz", "landy", "landz"])
    assert tablellm.suggest(capitals(), "rows", model=model).rows == [("landz", "model", 0.5), ("landy", "model", 0.25)]
    model = answering(lambda value: ["Capital", "area"])
    assert tablellm.suggest(capitals(), "columns", model=model).rows == [("area", "model", 0.5)]
