"""How much of a server's capacity a batch uses, with and without faults.

    python eval/throughput.py [--questions 500] [--delay 1] [--capacity 16] [--strategy auto]

The whole `tablellm ask --questions` process is timed against a loopback server that replies after `delay` seconds
and turns away requests past `capacity`. Its replies are scripted, so this says nothing of accuracy.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from fake_server import DROP, FakeServer, error

FAULTS = (error(429, headers={"Retry-After": "1"}), error(500), DROP)


def run_batch(args: argparse.Namespace, folder: Path, fault_share: float) -> tuple[dict[str, Any], list[Any]]:
    chance = random.Random(0)
    served = []

    def respond(body: dict[str, Any]) -> Any:
        if chance.random() < fault_share:
            return chance.choice(FAULTS)
        number = re.findall(r"of order (\d+)\?", " ".join(message["content"] for message in body["messages"]))[-1]
        served.append(time.perf_counter())
        return f"```sql\nSELECT amount FROM orders WHERE order_id = {number}\n```"

    server = FakeServer(respond, delay=args.delay, capacity=args.capacity)
    command = [sys.executable, "-m", "tablellm", "ask", "orders.csv", "--questions", "questions.txt", "--json"]
    command += ["--no-cache", "--model", "openai:fake", "--base-url", server.url, "--strategy", args.strategy]
    started = time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=os.environ | {"TABLELLM_HOME": str(folder)}, capture_output=True)
    seconds = time.perf_counter() - started
    server.stop()
    if done.returncode:
        sys.exit(done.stderr.decode()[-2000:])
    rows = [json.loads(line)["rows"] for line in done.stdout.splitlines()]
    return {
        "seconds": round(seconds, 1),
        "seconds_to_first_request": round(served[0] - started, 1),
        "right": sum(found == [[amount(number)]] for number, found in enumerate(rows, 1)),
        "requests": len(server.bodies),
        "replies": len(served),
        "most_at_once": server.most_in_flight,
        "share_of_possible": round(len(served) * args.delay / args.capacity / seconds, 3),
        "share_after_start_up": round(len(served) * args.delay / args.capacity / (started + seconds - served[0]), 3),
    }, rows


def amount(order: int) -> int:
    return order * 37 % 1009


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--questions", type=int, default=500)
    parser.add_argument("--delay", type=float, default=1.0)
    parser.add_argument("--capacity", type=int, default=16)
    parser.add_argument("--strategy", default="auto")
    args = parser.parse_args()
    orders = range(1, args.questions + 1)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "orders.csv").write_text("order_id,amount\n" + "".join(f"{n},{amount(n)}\n" for n in orders))
        (folder / "questions.txt").write_text("".join(f"What is the amount of order {n}?\n" for n in orders))
        clean, clean_rows = run_batch(args, folder, 0.0)
        faulty, faulty_rows = run_batch(args, folder, 0.2)
    print(json.dumps({"clean": clean, "a_fifth_faulty": faulty, "same_answers": clean_rows == faulty_rows}, indent=2))


if __name__ == "__main__":
    main()
