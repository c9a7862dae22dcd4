"""A run's folder: run.json says what the run is, and records.jsonl gains a line as each question finishes."""

import json
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from tablellm.errors import InputError, SettingsError
from tablellm.eval.benchmarks.base import read_json
from tablellm.eval.fingerprint import digest
from tablellm.eval.record import FORMAT, Record
from tablellm.models.base import Usage
from tablellm.paths import cache_folder

_PLAN, _RECORDS, REPORT = "run.json", "records.jsonl", "report.json"


@dataclass(frozen=True)
class Plan:
    settings: dict[str, Any]  # must stay the same for the run to resume
    size: int  # how many records the finished run has
    notes: list[str] = field(default_factory=list)
    format: int = FORMAT


class Store:
    """Any thread may add a record. Once `add` returns, it is on disk."""

    def __init__(self, folder: Path, records: list[Record]) -> None:
        self.folder = folder
        self.records = records
        self._file = (folder / _RECORDS).open("ab")
        self._lock = threading.Lock()

    def add(self, *records: Record) -> None:
        lines = "".join(json.dumps(asdict(record)) + "\n" for record in records)
        with self._lock:
            self._file.write(lines.encode())
            self._file.flush()
            os.fsync(self._file.fileno())
            self.records += records

    def write(self, name: str, text: str) -> None:
        _write_whole(self.folder / name, text)

    def close(self) -> None:
        with self._lock:
            self._file.close()


@contextmanager
def open_store(folder: Path, plan: Plan) -> Iterator[Store]:
    """Start a run in `folder`, or take up the one that is there."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # records quote the data
        if not (folder / _PLAN).exists() and (taken := _outputs_in(folder)):
            raise SettingsError(f"{folder} already holds {taken[0].name}, but no run. Give another --out.")
        with FileLock(folder / ".lock", timeout=0):
            if (folder / _PLAN).exists():
                _check_resumable(folder, plan)
                _drop_torn_line(folder / _RECORDS)
            else:
                _write_whole(folder / _PLAN, json.dumps(asdict(plan), indent=2) + "\n")
            store = Store(folder, read_records(folder))
            try:
                yield store
            finally:
                store.close()
    except Timeout as error:
        raise SettingsError(f"Another run is writing to {folder}. Give each run, and each shard, its own.") from error
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"Cannot keep the run in {folder}: {error.strerror or error}.") from error


def default_folder(plan: Plan) -> Path:
    """The unfinished run with these settings if there is one, else a new folder."""
    stem = f"{plan.settings['benchmark']}-{digest(plan.settings)[:8]}"
    folders = (cache_folder("runs") / f"{stem}-{number}" for number in count(1))
    return next(folder for folder in folders if not (folder / REPORT).exists())


def read_plan(folder: Path) -> Plan:
    if not (folder / _PLAN).exists():
        raise InputError(f"{folder} is not a run's folder: it has no {_PLAN}.")
    try:
        return Plan(**_current(read_json(folder / _PLAN), folder))
    except (KeyError, TypeError) as error:
        raise InputError(f"{folder / _PLAN} does not describe a run.") from error


def read_records(folder: Path) -> list[Record]:
    """A last line that a killed run left unfinished is not a record."""
    if not (folder / _RECORDS).exists():
        return []
    records = []
    with (folder / _RECORDS).open("rb") as file:
        for number, line in enumerate(file, 1):
            if line.endswith(b"\n") and line.strip():
                try:
                    fields = _current(json.loads(line), folder)
                    records.append(Record(usage=Usage(**fields.pop("usage")), **fields))
                except (KeyError, TypeError, ValueError) as error:
                    advice = "Delete that line, and the run asks its question again."
                    raise InputError(f"Line {number} of {folder / _RECORDS} is damaged. {advice}") from error
    return records


def differences(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    """How two sets of settings differ, in words."""
    found = []
    for name in old | new:
        before, after = old.get(name), new.get(name)
        if isinstance(before, dict) and isinstance(after, dict):
            found += [f"{name} {difference}" for difference in differences(before, after)]
        elif before != after and name in ("data", "prompts", "strategy_code"):
            found.append(f"the contents of the {name.replace('_', ' ')}")
        elif before != after:
            found.append(f"{name} ({json.dumps(before)}, then {json.dumps(after)})")
    return found


def _check_resumable(folder: Path, plan: Plan) -> None:
    if changed := differences(read_plan(folder).settings, plan.settings):
        raise SettingsError(
            f"{folder} holds a run with different settings: {'; '.join(changed)}. "
            "Resume it with its own settings, or give another --out."
        )


def _outputs_in(folder: Path) -> list[Path]:
    return [path for name in (_RECORDS, REPORT, "predictions.*", "gold.sql") for path in folder.glob(name)]


def _current(stored: dict[str, Any], folder: Path) -> dict[str, Any]:
    if stored["format"] != FORMAT:
        raise InputError(f"The run in {folder} has format {stored['format']}; this tablellm reads format {FORMAT}.")
    return stored


def _drop_torn_line(path: Path) -> None:
    if path.exists():
        with path.open("rb+") as file:
            file.truncate(sum(len(line) for line in file if line.endswith(b"\n")))


def _write_whole(path: Path, text: str) -> None:
    """A kill leaves the old file or the new, never half of one."""
    draft = path.with_name(f".{path.name}.draft")
    with draft.open("wb") as file:
        file.write(text.encode(errors="replace"))
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
