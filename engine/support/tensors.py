"""Safetensors files that say what they hold, and in which version of its format."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from ..errors import InputError
from .files import check_size, write_atomically
from .limits import LARGEST_BINARY_FILE

HEADER_KEY = "plyzero"
UNRELEASED_ADVICE = "it predates the first release. `plyzero train` can fit a network to its games"
UNREADABLE = (safetensors.SafetensorError, AttributeError, RecursionError, TypeError, ValueError)


class UnusableError(InputError):
    """A file may be sound, but something that it needs is missing or wrong."""


def header_of(path: Path) -> dict[str, Any]:
    """Without the arrays. It is empty if there is none that can be read."""
    try:
        with safetensors.safe_open(path, "numpy") as file:
            return dict(json.loads((file.metadata() or {})[HEADER_KEY]))
    except (OSError, KeyError, *UNREADABLE):
        return {}


@dataclass(frozen=True)
class TensorFormat:
    kind: str
    version: int

    def write(self, path: Path, header: dict[str, Any], arrays: dict[str, Any]) -> None:
        text = json.dumps({"kind": self.kind, "version": self.version, **header})
        packed = {name: np.asarray(array, order="C") for name, array in arrays.items()}
        write_atomically(path, safetensors.numpy.save(packed, {HEADER_KEY: text}))

    def read(
        self, path: Path, only: Iterable[str] | None = None
    ) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """The header, and all arrays or `only` some."""
        if not path.is_file():
            raise InputError(f"cannot read {path}: no such file")
        try:
            check_size(path, path.stat().st_size, LARGEST_BINARY_FILE)
            with safetensors.safe_open(path, "numpy") as file:
                header = json.loads((file.metadata() or {}).get(HEADER_KEY, "{}"))
                self.check(path, header if isinstance(header, dict) else {})
                names = file.keys() if only is None else only
                return header, {name: file.get_tensor(name) for name in names}
        except InputError:
            raise
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror or error}") from error
        except UNREADABLE as error:
            raise self.damaged(path, error) from error

    def damaged(self, path: Path, cause: object) -> InputError:
        if isinstance(cause, UnusableError):
            return InputError(f"{path}: {cause}")
        return InputError(f"{path} is damaged, or is not a plyzero {self.kind} file: {cause}")

    def check(self, path: Path, header: dict[str, Any]) -> None:
        if (kind := header.get("kind")) != self.kind:
            cause = f"it is a {kind} file" if kind else "it has no plyzero header"
            raise InputError(f"{path} is not a plyzero {self.kind} file: {cause}")
        check_version(path, self.kind, header.get("version"), self.version)


def check_version(path: Path, kind: str, version: object, known: int) -> None:
    if version != known:
        is_older = isinstance(version, int) and version < known
        raise InputError(
            f"{path} has {kind} format version {version}, and this plyzero reads version"
            f" {known}; {UNRELEASED_ADVICE if is_older else 'upgrade plyzero'}"
        )
