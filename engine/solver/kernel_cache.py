"""Keeps numba's machine code in the user's cache folder, where damage only costs a compilation."""

import contextlib
import hashlib
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba.core import config
from numba.core.caching import FunctionCache

from ..support.files import cache_folder, write_atomically

SEAL_NAME = "seal"


class _SealedCache(FunctionCache):
    """numba trusts its files, so they are read only if they are as they were last written."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with contextlib.suppress(OSError):
            if Path(self.cache_path, SEAL_NAME).read_bytes() == self._digest():
                return super().load_overload(sig, target_context)
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        seal = Path(self.cache_path, SEAL_NAME)
        with contextlib.suppress(Exception):  # a full disk, or another process half way through
            if not seal.is_file() or seal.read_bytes() != self._digest():
                shutil.rmtree(self.cache_path, ignore_errors=True)
            super().save_overload(sig, data)
            write_atomically(seal, self._digest())

    def _digest(self) -> bytes:
        digest = hashlib.blake2b()
        for path in sorted(Path(self.cache_path).glob("*.nb?")):
            digest.update(path.read_bytes())
        return digest.digest()


def keep_compiled(dispatcher: Any, function: Callable[..., Any], sources: list[Path]) -> None:
    """numba would notice a change only in the function's own file, and not in all `sources`."""
    version = hashlib.blake2b(b"".join(map(Path.read_bytes, sources)), digest_size=8).hexdigest()
    # A folder for each function, so that damage to one leaves the others.
    folder = cache_folder() / "solver" / version / function.__name__
    options: Any = config
    usual, options.CACHE_DIR = options.CACHE_DIR, str(folder)
    with contextlib.suppress(RuntimeError):  # nowhere to write
        cache = _SealedCache(function)
        if Path(cache.cache_path).is_relative_to(folder):  # and not numba's own second choice
            dispatcher._cache = cache
    options.CACHE_DIR = usual
