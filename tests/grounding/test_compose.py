"""Queries that code puts together across tables."""

import sqlite3

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tablellm
from tablellm.grounding.compose import compose
from tablellm.grounding.roles import with_roles
from tablellm.grounding.schema import ground
from tablellm.sql.parsing import parse
from tablellm.sql.repair import repair

HARBOURS = """
CREATE TABLE harbour (harbour_id INTEGER PRIMARY KEY, name TEXT, county TEXT, depth REAL);
CREATE TABLE vessel (
    vessel_id INTEGER PRIMARY KEY, name TEXT, kind TEXT, seats INTEGER,
    harbour_id INTEGER REFERENCES harbour(harbour_id)
);
CREATE TABLE skipper (
    skipper_id INTEGER PRIMARY KEY, first_name TEXT, last_name TEXT, vessel_id INTEGER REFERENCES vessel(vessel_id)
);
INSERT INTO harbour VALUES (1, 'Oban', 'Argyll', 9.5), (2, 'Uig', 'Highland', 6), (3, 'Tarbert', 'Argyll', 4);
INSERT INTO vessel VALUES (10, 'Tern', 'ferry', 180, 1), (11, 'Skua', 'trawler', 6, 1), (12, 'Puffin', 'ferry', 310, 2),
    (13, 'Gannet', 'ferry', 95, 1);
INSERT INTO skipper VALUES (20, 'Ada', 'Munro', 10), (21, 'Ian', 'Reid', 12);
"""


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    path = tmp_path_factory.mktemp("harbours") / "harbours.sqlite"
    connection = sqlite3.connect(path)
    connection.executescript(HARBOURS)
    connection.close()
    return tablellm.load(path)


def composed(db, question):
    return compose(with_roles(ground(db.tables, question, with_values=True)))


@pytest.mark.parametrize(
    ("question", "rows"),
    [
        ("What are the names and ids of the vessels in Uig?", [("Puffin", 12)]),
        ("Return the names and depths of harbours that have no vessels.", [("Tarbert", 4)]),
        ("Which harbour has the most vessels? Give its name and the number of vessels.", [("Oban", 3)]),
        ("List the names of harbours with at least 2 vessels.", [("Oban",)]),
        ("How many harbours have more than 2 vessels?", [(1,)]),
        ("Show the full name of the skipper of the vessel Puffin.", [("Ian", "Reid")]),
        ("What are the first and last names of skippers whose last name starts with M?", [("Ada", "Munro")]),
        ("Find the names of harbours that have both a ferry and a trawler.", [("Oban",)]),
        ("Show the names of vessels with more seats than the average.", [("Puffin",), ("Tern",)]),
        ("For each kind, show the number of vessels and the maximum seats.", [("ferry", 3, 310), ("trawler", 1, 6)]),
        ("Give the names of harbours in the county Highland or with depth below 5.", [("Tarbert",), ("Uig",)]),
        ("What are the names of the two vessels with the fewest seats?", [("Gannet",), ("Skua",)]),
    ],
)
def test_a_composed_query_answers(db, question, rows):
    assert sorted(db.sql(repair(composed(db, question), db.tables).sql).rows) == rows


def test_a_share_is_left_to_the_shapes(db):
    assert composed(db, "What percentage of vessels are ferries?") is None


WORDS = """which how many number of more than the average at least 2 and or not no both each most oldest sorted by names
    ids full first last harbours vessels skippers seats depth county Oban ferry trawler containing 'a' {} , ?"""


@given(st.lists(st.sampled_from(WORDS.split()), min_size=1, max_size=12).map(" ".join))
def test_any_question_gives_nothing_or_a_query_that_parses(db, question):
    sql = composed(db, question)
    assert sql is None or parse(sql)


def test_a_long_list_is_read_whole(db):
    items = ", ".join(["first name", "last name", "seats", "kind", "depth", "county"] * 3)
    assert "harbour.county" in composed(db, f"Show the {items} in use among skippers")
