"""tiktoken, without ever waiting for its download, which has no timeout."""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache

WAIT_SECONDS = 1.0  # enough to read the vocabulary from disk
_loading = threading.Lock()


def openai_encoder(model: str) -> Callable[[str], list[int]] | None:
    """None if it was not ready in time. That holds for the process, so that prompts keep their size within a run."""
    with _loading:
        return _load(model)


@cache
def _load(model: str) -> Callable[[str], list[int]] | None:
    import tiktoken

    try:
        name = tiktoken.encoding_name_for_model(model)
    except KeyError:
        name = "o200k_base"
    loaded: list[tiktoken.Encoding] = []

    def load() -> None:
        with suppress(OSError, ValueError):
            loaded.append(tiktoken.get_encoding(name))

    thread = threading.Thread(target=load, daemon=True)
    thread.start()
    thread.join(WAIT_SECONDS)
    return loaded[0].encode_ordinary if loaded else None
