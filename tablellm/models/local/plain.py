"""The plain path: transformers' `generate`, for any chat model on any device."""

from functools import cached_property
from typing import Any

import jinja2
import llguidance
import llguidance.hf
import torch
import transformers

from tablellm.errors import ModelUnavailable
from tablellm.models.base import Completion, Message, Request
from tablellm.models.local.checkpoint import Checkpoint
from tablellm.models.local.constraint import Constraint
from tablellm.models.local.text import as_chat, cut_at_stop


class PlainTokenizer:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self.backend: Any = transformers.AutoTokenizer.from_pretrained(checkpoint.folder, local_files_only=True)
        if not self.backend.chat_template:
            raise ModelUnavailable(f"{checkpoint.name} has no chat template. Choose a chat (instruct) model.")

    def encode(self, text: str) -> list[int]:
        return list(self.backend.encode(text, add_special_tokens=False))

    def encode_chat(self, messages: tuple[Message, ...]) -> list[int]:
        special = [token.content for token in self.backend.added_tokens_decoder.values() if token.special]
        chat = as_chat(messages, special)
        try:
            return self._encode_chat(chat)
        except jinja2.TemplateError:  # some templates take no system message
            chat[1]["content"] = f"{chat[0]['content']}\n\n{chat[1]['content']}"
            return self._encode_chat(chat[1:])

    def _encode_chat(self, chat: list[dict[str, str]]) -> list[int]:
        options = {"tokenize": False, "add_generation_prompt": True, "enable_thinking": False}
        return self.encode(self.backend.apply_chat_template(chat, **options))


class PlainRunner:
    def __init__(self, checkpoint: Checkpoint, tokenizer: PlainTokenizer, device: str) -> None:
        self._tokenizer = tokenizer.backend
        model: Any = transformers.AutoModelForCausalLM.from_pretrained(
            checkpoint.folder, dtype=torch.float32 if device == "cpu" else "auto", local_files_only=True
        )
        self.model = model.to(device).eval()
        listed = self.model.generation_config.eos_token_id
        ends = [self._tokenizer.eos_token_id, *(listed if isinstance(listed, list) else [listed])]
        self._end_tokens = [token for token in dict.fromkeys(ends) if token is not None]
        # The checkpoint's own sampling defaults would change what a request asks for.
        self.model.generation_config = transformers.GenerationConfig(
            eos_token_id=self._end_tokens, pad_token_id=self._end_tokens[0]
        )

    @torch.inference_mode()
    def generate(self, prompt: list[int], request: Request) -> tuple[list[Completion], int]:
        tokens = torch.tensor([prompt], device=self.model.device)
        options: dict[str, Any] = {"do_sample": False, "num_beams": request.n}
        if request.temperature:
            options = {"do_sample": True, "temperature": request.temperature, "top_k": 0}
        constraint = Constraint.start(self._vocabulary, request.grammar) if request.grammar else Constraint()
        follower = _Follower(len(prompt), constraint)
        with torch.random.fork_rng():
            torch.manual_seed(request.seed)
            sequences = self.model.generate(
                tokens,
                attention_mask=torch.ones_like(tokens),
                max_new_tokens=request.max_tokens,
                num_return_sequences=request.n,
                logits_processor=[follower],
                **options,
                **({"stop_strings": list(request.stop), "tokenizer": self._tokenizer} if request.stop else {}),
            )
        return [self._completion(reply, follower, request) for reply in sequences[:, len(prompt) :].tolist()], 0

    def _completion(self, tokens: list[int], follower: "_Follower", request: Request) -> Completion:
        end = next((index for index, token in enumerate(tokens) if token in self._end_tokens), None)
        text, stopped = cut_at_stop(self._tokenizer.decode(tokens[:end], skip_special_tokens=True), request.stop)
        count = len(tokens) if end is None else end + (not stopped)  # after a stop string, the end token is padding
        logprob = follower.logprob(tuple(tokens[:count]))
        return Completion(text, "stop" if stopped or end is not None else "length", logprob, count)

    @cached_property
    def _vocabulary(self) -> llguidance.LLTokenizer:
        size = self.model.get_output_embeddings().out_features
        return llguidance.hf.from_tokenizer(self._tokenizer, size, self._end_tokens)


class _Follower(transformers.LogitsProcessor):
    """Applies the grammar and keeps the model's own scores. Replies are known by their tokens, as beams swap rows."""

    def __init__(self, prompt_length: int, constraint: Constraint) -> None:
        self._prompt_length = prompt_length
        self._constraints: dict[tuple[int, ...], Constraint] = {(): constraint}
        self._scores: dict[tuple[int, ...], torch.Tensor] = {}

    def __call__(self, input_ids: torch.LongTensor, scores: torch.FloatTensor) -> torch.FloatTensor:
        for row, tokens in enumerate(input_ids[:, self._prompt_length :].tolist()):
            reply = tuple(tokens)
            if reply not in self._constraints:
                self._constraints[reply] = self._constraints[reply[:-1]].after(tokens[-1:])
            self._scores[reply] = scores[row].log_softmax(-1).half()
            scores[row] = self._constraints[reply].restrict(scores[row])
        return scores

    def logprob(self, reply: tuple[int, ...]) -> float:
        return sum(float(self._scores[reply[:index]][token]) for index, token in enumerate(reply))
