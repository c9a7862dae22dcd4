import datetime
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scripted import ScriptedModel

import tablellm
from tablellm.errors import SettingsError
from tablellm.strategies.stages.compare import TESTS, compare

KENYA, PERU = (f"SELECT silver FROM medals WHERE nation = '{nation}'" for nation in ("Kenya", "Peru"))
MAY = datetime.date(2004, 5, 6)


def check(sql, claimed):
    return f"Masked: it is {{...}}.\nSQL: {sql}\nClaimed: {claimed}"


def test_a_refuted_claim_shows_the_values_and_the_rows(medals):
    model = ScriptedModel(check("SELECT count(*) FROM medals WHERE gold > 1", "= 4"))
    answer = tablellm.verify(medals, "4 nations won more than 1 gold", model=model)
    assert (answer.verdict, answer.likely_true, answer.status) == ("refuted", False, "answered")
    assert answer.notes == ["claimed 4, found 3"] and len(answer.evidence.rows) == 3


@pytest.mark.parametrize(
    ("claim", "reply", "verdict", "guess"),
    [
        ("Kenya won five silver", check(KENYA, "five"), "supported", True),
        ("Kenya won five silver", f"**SQL:**\n```sql\n{KENYA};\n```\n**Claimed:** == 5\nDone.", "supported", True),
        ("Kenya won more silver than Peru", check(KENYA, f"> {PERU}"), "supported", True),
        ("Peru won more silver than Kenya", check(PERU, f"> ({KENYA})"), "refuted", False),
        ("Kenya won 5 and Peru 2", check(KENYA, "= 5") + "\n" + check(PERU, "= 2"), "refuted", False),
        ("Peru won 3 gold", check("SELECT nation FROM medals WHERE gold = 3", "= Peru"), "supported", True),
        ("Only Peru won 3 gold", check("SELECT nation FROM medals WHERE gold = 3", "= Peru"), "not_enough_info", False),
        ("They won 7 gold", check("SELECT gold FROM medals", "= 7"), "not_enough_info", True),
        ("Kenya won six silver", check(KENYA, "= 5"), "not_enough_info", True),
        ("Kenya won 5 silver in 1960", check(KENYA, "= 5"), "not_enough_info", True),
        ("Kenya won 5 silver and is hot", check(KENYA, "= 5") + "\nMissing: weather", "not_enough_info", True),
        ("Fiji won 5 silver", check(KENYA.replace("Kenya", "Fiji"), "= 5"), "not_enough_info", False),
        ("Chile won 5 silver", check(KENYA, "= 5"), "not_enough_info", True),
        ("Kenya is hot", "Missing: weather", "not_enough_info", False),
        ("Kenya won 5", [check(KENYA, "= 5"), check(KENYA, "> 5")], "not_enough_info", True),
        ("Kenya won 5", [check(KENYA, "> 5"), check(KENYA, "= 5"), check(KENYA, "5")], "supported", True),
    ],
)
def test_verdicts(medals, claim, reply, verdict, guess):
    answer = tablellm.verify(medals, claim, model=ScriptedModel(reply))
    assert (answer.verdict, answer.likely_true) == (verdict, guess)
    assert (answer.status == "answered") == (verdict != "not_enough_info")


def test_without_a_usable_check_a_reading_gives_only_a_guess(medals, fallbacks):
    answer = tablellm.verify(medals, "Kenya won 5", model=ScriptedModel(check("SELECT z FROM q", "5"), "Answer: true"))
    assert (answer.verdict, answer.likely_true, fallbacks(answer)) == ("not_enough_info", True, ["mask"])
    model = ScriptedModel("True, I think.")
    assert tablellm.verify(medals, "Someone won", model=model, schema_only=True).verdict == "not_enough_info"
    assert "Kenya" not in model.prompts[0]


@pytest.mark.parametrize(
    ("found", "test", "claim", "holds", "is_sure"),
    [
        (3.46, "=", "3.5", True, True),
        (3.44, "=", "3.5", False, True),
        (3.6, "=", "4", True, False),
        (1001, "=", "1,000", False, True),
        (1030, "=", "about 1,000", True, True),
        (1_212_345, "=", "$1.2 million", True, True),
        (-3, "=", "-3", True, True),
        (0.1 + 0.2, ">", "0.3", False, True),
        (0.25, "=", "25%", True, False),
        (Decimal("2.04"), "=", "doubled", True, True),
        (4, "=", "Kenya", False, False),
        (MAY, "=", "May 6, 2004", True, True),
        (MAY, "=", "7 May 2004", False, True),
        (MAY, ">", "2004", False, True),
        (MAY, "<", "2004-05-07", True, True),
        (MAY, "=", "05/06/2004", False, False),
        ("São Paulo", "=", "sao paulo", True, True),
        ("North East", "=", "North", True, False),
        ("A+", "=", "A-", True, False),
        ("3 - 1", "=", "3 - 2", False, True),
        ("Peru", "!=", "Chile", True, True),
    ],
)
def test_comparing(found, test, claim, holds, is_sure):
    outcome = compare(found, test, claim, claim)
    assert (outcome.holds, outcome.doubt is None) == (holds, is_sure)


@given(st.integers(-(10**12), 10**12), st.sampled_from(sorted(TESTS)), st.integers(-(10**12), 10**12))
def test_whole_numbers_compare_exactly(found, test, claimed):
    assert compare(found, test, f"{claimed:,}", "").holds == TESTS[test](found, claimed)


@given(st.floats() | st.dates() | st.text() | st.booleans(), st.sampled_from(sorted(TESTS)), st.text())
def test_anything_can_be_compared(found, test, claimed):
    assert compare(found, test, claimed, claimed).holds in (True, False)


@pytest.mark.parametrize(
    ("strategy", "script", "verdict"),
    [
        ("direct", ["It has 5.\nAnswer: True."], "supported"),
        ("direct", ["Answer: unknown"], "not_enough_info"),
        ("dater", ["Columns: silver", "Rows: all", "Kenya won {...}.", KENYA, "Answer: false"], "refuted"),
        ("binder", [f"SELECT ({KENYA}) = 5"], "supported"),
        ("binder", [f"SELECT ({KENYA}) = 4"], "refuted"),
        ("binder", [KENYA], "not_enough_info"),
    ],
)
def test_the_published_pipelines_verify_too(medals, strategy, script, verdict):
    assert tablellm.verify(medals, "Kenya won 5", model=ScriptedModel(*script), strategy=strategy).verdict == verdict


def test_a_cut_table_gives_only_a_guess(long_table):
    answer = tablellm.verify(long_table, "Zola ran", model=ScriptedModel("Answer: true"), strategy="direct")
    assert (answer.verdict, answer.likely_true) == ("not_enough_info", True)


def test_a_strategy_that_does_not_suit_is_named(medals):
    with pytest.raises(SettingsError, match="auto, direct, dater, binder"):
        tablellm.verify(medals, "x", model=ScriptedModel(), strategy="din-sql")


@pytest.mark.parametrize(("reply", "verdict"), [("= 2", "supported"), ("!= 2", "not_enough_info")])
def test_a_small_model_needs_codes_own_test_to_agree(reply, verdict):
    rows = [{"port": port, "seats": 50} for port in ("Oban", "Oban", "Uig")]
    model = ScriptedModel(f"SQL: SELECT COUNT(*) FROM t WHERE port = 'Oban'\nClaimed: {reply}", repeat=True, small=True)
    answer = tablellm.verify({"t": rows}, "2 boats sail from Oban.", model=model)
    assert (answer.verdict, answer.likely_true) == (verdict, True)
