import io
import json

from tablellm.cli.main import main


def test_describe_shows_conversions_and_what_was_set_aside(examples, capsys):
    assert main(["describe", str(examples / "budget.csv")]) == 0
    shown = capsys.readouterr().out
    for text in ("spending by branch", "Books / Spent", "decimal marks", "45798.44", "Source: made-up"):
        assert text in shown


def test_standard_input_with_overrides_as_json(monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"zip\tday\n12345\t01/02/2025\n")))
    assert main(["describe", "-", "--json", "--separator", "tab", "--day-first", "--type", "zip=text"]) == 0
    code, day = json.loads(capsys.readouterr().out)["columns"]
    assert (code["minimum"], day["minimum"], day["doubt"]) == ("12345", "2025-02-01", None)


def test_a_type_for_no_column_is_an_error(examples, capsys):
    assert main(["describe", str(examples / "sales.csv"), "--type", "zpi=text"]) == 1
    assert "zpi" in capsys.readouterr().err
