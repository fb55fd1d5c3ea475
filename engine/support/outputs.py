"""What every command asks before it writes: would that destroy something that it did not make?"""

from collections.abc import Iterable
from pathlib import Path

from ..errors import InputError
from .files import check_writable
from .tensors import header_of

SIGNATURES = {
    b"\x89PNG": "picture",
    b"%PDF": "picture",
    b"\x93NUMPY": "NumPy",
    b"\x08\x08\x12\x07plyzero": "ONNX",  # that `export` wrote
    b"\xff\xfe": "text",  # UTF-16
    b"\xfe\xff": "text",
}
HEAD_BYTES = 4096


def kind_of(path: Path) -> str | None:
    """By its content: "text", "picture", "NumPy", "ONNX", the kind of one of our tensor files,
    such as "weights", or else "binary". None where there is nothing to lose."""
    if not path.is_file() or not path.stat().st_size:
        return None
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    if kind := next((kind for start, kind in SIGNATURES.items() if head.startswith(start)), None):
        return kind
    if b"\0" in head:
        return str(header_of(path).get("kind", "binary"))[:40]
    return "picture" if head.startswith((b"<?xml", b"<svg")) and b"<svg" in head else "text"


def check_output(
    path: Path, *kinds: str, inputs: Iterable[Path] = (), appends: bool = False
) -> None:
    """Refuse a path that cannot be written, is one of the `inputs` by any name, or holds a file
    that is not of these `kinds`."""
    check_writable(path, appends)
    if path.is_file() and any(each.is_file() and path.samefile(each) for each in inputs):
        raise InputError(f"cannot write {path}: it is also an input; choose another name")
    if (held := kind_of(path)) not in (None, *kinds):
        raise InputError(
            f"cannot write {path}: that would destroy a {held} file; choose another name"
        )


def check_unused(folder: Path, purpose: str, *paths: Path) -> None:
    """Refuse to begin work in a folder that already holds something at one of these paths."""
    for path in paths:
        if any(path.iterdir()) if path.is_dir() else path.exists():
            raise InputError(
                f"{folder} is not the folder of {purpose}, but already has {path.name};"
                " choose another folder"
            )
