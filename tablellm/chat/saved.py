"""A saved chat: its files, questions and queries, as JSON. It names no model, so opening one sends nothing anywhere."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from tablellm.errors import InputError
from tablellm.models.options import build_checked
from tablellm.output.files import write_file
from tablellm.strategies.run import Turn

FORMAT = 1


@dataclass(frozen=True)
class Source:
    path: str
    options: Mapping[str, Any] = field(default_factory=dict)  # how it was read


@dataclass(frozen=True)
class Saved:
    sources: list[Source]
    turns: list[Turn]
    glossary: str | None = None
    examples: str | None = None

    def write(self, path: str | Path, overwrite: bool) -> Path:
        return write_file(path, json.dumps({"format": FORMAT, **asdict(self)}, indent=1).encode(), overwrite)

    @staticmethod
    def read(path: str | Path) -> "Saved":
        try:
            content = json.loads(Path(path).expanduser().read_bytes())
            if content.pop("format") != FORMAT:
                raise InputError(f"{path} is not in format {FORMAT}, which this tablellm reads.")
            sources = [build_checked(Source, each, "field") for each in content.pop("sources")]
            turns = [build_checked(Turn, each, "field") for each in content.pop("turns")]
            return Saved(sources, turns, **content)
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from error
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise InputError(f"{path} is not a saved chat.") from error
