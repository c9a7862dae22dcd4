import pytest
from scripted import ScriptedModel

import tablellm
from tablellm.grounding.teaching import read_glossary
from tablellm.tables.grid import Grid

CONTACTS = [
    ["Ines Marlow", "ines@example.org", "+44 20 7946 0001", "Portugal", "https://example.org/a.png"],
    ["Tomas Osei", "tomas@example.org", "+44 20 7946 0002", "Ghana", "https://example.org/b.png"],
    ["Wei Lund", "wei@example.org", "+44 20 7946 0003", "Sweden", "https://example.org/c.jpg"],
]
UNNAMED = Grid([f"column_{number}" for number in range(1, 6)], CONTACTS)


def test_code_types_what_has_a_form_and_the_model_only_the_rest(answering):
    model = answering(lambda value: "Person")
    found = tablellm.annotate(UNNAMED, model=model)
    assert [row.type for row in found.rows] == ["person", "email", "phone number", "country", "image"]
    assert [row.source for row in found.rows] == ["model", *["table"] * 4]
    assert (found.kind, found.key, found.rows[0].name) == ("relational", "column_1", "Person")


def test_the_users_labels_are_the_only_ones_given(answering):
    labels = ["contactTelephone", "Country/name", "customer"]
    found = tablellm.annotate(UNNAMED, labels, model=answering(lambda value: "customer" if "Wei" in value else "other"))
    assert [row.type for row in found.rows] == ["customer", None, "contactTelephone", "Country/name", None]


def test_only_a_small_model_gets_a_narrowed_choice(answering):
    for small in (True, False):
        model = answering(lambda value: "person", small=small, grammar=True)
        tablellm.annotate(UNNAMED, model=model)
        assert ("phone number" in model.requests[0].messages[-1].content) != small


@pytest.mark.parametrize(
    ("table", "kind"),
    [
        ({"field": ["Name", "Built", "Length", "Port"], "value": ["Tern", "1998", "40 m", "Oban"]}, "entity"),
        ({"region": ["North", "South"], "2022": [1, 2], "2023": [3, 5], "2024": [8, 13]}, "matrix"),
        ({"from": ["Oban", "Uig", "Coll"], "Oban": [0, 5, 7], "Uig": [5, 0, 4], "Coll": [7, 4, 0]}, "matrix"),
        ({"vessel": ["Tern", "Skua"], "seats": [180, 240], "crew": [9, 12], "knots": [14, 16]}, "relational"),
        ({"vessel": ["Tern", "Skua"], "port": ["Oban", "Uig"]}, "relational"),
    ],
)
def test_kinds(table, kind):
    assert tablellm.annotate(table, use_model=False).kind == kind


def test_relations_become_a_glossary_that_ask_reads(sales, tmp_path):
    found = tablellm.annotate(sales, use_model=False)
    assert {("revenue", "=", "quantity * unit_price"), ("product", "determines", "category")} <= {
        relation[:3] for relation in found.relations
    }
    path = found.save_glossary(tmp_path / "glossary.toml")
    assert "quantity * unit_price" in read_glossary(path).columns["revenue"]
    model = ScriptedModel("SELECT sum(revenue) FROM data", repeat=True)
    tablellm.ask(sales, "What is the total revenue?", model=model, glossary=path)
    assert "product determines category" in model.prompts[0]
