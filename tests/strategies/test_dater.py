import re

from scripted import ScriptedModel

import tablellm

COLUMNS, ROWS = "Columns: nation | gold", "Rows: 2, 3"


def ask(db, model, question="Who has 3 gold?", **settings):
    return tablellm.ask(db, question, model=model, strategy="dater", **settings)


def test_each_stage_feeds_the_next(medals, fallbacks):
    model = ScriptedModel(
        ["Columns: gold", "Columns: Nation, Gold", "Columns: nation | gold", "Columns: gold", "Columns: city"],
        ["Rows: 2", "Rows: 2, 3", "Rows: 2-3, 99"],
        "1. The nations with 3 gold are {...}.\n2. {...} joined first, on ___.",
        ["SELECT nation FROM medals WHERE gold = 3", "SELECT nothing FROM nowhere"],
        ["SELECT 'Chile'", "SELECT nation FROM medals ORDER BY joined LIMIT 1", "SELECT 'norway'"],
        "SELECT min(joined) FROM medals",
        "Both have 3.\nAnswer: Kenya | Peru",
    )
    answer = ask(medals, model)
    assert (answer.status, answer.value, fallbacks(answer)) == ("answered", ["Kenya", "Peru"], [])
    assert model.requests[5].messages[-1].content.endswith("Norway joined first, on {...}.")
    assert model.requests[-1].messages[-1].content.splitlines() == [
        "Table: medals",
        "columns: nation | gold",
        "row 2: Kenya | 3",
        "row 3: Peru | 3",
        "",
        "Computed fact: The nations with 3 gold are Kenya | Peru.",
        "Computed fact: Norway joined first, on 1998-03-09.",
        "Question: Who has 3 gold?",
    ]
    stages = list(dict.fromkeys(step.stage for step in answer.trace))
    assert stages == ["columns", "rows", "decompose", "backfill", "execute", "conclude"]


def test_unusable_replies_keep_the_whole_table(medals, fallbacks):
    model = ScriptedModel("Hm.", "Rows: 77", "I cannot.", "Answer: Kenya")
    answer = ask(medals, model)
    assert fallbacks(answer) == ["columns", "rows", "decompose"]
    assert "row 4: Chile | Santiago | 1 | 4 | 2016-01-15" in model.prompts[-1]
    assert answer.value == "Kenya"


def test_a_statement_without_a_value_is_dropped(medals, fallbacks):
    statements = "Broken is {...}.\nWhat is empty?"
    model = ScriptedModel(COLUMNS, ROWS, statements, "No idea.", "SELECT gold FROM medals WHERE gold > 9", "Answer: x")
    assert fallbacks(ask(medals, model)) == ["backfill"]
    assert "Computed fact" not in model.requests[-1].messages[-1].content


def choose_zola(request):
    return "Rows: " + "".join(re.findall(r"row (\d+): Zola", request.messages[-1].content) or ["none"])


def test_a_long_table_is_read_in_chunks(long_table):
    model = ScriptedModel("Columns: runner | lap", *[choose_zola] * 3, "none", "Answer: 110")
    answer = ask(long_table, model, "Who is odd?")
    seen = [n for request in model.requests[1:4] for n in re.findall(r"row (\d+):", request.messages[-1].content)]
    assert sorted(map(int, seen)) == list(range(1, 121))
    assert (answer.status, answer.evidence.rows) == ("answered", [("Zola", "110")])


def test_rows_past_the_last_chunk_make_it_unsure(long_table):
    model = ScriptedModel("Columns: runner | lap", choose_zola, "none", "Answer: 110")
    answer = ask(long_table, model, "Which lap did Zola run?", stages={"rows": {"chunks": 1}})
    assert (answer.status, answer.evidence.rows) == ("unsure", [("Zola", "110")])
    assert "70 row(s)" in answer.notes[0]


def test_the_paper_preset_draws_the_papers_samples(medals):
    model = ScriptedModel(COLUMNS, ROWS, "It is {...}.", "SELECT 1", "Answer: 1")
    ask(medals, model, stages="paper")
    drawn = [(request.n, request.temperature) for request in model.requests]
    assert drawn == [(20, 0.5), (20, 0.5), (20, 0.4), (10, 0.4), (20, 0.7)]
