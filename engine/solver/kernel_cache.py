"""Keeps numba's machine code in the user's cache folder, where damage only costs a compilation.

numba's own cache does the work. It trusts its files, though, so a seal says that they are whole.
"""

import hashlib
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any

import numba

from ..support.files import cache_folder, write_atomically

SEAL_NAME = "seal"


def cached_kernel(function: Callable[..., Any], sources: list[Path], **options: Any) -> Any:
    """As `numba.njit`, which would notice a change only in the function's own file."""
    version = hashlib.blake2b(b"".join(map(Path.read_bytes, sources)), digest_size=8).hexdigest()
    # A folder for each function, so that damage to one leaves the others.
    folder = cache_folder() / "solver" / version / function.__name__
    api: Any = numba
    usual, api.config.CACHE_DIR = api.config.CACHE_DIR, str(folder)
    dispatcher = api.njit(cache=_is_ready(folder), **options)(function)
    api.config.CACHE_DIR, known = usual, 0

    @wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal known
        try:
            result = dispatcher(*arguments)
        except OSError:  # a full disk: the code is compiled, but not saved
            result = dispatcher(*arguments)
        if known != len(dispatcher.overloads):
            known = len(dispatcher.overloads)
            with suppress(OSError):
                if dispatcher.stats.cache_misses:
                    write_atomically(folder / SEAL_NAME, _digest(folder))
        return result

    return call


def _is_ready(folder: Path) -> bool:
    """Empties it unless it is as sealed. If it takes no files, numba would write elsewhere."""
    with suppress(OSError):
        seal = folder / SEAL_NAME
        if folder.exists() and not (seal.is_file() and seal.read_bytes() == _digest(folder)):
            shutil.rmtree(folder)
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
        return True
    return False


def _digest(folder: Path) -> bytes:
    digest = hashlib.blake2b()
    for path in sorted(folder.rglob("*.nb?")):
        digest.update(path.read_bytes())
    return digest.digest()
