"""Turn a checkpoint into the tuned path's int8 weights, once, and keep them in the cache."""

import hashlib
import shutil
import sys
import tempfile
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save_file

from tablellm.models.local.checkpoint import Checkpoint
from tablellm.models.local.int8 import quantize
from tablellm.paths import cache_folder

VERSION = 1  # raise it when the stored weights change meaning

# Products that share an input are joined into one: our name -> the norm before it, and the checkpoint's names.
_PRODUCTS = {
    "attention_in": ("input_layernorm", ["self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"]),
    "attention_out": (None, ["self_attn.o_proj"]),
    "mlp_in": ("post_attention_layernorm", ["mlp.gate_proj", "mlp.up_proj"]),
    "mlp_out": (None, ["mlp.down_proj"]),
}


def prepared_folder(checkpoint: Checkpoint) -> Path:
    """Return a folder with one file a layer and one for both ends, so that loading never holds two whole copies."""
    digest = hashlib.sha256(f"{VERSION} {checkpoint.fingerprint}".encode()).hexdigest()[:24]
    folder = cache_folder("weights") / digest
    if not folder.exists():
        print(f"Preparing {checkpoint.name} for this processor (once).", file=sys.stderr)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            draft = Path(scratch) / digest
            draft.mkdir()
            _write(checkpoint, draft)
            if not folder.exists():  # another process may have finished first
                shutil.move(draft, folder)
    return folder


def _write(checkpoint: Checkpoint, folder: Path) -> None:
    homes = {name: path for path in checkpoint.weight_files for name in safe_open(path, "pt").keys()}  # noqa: SIM118

    def read(name: str) -> torch.Tensor:
        tensor: torch.Tensor = safe_open(homes[name], "pt").get_tensor(name)
        return tensor

    def product(name: str, norm: str | None, parts: list[str]) -> dict[str, torch.Tensor]:
        weight = torch.cat([read(f"{part}.weight") for part in parts]).float()
        tensors = {}
        if norm:
            # Half of the norm's gain moves into the weights, so that neither side carries all its outliers.
            gain = read(f"{norm}.weight").float()
            moved = gain.abs().sqrt().clamp_min(1e-4)
            weight *= moved
            tensors[f"{name}.gain"] = gain / moved
        if f"{parts[0]}.bias" in homes:
            tensors[f"{name}.bias"] = torch.cat([read(f"{part}.bias") for part in parts]).float()
        tensors[f"{name}.weight"], tensors[f"{name}.scale"] = quantize(weight)
        return tensors

    for index in range(checkpoint.config["num_hidden_layers"]):
        prefix = f"model.layers.{index}."
        layer: dict[str, torch.Tensor] = {}
        for name, (norm, parts) in _PRODUCTS.items():
            layer |= product(name, norm and prefix + norm, [prefix + part for part in parts])
        save_file(layer, folder / f"{index}.safetensors")
    head = "lm_head" if "lm_head.weight" in homes else "model.embed_tokens"
    save_file(product("head", "model.norm", [head]), folder / "head.safetensors")
    save_file({"embedding": read("model.embed_tokens.weight")}, folder / "embedding.safetensors")
