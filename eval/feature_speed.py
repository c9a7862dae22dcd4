"""Each feature's seconds through the API, the command and the chat, cold and warm, at three sizes.

    python eval/feature_speed.py [--rows 1000,15000,150000] [--features ask,check] [--instant]

The table is a made-up list of parcels, with gaps and slips. Cold is the first use in a new process, reading the file
and loading the model included. Warm is the next use on the loaded table, with another question; for the command it is
the same command again, with its replies and indexes cached. `--instant` puts a server that replies at once in the
default model's place, which leaves our own costs. Run it on an otherwise idle machine.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import duckdb
import pexpect

from tablellm.paths import cache_folder

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from fake_server import FakeServer

QUESTIONS = [
    "What is the average weight of express parcels to Lyon?",
    "Which courier carried the most parcels in 2025?",
]
CLAIMS = ["The heaviest parcel weighs more than 20 kg", "There are 3 service levels"]
QUERY = "SELECT courier, sum(fee) FROM parcels GROUP BY ALL"
PARCELS = """
    SELECT 'P' || (1000000 + range) AS parcel, DATE '2024-01-01' + (hash(range, 1) % 730)::INT AS sent,
        'Sender ' || translate((10000 + hash(range, 2) % ({rows} // 10))::VARCHAR, '0123456789', 'aeiobdklmr')
            AS sender,
        ['Lyon', 'Turin', 'Graz', 'Ghent', 'Porto'][1 + (hash(range, 3) % 5)::INT] AS city,
        if(range % 97 = 5, NULL, ['France', 'Italy', 'Austria', 'Belgium', 'Portugal'][1 + (hash(range, 3) % 5)::INT])
            AS country,
        ['Swift', 'Northway', 'Parcelle', 'Dart'][1 + (hash(range, 4) % 4)::INT] AS courier,
        ['express', 'standard', 'economy'][1 + (hash(range, 5) % 3)::INT] AS service,
        round(0.2 + hash(range, 6) % 2500 / 100, 2) AS weight_kg, 1 + (hash(range, 7) % 4)::INT AS boxes,
        4 + (hash(range, 8) % 9)::INT AS box_fee, boxes * box_fee + if(range % 499 = 7, 100, 0) AS fee
    FROM range({rows})
"""


@dataclass(frozen=True)
class Feature:
    api: str  # Python, with `db` the loaded table and `turn` 0 or 1
    command: list[str]
    chat: list[str] | None = None  # the cold line and the warm one


FEATURES = {
    "describe": Feature("db.tables['parcels'].profile", ["describe", "parcels.csv"], ["/schema"] * 2),
    "sql": Feature(f"db.sql({QUERY!r})", ["sql", "parcels.csv", QUERY], [f"/sql {QUERY}"] * 2),
    "ask": Feature(f"t.ask(db, {QUESTIONS}[turn])", ["ask", "parcels.csv", QUESTIONS[0]], QUESTIONS),
    "verify": Feature(
        f"t.verify(db, {CLAIMS}[turn])", ["verify", "parcels.csv", CLAIMS[0]], [f"/verify {each}" for each in CLAIMS]
    ),
    "export": Feature(
        "c = t.Chat(db); c.sql('FROM parcels'); c.export(f'api-{turn}.xlsx')",
        ["sql", "parcels.csv", "FROM parcels", "--output", "out.xlsx", "--force"],
        [f"/sql FROM parcels\n/export chat-{turn}.xlsx" for turn in (0, 1)],
    ),
    "plot": Feature(
        f"t.Chat(db).sql({QUERY!r}).plot().save(f'api-{{turn}}.png')",
        [],
        [f"/sql {QUERY}\n/plot chat-{turn}.png" for turn in (0, 1)],
    ),
    "find": Feature("t.find(db, 'express parcels')", ["find", ".", "express parcels"]),
    "annotate": Feature("t.annotate(db)", ["annotate", "parcels.csv"]),
    "suggest": Feature("t.suggest(db, 'columns')", ["suggest", "parcels.csv", "columns"]),
    "fill": Feature("t.fill(db)", ["fill", "parcels.csv"]),
    "match": Feature("t.match(db, 'senders.csv', 'sender')", ["match", "parcels.csv", "senders.csv", "--on", "sender"]),
    "check": Feature("t.check(db)", ["check", "parcels.csv"]),
}
API = """
import time
started = time.perf_counter()
import tablellm as t
db = t.load('parcels.csv')
for turn in (0, 1):
    {}
    print(time.perf_counter() - started)
    started = time.perf_counter()
"""


def write_tables(rows: int) -> None:
    parcels = duckdb.sql(PARCELS.format(rows=rows))
    parcels.write_csv("parcels.csv")
    duckdb.sql("SELECT DISTINCT upper(sender) || ' LTD' AS sender FROM parcels ORDER BY 1").write_csv("senders.csv")


def through_api(feature: Feature) -> list[float]:
    done = subprocess.run([sys.executable, "-c", API.format(feature.api)], stdout=subprocess.PIPE, check=True)
    return [float(line) for line in done.stdout.split()]


def through_command(feature: Feature) -> list[float]:
    seconds = []
    for _ in range(2 if feature.command else 0):
        started = time.perf_counter()
        done = subprocess.run([sys.executable, "-m", "tablellm", *feature.command], capture_output=True, text=True)
        seconds.append(time.perf_counter() - started)
        if done.returncode not in (0, 3):
            sys.exit(done.stderr)
    return seconds


def through_chat(feature: Feature) -> list[float]:
    """`/usage` follows each line, since its reply marks the end of the one before."""
    if not feature.chat:
        return []
    seconds, started = [], time.perf_counter()
    pipe = f"cat | {sys.executable} -u -m tablellm chat parcels.csv"
    chat = pexpect.spawn("sh", ["-c", pipe], encoding="utf-8", timeout=600, echo=False)
    chat.delaybeforesend = None
    for line in feature.chat:
        chat.sendline(f"{line}\n/usage")
        chat.expect("whole chat")
        seconds.append(time.perf_counter() - started)
        started = time.perf_counter()
    chat.close(force=True)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", default="1000,15000,150000")
    parser.add_argument("--features", default=",".join(FEATURES))
    parser.add_argument("--instant", action="store_true")
    args = parser.parse_args()
    weights = cache_folder("weights")
    if args.instant:
        server = FakeServer("SELECT avg(weight_kg) FROM parcels WHERE service = 'express' AND city = 'Lyon'")
        os.environ |= {"TABLELLM_MODEL": "openai:instant", "TABLELLM_BASE_URL": server.url}
    print("| Feature | Rows | API | Command | Chat |\n|---|---|---|---|---|")
    for name in args.features.split(","):
        for rows in map(int, args.rows.split(",")):
            cells = []
            for through in (through_api, through_command, through_chat):
                with tempfile.TemporaryDirectory() as work, tempfile.TemporaryDirectory() as home:
                    (Path(home) / "cache").mkdir()
                    (Path(home) / "cache" / "weights").symlink_to(weights)  # prepared once, on first use
                    os.environ["TABLELLM_HOME"] = home
                    os.chdir(work)
                    write_tables(rows)
                    cells.append(" / ".join(f"{seconds:.2f}" for seconds in through(FEATURES[name])))
            print(f"| {name} | {rows:,} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
