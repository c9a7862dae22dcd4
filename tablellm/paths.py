"""Where the user's own files live. `TABLELLM_HOME` moves all of them into one folder."""

import os
from pathlib import Path

import platformdirs


def config_file() -> Path:
    return Path(os.environ.get("TABLELLM_HOME") or platformdirs.user_config_dir("tablellm")) / "config.toml"


def cache_folder(name: str) -> Path:
    """Make and return one of the cache's folders. Only its owner can open it, since replies quote the data."""
    home = os.environ.get("TABLELLM_HOME")
    folder = (Path(home) / "cache" if home else platformdirs.user_cache_path("tablellm")) / name
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
