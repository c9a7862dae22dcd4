"""The baselines that other strategies are measured against: one greedy call, with no grounding, repair or checks."""

from tablellm.answer import Answer
from tablellm.engines.base import Row, quote_name
from tablellm.errors import QueryError, SettingsError
from tablellm.sql.extract import extract_sql
from tablellm.strategies.run import Attempt, Run
from tablellm.tables.table import Table

_SAMPLE_ROWS = 3
_MOST_ROWS = 200


def ask_with_sql(run: Run) -> Answer:
    """The schema and three rows go in; the query that comes back runs as written."""
    tables = [
        {
            "name": table.sql_name,
            "columns": [f"{quote_name(column.name)} {column.type.upper()}" for column in table.columns],
            "rows": [] if run.settings.schema_only else _lines(table, _SAMPLE_ROWS),
        }
        for table in _main_tables(run)
    ]
    replies = run.generate(
        "generate", run.templates.render("plain_sql", tables=tables, question=run.question), max_tokens=200
    )
    sql = extract_sql(replies[0].text) if replies else None
    if sql is None:
        return run.answer(None)
    try:
        return run.answer(Attempt(sql, run.db.engine.query(sql, run.settings.max_rows)))
    except QueryError as error:
        return run.answer(Attempt(sql, error=str(error)))


def ask_with_text(run: Run) -> Answer:
    """As many rows as fit go in, and the model's words are the answer."""
    if run.settings.schema_only:
        raise SettingsError("plain-text shows the model the rows, so it cannot run schema-only.")
    lines = _lines(_main_tables(run)[0], _MOST_ROWS)
    while not run.fits(messages := run.templates.render("plain_text", rows=lines, question=run.question)) and lines[2:]:
        lines = lines[: len(lines) * 9 // 10]
    replies = run.generate("generate", messages, max_tokens=60)
    rows: list[Row] = [(item.strip(),) for reply in replies for item in reply.text.split("|") if item.strip()]
    return Answer(
        run.question, "unsure", ["answer"], rows, notes=["These are the model's words; nothing computed them."]
    )


def _main_tables(run: Run) -> list[Table]:
    return [table for table in run.db.tables.values() if not table.derived_from]


def _lines(table: Table, count: int) -> list[str]:
    result = table.engine.query(f"SELECT * FROM {table.sql_name}", count)
    rows = [result.columns, *result.rows]
    return [" | ".join("" if cell is None else " ".join(str(cell).split()) for cell in row) for row in rows]
