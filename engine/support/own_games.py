"""Imports users' own games, named as `module:Class` or `file.py:Class`.

An import runs code, so only what was passed to `allow` is ever imported: the command line does
that, and no reader of a file does. This module needs no JAX, so the GTP handshake stays quick.
"""

import importlib
import os
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any

from ..errors import InputError

PGX_PREFIX = "pgx:"  # of a name, and no module of a user's

_allowed: list[str] = []


def is_reference(name: str) -> bool:
    return ":" in name and not name.startswith(PGX_PREFIX)


def allow(reference: str) -> None:
    if reference not in _allowed:
        _allowed.append(reference)


def allowed_classes() -> dict[str, Any]:
    """By their references. The first call imports them."""
    return {reference: import_class(reference, "game") for reference in _allowed}


def import_class(reference: str, kind: str) -> Any:
    source, _, name = reference.rpartition(":")
    is_file = source.endswith(".py")
    if not name.isidentifier() or not (is_file or all(map(str.isidentifier, source.split(".")))):
        raise InputError(
            f"write a {kind} of your own as module:Class or file.py:Class, not {reference}"
        )
    path = Path(os.path.expanduser(source))  # noqa: PTH111 (never raises)
    module = _import_file(path) if is_file else _import(source, Path.cwd())
    if not hasattr(module, name):
        raise InputError(f"{getattr(module, '__file__', None) or source} has no class {name}")
    return getattr(module, name)


def _import_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise InputError(f"cannot import {path}: no such file")
    if "." in path.stem:
        raise InputError(f"cannot import {path}: its name must have no dot before .py")
    module = _import(path.stem, path.resolve().parent)
    if Path(getattr(module, "__file__", None) or "").resolve() != path.resolve():
        raise InputError(f"cannot import {path}: another module is called {path.stem}; rename it")
    return module


def _import(name: str, folder: Path) -> ModuleType:
    # Last, so that it hides no installed package. Worker processes inherit the path.
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    try:
        return importlib.import_module(name)
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if frame.name == "<module>"]
        place = f" ({own[0].filename}, line {own[0].lineno})" if own else ""
        raise InputError(f"cannot import {name}: {type(error).__name__}: {error}{place}") from error
