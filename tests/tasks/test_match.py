import pytest
from scripted import ScriptedModel

import tablellm
from tablellm.errors import InputError

SHOPS = [
    {"name": "Harbour Books", "address": "12 Quay Street"},
    {"name": "Osei and Sons", "address": "40 Mill Lane"},
    {"name": "Fern Clinic", "address": "8 Park Row"},
    {"name": "Fern Clinic", "address": "301 Second Avenue"},
    {"name": "Tern Ferries", "address": "1 Pier Road"},
]


def rows_of(result):
    return [link and link.row for link in result.links]


def test_spelling_settles_the_plain_cases_without_the_model():
    names = ["HARBOUR BOOKS", "Osei & Sons", "Harbor Books", "Zebra Crossing Paints", None]
    result = tablellm.match({"shop": names, "n": [1, 2, 3, 4, 5]}, SHOPS, "shop", "name", model=ScriptedModel())
    assert rows_of(result) == [1, 2, 1, None, None]
    assert result.rows[1][2:6] == ("Osei and Sons", "40 Mill Lane", 2, "table")


def test_a_second_column_tells_namesakes_apart():
    visits = [{"name": "Fern Clinic", "address": "301 2nd Ave."}, {"name": "Fern Clinic", "address": "8 Park Row"}]
    assert rows_of(tablellm.match(visits, SHOPS, ["name", "address"], model=ScriptedModel())) == [4, 3]


def test_namesakes_that_nothing_tells_apart_are_not_guessed():
    result = tablellm.match([{"name": "fern clinic"}, {"name": "Fern Clinic"}], SHOPS, "name", use_model=False)
    assert rows_of(result) == [None, None]
    assert "several reference rows" in " ".join(result.notes)


@pytest.mark.parametrize(("reply", "row"), [("A", 5), ("none", None), ("D", None), (["A", "none"], None)])
def test_the_model_chooses_from_the_shortlist_or_none(answering, reply, row):
    model = answering(lambda value: reply)
    result = tablellm.match(
        [{"name": "Tern Boat Lines", "address": "1 Pier Rd"}] * 3, SHOPS, ["name", "address"], model=model
    )
    assert rows_of(result) == [row] * 3
    assert len(model.asked) == 1


def test_codes_that_differ_by_a_digit_do_not_match():
    parts = [{"part": f"Valve VX-{number}"} for number in (100, 200, 300)]
    assert rows_of(
        tablellm.match([{"part": "valve vx 200"}, {"part": "Valve VX-201"}], parts, "part", use_model=False)
    ) == [2, None]


def test_both_sides_need_as_many_columns():
    with pytest.raises(InputError, match="as many"):
        tablellm.match(SHOPS, SHOPS, ["name", "address"], "name")
