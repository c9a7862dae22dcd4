"""A chat model's tokenizer without transformers, whose import takes longer than answering a question."""

import datetime
from functools import cached_property
from typing import NoReturn

import jinja2
from jinja2.sandbox import ImmutableSandboxedEnvironment
from tokenizers import Tokenizer

from tablellm.models.base import Message
from tablellm.models.local.checkpoint import Checkpoint
from tablellm.models.local.text import as_chat


class ChatTokenizer:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self._checkpoint = checkpoint
        self._config = checkpoint.read_json("tokenizer_config.json")
        self._names = {
            name: token["content"] if isinstance(token, dict) else token
            for name, token in self._config.items()
            if name.endswith("_token") and isinstance(token, dict | str)
        }

    @property
    def is_usable(self) -> bool:
        """False where the checkpoint needs something that only transformers has, such as its template tags."""
        if not (self._checkpoint.folder / "tokenizer.json").exists():
            return False
        try:
            return bool(self._render([{"role": "system", "content": "a"}, {"role": "user", "content": "b"}]))
        except (jinja2.TemplateError, TypeError):
            return False

    @cached_property
    def backend(self) -> Tokenizer:
        tokenizer = Tokenizer.from_file(str(self._checkpoint.folder / "tokenizer.json"))
        tokenizer.no_truncation()
        tokenizer.no_padding()
        return tokenizer

    @cached_property
    def end_tokens(self) -> list[int]:
        listed = self._checkpoint.read_json("generation_config.json").get("eos_token_id")
        tokens = [self.backend.token_to_id(self._names.get("eos_token", ""))]
        tokens += listed if isinstance(listed, list) else [listed]
        return [token for token in dict.fromkeys(tokens) if token is not None]

    def encode(self, text: str) -> list[int]:
        return list(self.backend.encode(text, add_special_tokens=False).ids)

    def encode_chat(self, messages: tuple[Message, ...]) -> list[int]:
        special = [token.content for token in self.backend.get_added_tokens_decoder().values() if token.special]
        return self.encode(self._render(as_chat(messages, special)))

    def decode(self, tokens: list[int]) -> str:
        return str(self.backend.decode(tokens))

    def _render(self, chat: list[dict[str, str]]) -> str:
        return self._template.render(messages=chat, add_generation_prompt=True, enable_thinking=False, **self._names)

    @cached_property
    def _template(self) -> jinja2.Template:
        file = self._checkpoint.folder / "chat_template.jinja"
        source = file.read_text(encoding="utf-8") if file.exists() else self._config.get("chat_template", "")
        environment = ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True)
        environment.globals.update(raise_exception=_refuse, strftime_now=datetime.date.today().strftime)
        return environment.from_string(source)


def _refuse(message: str) -> NoReturn:
    raise jinja2.TemplateError(message)
