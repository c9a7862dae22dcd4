"""Turn a file's bytes into UTF-8."""

import shutil
from pathlib import Path

from tablellm.errors import InputError
from tablellm.tables.workspace import Workspace

# What people save tables in, commonest first. With every codec in play, a few accents pass for a rare one.
_NARROW = ["utf_8", "cp1252", "cp1250", "cp1251", "cp932", "gb18030", "big5", "cp949", "cp1253", "cp1254", "cp1256"]
_WIDE = ["utf_16", "utf_32", "utf_16_le", "utf_16_be"]
_CHUNK = 1 << 20


def as_utf8(space: Workspace, path: Path) -> tuple[Path, list[str]]:
    """Return the file, or a copy of it in UTF-8, with a remark if the encoding was a guess."""
    encoding = space.options.encoding or _detect(_telling_bytes(path))
    if encoding == "utf_8":
        return path, []
    copy = space.new_path(path.name)
    with path.open(encoding=encoding, newline="") as source, copy.open("w", encoding="utf-8", newline="") as target:
        shutil.copyfileobj(source, target)
    is_guess = space.options.encoding is None and not encoding.startswith("utf")
    return copy, [f"The text was read as {encoding}; --encoding overrides that."] if is_guess else []


def _detect(sample: bytes) -> str:
    if not sample:
        return "utf_8"
    from charset_normalizer import CharsetMatch, from_bytes

    likely = _WIDE if _is_wide(sample) else _NARROW

    def rank(match: CharsetMatch) -> tuple[float, ...]:
        # The library breaks ties by the alphabet, which would turn every Western "è" into "č".
        place = min(map(likely.index, match.could_be_from_charset))
        return place > 0, round(match.chaos, 2), -round(match.coherence, 1), place

    best = min(from_bytes(sample, cp_isolation=likely, threshold=100), key=rank, default=None)
    if best is None:
        raise InputError("it is binary, or text in a rare encoding (which --encoding can name).")
    return min(best.could_be_from_charset, key=likely.index)


def _is_wide(start: bytes) -> bool:
    return start.startswith((b"\xff\xfe", b"\xfe\xff")) or start[:40].count(0) > len(start[:40]) / 4


def _telling_bytes(path: Path) -> bytes:
    """The first lines that are not plain ASCII, however far down they are."""
    with path.open("rb") as file:
        if _is_wide(file.peek(40)):
            lines = file.read(_CHUNK)
            return lines if len(lines) < _CHUNK else lines[: lines.rfind(b"\n") // 4 * 4]
        while chunk := file.read(_CHUNK) + file.readline(20 * _CHUNK):
            if not chunk.isascii():
                return b"".join(line for line in chunk.splitlines(keepends=True) if not line.isascii())
    return b""
