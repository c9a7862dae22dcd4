"""The Llama family's forward pass in int8, over a memory that several continuations of one prompt share."""

from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch.nn import functional

from tablellm.models.local.int8 import Int8Linear

_SPARE_SLOTS = 512


class Memory:
    """Keys and values, one slot a token read. The first slots hold `prompt`; the rest belong to its continuations."""

    def __init__(self, layers: int, heads: int, head_size: int) -> None:
        self.prompt: list[int] = []
        self.used = 0
        self.written = 0  # the most slots ever used; the system gives no pages to the rest
        self.layers = [torch.empty(2, heads, 0, head_size) for _ in range(layers)]

    def keep(self, count: int) -> None:
        del self.prompt[count:]
        self.used = count

    def reserve(self, count: int) -> None:
        for index, old in enumerate(self.layers):
            if self.used + count > old.shape[2]:
                new = torch.empty(2, old.shape[1], self.used + count + _SPARE_SLOTS, old.shape[3])
                new[:, :, : self.used] = old[:, :, : self.used]
                self.layers[index] = new


class _Product:
    def __init__(self, tensors: dict[str, torch.Tensor], name: str, epsilon: float) -> None:
        # Copies, so that the file's pages are let go once its weights are packed.
        small = {key: tensor.clone() for key, tensor in tensors.items() if tensor.dim() == 1}
        self._linear = Int8Linear(tensors[f"{name}.weight"], small[f"{name}.scale"])
        self._gain = small.get(f"{name}.gain")
        self._bias = small.get(f"{name}.bias")
        self._epsilon = epsilon

    def __call__(self, rows: torch.Tensor) -> torch.Tensor:
        if self._gain is not None:
            rows = functional.rms_norm(rows, self._gain.shape, self._gain, self._epsilon)
        product = self._linear(rows)
        return product if self._bias is None else product.add_(self._bias)


class Network:
    def __init__(self, config: dict[str, Any], folder: Path) -> None:
        self._heads: int = config["num_attention_heads"]
        self._key_heads: int = config.get("num_key_value_heads") or self._heads
        self._head_size: int = config.get("head_dim") or config["hidden_size"] // self._heads
        theta = (config.get("rope_parameters") or config).get("rope_theta", 10_000)
        self._frequencies = theta ** -(torch.arange(0, self._head_size, 2) / self._head_size)

        def load(file: str) -> dict[str, _Product]:
            tensors = load_file(folder / f"{file}.safetensors")
            names = {key.split(".")[0] for key in tensors}
            return {name: _Product(tensors, name, config["rms_norm_eps"]) for name in names}

        self._layers = [load(str(index)) for index in range(config["num_hidden_layers"])]
        self._head = load("head")["head"]
        self._embedding = load_file(folder / "embedding.safetensors")["embedding"]

    @property
    def vocabulary_size(self) -> int:
        return len(self._embedding)

    def new_memory(self) -> Memory:
        return Memory(len(self._layers), self._key_heads, self._head_size)

    def read(
        self, memory: Memory, tokens: list[int], positions: list[int], visible: torch.Tensor, outputs: int
    ) -> torch.Tensor:
        """Add `tokens` to the memory, and return next-token log-probabilities after the last `outputs` of them.

        `visible[i, j]` says whether token i attends to slot j, the new slots included.
        """
        memory.reserve(len(tokens))
        start, end = memory.used, memory.used + len(tokens)
        angles = torch.tensor(positions)[:, None, None] * self._frequencies
        cosine, sine = torch.cat([angles.cos()] * 2, -1), torch.cat([-angles.sin(), angles.sin()], -1)
        mask = torch.zeros(visible.shape).masked_fill_(~visible, -torch.inf)
        hidden = self._embedding[tokens].float()
        for layer, stored in zip(self._layers, memory.layers, strict=True):
            heads = layer["attention_in"](hidden).view(len(tokens), -1, self._head_size)
            placed, values = heads[:, : -self._key_heads], heads[:, -self._key_heads :]
            placed = torch.addcmul(placed * cosine, placed.roll(self._head_size // 2, -1), sine).transpose(0, 1)
            queries = placed[: self._heads]
            stored[0, :, start:end] = placed[self._heads :]
            stored[1, :, start:end] = values.transpose(0, 1)
            if layer is self._layers[-1]:  # only the outputs need the rest of the last layer
                hidden, queries, mask = hidden[-outputs:], queries[:, -outputs:], mask[-outputs:]
            attended = functional.scaled_dot_product_attention(
                queries[None], stored[:1, :, :end], stored[1:, :, :end], mask, enable_gqa=True
            )
            hidden += layer["attention_out"](attended[0].transpose(0, 1).flatten(1))
            gate, up = layer["mlp_in"](hidden).chunk(2, -1)
            hidden += layer["mlp_out"](functional.silu(gate).mul_(up))
        memory.used, memory.written = end, max(end, memory.written)
        return self._head(hidden).log_softmax(-1)

    def read_prompt(self, memory: Memory, tokens: list[int], outputs: int = 1) -> torch.Tensor:
        """Extend the memory's prompt by `tokens`."""
        start, end = memory.used, memory.used + len(tokens)
        visible = torch.ones(len(tokens), end, dtype=torch.bool).tril_(start)
        scores = self.read(memory, tokens, list(range(start, end)), visible, outputs)
        memory.prompt += tokens
        return scores
