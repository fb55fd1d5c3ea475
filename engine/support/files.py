"""Reading users' text files, and writing files that are never seen half written."""

import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

from ..errors import InputError
from .limits import LARGEST_BINARY_FILE, LARGEST_TEXT_FILE

PARTIAL_SUFFIX = ".partial"
LOCK_NAME = ".lock"
PIECE_BYTES = 2**20
# Those that players' files come in. With more to choose from, short names are guessed wrong.
ENCODINGS = ["utf_8", "utf_16", "cp1252", "gb18030", "cp932", "cp949", "cp950"]


def check_size(path: Path, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(
            f"cannot read {path}: it is larger than the limit of {limit / 2**30:g} GiB"
        )


def read_bytes(path: Path, limit: int = LARGEST_BINARY_FILE) -> bytes:
    """A pipe does not state its size, so it is counted as it comes."""
    pieces, size = [], 0
    try:
        with path.open("rb") as file:
            check_size(path, stated := os.fstat(file.fileno()).st_size, limit)
            while piece := file.read(max(stated - size, PIECE_BYTES)):
                pieces.append(piece)
                check_size(path, size := size + len(piece), limit)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    return b"".join(pieces)


def likely_encodings(data: bytes) -> list[str]:
    """Those that it can be in: Unicode, then the likeliest. Short names leave many ties."""
    from charset_normalizer import from_bytes  # the GTP handshake must not wait for the import

    fits = from_bytes(data, threshold=10.0, cp_isolation=ENCODINGS, preemptive_behaviour=False)
    chaos = {name: fit.chaos for fit in fits for name in fit.could_be_from_charset}
    names = [name for name in ENCODINGS if name in chaos]
    return sorted(names, key=lambda name: chaos[name] * ("utf" not in name)) or ["latin_1"]


def plain_text(text: str) -> str:
    """With plain newlines, and no byte-order mark."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str:
    data = read_bytes(path, LARGEST_TEXT_FILE)
    return plain_text(data.decode(likely_encodings(data)[0], errors="replace"))


def write_atomically(path: Path, content: bytes | str) -> None:
    """After a crash or a full disk, `path` holds either its old content or all of the new."""
    with _staged(path) as (partial, target):
        with partial.open("wb") as file:
            file.write(content.encode(errors="replace") if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        with suppress(OSError):  # a private file stays private
            shutil.copymode(target, partial)
        partial.replace(target)


@contextmanager
def _staged(path: Path) -> Iterator[tuple[Path, Path]]:
    """A temporary name, and the file that it is to replace. A link stays a link."""
    if path.exists() and not path.is_file():
        kind = "a folder" if path.is_dir() else "not a plain file"
        raise InputError(f"cannot write {path}: it is {kind}")
    target = Path(os.path.realpath(path))
    partial = target.with_name(
        f".{target.name}.{os.getpid()}-{threading.get_native_id()}{PARTIAL_SUFFIX}"
    )
    try:
        yield partial, target
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        with suppress(OSError):
            partial.unlink()


def append_whole(path: Path, content: bytes | str) -> None:
    """Append all of `content` or, when the disk is full, none of it."""
    data = content.encode(errors="replace") if isinstance(content, str) else content
    with path.open("ab", buffering=0) as file:
        size = os.fstat(file.fileno()).st_size
        try:
            while data:
                data = data[file.write(data) :]
        except OSError as error:
            if path.is_file():
                file.truncate(size)
            raise OSError(error.errno, error.strerror, str(path)) from error


def check_writable(path: Path, appends: bool = False) -> None:
    """Refuse an output path before the work that would fill it starts."""
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")
    if path.exists() and not os.access(path, os.W_OK):
        raise InputError(f"cannot write {path}: permission denied")
    try:
        if appends and (path.is_file() or path.is_char_device()):
            with path.open("ab", buffering=0) as file:
                file.write(b"")  # a device that takes nothing says so now
        else:
            with _staged(path) as (partial, _):
                partial.touch()
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error


def cache_folder() -> Path:
    """Where compiled programs and speed measurements are kept; safe to delete."""
    return Path(os.environ.get("PLYZERO_CACHE") or platformdirs.user_cache_dir("plyzero"))


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Wait until no other plyzero is changing this file."""
    with _lock_beside(path, LOCK_NAME, waits=True):
        yield


@contextmanager
def exclusive_file(path: Path) -> Iterator[None]:
    """For the whole of a long command: a second one is refused, by whatever link it names the
    file. The system unlocks it after any crash. `locked` may be used inside."""
    with _lock_beside(path, f".run{LOCK_NAME}", waits=False):
        yield


@contextmanager
def exclusive_folder(folder: Path) -> Iterator[None]:
    """Create the folder and keep other processes out. The system unlocks it after any crash."""
    folder.mkdir(parents=True, exist_ok=True)
    with _holding(folder / LOCK_NAME, folder, waits=False):
        yield


@contextmanager
def _lock_beside(path: Path, suffix: str, waits: bool) -> Iterator[None]:
    """The lock is a file of its own, since the real one may be replaced."""
    target = Path(os.path.realpath(path))
    if target.is_char_device() or not os.access(target.parent, os.W_OK):
        yield  # here nothing can be replaced, and appends do not collide
        return
    with _holding(lock := target.with_name(f".{target.name[:60]}{suffix}"), path, waits):
        try:
            yield
        finally:
            with suppress(OSError):
                lock.unlink()


@contextmanager
def _holding(lock_file: Path, guarded: Path, waits: bool) -> Iterator[None]:
    import filelock  # slow to import, and the GTP handshake must not wait for it

    lock = filelock.FileLock(lock_file)
    try:
        lock.acquire(blocking=waits)
    except filelock.Timeout:
        raise InputError(f"{guarded} is in use by another plyzero process") from None
    try:
        yield
    finally:
        lock.release()
