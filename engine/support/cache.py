"""Compiled code on disk. Trouble here only costs time, so nothing raises."""

import contextlib
import hashlib
import math
import os
from pathlib import Path

from ..errors import InputError
from .files import cache_folder, write_atomically

LARGEST_CACHE = 500_000_000  # bytes; the entries that were used longest ago go first
FOLDERS = ("compiled", "solver")
DIGEST_BYTES = 16
TRIMS_TO_FILL = 100  # each looks at every entry, which takes longer than to compile a small one

_written_since_trim = math.inf


def digest(*parts: object) -> str:
    return checksum(repr(parts).encode()).hex()


def read(key: str) -> bytes | None:
    """None if the entry is missing or damaged."""
    with contextlib.suppress(OSError):
        stored = _path(key).read_bytes()
        if checksum(content := stored[DIGEST_BYTES:]) == stored[:DIGEST_BYTES]:
            with contextlib.suppress(OSError):
                os.utime(_path(key))
            return content
    return None


def write(key: str, content: bytes) -> None:
    global _written_since_trim
    with contextlib.suppress(InputError, OSError):
        _path(key).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(_path(key), checksum(content) + content)
        _written_since_trim += len(content)
        if _written_since_trim > LARGEST_CACHE / TRIMS_TO_FILL:
            _written_since_trim = 0
            _trim()


def _trim() -> None:
    files = [
        (os.stat(path := f"{folder}/{name}"), path)  # noqa: PTH116 (thousands, and Path is slow)
        for top in FOLDERS
        for folder, _, names in os.walk(cache_folder() / top)
        for name in names
    ]
    excess = sum(facts.st_size for facts, _ in files) - LARGEST_CACHE
    for facts, path in sorted(files, key=lambda file: file[0].st_mtime):
        if excess <= 0:
            break
        Path(path).unlink()
        excess -= facts.st_size


def _path(key: str) -> Path:
    return cache_folder() / FOLDERS[0] / key


def checksum(content: bytes) -> bytes:
    return hashlib.blake2b(content, digest_size=DIGEST_BYTES).digest()
