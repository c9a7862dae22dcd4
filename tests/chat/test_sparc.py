import json
import sqlite3
from contextlib import closing

import pytest
from scripted import ScriptedModel

from tablellm.eval import evaluate
from tablellm.eval.benchmarks import open_benchmark

TURNS = {
    "List the pets.": "SELECT name FROM pets",
    "Only the cats.": "SELECT name FROM pets WHERE kind = 'cat'",
    "How many are there?": "SELECT count(*) FROM pets WHERE kind = 'cat'",
}


@pytest.fixture
def sparc(tmp_path):
    interaction = [{"utterance": text, "query": sql} for text, sql in TURNS.items()]
    (tmp_path / "dev.json").write_text(
        json.dumps([{"database_id": name, "interaction": interaction} for name in "aab"])
    )
    (tmp_path / "dev_gold.txt").touch()
    (tmp_path / "database" / "a").mkdir(parents=True)
    with closing(sqlite3.connect(tmp_path / "database" / "a" / "a.sqlite")) as db:
        db.executescript("CREATE TABLE pets (name, kind); INSERT INTO pets VALUES ('Tom', 'cat'), ('Rex', 'dog')")
    return tmp_path


def test_later_turns_follow_the_models_own_answers_each_asked_once(sparc):
    own = "SELECT pets.name FROM pets"
    model = ScriptedModel(own, *list(TURNS.values())[1:])
    report = evaluate("sparc", sparc, limit=2, model=model).to_dict()
    assert (report["total"], report["correct"], report["usage"]["calls"]) == (2, 2, 3)
    assert own in model.prompts[2]


def test_without_context_only_the_later_turns_are_asked(sparc):
    model = ScriptedModel("SELECT name FROM pets WHERE kind = 'cat'", repeat=True)
    report = evaluate("sparc", sparc, limit=2, context=False, model=model).to_dict()
    assert (report["total"], report["correct"]) == (2, 1)
    assert not any("List the pets" in prompt for prompt in model.prompts)


def test_the_halves_share_no_database_and_cover_every_later_turn(data):
    report, tune = (open_benchmark("sparc", data, split).questions() for split in ("report", "tune"))
    assert not {each.fields["db"] for each in report} & {each.fields["db"] for each in tune}
    assert len(report) + len(tune) == 1_203 - 422
