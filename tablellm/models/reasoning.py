"""Take a reply apart: the reasoning goes, and the rest is cut at a stop string."""

import re
from dataclasses import replace

from tablellm.models.base import Completion

REASONING_TOKENS = 8_192

_OPENING = r"<(?:think|thinking|thought)>|\[THINK\]|<\|channel\|>analysis"
_CLOSING = r"</(?:think|thinking|thought)>|\[/THINK\]|<\|channel\|>final<\|message\|>"


def split_reasoning(text: str) -> tuple[str, bool]:
    """The visible text, and whether there was reasoning. A template may have opened it, so a closing tag is enough."""
    opened = bool(re.match(rf"\s*(?:{_OPENING})", text))
    for closing in re.finditer(_CLOSING, text):
        if opened or not _is_quoted(text, closing):
            return text[closing.end() :].lstrip(), True
    return ("", True) if opened else (text, False)


def mentions_reasoning(chat_template: str) -> bool:
    return bool(re.search(f"{_OPENING}|{_CLOSING}", chat_template))


def _is_quoted(text: str, tag: re.Match[str]) -> bool:
    """A tag inside an SQL string is the user's data."""
    before, after = text[: tag.start()].rpartition("\n")[2], text[tag.end() :].partition("\n")[0]
    return before.count("'") % 2 == 1 and after.count("'") % 2 == 1


def cut_at_stop(completion: Completion, stops: tuple[str, ...]) -> Completion:
    """An engine would also stop inside the reasoning, so models that reason are given no stop strings."""
    found = [completion.text.index(stop) for stop in stops if stop and stop in completion.text]
    if not found or completion.finish == "refusal":
        return completion
    return replace(completion, text=completion.text[: min(found)], finish="stop")
