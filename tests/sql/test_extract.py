import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tablellm.engines.base import quote_text
from tablellm.sql.extract import extract_sql

QUERIES = [
    "SELECT name FROM people",
    "select count(*) from people where note = 'a; b. c' and age > 1.5",
    "WITH old AS (\n  SELECT * FROM people WHERE age > 60\n)\n\nSELECT name\nFROM old\nORDER BY name",
    'SELECT "Unit Price"\nFROM sales\nUNION\nSELECT price\nFROM products',
    "(SELECT a FROM t LIMIT 1) UNION (SELECT b FROM u)",
    "SELECT 名前 FROM 社員",
]
SHAPES = [
    "{}",
    "{};",
    "```sql\n{};\n```",
    "```\r\n{}\r\n```",
    "```{}```",
    "```sql\n{}",
    "{}\n```\nThis lists them.",
    "SQL: {}",
    "<sql>{}</sql>",
    "Here's the query:\n\n{}\n\nIt doesn't use a join; it will select the rows from the table.",
    "We select names from people, with care. The query is {}. Done",
    "{}\nExplanation:\nThe SELECT clause picks what to show FROM the table",
    "{}\nExplanation",
    "Run `{}` to see them.",
    "<think>SELECT wrong FROM draft;\n```sql\nSELECT 1\n```</think>\n{}",
    "Perhaps SELECT wrong FROM draft.</think>{}",
    "First try:\n```sql\nSELECT wrong FROM draft\n```\nBetter:\n```sql\n{}\n```\nIt gives:\n```\nAnn\n```",
    "```sql\n-- who's there; really\n{};\n```\n```python\nprint('select')\n```",
]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("query", QUERIES)
def test_the_query_is_found_whole(shape, query):
    assert extract_sql(shape.format(query)) == query


@pytest.mark.parametrize("query", QUERIES)
def test_json_replies(query):
    reply = json.dumps({"thought": "I will select rows from it", "result": {"sql": f"{query};"}})
    assert extract_sql(reply) == query
    assert extract_sql(f"Here:\n```json\n{reply}\n```") == query


@pytest.mark.parametrize(
    "reply",
    ["", "42", "I cannot select the answer from this table.", "From what I see, no.", "<think>SELECT a FROM t"],
)
def test_no_query(reply):
    assert extract_sql(reply) is None


@pytest.mark.parametrize(
    "query",
    [
        "SELECT name FROM people\nWHERE age >",
        "SELECT name\nFROM people\nWHERE Unit Price ($) > 3",
        "SELECT Unit Price ($),\n  name\nFROM people",
        "SELECT name FROM people WHERE name = 'O'Brien'",
        "DELETE FROM people WHERE id IN (SELECT id FROM gone)",
        "FROM people SELECT name",
    ],
)
def test_an_odd_query_is_not_cut_down_to_another(query):
    assert extract_sql(query) == query
    assert extract_sql(f"```sql\n{query}\n```") == query


@given(st.text(alphabet="ab ;.'\"\n-`{}/*", max_size=20).filter(lambda text: "```" not in text))
def test_any_text_may_stand_in_a_string(text):
    query = f"SELECT a FROM t WHERE b = {quote_text(text)} LIMIT 1"
    assert extract_sql(f"```sql\n{query};\n```") == query
