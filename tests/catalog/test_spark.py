import pytest
from scripted import ScriptedModel

import tablellm
from tablellm.errors import InputError, QueryStopped


def test_a_frame_is_asked_where_it_is(spark_session):
    frame = spark_session.range(300_000).selectExpr("id", "id % 3 AS `odd.name`", "array(id) AS list", "id AS ID")
    db = tablellm.load(frame)
    assert [column.name for column in db.tables["data"].columns] == ["id", "odd.name", "list", "ID_2"]
    assert db.tables["data"].row_count == 300_000
    answer = tablellm.ask(db, "What is the total of odd name?", model=ScriptedModel("SELECT sum(odd_name) FROM data"))
    assert (answer.status, answer.value) == ("answered", 300_000)


def test_a_huge_frame_loads_and_a_slow_query_on_it_is_stopped(spark_session):
    db = tablellm.load(spark_session.range(10**13))
    assert db.tables["data"].profile["id"].minimum == 0
    with pytest.raises(QueryStopped, match="after 1 s"):
        db.engine.query("SELECT sum(id % 7) FROM data", seconds=1)
    assert db.sql("SELECT id FROM data", max_rows=1).rows == [(0,)]


def test_spark_connect_lists_and_queries_the_catalog(spark_session):
    spark_session.sql("CREATE VIEW towns AS SELECT * FROM VALUES ('Oslo', 7), ('Lima', 10) AS t(Town, People)")
    port = spark_session.conf.get("spark.connect.grpc.binding.port")
    db = tablellm.load(f"sc://127.0.0.1:{port}")
    assert list(db.tables) == list(tablellm.load(spark_session).tables) == ["towns"]
    model = ScriptedModel("SELECT people / 2 FROM towns WHERE town = 'oslo'")
    assert tablellm.ask(db, "Half of the people in Oslo?", model=model).value == 3.5
    db.add(db.engine.session.range(10**13), "numbers")
    with pytest.raises(QueryStopped):
        db.engine.query("SELECT sum(id % 7) FROM numbers", seconds=1)
    assert db.sql("SELECT id FROM numbers", max_rows=1).rows == [(0,)]
    db.engine.session.stop()


def test_a_dead_server_fails_soon_and_keeps_its_token(spark_session, closed_port):
    with pytest.raises(InputError, match=f"Cannot read sc://127.0.0.1:{closed_port}") as caught:
        tablellm.load(f"sc://127.0.0.1:{closed_port}/;token=hunter2")
    assert "hunter2" not in str(caught.value) and "stopped after" not in str(caught.value)
