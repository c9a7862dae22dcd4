import json
import threading

import pytest
from scripted import ScriptedModel

import tablellm
from tablellm.errors import InputError, ModelError, ModelUnavailable, SettingsError
from tablellm.eval import estimate, merge, read_run
from tablellm.eval.shuffle import shuffle_tables
from tablellm.models.cache import CachedModel


def test_best_guesses_are_scored_and_failures_stay_in_the_total(run, model, shop, add_question):
    (shop / "broken.xlsx").write_bytes(b"PK\x03\x04\x00\x01")
    add_question(question="Stock?", file="broken.xlsx", answer=1)
    add_question(question="Stock?", file="absent.csv", answer=1)
    add_question(question="Who is the manager", answer=None)
    add_question(question="What is the rent", answer=None)
    replies = {
        "item0": "SELECT min(stock) FROM shop ? a guess",
        "item1": "SELECT max(stock) FROM shop",
        "item2": ModelError("busy"),
        "item3": KeyError("a bug"),
        "item4": "SELECT nonsense(1)",
        "item5": "SELECT stock FROM shop WHERE stock < 0",
        "item6": "decline",
        "manager": "decline",
        "rent": "SELECT max(stock) FROM shop",
    }
    report = run(model=model(**replies))
    figures = report.to_dict()
    assert [figures[name] for name in ("correct", "total", "skipped", "errors")] == [6, 13, 1, 3]
    assert figures["misses"] == {"error": 3, "wrong value": 1, "the query failed": 1, "empty result": 1, "declined": 1}
    assert [figures["answered"][name] for name in ("correct", "total", "coverage")] == [5, 6, 6 / 13]
    assert figures["unanswerable"] == {"total": 2, "unanswerable": 1, "unsure": 0, "answered": 1, "error": 0}
    assert figures["by_level"]["hard"]["correct"] == 4
    assert json.loads((report.folder / "report.json").read_text()) == figures == read_run(report.folder).to_dict()
    assert report.records[0].trace[0]["detail"]["messages"][1]["content"] == "Stock of item0"


def test_questions_run_at_the_same_time(run):
    together = threading.Barrier(4, timeout=10)
    model = ScriptedModel(lambda _: f"SELECT {together.wait()}", repeat=True, concurrency=4)
    seen = []
    report = run(model=model, progress=lambda so_far: seen.append(so_far.total))
    assert {record.status for record in report.records} <= {"answered", "unsure"}
    assert seen == list(range(13))


def test_a_stopped_run_resumes_even_after_a_torn_line_and_with_no_folder_named(run, model, home):
    with pytest.raises(ModelUnavailable, match="5 of 12 questions are kept"):
        run(model=model(item5=ModelUnavailable("No quota.")))
    [folder] = (home / "cache/runs").iterdir()
    with (folder / "records.jsonl").open("a") as file:
        file.write('{"id": "q5", "posi')
    assert read_run(folder).remaining == 7
    second = model()
    assert run(model=second).correct == read_run(folder).correct == 12
    assert len(second.requests) == 7
    assert run().folder != folder  # a finished run is never passed off as a new one


@pytest.mark.parametrize("change", [{"limit": 5}, {"seed": 3}, {"shuffle": True}, {"stages": {"vote": {"n": 2}}}])
def test_other_settings_cannot_resume_a_run(run, tmp_path, change):
    run(out=tmp_path / "out", limit=4)
    before = (tmp_path / "out/records.jsonl").read_bytes()
    with pytest.raises(SettingsError, match=f"different settings: {next(iter(change))}"):
        run(out=tmp_path / "out", **{"limit": 4} | change)
    assert (tmp_path / "out/records.jsonl").read_bytes() == before


def test_another_model_prompt_or_table_cannot_resume_a_run(run, model, shop, tmp_path):
    prompts = tmp_path / "prompts"
    prompts.mkdir()
    options = {"out": tmp_path / "out", "limit": 2, "prompts": str(prompts)}
    run(**options)
    assert run(**options, model=ScriptedModel(), cache=False, concurrency=3).correct == 2  # these change no answer
    other = model()
    other.name = "scripted:other"
    (prompts / "mine.j2").write_text("Hello")
    (shop / "shop.csv").write_text("item,stock\nitem1,5\n")
    with pytest.raises(SettingsError, match=r"of the data; model name .*; the contents of the prompts"):
        run(**options, model=other)


