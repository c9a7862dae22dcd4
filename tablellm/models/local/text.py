"""Text handling that both local paths share."""

import re
from collections.abc import Iterable

from tablellm.models.base import Message


def as_chat(messages: Iterable[Message], special_tokens: Iterable[str]) -> list[dict[str, str]]:
    """Break up any special token's spelling, so that a cell cannot end a turn or start one."""
    spellings = re.compile("|".join(re.escape(token) for token in special_tokens if len(token) > 1) or "(?!)")
    return [
        {"role": message.role, "content": spellings.sub(lambda match: f"{match[0][0]} {match[0][1:]}", message.content)}
        for message in messages
    ]


def cut_at_stop(text: str, stops: Iterable[str]) -> tuple[str, bool]:
    places = [text.index(stop) for stop in stops if stop in text]
    return text[: min(places, default=len(text))], bool(places)
