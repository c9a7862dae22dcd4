import datetime

import duckdb
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tablellm
from tablellm.grounding import value_index
from tablellm.grounding.periods import find_periods
from tablellm.grounding.schema import LEAST_DETAIL, ground
from tablellm.tables import profile


@pytest.fixture(scope="module")
def staff():
    people = [
        ("Renée O'Neill", "Field Engineer", "DE", "F", "Yes", "2023-03-05", 52000),
        ("Tomasz Wojcik", "Sales Engineer", "PL", "M", "No", "2024-11-20", 48000),
        ("Priya Raman", "Accountant", "IN", "F", "No", "2022-07-01", 39000),
        ("王小明", "Head of {Sales}", "CN", "M", "Yes", "2024-02-29", 75000),
    ]
    names = ["Full Name", "Job Title", "Country", "Sex", "Remote", "Hired", "Salary"]
    rows = [dict(zip(names, person, strict=True)) for person in people]
    return tablellm.load({"staff": [row | {"Hired": datetime.date.fromisoformat(row["Hired"])} for row in rows]})


def hints(db, question, with_values=True):
    return ground(db.tables, question, with_values=with_values).hints


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("what does renee o'neill earn", ["full_name = 'Renée O''Neill'"]),
        ("When was Tomasz Wojick hired?", ["full_name = 'Tomasz Wojcik'"]),
        ("What is Priya's salary?", ["full_name = 'Priya Raman'"]),
        ("How many accountants are there?", ["job_title = 'Accountant'"]),
        ("How many engineers are there?", ["job_title LIKE '%engineer%'"]),
        ("Who is head of sales?", ["job_title = 'Head of {Sales}'"]),
        ("How many women work in Germany?", ["sex = 'F'", "country = 'DE'"]),
        ("王小明的工资是多少", ["full_name = '王小明'"]),
        ("Who is there other than the accountant?", ["job_title != 'Accountant'"]),
        ("How many are remote?", ["remote = 'Yes'"]),
        ("Who earns over $1.5 million?", ["1.5 million = 1500000"]),
        ("What is the total salary in each country?", []),
        ("Who joined in 2024?", ["year(hired) = 2024"]),
        ("Who joined before 2024?", ["year(hired) < 2024"]),
        ("Who joined in Febuary 2024?", ["year(hired) = 2024 AND month(hired) = 2"]),
        ("Who joined in May?", ["month(hired) = 5"]),
        ("Who may be the best paid?", []),
        ("Who joined on March 5th, 2023?", ["hired = '2023-03-05'"]),
        ("Who joined after March 2023?", ["hired > '2023-03-31'"]),
        ("Who joined in Q1 2024?", ["hired BETWEEN '2024-01-01' AND '2024-03-31'"]),
        ("Who joined between 3 and 9 March 2023?", ["hired BETWEEN '2023-03-03' AND '2023-03-09'"]),
        ("Who joined from November to February 2024?", ["hired BETWEEN '2023-11-01' AND '2024-02-29'"]),
        ("How did hiring change from 2023 to 2024?", ["year(hired) = 2023", "year(hired) = 2024"]),
        ("Who joined on 31 February 2023?", []),
    ],
)
def test_words_are_tied_to_cells_and_dates(staff, question, expected):
    assert hints(staff, question) == expected


def test_a_column_too_varied_to_index_is_still_searched(monkeypatch):
    monkeypatch.setattr(value_index, "MOST_VALUES", 10)
    db = tablellm.load({"parts": [{"code": f"AB-{number}X", "stock": number} for number in range(50)]})
    assert hints(db, "What is the stock of ab-42x?") == ["code = 'AB-42X'"]


def test_a_column_whose_first_rows_all_differ_is_still_indexed(monkeypatch, tmp_path):
    monkeypatch.setattr(value_index, "MOST_VALUES", 5_000)
    monkeypatch.setattr(profile, "SAMPLE_CELLS", 1_000)
    rows = "SELECT if(range % 1500 = 7, 'Marlow', 'p' || range % 1500) AS port FROM range(30000)"
    duckdb.sql(rows).write_parquet(str(tmp_path / "calls.parquet"))
    db = tablellm.load(tmp_path / "calls.parquet")
    assert db.tables["calls"].profile["port"].distinct > 5_000
    assert hints(db, "How many calls at Marlwo?") == ["port = 'Marlow'"]


def test_without_values_no_cell_is_shown(staff):
    grounding = ground(staff.tables, "Is renee remote, in germany?", with_values=False)
    assert grounding.hints == []
    assert "'" not in grounding.render(0)
    assert "52000" not in grounding.render(0)


def test_a_wide_table_keeps_the_columns_asked_about():
    row = {f"reading {number}": number for number in range(400)} | {"wind speed": 3, "note": "x" * 5000}
    grounding = ground(tablellm.load([row]).tables, "What is the highest wind speed?", with_values=True)
    assert "wind_speed" in grounding.render(LEAST_DETAIL)
    assert len(grounding.render(LEAST_DETAIL)) < 300
    assert "x" * 100 not in grounding.render(0)


def test_the_table_asked_about_comes_first(examples):
    tables = tablellm.load(examples / "sales.csv", examples / "customers.csv").tables
    assert ground(tables, "How many employees are in Leeds?", with_values=True).tables[0].name == "customers"
    assert ground(tables, "Total revenue from bookshelves?", with_values=True).tables[0].name == "sales"


@given(
    st.dates(datetime.date(1900, 1, 1), datetime.date(2099, 12, 31)),
    st.sampled_from(["%d %B %Y", "%b %d, %Y", "%Y-%m-%d"]),
)
def test_any_day_is_read_back(day, spelling):
    [period] = find_periods(f"What happened on {day.strftime(spelling)}?", datetime.date(2020, 1, 1))
    assert period.days() == (day, day)


PIECES = [
    "may",
    "2024",
    "31",
    "to",
    "between",
    "and",
    "Q3",
    "priya",
    "remote",
    "'",
    "{}",
    "%",
    "1,000",
    "last month",
    "sunday",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=6), max_size=8).map(" ".join))
def test_any_question_gives_conditions_that_run(staff, question):
    mentions = ground(staff.tables, question, with_values=True).mentions
    assert all(before.end <= after.start for before, after in zip(mentions, mentions[1:], strict=False))  # noqa: RUF007
    aliased = 'SELECT *, "Full Name" AS full_name, "Job Title" AS job_title FROM staff'
    for mention in mentions:
        if mention.condition:
            assert staff.sql(f"SELECT count(*) FROM ({aliased}) WHERE {mention.sql()}").rows[0][0] <= 4


def test_of_columns_that_fit_equally_the_first_is_chosen():
    row = {f"{kind}, {year} (€m)": 1.5 for year in range(2019, 2024) for kind in ("Net profit", "Revenue")}
    [mention] = ground(tablellm.load([row]).tables, "Was it profitable?", with_values=True).mentions
    assert mention.fields[0].name == "Net profit, 2019 (€m)"
