"""Past a size, DuckDB reads the file itself. The result must be the same, whatever lies far below the first rows."""

import pytest

from tablellm.tables import profile
from tablellm.tables.readers import delimited

COUNT = 5000
BODY = "".join(f"{n},name {n % 7},{n}.25\n" for n in range(COUNT))
TEXT = "id,name,amount\n" + BODY


@pytest.fixture(autouse=True)
def every_file_is_large(monkeypatch):
    monkeypatch.setattr(delimited, "SMALL_BYTES", 0)


@pytest.mark.parametrize("above", ["", "Title\n\n"])
def test_a_clean_file_is_read_in_one_pass(read, monkeypatch, above):
    monkeypatch.setattr("tablellm.tables.loader.draft_sheet", None)
    assert read(above + TEXT).values(0) == list(range(COUNT))


@pytest.mark.parametrize(
    ("ending", "last"),
    [
        ("7,Zoë,NA\n", (7, "Zoë", None)),
        ("7, Ann ,1.125\r\n", (7, "Ann", 1.125)),
        ("7,Ann\n", (7, "Ann", None)),
        ("7,Ann,1,extra\n", (7, "Ann", 1, "extra")),
        ('7,"Ann,1\n', (7, '"Ann', 1)),
    ],
)
def test_an_odd_last_row_is_kept(read, ending, last):
    loaded = read((TEXT + ending).encode("cp1252"))
    assert (loaded.table.row_count, loaded.rows[-1]) == (COUNT + 1, last)


@pytest.mark.parametrize("row", ['7,"Ann,1\n', '7,Ann,"1\n', '"7,Ann,1\n', '7,"A" B,1\n', "7,Ann,1,2,3\n"])
def test_a_broken_row_costs_no_other_row(read, row):
    assert read(TEXT + row + "8,Bob,2\n" * 5).table.row_count == COUNT + 6


@pytest.mark.parametrize("ending", [",Total,12498750\n", ",,12498750\n", "\nSource: the shop\n", ",,\n"])
def test_what_follows_the_data_is_not_data(read, ending):
    assert read(TEXT + ending).values(0) == list(range(COUNT))


def test_a_profile_from_a_sample_has_exact_ranges_and_is_repeatable(read, monkeypatch):
    monkeypatch.setattr(profile, "SAMPLE_CELLS", 3000)
    first, second = read(TEXT).table.profile, read(TEXT).table.profile
    assert first == second
    assert (first["id"].non_null, first["id"].maximum, first["id"].distinct) == (COUNT, COUNT - 1, COUNT)
    assert first["name"].distinct == len(first["name"].common) == 7
