"""`tablellm cache`."""

import argparse
import shutil
from pathlib import Path

from tablellm.cli.render import print_json, print_rows, printable
from tablellm.errors import TableLLMError
from tablellm.paths import cache_folder

_PARTS = {
    "replies": "models' replies, which can quote your data",
    "servers": "what was learned about servers",
    "indexes": "the words of the tables in folders that find has searched",
    "weights": "local models prepared for this processor",
    "benchmarks": "downloaded benchmarks",
    "history": "what you typed in chat",
    "runs": "evaluation runs made without --out, which can quote your data",
}
_QUICK_TO_REBUILD = ("replies", "servers", "indexes")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=("show", "clear"), default="show")
    parser.add_argument("--all", action="store_true", help="also clear prepared weights, benchmarks, history and runs")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(args: argparse.Namespace) -> int:
    try:
        if args.action == "clear":
            for part in _PARTS if args.all else _QUICK_TO_REBUILD:
                shutil.rmtree(cache_folder(part))
        sizes = {part: _size(cache_folder(part)) for part in _PARTS}
        root = cache_folder("replies").parent
    except OSError as error:
        raise TableLLMError(f"Cannot {args.action} the cache: {error}") from error
    if args.json:
        print_json({"folder": str(root), "bytes": sizes})
    else:
        print(f"{'Cleared' if args.action == 'clear' else 'Folder:'} {printable(str(root))}")
        print_rows(["part", "MB", "holds"], [(part, round(sizes[part] / 1e6, 2), _PARTS[part]) for part in _PARTS])
    return 0


def _size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
