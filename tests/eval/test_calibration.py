import json

import pytest
from scripted import ScriptedModel

import tablellm
from tablellm.calibration import confidence, fit_curve, own_file
from tablellm.errors import InputError, SettingsError
from tablellm.eval import calibrate, evaluate

ROWS = "port,seats\nOban,180\nUig,310\n"


def own_set(folder, count):
    """The model's one query is right for three questions in four."""
    (folder / "boats.csv").write_text(ROWS)
    lines = [{"file": "boats.csv", "question": "Total seats?", "answer": 490 + (n % 4 == 0)} for n in range(count)]
    (folder / "questions.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    return ScriptedModel("SELECT SUM(seats) FROM boats", repeat=True)


def test_confidence_is_null_until_a_run_is_calibrated(tmp_path):
    model = own_set(tmp_path, 40)
    assert tablellm.ask(tmp_path / "boats.csv", "Total seats?", model=model).confidence is None
    calibrate(evaluate("questions", tmp_path, model=model))
    assert tablellm.ask(tmp_path / "boats.csv", "Total seats?", model=model).confidence == pytest.approx(0.75, abs=0.04)
    assert tablellm.ask(tmp_path / "boats.csv", "Total seats?", model=model, strategy="plain-sql").confidence is None


def test_a_short_run_is_refused(tmp_path):
    with pytest.raises(InputError, match="this run has 5"):
        calibrate(evaluate("questions", tmp_path, model=own_set(tmp_path, 5)))
    assert not own_file().exists()


def test_confidence_rises_with_a_score_that_tells():
    curve = fit_curve([(score, False, draw < score) for score in range(5) for draw in range(4)] * 10)
    assert confidence(curve, 0, False) < 0.2 < 0.8 < confidence(curve, 4, False)
    assert confidence(curve, None, False) is None


@pytest.mark.parametrize(("text", "message"), [("{", "Delete it"), ('{"format": 2}', "format 1")])
def test_a_damaged_file_is_named(text, message):
    own_file().write_text(text)
    with pytest.raises(SettingsError, match=message):
        tablellm.ask([{"seats": 1}], "Total seats?", model=ScriptedModel("SELECT 1"))
