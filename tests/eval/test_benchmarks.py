"""Small benchmarks of our own, in the official layouts."""

import json
import sqlite3
from contextlib import closing

import pytest
from scripted import ScriptedModel

from tablellm.answer import Answer
from tablellm.errors import InputError, SettingsError
from tablellm.eval import evaluate, score
from tablellm.eval.benchmarks import open_benchmark
from tablellm.eval.benchmarks.hardness import hardness
from tablellm.eval.sample import choose


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return folder


@pytest.fixture
def wikitq(tmp_path):
    head = "id\tutterance\tcontext\ttargetValue"
    lines = ['nu-0\twhich songs?\tcsv/1-csv/0.csv\t"Up"|A\\pB', "nu-1\ttotal sales?\tcsv/1-csv/0.csv\t3 thousand"]
    many = [f"nt-{n}\tquestion {n}\tcsv/1-csv/{n // 10}.csv\tx" for n in range(200)]
    return write(
        tmp_path / "wikitq",
        {f"csv/1-csv/{n}.csv": '"Song","Sales"\n"\\"Up\\"","1000"\n"A|B","2000"\n' for n in range(20)}
        | {
            "data/pristine-unseen-tables.tsv": "\n".join([head, *lines]),
            "data/random-split-1-dev.tsv": "\n".join([head, *many]),
            "tagged/data/pristine-unseen-tables.tagged": 'id\ttargetCanon\nnu-0\t"Up"|A\\pB\nnu-1\t3000.0\n',
            "misc/table-metadata.tsv": "contextId\ttitle\ncsv/1-csv/0.csv\tSingles\n",
        },
    )


@pytest.fixture
def spider(tmp_path):
    rows = [("zoo", "SELECT count(*) FROM pet"), ("lost", "SELECT 1"), ("zoo", "SELECT name FROM pet WHERE age > 50")]
    folder = write(tmp_path / "spider", {"dev.json": [{"db_id": db, "question": "?", "query": q} for db, q in rows]})
    (folder / "database/zoo").mkdir(parents=True)
    with closing(sqlite3.connect(folder / "database/zoo/zoo.sqlite")) as connection:
        connection.executescript("CREATE TABLE pet (name TEXT, age INT); INSERT INTO pet VALUES ('Rex', 3), ('Tib', 5)")
    return folder


def test_wikitq_run_writes_predictions_that_score_the_same(wikitq, strategy):
    model = ScriptedModel("SELECT Song FROM t", "SELECT sum(Sales) FROM t")
    report = evaluate("wikitq", wikitq.parent, model=model, strategy=strategy)
    predictions = report.folder / "predictions.tsv"
    assert predictions.read_text() == 'nu-0\t"Up"\tA|B\nnu-1\t3000\n'
    assert report.correct == score("wikitq", wikitq, predictions=predictions).correct == 2
    assert not any("3000" in prompt or "thousand" in prompt for prompt in model.prompts)


def test_predictions_saved_on_windows_and_with_strange_ids(wikitq, tmp_path):
    path = tmp_path / "mine.tsv"
    path.write_bytes(b"\xef\xbb\xbfnu-1\t3000\r\nzz-9\t1\r\n\r\n")
    report = score("wikitq", wikitq, predictions=path)
    assert (report.correct, report.total) == (1, 1)
    assert "1 question(s) have no line" in report.plan.notes[0]
    assert "zz-9" in report.plan.notes[1]
    path.write_text("nu-1\t1\nnu-1\t3000\n")
    with pytest.raises(InputError, match="twice"):
        score("wikitq", wikitq, predictions=path)


def test_samples_nest_spread_over_tables_and_keep_each_table_together(wikitq):
    benchmark = open_benchmark("wikitq", wikitq, "dev")
    small, large, other = (choose(benchmark, limit, seed).questions for limit, seed in [(20, 1), (60, 1), (20, 2)])
    assert {question.id for question in small} < {question.id for question in large}
    assert small != other
    assert len({question.files for question in small}) > 8
    tables = [question.files for question in large]
    assert tables == sorted(tables, key=tables.index)


