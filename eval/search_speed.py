"""Time indexing, searching and grounding over many generated tables.

python eval/search_speed.py [--tables 2000] [--rows 30]
"""

import argparse
import os
import random
import statistics
import string
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import accumulate
from pathlib import Path

import tablellm
from tablellm.grounding.schema import ground


def report(label: str, call: Callable[[str], object], questions: list[str]) -> None:
    seconds = []
    for question in questions:
        started = time.perf_counter()
        call(question)
        seconds.append(time.perf_counter() - started)
    print(f"{label}: median {statistics.median(seconds) * 1000:,.0f} ms, worst {max(seconds) * 1000:,.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=2000)
    parser.add_argument("--rows", type=int, default=30)
    args = parser.parse_args()
    draw = random.Random(0)
    vocabulary = ["".join(draw.choices(string.ascii_lowercase, k=7)) for _ in range(50_000)]
    zipf = list(accumulate(1 / rank for rank in range(1, len(vocabulary) + 1)))

    def words(count: int) -> list[str]:
        return draw.choices(vocabulary, cum_weights=zipf, k=count)

    questions = [f"What is the total {' '.join(words(8))}?" for _ in range(30)]
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["TABLELLM_HOME"] = scratch
        folder = Path(scratch) / "tables"
        folder.mkdir()
        for number in range(args.tables):
            rows = [[*words(4), f"amount{number}"], *([*words(4), str(row)] for row in range(args.rows))]
            (folder / f"{words(1)[0]}_{number}.csv").write_text("\n".join(map(",".join, rows)))
        command = [sys.executable, "-m", "tablellm", "find", str(folder)]
        report("index the folder", lambda question: tablellm.find(folder, question), questions[:1])
        report("search the folder, checking every file", lambda question: tablellm.find(folder, question), questions)
        report(
            "the whole command", lambda q: subprocess.run([*command, q], capture_output=True, check=True), questions[:3]
        )
        db = tablellm.Database()
        report("load the folder", lambda _: db.add(folder) and db.tables, questions[:1])
        report("index the loaded tables", lambda question: tablellm.find(db, question), questions[:1])
        report("search the loaded tables", lambda question: tablellm.find(db, question), questions)
        report("ground a question", lambda question: ground(db.tables, question, with_values=True), questions)


if __name__ == "__main__":
    main()
