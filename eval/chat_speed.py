"""How soon a chat's first prompt appears, and whether turn 50 costs more than turn 5.

    python eval/chat_speed.py [--model M] [--base-url URL] [--starts N] [--turns N]

The turns cycle through five questions, so turns 5 and 50 ask the same thing after the same turns. The reply cache is
off. Every fifth turn is printed, which shows how much one turn's time varies.
"""

import argparse
import statistics
import sys
import time
from pathlib import Path

import pexpect

import tablellm

SALES = Path(__file__).parent.parent / "examples" / "sales.csv"
CYCLE = [
    "What is the total revenue?",
    "only 2024",
    "and by product?",
    "top five of those",
    "how many units were sold of each of those?",
]


def seconds_to_prompt(arguments: list[str]) -> float:
    started = time.perf_counter()
    child = pexpect.spawn(sys.executable, ["-m", "tablellm", "chat", str(SALES), *arguments], encoding="utf-8")
    child.expect("Ctrl-D leaves")
    child.expect(">")
    seconds = time.perf_counter() - started
    child.close(force=True)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    parser.add_argument("--base-url")
    parser.add_argument("--starts", type=int, default=7)
    parser.add_argument("--turns", type=int, default=50, help="a multiple of 5; 0 to time only the start")
    args = parser.parse_args()
    flags = [f"--{name}={value}" for name, value in (("model", args.model), ("base-url", args.base_url)) if value]
    starts = [seconds_to_prompt(flags) for _ in range(args.starts)]
    print(f"first prompt: median {statistics.median(starts):.2f} s, worst {max(starts):.2f} s of {len(starts)}")

    chat = tablellm.Chat(SALES, model=args.model, base_url=args.base_url, cache=False)
    for turn in range(1, args.turns + 1):
        usage = chat.ask(CYCLE[(turn - 1) % len(CYCLE)]).usage
        if turn % len(CYCLE) == 0:
            tokens = f"{usage.tokens} tokens ({usage.cached_tokens} cached)"
            print(f"turn {turn}: {usage.calls} call(s), {tokens}, {usage.seconds:.2f} s")


if __name__ == "__main__":
    main()
