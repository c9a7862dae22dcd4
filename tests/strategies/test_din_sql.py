import pytest
from scripted import ScriptedModel

import tablellm

LINKS = "Columns: buyer.name, Purchase.Price, purchase.invented\nValues: 4"
JOIN = "SELECT name FROM buyer JOIN purchase USING (buyer_id) WHERE price = 4"


def ask(db, model, **settings):
    return tablellm.ask(db, "Who paid 4?", model=model, strategy="din-sql", **settings)


def test_each_stage_feeds_the_next(shop, fallbacks):
    draft = JOIN.replace("= 4", "= 5")
    model = ScriptedModel(LINKS, "Class: nested\nSub-question: What cost 4?", f"Plan: find it\nSQL: {draft}", JOIN)
    answer = ask(shop, model)
    assert (answer.status, answer.value, fallbacks(answer)) == ("answered", "Bo", [])
    _, classify, generate, correct = (request.messages[-1].content for request in model.requests)
    assert classify.endswith("Links: buyer.name, purchase.price, 4")
    assert generate.endswith("Sub-question: What cost 4?")
    assert correct.endswith(f"Query: {draft}")
    assert {(request.n, request.temperature) for request in model.requests} == {(1, 0.0)}


@pytest.mark.parametrize(
    ("label", "has_plan", "has_parts"), [("EASY", False, False), ("non nested", True, False), ("nested", True, True)]
)
def test_each_class_has_its_own_examples(shop, label, has_plan, has_parts):
    model = ScriptedModel(LINKS, f"**Class:** {label}", JOIN, JOIN)
    ask(shop, model)
    assert ("Plan:" in model.prompts[2], "Sub-question:" in model.prompts[2]) == (has_plan, has_parts)


def test_unusable_replies_fall_back(shop, fallbacks):
    answer = ask(shop, ScriptedModel("?", "?", JOIN, "Looks fine to me."))
    assert (answer.value, fallbacks(answer)) == ("Bo", ["link", "classify", "self-correct"])
    answer = ask(shop, ScriptedModel(LINKS, "easy", "Sorry."))
    assert (answer.status, fallbacks(answer)) == ("unsure", ["generate"])


def test_a_query_that_ignores_the_question_is_kept_but_unsure(shop):
    answer = ask(shop, ScriptedModel(LINKS, "easy", *["SELECT name FROM buyer"] * 2))
    assert (answer.status, answer.value) == ("unsure", ["Ada", "Bo", "Cy"])


def test_generic_correction_assumes_a_bug(shop):
    model = ScriptedModel(LINKS, "easy", "SELECT zzz FROM qqq", JOIN)
    assert ask(shop, model, stages={"self-correct": {"mode": "generic"}}).value == "Bo"
    assert "has a bug" in model.prompts[-1]


def test_schema_only_keeps_cells_out_of_every_prompt(medals):
    model = ScriptedModel(
        "Columns: nation", "easy", "SELECT city::INTEGER FROM medals WHERE nation = 'kenia'", "SELECT 1"
    )
    ask(medals, model, schema_only=True)
    assert not [cell for cell in ("Kenya", "Nairobi", "Oslo", "2004") if cell in "".join(model.prompts)]
