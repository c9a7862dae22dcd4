"""Find a model's files: a folder, the Hugging Face cache, or a first download."""

import json
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from tablellm.errors import ModelUnavailable

_WANTED_FILES = ["model*.safetensors", "*.json", "*.txt", "*.jinja", "*.model"]


@dataclass(frozen=True)
class Checkpoint:
    name: str
    folder: Path

    @cached_property
    def config(self) -> dict[str, Any]:
        return self.read_json("config.json")

    @property
    def weight_files(self) -> list[Path]:
        return sorted(self.folder.glob("model*.safetensors"))

    @property
    def fingerprint(self) -> str:
        """Changes when the weights do. In the hub's cache, a file's real name is the hash of its contents."""
        files = [path.resolve() for path in [*self.weight_files, self.folder / "config.json"]]
        return " ".join(f"{path}:{path.stat().st_size}:{path.stat().st_mtime_ns}" for path in files)

    @property
    def is_complete(self) -> bool:
        shards = self.read_json("model.safetensors.index.json").get("weight_map", {}).values() or ["model.safetensors"]
        return all((self.folder / name).exists() for name in {"config.json", "tokenizer_config.json", *shards})

    def read_json(self, name: str) -> dict[str, Any]:
        path = self.folder / name
        try:
            return dict(json.loads(path.read_bytes())) if path.exists() else {}
        except ValueError as error:
            raise ModelUnavailable(f"{path} is damaged: {error}") from error


def find_checkpoint(name: str) -> Checkpoint:
    """Use the network only if the model is not on this machine yet."""
    if (folder := Path(name).expanduser()).is_dir():
        if not (checkpoint := Checkpoint(name, folder)).is_complete:
            raise ModelUnavailable(f"{name} needs config.json, tokenizer_config.json and safetensors weights.")
        return checkpoint
    from huggingface_hub import try_to_load_from_cache

    try:
        config = try_to_load_from_cache(name, "config.json")
        if isinstance(config, str) and (checkpoint := Checkpoint(name, Path(config).parent)).is_complete:
            return checkpoint
        return Checkpoint(name, _download(name))
    except Exception as error:  # the hub's client raises its own, its HTTP library's and the system's errors
        reason = str(error).strip().split("\n")[0]
        raise ModelUnavailable(
            f"{name} is not a folder and could not be downloaded from Hugging Face ({reason}). "
            "Check the name and the connection, or use a model that you have: --model local:FOLDER, "
            "or --model openai:NAME --base-url URL."
        ) from error


def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    with disable_progress_bars():
        files = snapshot_download(name, allow_patterns=_WANTED_FILES, ignore_patterns="*/*", dry_run=True)
    if not any(file.filename.endswith(".safetensors") for file in files):
        raise FileNotFoundError("it has no safetensors weights")
    size = sum(file.file_size or 0 for file in files if file.will_download)
    print(f"Downloading {name} from Hugging Face: {size / 1e9:.1f} GB, once.", file=sys.stderr)
    return Path(snapshot_download(name, allow_patterns=[file.filename for file in files]))