def test_spider_scores_the_sqlite_query_and_keeps_lines_aligned(spider, strategy):
    model = ScriptedModel("SELECT count(*) FROM pet WHERE name ILIKE '%'", "decline")
    report = evaluate("spider", spider, model=model, strategy=strategy)
    assert (report.correct, report.total, report.skipped) == (1, 2, 1)  # no query is wrong, though gold has no rows
    first, *rest = (report.folder / "predictions.sql").read_text().splitlines()
    assert "ILIKE" not in first
    assert rest == ["-", "-"]
    assert (report.folder / "gold.sql").read_text().splitlines()[1] == "SELECT 1\tlost"
    again = score("spider", spider, predictions=report.folder / "predictions.sql")
    assert (again.correct, again.total, again.skipped) == (1, 2, 1)


def test_spider_predictions_of_a_sample_need_that_sample(spider, strategy):
    report = evaluate("spider", spider, limit=1, model=ScriptedModel("SELECT count(*) FROM pet"), strategy=strategy)
    assert "lost.sqlite" in report.plan.notes[0]
    path = report.folder / "predictions.sql"
    assert score("spider", spider, predictions=path, limit=1).records[0].id == report.records[0].id
    with pytest.raises(InputError, match="1 lines"):
        score("spider", spider, predictions=path)


@pytest.mark.parametrize(
    ("sql", "level"),
    [
        ("SELECT a FROM t WHERE b = 1", "easy"),
        ("SELECT a FROM t WHERE b LIKE 'x%'", "medium"),
        ("SELECT a FROM t GROUP BY a ORDER BY count(*) LIMIT 1", "hard"),
        ("SELECT a FROM t EXCEPT SELECT a FROM u", "hard"),
        ("SELECT count(*) FROM t WHERE a NOT IN (SELECT a FROM u)", "extra"),
    ],
)
def test_hardness(sql, level):
    assert hardness(sql) == level


def test_tabfact_scores_the_two_way_guess_on_the_statements_as_written(tmp_path):
    files = {f"data/all_csv/{name}": 'team#note\nreds#"won\n' for name in "abc"} | {
        "data/small_test_id.json": ["a", "b"],
        "data/simple_ids.json": ["a"],
        "data/complex_ids.json": ["b"],
        "collected_data/r1_training_all.json": {"a": [["reds won"], [1], "cup"], "c": [["other"], [1], "cup"]},
        "collected_data/r2_training_all.json": {"b": [["reds lost"], [0], "cup"]},
    }

    def credulous(run):
        assert run.db.tables["t"].caption == "cup"
        return Answer(run.question, "unsure", verdict="not_enough_info", likely_true=True)

    report = evaluate("tabfact", write(tmp_path / "Table-Fact", files), model=ScriptedModel(), strategy=credulous)
    figures = report.to_dict()
    assert {level: group["correct"] for level, group in figures["by_level"].items()} == {"simple": 1, "complex": 0}
    assert figures["misses"] == {"accepted a false claim": 1}
    assert figures["answered"]["coverage"] == 0
    assert score("tabfact", tmp_path, predictions=report.folder / "predictions.tsv").correct == 1


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"file": "shop.csv", "question": "x",}', "Line 13 .* is not JSON"),
        ('{"file": "shop.csv", "question": "x"}', 'needs "answer"'),
        ('{"question": "x", "answer": 1}', '"file"'),
        ('{"file": "shop.csv", "question": "x", "answer": [[1], [1, 2]]}', "one length"),
        ('{"file": "shop.csv", "question": "x", "answer": 1, "ordered": "false"}', "true or false"),
        ('{"id": "q1", "file": "shop.csv", "question": "x", "answer": 1}', "twice"),
    ],
)
def test_mistakes_in_own_questions_are_named(shop, run, line, message):
    with (shop / "questions.jsonl").open("a") as file:
        file.write(line)
    with pytest.raises(InputError, match=message):
        run()


def test_example_questions_have_their_files_and_answers(examples):
    benchmark = open_benchmark("questions", examples)
    sample = choose(benchmark)
    assert (len(sample.questions), sample.skipped) == (10, [])
    joined = next(question for question in sample.questions if len(question.files) == 2)
    query = "SELECT sum(revenue) FROM sales JOIN customers USING (customer) WHERE employees > 50"
    assert benchmark.miss(joined, benchmark.load(joined.files, None).sql(query).rows) is None


def test_wrong_folder_split_or_filter(shop, run):
    with pytest.raises(InputError, match="should hold database"):
        open_benchmark("spider", shop)
    with pytest.raises(SettingsError, match="dev, train"):
        open_benchmark("spider", shop, "test")
    with pytest.raises(SettingsError, match="easy, hard"):
        run(where={"level": ["easy", "hrad"]})
    assert run(where={"level": "hard"}).total == 4
