import re
from itertools import groupby

import pytest
from scripted import ScriptedModel

import tablellm
from tablellm.cli.main import main
from tablellm.eval.benchmarks.spider import Spider
from tablellm.sql.fan_out import multiplied_sums
from tablellm.sql.repair import repair

FILES = {
    "customers": "id,name,budget\n1,Ada,100\n2,Bo,200\n3,Cy,300\n",
    "orders": "id,CustomerID,shipping\n1,1,5\n2,1,7\n3,2,0\n",
    "order_lines": "order_id,sku,quantity\n1,A1,1\n1,B2,2\n2,A1,3\n3,A1,1\n3,B2,1\n",
    "products": "sku,price\nA1,10\nB2,20\nC3,30\n",
    "payments": "order_id,amount\n1,20\n1,30\n2,30\n",
}


def links(db):
    return {
        f"{table.name}.{key.columns[0]} {key.table}.{key.references[0]}"
        for table in db.tables.values()
        for key in table.foreign_keys
    }


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    for name, text in FILES.items():
        (folder / f"{name}.csv").write_text(text)
    return folder


@pytest.fixture(scope="module")
def shop(folder):
    return tablellm.load(folder)


def test_keys_are_inferred_and_ids_and_quantities_that_overlap_are_not(shop):
    assert links(shop) == {
        "orders.CustomerID customers.id",
        "order_lines.order_id orders.id",
        "order_lines.sku products.sku",
        "payments.order_id orders.id",
    }


def test_describe_shows_them(folder, capsys):
    main(["describe", str(folder / "orders.csv"), str(folder / "customers.csv")])
    assert "Link: CustomerID to customers (id), inferred: 100%" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("trips", "ports", "found"),
    [
        ({"origin": list("ABCDA")}, {"iata": list("ABCDE")}, {"trips.origin ports.iata"}),
        ({"port_id": [1, 2, 3, 9]}, {"id": [1, 2, 3]}, {"trips.port_id ports.id"}),
        ({"port_id": [1, 2, 3]}, {"port_id": [1, 2, 3]}, {"trips.port_id ports.port_id"}),
        ({"port_id": [5999, 7]}, {"id": list(range(6000))}, {"trips.port_id ports.id"}),
        ({"port_id": [5999, 7]}, {"id": [*range(6000), 5998]}, set()),
        ({"port_id": [7, 8, 9]}, {"id": [1, 2, 3]}, set()),
        ({"port_id": [1, 2]}, {"id": [1, 1, 2]}, set()),
        ({"id": [1, 2], "year": [2020, 2021]}, {"id": [1, 2], "year": [2020, 2021]}, set()),
        ({"port_count": [1, 2, 2]}, {"id": [1, 2]}, set()),
    ],
)
def test_names_and_values_must_both_fit(trips, ports, found):
    assert links(tablellm.load({"ports": ports, "trips": trips})) == found
    assert links(tablellm.load({"trips": trips, "ports": ports})) == found


def test_an_inferred_key_mends_a_query(shop):
    model = ScriptedModel("SELECT sum(shipping) FROM orders WHERE name = 'Ada'")
    assert tablellm.ask(shop, "What is the total shipping for Ada?", model=model).value == 12


LINES = "orders o JOIN order_lines l ON l.order_id = o.id"


@pytest.mark.parametrize(
    "sql",
    [
        f"SELECT sum(shipping) FROM {LINES}",
        f"SELECT CustomerID, round(sum(CASE WHEN quantity > 0 THEN shipping END)) FROM {LINES} GROUP BY ALL",
        "SELECT sum(budget) FROM customers c, orders o WHERE c.id = o.CustomerID",
        "SELECT sum(amount) FROM payments JOIN order_lines USING (order_id)",
        f"SELECT sum(quantity * price) FROM {LINES} JOIN products USING (sku) JOIN payments p ON p.order_id = o.id",
        f"SELECT sum(price) FROM {LINES} JOIN products USING (sku) JOIN payments p ON p.order_id = o.id",
        f"WITH j AS (SELECT shipping, sku FROM {LINES}) SELECT sum(shipping) FROM j",
        f"WITH j AS (SELECT * FROM {LINES}) SELECT CustomerID, sum(shipping) FROM j WHERE quantity > 0 GROUP BY 1",
        "SELECT sum(n) FROM (SELECT order_id i, sum(amount) n FROM payments GROUP BY 1), order_lines WHERE i=order_id",
        "SELECT sum(shipping) FROM orders CROSS JOIN products",
        f"SELECT sum(shipping) OVER () FROM {LINES}",
    ],
)
def test_a_multiplied_sum_is_caught(shop, sql):
    assert "more than once" in multiplied_sums(sql, shop.tables)[0]


@pytest.mark.parametrize(
    "sql",
    [
        f"SELECT sum(quantity) FROM {LINES}",
        f"SELECT sum(shipping) FROM {LINES} WHERE sku = 'A1'",
        f"SELECT sum(shipping) FILTER (WHERE sku = 'A1') FROM {LINES}",
        f"SELECT sum(CASE WHEN sku = 'B2' THEN shipping ELSE 0 END) FROM {LINES}",
        f"SELECT sku, sum(shipping) FROM {LINES} GROUP BY 1",
        f"SELECT sum(DISTINCT shipping), sum(CASE WHEN shipping > 1 THEN 1 END), max(shipping) FROM {LINES}",
        f"SELECT sum(shipping) FROM {LINES} WHERE o.id = 3",
        "SELECT sum(quantity * price), sum(price) FROM order_lines JOIN products USING (sku)",
        f"SELECT sum(shipping) FROM (SELECT DISTINCT o.id, shipping FROM {LINES})",
        f"WITH j AS (SELECT * FROM {LINES}) SELECT sum(shipping), sum(quantity) FROM j WHERE sku = 'A1'",
        "SELECT sum(shipping) FROM orders o LEFT JOIN (SELECT order_id FROM payments GROUP BY 1) ON order_id = o.id",
        "SELECT sum(coalesce(amount, 1)) FROM order_lines l LEFT JOIN payments p ON p.order_id = l.order_id AND false",
    ],
)
def test_a_right_sum_is_not(shop, sql):
    assert multiplied_sums(sql, shop.tables) == []


def test_it_is_not_reported_as_an_answer(shop):
    model = ScriptedModel(f"SELECT sum(shipping) FROM {LINES}", repeat=True)
    answer = tablellm.ask(shop, "What is the total shipping?", model=model)
    assert answer.status == "unsure" and "repeats rows of orders" in answer.notes[0]


def test_spiders_right_sums_raise_no_doubt(data):
    """One gold query does multiply: it joins a school's budgets to its endowments, and sums both."""
    spider = Spider(data / "spider", "train")
    summing = [q for q in spider.questions() if re.search(r"(?i)sum ?\(", q.gold) and "join" in q.gold.lower()]
    doubted = []
    for files, questions in groupby(summing, lambda question: question.files):
        tables = spider.load(files, None).tables if files[0].exists() else {}
        doubted += [q.gold for q in questions if tables and multiplied_sums(repair(q.gold, tables).sql, tables)]
    assert len(summing) >= 100 and len(doubted) == 1 and "endowment" in doubted[0]
