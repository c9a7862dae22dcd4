"""The same small shop on DuckDB, PostgreSQL and Spark. A server that is not there skips its tests."""

import datetime as dt
import os
import shutil
import socket
import uuid
from decimal import Decimal

import pytest

import tablellm

SHOP = {
    "Customers": (
        {"id": "INT", "Full Name": "TEXT", "city": "TEXT", "vip": "BOOLEAN", "code": "TEXT"},
        [
            (1, "Ada Byrne", "Oslo", True, "12"),
            (2, "bo O'Neil", "lima", False, "7.5"),
            (3, "Émile Roux", "Oslo", False, "n/a"),
            (4, "Zed \\ ${env:HOME} 100%", None, None, None),
        ],
    ),
    "orders": (
        {"id": "INT", "customer_id": "INT", "placed": "DATE", "paid_at": "TIMESTAMP", "shipping": "DECIMAL(8,2)"},
        [
            (1, 1, dt.date(2024, 1, 31), dt.datetime(2024, 2, 1, 9, 30, 15), Decimal("4.50")),
            (2, 1, dt.date(2024, 12, 29), dt.datetime(2025, 1, 2, 23, 5), Decimal("7.25")),
            (3, 2, dt.date(2025, 3, 3), None, None),
            (4, 3, dt.date(2025, 3, 17), dt.datetime(2025, 3, 17), Decimal("1.00")),
        ],
    ),
    "lines": (
        {"order_id": "INT", "item": "TEXT", "quantity": "INT", "kilos": "FLOAT8"},
        [
            (1, "nail", 100_000, 2.75),
            (1, "Saw", 1, 0.6),
            (2, "nail", 7, None),
            (3, "glue", 2, 1.25),
            (4, "Saw", 3, 1.9),
        ],
    ),
}
SPARK_TYPES = {"TEXT": "STRING", "FLOAT8": "DOUBLE", "TIMESTAMP": "TIMESTAMP_NTZ"}


def fill(connection, mark):
    for name, (columns, rows) in SHOP.items():
        declared = ", ".join(f'"{column}" {kind}' for column, kind in columns.items())
        connection.execute(f'CREATE TABLE "{name}" ({declared})')
        for row in rows:
            connection.execute(f'INSERT INTO "{name}" VALUES ({", ".join([mark] * len(row))})', row)


def needs(module, is_there, what):
    """CI sets TABLELLM_TEST_SERVERS, so that a missing server fails there and is not skipped."""
    if os.environ.get("TABLELLM_TEST_SERVERS"):
        assert is_there, what
        return __import__(module)
    if not is_there:
        pytest.skip(what)
    return pytest.importorskip(module)


@pytest.fixture
def closed_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture(scope="session")
def local(tmp_path_factory):
    import duckdb

    path = tmp_path_factory.mktemp("shop") / "shop.duckdb"
    with duckdb.connect(path) as connection:
        fill(connection, "?")
    return tablellm.load(path)


@pytest.fixture(scope="session")
def new_database():
    """Make an empty database, and give its URL and a superuser's connection to it."""
    url = os.environ.get("TABLELLM_TEST_POSTGRES")
    psycopg = needs("psycopg", url, "TABLELLM_TEST_POSTGRES does not name a server")
    made = {}
    with psycopg.connect(url, autocommit=True) as admin:

        def make():
            name = f"test_{uuid.uuid4().hex}"
            admin.execute(f"CREATE DATABASE {name}")
            own = f"{url.rpartition('/')[0]}/{name}"
            made[name] = psycopg.connect(own, autocommit=True)
            return own, made[name]

        yield make
        for name, connection in made.items():
            connection.close()
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(scope="session")
def postgres_url(new_database):
    url, connection = new_database()
    fill(connection, "%s")
    connection.execute('ALTER TABLE "Customers" ADD PRIMARY KEY (id)')
    connection.execute('ALTER TABLE orders ADD PRIMARY KEY (id), ADD FOREIGN KEY (customer_id) REFERENCES "Customers"')
    # A language's order, which puts "bo" before "Zed".
    connection.execute('ALTER TABLE "Customers" ALTER "Full Name" TYPE text COLLATE "en-x-icu"')
    connection.execute('ALTER TABLE lines ALTER item TYPE text COLLATE "en-x-icu"')
    return url


@pytest.fixture(scope="session")
def postgres(postgres_url):
    return tablellm.load(postgres_url)


@pytest.fixture(scope="session")
def spark_session(tmp_path_factory):
    """One session, which also serves Spark Connect on loopback. It takes a minute, so it runs only when asked for."""
    is_wanted = os.environ.get("TABLELLM_TEST_SPARK") and shutil.which("java")
    needs("pyspark", is_wanted, "TABLELLM_TEST_SPARK is not set, or there is no Java")
    from pyspark.sql import SparkSession

    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    settings = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": str(port),
    }
    session = SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
    yield session
    session.stop()


@pytest.fixture(scope="session")
def spark(spark_session):
    frames = {}
    for name, (columns, rows) in SHOP.items():
        schema = ", ".join(f"`{column}` {SPARK_TYPES.get(kind, kind)}" for column, kind in columns.items())
        frames[name] = spark_session.createDataFrame(rows, schema).cache()
    return tablellm.load(frames)


@pytest.fixture(params=["postgres", "spark"])
def remote(request):
    return request.getfixturevalue(request.param)
