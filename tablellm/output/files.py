"""Write a user's file whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from tablellm.errors import InputError


class FileExists(InputError):
    """Writing would replace a file, and nobody asked for that."""


def check_target(path: str | Path, overwrite: bool, suffixes: Collection[str] = ()) -> Path:
    target = Path(os.path.expanduser(path))  # noqa: PTH111 (Path's raises on an unknown user)
    if suffixes and target.suffix.lower() not in suffixes:
        raise InputError(f"The name {target.name!r} should end in one of {', '.join(suffixes)}.")
    if os.path.isdir(target):  # noqa: PTH112 (Path's raises on a long name)
        raise InputError(f"{target} is a folder.")
    if not os.path.isdir(target.parent):  # noqa: PTH112
        raise InputError(f"There is no folder {target.parent}.")
    if os.path.lexists(target) and not overwrite:
        raise FileExists(f"{target} already exists. To replace it, give --force (overwrite=True in Python).")
    return target


def refuse_inputs(path: str | Path, inputs: Iterable[str]) -> None:
    for each in inputs:
        with suppress(OSError, ValueError):  # not yet there, or not a path
            if os.path.samefile(os.path.expanduser(path), each):  # noqa: PTH111, PTH121
                raise InputError(f"{each} is an input, which is never changed. Give another --output.")


def write_file(path: str | Path, content: bytes, overwrite: bool) -> Path:
    target = check_target(path, overwrite)
    try:
        real = target.resolve()
        partial = real.with_name(f".tablellm-{secrets.token_hex(4)}.part")
        try:
            partial.write_bytes(content)
            if real.exists():
                shutil.copymode(real, partial)
            partial.replace(real)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error.strerror}.") from error
    return target
