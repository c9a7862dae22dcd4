import json
import os
import subprocess
import sys
import textwrap

import pytest

from tablellm.cli.main import main

COUNT = "SELECT COUNT(*) AS orders FROM sales WHERE region = 'North'"
QUESTION = "How many orders are from the north?"


@pytest.fixture
def ask(serve, examples, capsys):
    def ask(reply, *words, file=examples / "sales.csv"):
        settings = serve(reply).settings
        code = main(["ask", str(file), *words, "--model", settings["model"], "--base-url", settings["base_url"]])
        return code, *capsys.readouterr()

    return ask


@pytest.fixture
def north(examples):
    return (examples / "sales.csv").read_text().count(",North,")


def test_an_answer_shows_its_value_and_its_sql(ask, north):
    code, out, _ = ask(COUNT, QUESTION)
    assert code == 0
    assert out.split()[2] == str(north)
    assert f"SQL: {COUNT}" in out


def test_json_is_all_that_reaches_standard_output(ask, north):
    _, out, err = ask(COUNT, QUESTION, "--json", "--trace")
    answer = json.loads(out)
    assert (answer["status"], answer["columns"], answer["rows"]) == ("answered", ["orders"], [[north]])
    assert answer["usage"]["calls"] == 1
    assert "[execute]" in err


def test_an_unsure_answer_exits_with_3(ask):
    code, out, _ = ask("SELECT product FROM sales WHERE quantity > 99", "Which product sold over 99?")
    assert code == 3
    assert "matched no rows" in out


def test_a_batch_answers_in_order(ask, tmp_path):
    questions = tmp_path / "questions.txt"
    questions.write_bytes(b"\xef\xbb\xbfFirst?\r\n\r\nSecond?\r\n")
    code, out, _ = ask("SELECT MIN(date) FROM sales", "--questions", str(questions), "--json")
    answers = [json.loads(line) for line in out.splitlines()]
    assert (code, [answer["question"] for answer in answers]) == (0, ["First?", "Second?"])
    assert answers[0]["rows"][0][0].startswith("2024-01-")


def test_cells_stay_text_in_the_terminal(ask, tmp_path):
    file = tmp_path / "notes.csv"
    file.write_text("id,note\n1,\x1b[2J[bold]hello[/bold]\n2,plain\n")
    _, out, _ = ask("SELECT note FROM notes", "List the notes", file=file)
    assert "\x1b" not in out
    assert "[bold]hello[/bold]" in out


def test_a_missing_file_is_one_line(ask, tmp_path):
    code, out, err = ask(COUNT, QUESTION, file=tmp_path / "absent.csv")
    assert (code, out, err.count("\n")) == (1, "", 1)
    assert "absent.csv" in err


def test_help_imports_nothing_heavy():
    code = "import sys; from tablellm.cli.main import main\ntry: main(['--help'])\nfinally: print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"duckdb", "sqlglot", "torch", "rich", "openai"} & set(modules)


@pytest.mark.real_model
def test_the_default_model_answers_the_readme_question_and_sends_nothing(examples):
    pytest.importorskip("torch")
    from tablellm.models.local.checkpoint import find_checkpoint
    from tablellm.settings import DEFAULT_MODEL

    find_checkpoint(DEFAULT_MODEL.removeprefix("local:"))
    script = """
        import os, sys

        def forbid(event, arguments):
            if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
                print("used the network:", event, arguments, file=sys.stderr, flush=True)
                os._exit(9)

        sys.addaudithook(forbid)
        from tablellm.cli.main import main

        sys.exit(main(sys.argv[1:]))
    """
    question = "Which region had the most revenue in 2025?"
    command = [sys.executable, "-c", textwrap.dedent(script), "ask", examples / "sales.csv", question, "--json"]
    environment = os.environ | {"OPENAI_API_KEY": "must-not-switch-anything-on"}
    finished = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert finished.returncode == 0, finished.stderr

    revenue = {}
    for line in (examples / "sales.csv").read_text().splitlines():
        cells = line.split(",")
        if cells[1].startswith("2025"):
            revenue[cells[3]] = revenue.get(cells[3], 0) + float(cells[-1])
    assert json.loads(finished.stdout)["rows"][0][0] == max(revenue, key=revenue.get)


def test_a_compound_cell_is_shown_by_its_parts_name(ask, examples):
    _, out, _ = ask("SELECT round FROM season ORDER BY standing LIMIT 1", "Which round?", file=examples / "season.csv")
    assert "ORDER BY standing_number" in out


@pytest.mark.parametrize(
    "words", [["ask", "FILE", "How", "many", "orders"], ["sql", "SELECT 1", "FILE"], ["find", "desk", "FILE"]]
)
def test_a_slip_in_the_arguments_is_named(words, examples, capsys):
    with pytest.raises(SystemExit):
        main([str(examples / "sales.csv") if word == "FILE" else word for word in words])
    assert "in quotes" in capsys.readouterr().err


def test_sql_saves_every_row(examples, tmp_path):
    out = tmp_path / "out.csv"
    assert main(["sql", str(examples / "sales.csv"), "FROM sales", "--max-rows", "5", "--output", str(out)]) == 0
    assert len(out.read_text().splitlines()) == 121


def test_a_long_result_in_a_pipe_is_laid_out_as_a_short_one_is(examples, capsys):
    def lines(count):
        query = f"SELECT '東京' || chr(27) AS city, 10 + range AS n FROM range({count})"
        assert main(["sql", str(examples / "sales.csv"), query]) == 0
        return capsys.readouterr().out.splitlines()

    assert len(long := lines(80)) == 82
    assert long[:7] == lines(5)
