"""Fetch a benchmark's official archive into the user's cache: resumable, checked, and unpacked all or nothing."""

import hashlib
import http.client
import logging
import shutil
import urllib.error
import urllib.request
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from tablellm.errors import InputError
from tablellm.paths import cache_folder

_CHUNK = 1 << 16
_LOG_EVERY = 20_000_000
_PATIENCE_SECONDS = 30
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Archive:
    url: str
    sha256: str | None  # without it, only the zip's own checksums are checked
    keep: tuple[str, ...]  # how the wanted paths start, below the archive's top folder


def download(name: str, archive: Archive) -> Path:
    """Return the folder that holds the unpacked archive, fetching it first if need be."""
    cache = cache_folder("benchmarks")
    folder, packed = cache / name, cache / f"{name}.zip"
    with FileLock(cache / f"{name}.lock"):  # shards started together download once
        if folder.is_dir():
            return folder
        try:
            if not packed.exists():
                _fetch(archive.url, packed)
            _unpack(archive, packed, folder)
        except (OSError, http.client.HTTPException, InputError) as error:
            raise InputError(
                f"Cannot get {name}: {getattr(error, 'reason', error)}. Run the command again to carry on; or save "
                f"{archive.url} as {packed}; or unpack it anywhere and give that folder as --data."
            ) from error
    return folder


def _fetch(url: str, target: Path) -> None:
    partial = target.with_suffix(".part")
    done = partial.stat().st_size if partial.exists() else 0
    _log.info("Downloading %s", url)
    request = urllib.request.Request(url, headers={"Range": f"bytes={done}-"} if done else {})
    try:
        response = urllib.request.urlopen(request, timeout=_PATIENCE_SECONDS)
    except urllib.error.HTTPError as error:
        if error.code != http.HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE or not done:
            raise
        partial.replace(target)  # there was nothing left to fetch
        return
    # A server that cannot resume sends the whole file again.
    with response, partial.open("ab" if response.status == http.HTTPStatus.PARTIAL_CONTENT else "wb") as file:
        while chunk := response.read(_CHUNK):
            file.write(chunk)
            if file.tell() % _LOG_EVERY < len(chunk):
                _log.info("%d MB", file.tell() // 1_000_000)
        if response.length:
            raise InputError(f"the connection closed {response.length:,} bytes early")
    partial.replace(target)


def _unpack(archive: Archive, packed: Path, folder: Path) -> None:
    with packed.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    if archive.sha256 not in (None, digest):
        packed.unlink()
        raise InputError(f"the archive's SHA-256 is {digest}, not {archive.sha256}, so it was discarded")
    staging = folder.with_suffix(".unpacking")
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir()
    try:
        with zipfile.ZipFile(packed) as members:
            wanted = [name for name in members.namelist() if name.partition("/")[2].startswith(archive.keep)]
            members.extractall(staging, wanted)  # checks each file's CRC, and keeps paths inside `staging`
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        packed.unlink()
        raise InputError(f"the archive is damaged ({error}), so it was discarded") from error
    staging.replace(folder)
    packed.unlink()
