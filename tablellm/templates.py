"""Prompt templates. A user's folder is searched before the built-in one."""

import re
import secrets
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import jinja2
from jinja2.sandbox import SandboxedEnvironment

from tablellm.errors import SettingsError
from tablellm.models.base import Message
from tablellm.settings import read_toml

_PACKAGE = Path(__file__).parent
# A wheel carries prompts/ inside the package; a checkout has it alongside.
BUILT_IN = _PACKAGE / "prompts" if (_PACKAGE / "prompts").is_dir() else _PACKAGE.parent / "prompts"
# Unguessable, so that no cell or question can start a message of its own.
_SECRET = secrets.token_hex(8)
_ROLE_MARKER = re.compile(f"<{_SECRET}:(\\w+)>")


class Templates:
    """In a template, `{{ system }}`, `{{ user }}` and `{{ assistant }}` each start a message."""

    def __init__(self, folder: str | Path | None = None) -> None:
        if folder is not None and not Path(folder).is_dir():
            raise SettingsError(f"The prompts folder {folder} does not exist.")
        self.folders = [Path(folder), BUILT_IN] if folder is not None else [BUILT_IN]
        self._environment = _built_in_environment() if folder is None else _environment(self.folders)

    def render(self, name: str, /, **variables: Any) -> tuple[Message, ...]:
        """Render `name`.j2 as a conversation. Text before the first marker is the user's."""
        try:
            text = self._environment.get_template(f"{name}.j2").render(variables)
        except jinja2.TemplateError as error:
            raise SettingsError(f"The prompt template {name}.j2 cannot be used: {error}") from error
        pieces: list[Any] = ["user", *_ROLE_MARKER.split(text)]
        pairs = zip(pieces[::2], pieces[1::2], strict=True)
        return tuple(Message(role, content.strip()) for role, content in pairs if content.strip())

    def path(self, name: str) -> Path:
        """Find another file that belongs to the prompts, such as an example bank."""
        for folder in self.folders:
            if (folder / name).exists():
                return folder / name
        raise SettingsError(f"No prompts folder has {name}.")

    def examples(self, name: str) -> dict[str, Any]:
        """The example bank examples/`name`.toml. A template without one has no examples."""
        file = f"examples/{name}.toml"
        path = next((folder / file for folder in self.folders if (folder / file).exists()), None)
        return _bank(path.resolve(), path.stat().st_mtime_ns) if path else {}


def _environment(folders: list[Path]) -> jinja2.Environment:
    environment = SandboxedEnvironment(
        loader=jinja2.FileSystemLoader(folders),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,  # an edit must not change the prompts halfway through a run
    )
    environment.globals.update({role: f"<{_SECRET}:{role}>" for role in ("system", "user", "assistant")})
    return environment


# Compiling a template or parsing a bank takes longer than the rest of a question, so both are kept.
@cache
def _built_in_environment() -> jinja2.Environment:
    return _environment([BUILT_IN])


@lru_cache(maxsize=64)
def _bank(path: Path, modified: int) -> dict[str, Any]:
    return read_toml(path)
