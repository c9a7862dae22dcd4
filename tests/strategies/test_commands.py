import json

from tablellm.cli.main import main


def test_sql_prints_json_and_says_when_it_is_cut(examples, capsys):
    assert main(["sql", str(examples / "sales.csv"), "SELECT order_id, date FROM sales", "--json", "--max-rows=1"]) == 0
    out, err = capsys.readouterr()
    assert json.loads(out) == {"columns": ["order_id", "date"], "rows": [[1001, "2024-01-05"]], "truncated": True}
    assert "--max-rows 0" in err


def test_sql_refuses_a_write(examples, capsys):
    assert main(["sql", str(examples / "sales.csv"), "DELETE FROM sales"]) == 1
    assert "refused" in capsys.readouterr().err


def test_sql_calls_the_model(examples, serve, capsys):
    query = "SELECT llm_map('County?', city) AS county FROM customers LIMIT 1"
    assert main(["sql", str(examples / "customers.csv"), query, *flags(serve("1. West Yorkshire"))]) == 0
    assert "West Yorkshire" in capsys.readouterr().out


def test_verify_prints_the_verdict_and_traces_its_stages(examples, serve, capsys):
    server = serve("Masked: There are {...} orders.\nSQL: SELECT count(*) FROM sales\nClaimed: = 100")
    assert main(["verify", str(examples / "sales.csv"), "There are 100 orders", "--trace", *flags(server)]) == 0
    out, err = capsys.readouterr()
    assert "Verdict: refuted" in out and "claimed 100, found 120" in out
    assert "[execute] SELECT" in err and "[mask] votes" in err


def flags(server):
    return ["--model", server.settings["model"], "--base-url", server.settings["base_url"]]
