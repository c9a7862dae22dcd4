import pytest

from tablellm.sql.describe import data_notes, evidence_query, used_columns
from tablellm.sql.reading import read_aloud
from tablellm.sql.repair import repair


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT COUNT(*) FROM sales", set()),
        (
            "SELECT p.* FROM products p JOIN orders USING (id)",
            {"products.id", "products.title", "products.price", "orders.id"},
        ),
        ("WITH w AS (SELECT * FROM sales) SELECT MAX(units) AS region FROM w ORDER BY region", {"sales.Units"}),
        ('SELECT "Place number" FROM "Race Results"', {"Race Results.Place"}),
        ("SELECT FROM WHERE", set()),
    ],
)
def test_used_columns(sql, expected, shop):
    assert {".".join(pair) for pair in used_columns(sql, shop)} == expected


def test_only_what_a_query_uses_is_noted(shop):
    totals, dollars = "A totals row was set apart.", "Dollar signs were taken off."
    assert data_notes('SELECT SUM("Unit Price ($)") FROM sales', shop) == ([totals, dollars], [])
    assert data_notes('SELECT "Sale Date" FROM sales', shop) == ([totals], ["Day and month could be swapped."])
    assert data_notes("SELECT * FROM products", shop) == ([], [])


@pytest.mark.parametrize(
    ("sql", "products"),
    [
        ("SELECT region, units * 2 AS twice FROM sales ORDER BY twice DESC LIMIT 1", {"Crème brûlée"}),
        ("SELECT SUM(units) FROM sales WHERE region = 'North'", {"Lamp", "Notebook"}),
        ("SELECT MIN(units) FROM sales WHERE annee = 2024", {"Notebook"}),
        ("SELECT region, MAX(unit_price) FROM sales", {"Notebook"}),
        ("SELECT region, SUM(units) AS units FROM sales GROUP BY 1 ORDER BY units LIMIT 1", {"Kid's desk"}),
        ("SELECT YEAR(sale_date) AS y FROM sales GROUP BY y HAVING COUNT(*) = 1", {"Crème brûlée", "Kid's desk"}),
        ("SELECT units FROM sales GROUP BY units ORDER BY units NULLS FIRST LIMIT 1", {"Model 300"}),
        ("SELECT DISTINCT region FROM sales ORDER BY region DESC LIMIT 1", {"Crème brûlée", "Model 300"}),
        ("WITH w AS (SELECT * FROM sales WHERE NOT paid) SELECT COUNT(*) FROM w", {"Notebook"}),
    ],
)
def test_evidence_is_the_rows_behind_the_answer(sql, products, shop, run):
    result = run(evidence_query(repair(sql, shop).sql))
    assert result.columns == [column.name for column in shop["sales"].columns]
    assert {row[1] for row in result.rows} == products


@pytest.mark.parametrize("sql", ["SELECT 1", "SELECT a FROM t UNION SELECT b FROM u", "nonsense"])
def test_no_evidence(sql):
    assert evidence_query(sql) is None


@pytest.mark.parametrize(
    ("sql", "reading"),
    [
        ("SELECT SUM(units) FROM sales WHERE region = 'North'", "The sum of Units in sales, where Region is 'North'."),
        (
            "SELECT region, COUNT(*) AS n FROM sales GROUP BY 1 HAVING n > 1 ORDER BY n DESC LIMIT 1",
            "The Region and the number of rows in sales, for each Region, keeping groups where the number of rows is "
            "more than 1, keeping the one with the highest number of rows.",
        ),
        (
            "SELECT DISTINCT product FROM sales WHERE sale_date >= '2024-01-01' "
            "AND (units IS NOT NULL OR product NOT LIKE 'L%')",
            "Each different Product in sales, where Sale Date is on or after '2024-01-01' and "
            "(Units is not missing or Product does not start with 'L').",
        ),
        (
            "SELECT (SUM(units) - 1) / COUNT(DISTINCT region) FROM sales WHERE annee NOT IN (2023, 2025)",
            "(the sum of Units minus 1) divided by the number of different Region values in sales, "
            "where Année is not one of 2023 or 2025.",
        ),
        (
            "SELECT c.name FROM customers c LEFT JOIN orders o ON o.customer_id = c.id WHERE o.id IS NULL",
            "The name of customers in customers joined to orders (customer_id of orders is id of customers; "
            "rows without a match are kept), where id of orders is missing.",
        ),
        (
            "SELECT team FROM race_results ORDER BY place LIMIT 1 OFFSET 1",
            "The Team in Race Results, sorted by Place number from lowest to highest, skipping the first 1, "
            "keeping the next 1.",
        ),
        (
            "SELECT title, MAX(price) FROM products",
            "The title with the highest price and the highest price in products.",
        ),
        ("SELECT result_for FROM race_results", "Result for in Race Results."),
        ("SELECT SUM(units) OVER () FROM sales", None),
        ("SELECT region FROM sales QUALIFY ROW_NUMBER() OVER () = 1", None),
        ("SELECT region FROM sales WHERE region LIKE 'N_r%h'", None),
        ("SELECT region FROM sales USING SAMPLE 1", None),
        ("SELECT md5(region) FROM sales", None),
    ],
)
def test_reading(sql, reading, shop):
    assert read_aloud(repair(sql, shop).sql) == reading
