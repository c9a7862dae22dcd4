"""Benchmarks for annotate, fill, match and check. Each scores the task beside what code alone achieves."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tablellm.errors import InputError, SettingsError
from tablellm.eval.tasks import imputation, matching, sotab, swaps
from tablellm.eval.tasks.trial import Scores, Trial

# Each with its folder's name, and a file by which to know that folder.
TASK_BENCHMARKS: dict[str, tuple[Callable[[Trial], Scores], str, str]] = {
    "sotab": (sotab.run, "sotab", "cta-test-table-wise.jsonl"),
    "imputation": (imputation.run, "imputation", "Buy.csv"),
    "matching": (matching.run, "imputation", "fodors.csv"),
    "swaps": (swaps.run, "wikitq", "csv"),
}
_SPLITS = ("test", "train")


def evaluate_task(
    benchmark: str,
    data: str | Path,
    *,
    split: str | None = None,
    limit: int | None = None,
    seed: int = 0,
    progress: Callable[[str], None] | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """The task's figures, and under "baselines" the same for simpler methods. `settings` are those of the task."""
    if benchmark not in TASK_BENCHMARKS or split not in (None, *_SPLITS) or (limit is not None and limit < 1):
        raise SettingsError(f"Give one of {', '.join(TASK_BENCHMARKS)}, the split test or train, and a limit above 0.")
    run, name, marker = TASK_BENCHMARKS[benchmark]
    places = [] if data is None else [Path(data).expanduser(), Path(data).expanduser() / name]
    if (folder := next((place for place in places if (place / marker).exists()), None)) is None:
        raise InputError(f"Give --data: the folder that holds {marker}. docs/tasks.md says where it comes from.")
    trial = Trial(folder, split or _SPLITS[0], limit, seed, settings, progress)
    (_, own), *baselines = run(trial).items()
    described = {"benchmark": benchmark, "split": trial.split, "limit": limit, "seed": seed}
    return described | own | {"skipped": 0, "baselines": dict(baselines), "usage": asdict(trial.usage)}