def test_no_key_is_stored(run, model):
    keyed = model()
    keyed.identity = lambda: {"name": "m", "extra_body": {"api_key": "hunter2", "top_k": 3}}
    stored = "".join(path.read_text() for path in run(model=keyed, limit=1).folder.iterdir())
    assert "top_k" in stored
    assert "hunter2" not in stored


def test_a_folder_in_use_or_from_a_later_version_is_left_alone(run, tmp_path):
    out = tmp_path / "out"
    with pytest.raises(SettingsError, match="Another run is writing"):
        run(out=out, progress=lambda _: run(out=out))
    (out / "run.json").write_text('{"format": 2}')
    with pytest.raises(InputError, match="format 2"):
        run(out=out)
    (tmp_path / "predictions.jsonl").write_text("mine")
    with pytest.raises(SettingsError, match=r"already holds predictions\.jsonl"):
        run(out=tmp_path)


def test_shards_merge_into_the_whole_run(run, model, add_question, tmp_path):
    add_question(question="Stock?", file="absent.csv", answer=1)
    asked = model(item3="SELECT 0")
    shards = [run(shard=f"{index}/5", model=asked).folder for index in range(1, 6)]
    assert len(asked.requests) == 12
    merged, whole = merge(shards[::-1], tmp_path / "all"), run(model=asked)
    assert (merged.correct, merged.total, merged.skipped) == (11, 12, 1)
    assert (merged.folder / "predictions.jsonl").read_text() == (whole.folder / "predictions.jsonl").read_text()
    for wrong in (shards[1:], [*shards, shards[0]]):
        with pytest.raises(InputError, match="each shard"):
            merge(wrong, tmp_path / "wrong")
    with pytest.raises(InputError, match="seed"):
        merge([run(shard="1/5", seed=1).folder, *shards[1:]], tmp_path / "wrong")
    with pytest.raises(SettingsError, match="from 1 to n"):
        run(shard="0/5")


def test_cached_replies_count_their_tokens_but_no_time(run, model):
    cached = CachedModel(model())
    first, again, longer = (run(model=cached, limit=limit) for limit in (4, 4, 6))
    assert again.usage.tokens == first.usage.tokens > 0
    assert (again.usage.seconds, again.to_dict()["per_question"]["seconds"]) == (0, None)
    assert longer.to_dict()["per_question"]["timed_questions"] == 2


def test_a_dry_run_sends_nothing_and_counts_what_is_left(run, shop, strategy, tmp_path):
    prices = {"input_price": 1e6, "output_price": 0}
    options = {"model": ScriptedModel(), "strategy": strategy, "model_options": prices, "out": tmp_path / "out"}
    guess = estimate("questions", shop, **options)
    assert not (tmp_path / "out").exists()
    first = guess.first_requests
    assert first.cost == first.prompt_tokens == pytest.approx(run(out=tmp_path / "out").usage.prompt_tokens, rel=0.1)
    assert estimate("questions", shop, **options).questions == 0


def test_a_dry_run_counts_later_stages_too(shop, strategy):
    def twice(run):
        strategy(run)
        return strategy(run)

    guess = estimate("questions", shop, model=ScriptedModel(), strategy=twice)
    assert (guess.first_requests.calls, guess.every_stage.calls, guess.every_stage.cost) == (12, 24, None)
    assert guess.every_stage.prompt_tokens == 2 * guess.first_requests.prompt_tokens


def test_shuffling_moves_rows_and_columns_but_keeps_each_row_whole(shop):
    def shuffled(seed):
        db = tablellm.load(shop / "shop.csv")
        shuffle_tables(db, seed)
        result = db.sql("SELECT * FROM shop ORDER BY rowid")
        assert result.columns == [column.name for column in db.tables["shop"].columns]
        return result

    results = [shuffled(seed) for seed in "1234"]
    assert results[0] == shuffled("1")
    assert len({tuple(result.columns) for result in results}) > 1
    rows = [dict(zip(results[0].columns, row, strict=True)) for row in results[0].rows]
    original = [{"item": f"item{n}", "stock": 100 + n, "aisle": f"a{n % 3}"} for n in range(12)]
    assert rows != original == sorted(rows, key=lambda row: row["stock"])


def test_a_shuffled_run_reports_questions_on_row_order_apart(run, model, add_question):
    add_question(question="Which item is listed first", answer="item0")
    asked = model(first="SELECT item FROM shop ORDER BY rowid LIMIT 1")
    assert run(model=asked).correct == 13
    groups = run(model=asked, shuffle=True).to_dict()["by_row_order"]
    assert {name: (each["correct"], each["total"]) for name, each in groups.items()} == {
        "independent": (12, 12),
        "dependent": (0, 1),
    }
