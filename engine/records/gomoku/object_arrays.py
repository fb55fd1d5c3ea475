"""`.npy` files, including those that hold integer arrays of uneven length as a pickle.

Unpickling calls whatever a file names. Here it can name only NumPy's three building blocks of an
array, and gets an inert stand-in even for those: NumPy's own would follow a hostile file's
pointers. The arrays are then rebuilt from the recorded bytes.
"""

import io
import math
import pickle
import pickletools
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy

from ...errors import InputError
from ...support.files import read_bytes

OLD_MODULE, NEW_MODULE = "numpy.core.multiarray", "numpy._core.multiarray"
ALLOWED = {
    ("numpy", "dtype"),
    ("numpy", "ndarray"),
    (OLD_MODULE, "_reconstruct"),
    (NEW_MODULE, "_reconstruct"),
}


class _StandIn:
    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str, /) -> Any:
        if (module, name) not in ALLOWED:
            raise pickle.UnpicklingError(f"it names {module}.{name}, which is no part of an array")
        return _StandIn


def read(path: Path) -> np.ndarray | list[Any]:
    """An array of numbers or, for an object array, its rows of integers."""
    file = io.BytesIO(data := read_bytes(path))
    try:
        is_first_version = npy.read_magic(file) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
        shape, _, kind = read_header(file)
        if kind.hasobject:
            _check_counts(data[file.tell() :])
            return _rows(_Unpickler(file).load().state[-1], shape)
        if kind.kind not in "biuf":
            raise ValueError(f"it holds {kind}, not numbers")
        if math.prod(shape) * kind.itemsize > len(data) or max(shape, default=0) > len(data):
            raise ValueError(f"it is too short for its shape, {shape}")
        file.seek(0)
        return npy.read_array(file, allow_pickle=False)
    except Exception as error:  # a damaged pickle can raise almost anything
        raise InputError(f"{path} is damaged, or is not a NumPy file: {error}") from error


def array_bytes(array: np.ndarray) -> bytes:
    file = io.BytesIO()
    np.save(file, array, allow_pickle=False)
    return file.getvalue()


def rows_bytes(rows: Sequence[Sequence[int]]) -> bytes:
    """A plain int64 array if the rows are equally long, and otherwise an object array."""
    if len(set(map(len, rows))) == 1:
        return array_bytes(np.array(rows, np.int64))
    objects, file = np.array([np.array(row, np.int64) for row in rows], object), io.BytesIO()
    npy.write_array_header_1_0(file, npy.header_data_from_array_1_0(objects))
    # Protocol 3 spells names as lines of text. Every release of NumPy knows the old name.
    pickled = pickle.dumps(objects, protocol=3)
    return file.getvalue() + pickled.replace(NEW_MODULE.encode(), OLD_MODULE.encode(), 1)


def _check_counts(pickled: bytes) -> None:
    """The unpickler would allocate for whatever length or memo index a damaged file states."""
    for operation, number, _ in pickletools.genops(pickled):
        if "PUT" in operation.name and isinstance(number, int) and number > len(pickled):
            raise ValueError("it numbers more objects than it could hold")


def _rows(items: list[Any], shape: tuple[int, ...]) -> list[Any]:
    if len(shape) == 2:  # NumPy makes a table of objects from rows that are equally long
        items = [items[first : first + shape[1]] for first in range(0, len(items), shape[1] or 1)]
    return [item if isinstance(item, list) else _integers(item) for item in items]


def _integers(array: _StandIn) -> list[int]:
    _, shape, kind, _, data = array.state
    code, byte_order = kind.arguments[0], kind.state[1]
    if data and (len(shape) != 1 or not re.fullmatch(r"[<>|=][iu][1248]", byte_order + code)):
        raise ValueError("its items are not lists of integers")
    return np.frombuffer(data, byte_order + code).tolist() if data else []
