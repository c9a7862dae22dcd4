"""Replay Spider queries through repair, with no model.

    python eval/replay_spider.py gold DATA [--split train] [--every N] [--show]
    python eval/replay_spider.py published DATA

`gold` asks how many gold queries give SQLite's result on the guarded engine, and again once written back in SQLite's
dialect. `published` asks how many of other systems' right queries `auto` turns wrong, or doubts, when a strong model
replies with them. DATA holds spider/ and published/.
"""

import argparse
import statistics
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal
from itertools import groupby
from pathlib import Path
from typing import Any

from sqlglot import exp

import tablellm
from tablellm.database import Database
from tablellm.engines.base import Row
from tablellm.errors import QueryError
from tablellm.eval.benchmarks.base import Question
from tablellm.eval.benchmarks.spider import Spider
from tablellm.eval.scorers.execution import result_miss, run_sqlite
from tablellm.models.base import Abilities, Completion, Model, Reply, Request, Usage
from tablellm.sql.dialects import to_sqlite
from tablellm.sql.parsing import parse, write
from tablellm.sql.repair import repair

SYSTEMS = ("din-sql-gpt4", "dail-sql-gpt4", "c3-chatgpt")


def with_databases(spider: Spider, every: int = 1) -> Iterator[tuple[Question, Database]]:
    questions = [question for question in spider.questions()[::every] if question.files[0].exists()]
    for files, group in groupby(questions, lambda question: question.files):
        db = spider.load(files, None)
        yield from ((question, db) for question in group)


def replay_gold(data: Path, split: str = "dev", every: int = 1, show: bool = False) -> dict[str, float]:
    counts: Counter[str] = Counter()
    seconds = []
    for question, db in with_databases(Spider(data / "spider", split), every):
        path = question.files[0]
        if (wanted := attempt(run_sqlite, path, question.gold)) is None:
            continue  # a few of the training queries fail in SQLite itself
        started = time.perf_counter()
        sql = repair(question.gold, db.tables).sql
        seconds.append(time.perf_counter() - started)
        ours = attempt(db.engine.query, sql)
        results = {"engine": ours and ours.rows, "written back": attempt(run_sqlite, path, to_sqlite(sql, db.tables))}
        counts["total"] += 1
        for name, rows in results.items():
            same = rows is not None and same_rows(rows, wanted, False) and in_order(rows, wanted, question.gold, path)
            tied = not same and rows is not None and is_tie(rows, wanted, question.gold, path)
            counts[f"{name}: same"] += same
            counts[f"{name}: another of the rows tied under LIMIT"] += tied
            if show and not same and not tied:
                print(name, path.stem, question.gold, sql, rows and rows[:3], wanted[:3], sep="\n  ")
    return {**counts, "median ms to repair": round(1000 * statistics.median(seconds), 1)}


def attempt(run: Any, *arguments: Any) -> Any:
    try:
        return run(*arguments)
    except QueryError:
        return None


def comparable(rows: Sequence[Row]) -> list[Row]:
    """SQLite has no dates, decimals or booleans, and one of its columns may hold both 5 and '5'."""

    def cell(value: Any) -> Any:
        if isinstance(value, int | float | Decimal):
            return f"{float(value):.10g}"
        return str(value).removesuffix(" 00:00:00") if isinstance(value, date | str) else value

    return [tuple(map(cell, row)) for row in rows]


def same_rows(given: Sequence[Row], wanted: Sequence[Row], ordered: bool) -> bool:
    return result_miss(comparable(given), comparable(wanted), ordered) is None


def in_order(rows: list[Row], wanted: list[Row], gold: str, path: Path) -> bool:
    return "order by" not in gold.lower() or same_rows(rows, wanted, True) or is_tie(rows, wanted, gold, path)


def is_tie(rows: list[Row], wanted: list[Row], gold: str, path: Path) -> bool:
    """Whether each row has, in SQLite, the same sort key as the row that SQLite put in its place."""
    tree = parse(gold)
    if not isinstance(tree, exp.Select) or not tree.args.get("order") or len(rows) != len(wanted):
        return False
    keys = [ordered.this for ordered in tree.args["order"].expressions]
    unlimited = tree.select(*keys)
    unlimited.set("limit", None)
    keyed = comparable(attempt(run_sqlite, path, write(unlimited)) or [])
    unused = Counter(keyed)
    unused.subtract((*row, *place[-len(keys) :]) for row, place in zip(comparable(rows), keyed, strict=False))
    return len(keyed) >= len(rows) and min(unused.values(), default=0) >= 0


class Replaying(Model):
    name = "replay"
    abilities = Abilities()

    def __init__(self, text: str) -> None:
        self._text = text

    def complete(self, request: Request) -> Reply:
        return Reply((Completion(self._text),), Usage(calls=1))


def replay_published(data: Path) -> dict[str, float]:
    spider = Spider(data / "spider", "dev")
    folder = data / "published/spider"
    replies = {name: spider.read_predictions(folder / f"{name}.sql", []) for name in SYSTEMS}
    counts: Counter[str] = Counter()
    for question, db in with_databases(spider):
        for name in SYSTEMS:
            reply = replies[name][question.id]
            answer = tablellm.ask(db, question.text, model=Replaying(reply), cache=False)
            was_right, prediction = spider.miss(question, reply) is None, spider.predict(answer, db)
            is_right = prediction is not None and spider.miss(question, prediction) is None
            counts[f"{name}: right before"] += was_right
            counts[f"{name}: turned wrong"] += was_right and not is_right
            counts[f"{name}: turned right"] += is_right and not was_right
            counts[f"{name}: right, and answered"] += was_right and answer.status == "answered"
    return dict(counts)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("queries", choices=["gold", "published"])
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", choices=["dev", "train"], default="dev")
    parser.add_argument("--every", type=int, default=1, help="replay only every Nth gold query")
    parser.add_argument("--show", action="store_true", help="print the gold queries that differ")
    options = parser.parse_args()
    if options.queries == "gold":
        figures = replay_gold(options.data, options.split, options.every, options.show)
    else:
        figures = replay_published(options.data)
    for label, figure in figures.items():
        print(f"{figure:>7}  {label}")
