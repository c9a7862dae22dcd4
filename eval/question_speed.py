"""Questions a minute and accuracy of the defaults beside the plain baseline, and the cost of a one-shot command.

    python eval/question_speed.py DATA/everyday --files supermarket_Sales.csv,seattle-weather.csv

The baseline is the same model in transformers fp32 with `generate`: schema and three rows, one greedy call.
Each side runs in its own process with the reply cache off. Run it on an otherwise idle machine (Linux).
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SIDES = {"default": [], "baseline": ["--strategy", "plain-sql", "-o", "tuned=false"]}
EXAMPLE = [str(Path(__file__).parent.parent / "examples" / "sales.csv"), "Which region had the most revenue in 2025?"]


def measure(*arguments: str) -> tuple[str, float, float]:
    """Run the command, and return its output, its seconds and its peak memory in GB."""
    with tempfile.TemporaryFile("w+") as output:
        started = time.perf_counter()
        process = subprocess.Popen([sys.executable, "-m", "tablellm", *arguments], stdout=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        if os.waitstatus_to_exitcode(status) not in (0, 3):
            sys.exit(f"tablellm {' '.join(arguments)} failed")
        output.seek(0)
        return output.read(), seconds, usage.ru_maxrss * 1024 / 1e9


def one_shots(repeats: int) -> None:
    print(f"--help: {statistics.median(measure('--help')[1] for _ in range(5)):.2f} s")
    for side, flags in SIDES.items():
        runs = [measure("ask", *EXAMPLE, "--no-cache", *flags) for _ in range(repeats + 1)][1:]
        seconds, memory = statistics.median(run[1] for run in runs), max(run[2] for run in runs)
        print(f"one-shot, {side}: {seconds:.1f} s, {memory:.1f} GB", flush=True)


def batches(data: str, files: str | None) -> None:
    chosen = ["--where", "level=easy,medium,hard", *(["--where", f"file={files}"] if files else [])]
    for side, flags in SIDES.items():
        with tempfile.TemporaryDirectory() as folder:
            options = ["--data", data, "--out", f"{folder}/run", "--no-cache", "--json", *chosen, *flags]
            output, seconds, memory = measure("eval", "questions", *options)
        report = json.loads(output)
        rate = 60 * report["total"] / seconds
        print(
            f"{side}: {report['correct']} of {report['total']} right, {rate:.1f} a minute, {memory:.1f} GB", flush=True
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", nargs="?", help="a folder with questions.jsonl and files/; without it, one-shots only")
    parser.add_argument("--files", help="only the questions on these files, separated by commas")
    parser.add_argument("--repeats", type=int, default=2, help="of each one-shot, after one to warm the disk cache")
    args = parser.parse_args()
    if args.repeats:
        one_shots(args.repeats)
    if args.data:
        batches(args.data, args.files)
