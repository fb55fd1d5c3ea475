"""Safetensors files that say what they hold, and in which version of its format."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from .errors import InputError
from .files import write_atomically

HEADER_KEY = "plyzero"
UNRELEASED_ADVICE = "it predates the first release. `plyzero train` can fit a network to its games"


@dataclass(frozen=True)
class TensorFormat:
    kind: str
    version: int

    def write(self, path: Path, header: dict[str, Any], arrays: dict[str, Any]) -> None:
        text = json.dumps({"kind": self.kind, "version": self.version, **header})
        packed = {name: np.asarray(array, order="C") for name, array in arrays.items()}
        write_atomically(path, safetensors.numpy.save(packed, {HEADER_KEY: text}))

    def read(self, path: Path) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        if not path.is_file():
            raise InputError(f"cannot read {path}: no such file")
        try:
            with safetensors.safe_open(path, "numpy") as file:
                header = self._checked(path, (file.metadata() or {}).get(HEADER_KEY, "{}"))
                return header, {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror or error}") from error
        except (safetensors.SafetensorError, json.JSONDecodeError, TypeError) as error:
            raise self.damaged(path, error) from error

    def damaged(self, path: Path, cause: object) -> InputError:
        return InputError(f"{path} is damaged, or is not a plyzero {self.kind} file: {cause}")

    def _checked(self, path: Path, text: str) -> dict[str, Any]:
        header = json.loads(text)
        kind = header.get("kind") if isinstance(header, dict) else None
        if kind != self.kind:
            cause = f"it is a {kind} file" if kind else "it has no plyzero header"
            raise InputError(f"{path} is not a plyzero {self.kind} file: {cause}")
        if (version := header.get("version")) != self.version:
            is_older = isinstance(version, int) and version < self.version
            raise InputError(
                f"{path} has {self.kind} format version {version}, and this plyzero reads version"
                f" {self.version}; {UNRELEASED_ADVICE if is_older else 'upgrade plyzero'}"
            )
        return header
