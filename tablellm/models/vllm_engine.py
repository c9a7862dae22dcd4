"""`vllm:NAME`: vLLM in this process. Options that are not ours go to `vllm.LLM` as they are."""

import os
import sys
import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import jinja2

from tablellm.errors import ContextOverflow, ModelError, ModelUnavailable
from tablellm.models.base import Abilities, Completion, Model, Reply, Request, Usage, without_system
from tablellm.models.batcher import Batcher
from tablellm.models.options import build_checked
from tablellm.models.reasoning import REASONING_TOKENS, cut_at_stop, mentions_reasoning, split_reasoning
from tablellm.models.server.failures import Failure

_ENVIRONMENT = {"VLLM_NO_USAGE_STATS": "1", "VLLM_LOGGING_STREAM": "ext://sys.stderr"}  # stdout is for results


@dataclass(frozen=True)
class VLLMOptions:
    concurrency: int = 256
    small: bool = False
    reasoning_tokens: int | None = None
    chat_template_kwargs: Mapping[str, Any] = field(default_factory=dict)

    MAY_BE_0 = ("reasoning_tokens",)


class VLLMModel(Model):
    def __init__(self, name: str, **options: Any) -> None:
        if "vllm" not in sys.modules and find_spec("vllm") is None:
            raise ImportError("No module named 'vllm'", name="vllm")
        self.name = f"vllm:{name}"
        self._source = name
        ours = {each.name: options.pop(each.name) for each in fields(VLLMOptions) if each.name in options}
        self._options = build_checked(VLLMOptions, ours, "model option")
        self._engine_options = {"enable_prefix_caching": True, "generation_config": "vllm", **options}
        # Read here, without the engine, so that a preview or a cached reply does not load the weights.
        self._config = self._read("AutoConfig", name)
        self._tokenizer = self._read("AutoTokenizer", options.get("tokenizer") or name)
        self._batcher = Batcher(self._run)

    @cached_property
    def abilities(self) -> Abilities:
        config = self._config and self._config.get_text_config()
        sizes = (self._engine_options.get("max_model_len"), getattr(config, "max_position_embeddings", None))
        context = next((size for size in sizes if isinstance(size, int) and size > 0), Abilities.context_tokens)
        return Abilities(context, grammar=True, concurrency=self._options.concurrency, small=self._options.small)

    def identity(self) -> dict[str, Any]:
        folder = Path(self._source)
        files = sorted(folder.iterdir()) if folder.is_dir() else []
        return {
            "name": self.name,
            "weights": getattr(self._config, "_commit_hash", None) or [path.stat().st_mtime_ns for path in files],
            "engine": self._engine_options,
            "reasoning_tokens": self._options.reasoning_tokens,
            "chat_template_kwargs": dict(self._options.chat_template_kwargs),
        }

    def count_tokens(self, text: str) -> int:
        if self._tokenizer is None:
            return super().count_tokens(text)
        return len(self._tokenizer.encode(text, add_special_tokens=False, verbose=False))

    def complete(self, request: Request) -> Reply:
        started = time.perf_counter()
        if (size := self.count_messages(request.messages)) >= self.abilities.context_tokens:
            raise ContextOverflow(f"The prompt has {size:,} tokens, more than {self.name} reads.")
        output = self._batcher.call(request)
        completions = tuple(cut_at_stop(_completion(sample), request.stop) for sample in output.outputs)
        written = sum(completion.tokens for completion in completions)
        seconds = time.perf_counter() - started
        return Reply(
            completions, Usage(1, len(output.prompt_token_ids), output.num_cached_tokens or 0, written, seconds)
        )

    def sampling_parameters(self, request: Request) -> Any:
        from vllm.sampling_params import SamplingParams, StructuredOutputsParams

        room = self._reasoning_room
        return SamplingParams(
            n=request.n if request.temperature > 0 else 1,
            temperature=request.temperature,
            seed=request.sample_seed(),
            max_tokens=request.max_tokens + room,
            stop=[] if room else list(request.stop),
            logprobs=0,
            skip_special_tokens=not room,  # some models' reasoning tags are special tokens
            structured_outputs=StructuredOutputsParams(grammar=request.grammar) if request.grammar else None,
        )

    @cached_property
    def _reasoning_room(self) -> int:
        if self._options.reasoning_tokens is not None:
            return self._options.reasoning_tokens
        return REASONING_TOKENS if mentions_reasoning(str(getattr(self._tokenizer, "chat_template", ""))) else 0

    def _read(self, reader: str, source: str) -> Any:
        """None for formats that only vLLM reads. It also gives the better message for a wrong name."""
        given = self._engine_options.get
        try:
            import transformers

            return getattr(transformers, reader).from_pretrained(
                source, revision=given("revision"), trust_remote_code=given("trust_remote_code", False)
            )
        except (ImportError, OSError, ValueError):
            return None

    @cached_property
    def _engine(self) -> Any:
        for name, value in _ENVIRONMENT.items():
            os.environ.setdefault(name, value)
        try:
            from vllm import LLM

            return LLM(model=self._source, **self._engine_options)
        except Exception as error:  # no GPU, no room, a wrong name or option: each has its own type
            raise ModelUnavailable(f"vLLM cannot start {self._source}: {error}") from error

    def _run(self, requests: list[Request]) -> list[Any]:
        engine = self._engine
        try:
            return self._chat(engine, requests)
        except Exception as error:
            if isinstance(error, RuntimeError) or "EngineDead" in type(error).__name__:
                raise ModelUnavailable(f"vLLM has stopped: {error}") from error
            if len(requests) > 1:  # one bad request fails a whole call, so find it by halves
                return self._run(requests[: len(requests) // 2]) + self._run(requests[len(requests) // 2 :])
            if Failure(400, str(error), str(error)).is_overflow:
                return [ContextOverflow(str(error))]
            return [ModelError(f"vLLM refused the request: {error}")]

    @cached_property
    def _has_system_role(self) -> bool:
        trial = [{"role": "system", "content": "a"}, {"role": "user", "content": "b"}]
        try:
            if getattr(self._tokenizer, "chat_template", None):
                self._tokenizer.apply_chat_template(trial, tokenize=False)
        except jinja2.TemplateError:
            return False
        return True

    def _chat(self, engine: Any, requests: list[Request]) -> list[Any]:
        conversations = [
            request.messages if self._has_system_role else without_system(request.messages) for request in requests
        ]
        outputs: list[Any] = engine.chat(
            [[asdict(message) for message in messages] for messages in conversations],
            [self.sampling_parameters(request) for request in requests],
            use_tqdm=False,
            chat_template_kwargs=dict(self._options.chat_template_kwargs),
        )
        return outputs


def _completion(sample: Any) -> Completion:
    text, reasoned = split_reasoning(sample.text)
    is_whole = sample.finish_reason == "stop" and not (reasoned and not text)
    return Completion(text, "stop" if is_whole else "length", sample.cumulative_logprob, len(sample.token_ids))
