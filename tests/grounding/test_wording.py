"""Wording that becomes a hint, and wording that must not."""

import pytest

import tablellm
from tablellm.grounding.roles import with_roles
from tablellm.grounding.schema import ground


@pytest.fixture(scope="module")
def db():
    towns = [f"Town {number}" for number in range(60)] + ["Market Place", "Elm", "Elm/Ash"]
    rows = [
        {
            "town": town,
            "country": ["Italy", "Netherlands", "Japan"][index % 3],
            "sector": ["Technology", "Farming"][index % 2],
            "class": index % 3 + 1,
            "year": 2000 + index % 9,
            "month": index % 12 + 1,
            "humidity": index % 10 / 10,
            "result": ["W 3-1", "L 0-2"][index % 2],
        }
        for index, town in enumerate(towns)
    ]
    return tablellm.load({"towns": rows})


@pytest.mark.parametrize(
    ("question", "hints"),
    [
        ("Which place is the wettest?", []),
        ("What is the humidity of Elm?", ["town = 'Elm'"]),
        ("How many Dutch or Japanese ones?", ["country = 'Netherlands'", "country = 'Japan'"]),
        ("how many are in tech", ["sector = 'Technology'"]),
        ("How many are third class?", ["class = 3"]),
        ("How many from 2005 onwards?", ["year >= 2005"]),
        ("How many pre-2003?", ["year < 2003"]),
        ("How many in March 2004?", ["month = 3", "year = 2004"]),
        ("How many had humidity above 80%?", ["humidity > 0.8"]),
        ("How many losses were there?", ["result_outcome = 'L'"]),
        ("List each town that ends with 'ash'", ["town LIKE '%ash'"]),
    ],
)
def test_hints(db, question, hints):
    assert with_roles(ground(db.tables, question, with_values=True)).hints == hints
