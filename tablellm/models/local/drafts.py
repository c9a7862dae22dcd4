"""Guess a reply's next tokens from text that already holds its last few. A wrong guess costs only time."""

from collections.abc import Sequence

_LONGEST_MATCH = 4
_LENGTH_BY_MATCH = {1: 2, 2: 3, 3: 4, 4: 6}  # a longer match earns a longer guess


class Drafts:
    def __init__(self) -> None:
        self._following: dict[tuple[int, ...], Sequence[int]] = {}

    def learn(self, tokens: Sequence[int], start: int = 1) -> None:
        """Note what follows each short run that ends at `start` or later. Later text wins."""
        for end in range(max(start, 1), len(tokens)):
            following = tokens[end : end + _LENGTH_BY_MATCH[_LONGEST_MATCH]]
            for size in range(1, min(_LONGEST_MATCH, end) + 1):
                self._following[tuple(tokens[end - size : end])] = following

    def guess(self, tokens: Sequence[int]) -> list[int]:
        for size in range(_LONGEST_MATCH, 0, -1):
            if following := self._following.get(tuple(tokens[-size:])):
                return list(following[: _LENGTH_BY_MATCH[size]])
        return []
