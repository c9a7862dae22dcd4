"""The tuned CPU path: int8 weights, prompt prefixes kept between requests, drafts and shared decoding."""

from collections import deque
from functools import cached_property
from itertools import takewhile

import llguidance
import torch

from tablellm.models.base import Completion, Request
from tablellm.models.local.checkpoint import Checkpoint
from tablellm.models.local.constraint import Constraint
from tablellm.models.local.drafts import Drafts
from tablellm.models.local.network import Memory, Network
from tablellm.models.local.prepare import prepared_folder
from tablellm.models.local.search import Search
from tablellm.models.local.tokenizer import ChatTokenizer

_PROMPT_CHUNK = 256  # keeps activations in the processor's cache, and Ctrl-C prompt
_SAME_INSTRUCTIONS = 24  # prompts that share fewer tokens belong to different stages, and get a memory each
_KEPT_TOKENS = 8_000  # in the memories that are not in use; with less, the stages of one question push each other out


class TunedRunner:
    def __init__(self, checkpoint: Checkpoint, tokenizer: ChatTokenizer, *, shortcuts: bool = True) -> None:
        """Without `shortcuts`, no prefix is reused and nothing is drafted; replies should not change."""
        self.network = Network(checkpoint.config, prepared_folder(checkpoint))
        self._tokenizer = tokenizer
        self._shortcuts = shortcuts
        self._memories: list[Memory] = []  # most recently used first
        self._recent_replies: deque[list[int]] = deque(maxlen=16)

    @torch.inference_mode()
    def generate(self, prompt: list[int], request: Request) -> tuple[list[Completion], int]:
        """Return the replies, and how many of the prompt's tokens were already in memory."""
        constraint = Constraint.start(self._vocabulary, request.grammar) if request.grammar else Constraint()
        memory = self._recall(prompt)
        reused = memory.used
        for start in range(reused, len(prompt), _PROMPT_CHUNK):
            scores = self.network.read_prompt(memory, prompt[start : start + _PROMPT_CHUNK])
        drafts = self._drafts(prompt) if self._shortcuts else None
        search = Search(self.network, memory, request, set(self._tokenizer.end_tokens), self._tokenizer.decode, drafts)
        completions = search.run(scores, constraint)
        self._recent_replies.append(prompt[-4:] + search.replies[0])
        return completions, reused

    @cached_property
    def _vocabulary(self) -> llguidance.LLTokenizer:
        return llguidance.LLTokenizer(
            self._tokenizer.backend.to_str(), self.network.vocabulary_size, self._tokenizer.end_tokens
        )

    def _drafts(self, prompt: list[int]) -> Drafts:
        drafts = Drafts()
        for tokens in [*self._recent_replies, prompt]:
            drafts.learn(tokens)
        return drafts

    def _recall(self, prompt: list[int]) -> Memory:
        """Take the memory that shares the longest start with the prompt, cut back to that start."""

        def shared(memory: Memory) -> int:
            # The last token is always read again, for its scores.
            pairs = zip(memory.prompt, prompt[:-1], strict=False)
            return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs))) if self._shortcuts else 0

        best = max(self._memories, key=shared, default=None)
        if best is None or shared(best) < _SAME_INSTRUCTIONS:
            best = self.network.new_memory()
        others = [memory for memory in self._memories if memory is not best]
        while sum(memory.written for memory in others) > _KEPT_TOKENS:
            others.pop()
        self._memories = [best, *others]
        best.keep(shared(best))
        return best
