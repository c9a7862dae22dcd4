import json
import sqlite3

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scripted import ScriptedModel

import tablellm
from tablellm.cli.main import main
from tablellm.tables.grid import Grid
from tablellm.tasks import find


@pytest.fixture(scope="module")
def library():
    filler = {f"sheet{n}": Grid([f"gauge{n}", "reading"], [[f"probe{n}", "1"]]) for n in range(45)}
    wanted = {
        "a": Grid(["name", "height"], [["Lomond", "974"]], "Mountains of Scotland"),
        "b": Grid(["name", "dailyRainfall"], [["Bergen", "9"], ["New York", "3"]]),
        "c": Grid(["name", "age"], [["York", "4"], ["New", "5"]]),
    }
    return tablellm.load(filler | wanted)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "birds.csv").write_text("species,wingspan\nheron,180\nwren,15\n")
    (tmp_path / "old").mkdir()
    (tmp_path / "old/boats.csv").write_text("vessel,tons\nMarigold,40\n")
    return tmp_path


@pytest.mark.parametrize(
    ("question", "best"),
    [("the tallest mountain?", "a"), ("most rainfall?", "b"), ("How high is LOMOND?", "a"), ("And New York?", "b")],
)
def test_captions_headers_cells_and_phrases_count(library, question, best):
    assert tablellm.find(library, question, limit=1) == [best]


@given(st.text(min_size=1).filter(str.strip))
def test_any_text_ranks_every_table(library, question):
    assert sorted(tablellm.find(library, question)) == sorted(library.tables)


def test_a_linking_table_comes_with_those_that_it_links(tmp_path):
    with sqlite3.connect(tmp_path / "club.db") as connection:
        connection.executescript("""CREATE TABLE rooms (id INTEGER PRIMARY KEY);
            CREATE TABLE poets (id INTEGER PRIMARY KEY);
            CREATE TABLE prizes (id INTEGER PRIMARY KEY); CREATE TABLE won (a REFERENCES poets, b REFERENCES prizes)""")
    assert set(tablellm.find(tmp_path / "club.db", "poets with prizes", 3)) == {"poets", "prizes", "won"}


def test_a_table_added_later_is_found(folder):
    db = tablellm.load(folder)
    assert tablellm.find(db, "heron")[0] == "birds"
    db.add({"tree": ["larch"]}, "woods")
    assert tablellm.find(db, "larch")[0] == "woods"


@pytest.mark.parametrize("small", [True, False])
def test_ask_shows_the_best_tables_and_says_which(library, small):
    model = ScriptedModel("SELECT height FROM a WHERE name = 'Lomond'", repeat=True, small=small)
    answer = tablellm.ask(library, "What is the height of Lomond?", model=model)
    [note] = [note for note in answer.notes if note.startswith("Of 48 tables")]
    named = note.removesuffix(".").split(": ")[1].split(", ")
    assert (answer.value, named[0]) == (974, "a")
    assert set(named) == {name for name in library.tables if f"Table {name}:" in model.prompts[0]} | {"a"}


def test_nothing_is_said_when_every_table_is_shown(folder):
    assert tablellm.ask(folder, "How many birds?", model=ScriptedModel("SELECT count(*) FROM birds")).notes == []


def test_cells_do_not_choose_the_tables_when_they_are_private(library):
    model = ScriptedModel("SELECT 1", repeat=True)
    tablellm.ask(library, "Bergen?", model=model, schema_only=True)
    assert "Table b:" not in model.prompts[0]


def test_a_folders_index_is_kept_and_follows_its_files(folder, monkeypatch):
    read, load = [], find.load_source
    monkeypatch.setattr(find, "load_source", lambda *given: read.append(given[2].name) or load(*given))
    assert tablellm.find(folder, "Marigold") == ["boats", "birds"]
    find._open.cache_clear()  # as in a new process
    assert tablellm.find(folder, "heron")[0] == "birds"
    assert read == ["birds.csv", "boats.csv"]
    (folder / "old/boats.csv").write_text("vessel,tons\nAlbatros,40\n")
    (folder / "birds.csv").rename(folder / "waders.csv")
    assert tablellm.find(folder, "Albatros") == ["boats", "waders"]
    assert not any(hit.score for hit in find.search_folder(folder, "Marigold").hits)
    assert sorted(path.name for path in folder.iterdir()) == ["old", "waders.csv"]


def test_a_damaged_index_is_rebuilt(folder, home):
    tablellm.find(folder, "heron")
    find._open.cache_clear()
    [index] = (home / "cache/indexes").glob("*.sqlite")
    for path in index.parent.iterdir():
        path.unlink()
    index.write_bytes(b"not an index" * 100)
    assert tablellm.find(folder, "heron")[0] == "birds"


def test_the_command_names_files_and_those_that_it_cannot_read(folder, capsys):
    (folder / "old/birds.csv").write_text("species,eggs\ndodo,1\n")
    (folder / "empty.csv").touch()
    assert main(["find", str(folder), "dodo eggs", "--json"]) == 0
    out, err = capsys.readouterr()
    assert (json.loads(out)["name"], json.loads(out)["source"]) == ("old_birds", str(folder / "old/birds.csv"))
    assert "empty.csv: it is empty" in err
    assert main(["find", str(folder), "zeppelin"]) == 3
    assert main(["find", str(folder / "absent"), "dodo"]) == 1
