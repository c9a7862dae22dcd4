"""What a question costs besides the model: on a WikiTQ-size table, and with a misspelt name among very many rows.

python eval/question_overhead.py DATA/wikitq --rows 10000000
"""

import argparse
import random
import statistics
import tempfile
import time
from pathlib import Path

import duckdb

import tablellm
from tablellm.eval.benchmarks.wikitq import WikiTQ
from tablellm.models.base import Abilities, Completion, Model, Reply, Request, Usage


class Instant(Model):
    """Replies at once: with its closest example if it is shown any, as a small model nearly does."""

    name = "instant"

    def __init__(self, small: bool, sql: str) -> None:
        self._small, self._sql = small, sql

    @property
    def abilities(self) -> Abilities:
        return Abilities(small=self._small, grammar=self._small)

    def complete(self, request: Request) -> Reply:
        text = request.messages[-2].content if self._small else self._sql
        tokens = sum(self.count_tokens(message.content) for message in request.messages)
        return Reply((Completion(text),), Usage(calls=1, prompt_tokens=tokens))


def timed(db: tablellm.Database, question: str, model: Model) -> tuple[float, tablellm.Answer]:
    started = time.perf_counter()
    answer = tablellm.ask(db, question, model=model, cache=False)
    return time.perf_counter() - started, answer


def small_tables(data: Path) -> None:
    first, later = [], []
    benchmark = WikiTQ(data, "train")
    for item in random.Random(0).sample(benchmark.questions(), 100):
        db = benchmark.load(item.files, item.caption)
        first.append(timed(db, item.text, Instant(True, ""))[0])
        later.append(timed(db, item.text + " ", Instant(True, ""))[0])
    for label, seconds in (("a table's first question", first), ("a later question", later)):
        median, high = statistics.median(seconds), statistics.quantiles(seconds, n=10)[-1]
        print(f"{label}: median {median * 1000:.0f} ms, 90th percentile {high * 1000:.0f} ms")


def many_names(rows: int) -> None:
    # Two made-up words a name; a tenth as many names as rows.
    word = "translate(lpad((hash(range % {names}, {salt}) % 10000000)::VARCHAR, 7, '0'), '0123456789', 'aeiobdklmr')"
    name = " || ' ' || ".join(word.format(names=rows // 10, salt=salt) for salt in (1, 2))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "people.parquet"
        duckdb.sql(f"SELECT {name} AS name, range % 97 AS amount FROM range({rows})").write_parquet(str(path))
        db = tablellm.load(path)
        seconds = []
        for (right,) in db.sql("SELECT name FROM people LIMIT 6 OFFSET 50").rows:
            misspelt = right[:3] + "x" + right[4:]
            model = Instant(False, f"SELECT SUM(amount) FROM people WHERE name = '{right}'")
            elapsed, answer = timed(db, f"What is the total amount for {misspelt}?", model)
            assert right in answer.trace[0].summary, answer.trace[0].summary
            seconds.append(elapsed)
    print(
        f"{rows:,} rows: first question {seconds[0]:.1f} s, later ones at most {max(seconds[1:]):.2f} s, "
        f"{answer.usage.prompt_tokens} prompt tokens"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the WikiTQ folder")
    parser.add_argument("--rows", type=int, default=10_000_000)
    args = parser.parse_args()
    small_tables(args.data)
    many_names(1_000)
    many_names(args.rows)
