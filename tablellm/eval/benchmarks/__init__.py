"""The benchmarks, and how their data is found."""

from pathlib import Path

from tablellm.errors import InputError, SettingsError
from tablellm.eval.benchmarks.base import Benchmark
from tablellm.eval.benchmarks.questions import OwnQuestions
from tablellm.eval.benchmarks.sparc import Sparc
from tablellm.eval.benchmarks.spider import Spider
from tablellm.eval.benchmarks.tabfact import TabFact
from tablellm.eval.benchmarks.wikitq import WikiTQ
from tablellm.eval.download import download

BENCHMARKS: dict[str, type[Benchmark]] = {kind.name: kind for kind in (WikiTQ, TabFact, Spider, Sparc, OwnQuestions)}


def open_benchmark(name: str, data: str | Path | None = None, split: str | None = None) -> Benchmark:
    """`data` is the benchmark's folder or that folder's parent. Without it, the official archive is downloaded."""
    if name not in BENCHMARKS:
        raise SettingsError(f"There is no benchmark {name!r}. Use {', '.join(BENCHMARKS)}.")
    kind = BENCHMARKS[name]
    splits = {known.replace("_", "-"): known for known in kind.splits}
    chosen = splits.get((split or kind.splits[0]).replace("_", "-"))
    if chosen is None:
        raise SettingsError(f"{name} has no split {split!r}. Use {', '.join(kind.splits)}.")
    if data is not None:
        return kind(_find_folder(kind, Path(data).expanduser()), chosen)
    if kind.archive is None:
        raise SettingsError(f"Give --data: the folder that holds your {kind.marker}, or that file.")
    return kind(_find_folder(kind, download(name, kind.archive)), chosen)


def _find_folder(kind: type[Benchmark], data: Path) -> Path:
    if not data.exists():
        raise InputError(f"{data} does not exist.")
    if (data / kind.marker).exists() or (data.is_file() and kind is OwnQuestions):
        return data
    inside = sorted(folder for folder in data.glob("*") if (folder / kind.marker).exists())
    named = [folder for folder in inside if folder.name == kind.name] or inside
    if len(named) > 1:
        raise InputError(f"Several folders in {data} hold {kind.marker}: {', '.join(f.name for f in named)}. Give one.")
    if not named:
        source = f" Unpack {kind.archive.url} to get it." if kind.archive else ""
        raise InputError(f"{data} is not a folder of {kind.name} data: it should hold {kind.marker}.{source}")
    return named[0]
