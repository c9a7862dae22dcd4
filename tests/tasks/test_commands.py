import csv
import json

import pytest

from tablellm.cli.main import main


@pytest.fixture
def gappy(sales, tmp_path):
    sales[0]["category"], sales[1]["customer"] = "", "=cmd()\x1b[2J"
    with (tmp_path / "sales.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, sales[0])
        writer.writeheader()
        writer.writerows(sales)
    return tmp_path / "sales.csv"


def test_fill_writes_a_new_file_and_never_its_input(gappy, tmp_path, capsys):
    before = gappy.read_bytes()
    assert main(["fill", str(gappy), "--output", str(tmp_path / "new.csv")]) == 0
    first, second, *_ = csv.DictReader((tmp_path / "new.csv").read_text().splitlines())
    assert first["category"]
    assert (first["category_source"], second["customer"][0]) == ("table", "'")
    assert main(["fill", str(gappy), "--output", str(gappy), "--force"]) == 1
    assert "never changed" in capsys.readouterr().err
    assert gappy.read_bytes() == before


def test_a_job_announces_its_calls(gappy, serve, capsys):
    settings = serve("1. warm\n2. cold\n3. warm\n4. warm").settings
    model = ["--model", settings["model"], "--base-url", settings["base_url"]]
    assert main(["fill", str(gappy), "--add", "climate=the weather of the region", *model]) == 0
    out, err = capsys.readouterr()
    assert err.startswith("This takes up to 1 model call")
    assert "climate_source" in out
    assert "\x1b" not in out


@pytest.mark.parametrize(
    ("words", "key"),
    [(["annotate"], "relations"), (["check"], "rows"), (["match", "customers.csv", "--on", "customer"], "links")],
)
def test_json_is_one_object(gappy, examples, capsys, monkeypatch, words, key):
    monkeypatch.chdir(examples)
    assert main([words[0], str(gappy), *words[1:], "--no-model", "--json"]) == 0
    assert key in json.loads(capsys.readouterr().out)


@pytest.mark.parametrize("benchmark", ["sotab", "imputation", "matching", "swaps"])
def test_a_benchmark_scores_the_task_beside_code_alone(benchmark, data, serve, capsys, tmp_path):
    settings = serve("1. unknown").settings
    options = ["--model", settings["model"], "--base-url", settings["base_url"], "--out", str(tmp_path / "run")]
    limit = "200" if benchmark == "matching" else "4"
    assert main(["eval", benchmark, "--data", str(data), "--split", "train", "--limit", limit, "--json", *options]) == 0
    report = json.loads(capsys.readouterr().out)
    assert 0 < report["correct"] == report["baselines"]["without the model"]["correct"] <= report["total"]
    assert json.loads((tmp_path / "run" / "report.json").read_text()) == report


def test_the_manuals_python_example_runs(examples, answering, monkeypatch, capsys):
    page = (examples.parent / "docs/tasks.md").read_text(encoding="utf-8")
    model = answering(lambda value: "Europe")
    monkeypatch.chdir(examples.parent)
    monkeypatch.setattr("tablellm.pipeline.open_model", lambda *_, **__: model)
    exec(page.partition("```python\n")[2].partition("```")[0], {})
    assert "'continent', 'continent_source'" in capsys.readouterr().out
