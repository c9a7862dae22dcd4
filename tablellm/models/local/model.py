"""`local:NAME`: a chat model in this process, on the tuned CPU path if that covers it, else the plain one."""

import threading
import time
from functools import cached_property
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from tablellm.errors import ContextOverflow, ModelUnavailable
from tablellm.models.base import Abilities, Model, Reply, Request, Usage
from tablellm.models.local.checkpoint import Checkpoint, find_checkpoint

if TYPE_CHECKING:
    from tablellm.models.local.plain import PlainRunner, PlainTokenizer
    from tablellm.models.local.tokenizer import ChatTokenizer
    from tablellm.models.local.tuned import TunedRunner

_SMALL_WEIGHTS = 4e9
_DECODING_VERSION = 1  # raise it when the same request would get another reply


class LocalModel(Model):
    def __init__(self, name: str, *, tuned: bool = True, device: str | None = None) -> None:
        for package in ("torch", "transformers", "llguidance"):
            if find_spec(package) is None:
                raise ImportError(f"No module named {package!r}", name=package)
        self.name = f"local:{name}"
        self._source = name
        self._allow_tuned = tuned
        self._device = device
        self._lock = threading.RLock()

    @cached_property
    def checkpoint(self) -> Checkpoint:
        with self._lock:
            return find_checkpoint(self._source)

    @cached_property
    def abilities(self) -> Abilities:
        config = self.checkpoint.config.get("text_config", self.checkpoint.config)
        bytes_each = 4 if "float32" in (config.get("dtype"), config.get("torch_dtype")) else 2
        weights = sum(path.stat().st_size for path in self.checkpoint.weight_files) / bytes_each
        is_small = weights < _SMALL_WEIGHTS and "quantization_config" not in self.checkpoint.config
        return Abilities(config.get("max_position_embeddings", 4096), grammar=True, beams=True, small=is_small)

    def identity(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "weights": self.checkpoint.fingerprint,
            "tuned": self._allow_tuned,
            "device": self._device,
            "decoding": _DECODING_VERSION,
        }

    def count_tokens(self, text: str) -> int:
        return len(self.tokenizer.encode(text))

    def complete(self, request: Request) -> Reply:
        prompt = self.tokenizer.encode_chat(request.messages)
        if len(prompt) + request.max_tokens > self.abilities.context_tokens:
            raise ContextOverflow(
                f"The prompt has {len(prompt):,} tokens; {self.name} reads {self.abilities.context_tokens:,} at most."
            )
        with self._lock:
            runner = self.runner
            started = time.perf_counter()
            completions, reused = runner.generate(prompt, request)
        written = sum(completion.tokens for completion in completions)
        return Reply(tuple(completions), Usage(1, len(prompt), reused, written, time.perf_counter() - started))

    @cached_property
    def tokenizer(self) -> "ChatTokenizer | PlainTokenizer":
        return self._light_tokenizer or self._plain_tokenizer

    @cached_property
    def runner(self) -> "TunedRunner | PlainRunner":
        import torch

        from tablellm.models.local import int8

        accelerator = torch.accelerator.current_accelerator(check_available=True)
        device = self._device or (accelerator.type if accelerator else "cpu")
        try:
            if self._light_tokenizer and device == "cpu" and int8.is_supported():
                from tablellm.models.local.tuned import TunedRunner

                return TunedRunner(self.checkpoint, self._light_tokenizer)
            from tablellm.models.local.plain import PlainRunner

            return PlainRunner(self.checkpoint, self._plain_tokenizer, device)
        except Exception as error:  # damaged files, no room, an unknown architecture: each library has its own types
            raise ModelUnavailable(f"Cannot load {self.name} on {device}: {error}") from error

    @cached_property
    def _light_tokenizer(self) -> "ChatTokenizer | None":
        """None unless the tuned path covers this checkpoint."""
        from tablellm.models.local.tokenizer import ChatTokenizer

        tokenizer = ChatTokenizer(self.checkpoint)
        return (
            tokenizer if self._allow_tuned and _is_plain_llama(self.checkpoint.config) and tokenizer.is_usable else None
        )

    @cached_property
    def _plain_tokenizer(self) -> "PlainTokenizer":
        from tablellm.models.local.plain import PlainTokenizer

        return PlainTokenizer(self.checkpoint)


def _is_plain_llama(config: dict[str, Any]) -> bool:
    rope = config.get("rope_parameters") or config.get("rope_scaling") or {}
    return (
        config.get("model_type") in ("llama", "qwen2")
        and config.get("hidden_act") == "silu"
        and rope.get("rope_type", rope.get("type", "default")) == "default"
        and not config.get("use_sliding_window")
        and "quantization_config" not in config
    )
