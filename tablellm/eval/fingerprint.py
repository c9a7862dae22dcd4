"""Everything that shapes a run's answers, as JSON, so that a run resumes and merges only with its like."""

import hashlib
import inspect
import json
import re
from collections.abc import Iterable
from dataclasses import fields
from importlib.metadata import version
from pathlib import Path
from typing import Any

from tablellm.answer import to_json
from tablellm.errors import InputError
from tablellm.eval.sample import Sample
from tablellm.pipeline import Pipeline

# The model's identity and the templates' contents stand for the first four, which may hold a key or a local path.
_LEFT_OUT = {"model", "base_url", "model_options", "prompts", "cache", "token_cap"}
_SECRET = re.compile("key|secret|password|authorization|token$", re.IGNORECASE)


def describe_pipeline(pipeline: Pipeline) -> dict[str, Any]:
    settings = {each.name: getattr(pipeline.settings, each.name) for each in fields(pipeline.settings)}
    if not isinstance(strategy := settings["strategy"], str):
        settings["strategy"] = f"{strategy.__module__}:{getattr(strategy, '__qualname__', type(strategy).__name__)}"
    return {name: to_json(value) for name, value in settings.items() if name not in _LEFT_OUT} | {
        "model": _without_secrets(to_json(pipeline.model.identity())),
        "small": pipeline.model.abilities.small,
        "context_tokens": pipeline.settings.model_options.get("context_tokens"),
        "prompts": digest([_files_digest(_files_in(folder)) for folder in pipeline.templates.folders]),
        "strategy_code": _files_digest(_source_file(pipeline.strategy)),
        "version": version("tablellm"),
    }


def describe_data(sample: Sample) -> str:
    """The questions, their gold and their tables' contents, wherever the folder lies."""
    questions = [[each.id, each.text, each.gold, each.caption, each.fields] for each in sample.in_split_order()]
    paths = dict.fromkeys(path for question in sample.questions for path in question.files)
    return digest([questions, _files_digest(file for path in paths for file in _files_in(path))])


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def _without_secrets(identity: dict[str, Any]) -> dict[str, Any]:
    """Some gateways take a key among the request's own fields."""
    return {
        name: _without_secrets(value) if isinstance(value, dict) else value
        for name, value in identity.items()
        if not _SECRET.search(name)
    }


def _files_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return sorted(file for file in path.rglob("[!.]*") if file.is_file())  # editors leave hidden files behind


def _source_file(function: Any) -> list[Path]:
    path = Path(function.__code__.co_filename) if inspect.isfunction(function) else None
    return [path] if path and path.is_file() else []


def _files_digest(paths: Iterable[Path]) -> str:
    digests = []
    for path in paths:
        try:
            with path.open("rb") as file:
                digests.append([path.name, hashlib.file_digest(file, "sha256").hexdigest()])
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    return digest(digests)
