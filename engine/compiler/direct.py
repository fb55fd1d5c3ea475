"""Programs that are one kernel, called on NumPy's arrays without XLA.

XLA takes 100 µs to pass a dozen small arrays in and out, and the rules take 2 to make a move.
"""

import ctypes
import json
import math
import threading
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import jax
import numpy as np

from ..support import cache
from . import machine_code, programs
from .call_frame import BUFFER_DATA, BUFFER_RANK, FRAME_ARGUMENTS, FRAME_RESULTS
from .programs import Structure

LEFT_TO_XLA = b"-"
WORD_BYTES = 8


class Layout(NamedTuple):
    """Arrays are known by their places in `kinds`, and lie in one memory in that order."""

    name: str  # of the machine code
    kinds: list[tuple[list[int], str]]  # shapes and types: results, inputs, constants and scratch
    inputs: list[int]  # the function's, like the next
    outputs: list[int]
    arguments: list[int]  # the kernel's, like the next
    results: list[int]

    @property
    def starts(self) -> list[int]:
        sizes = (math.prod(shape) * np.dtype(kind).itemsize for shape, kind in self.kinds)
        return list(accumulate((size + -size % WORD_BYTES for size in sizes), initial=0))


class DirectProgram:
    def __init__(self, layout: Layout, constants: bytes, outputs: Structure) -> None:
        starts, self._structure, self._running = layout.starts, outputs, threading.Lock()
        kinds = [(tuple(shape), np.dtype(kind)) for shape, kind in layout.kinds]
        self._memory = memory = machine_code.aligned(starts[-1], np.uint8)
        memory[starts[-2] - len(constants) : starts[-2]] = np.frombuffer(constants, np.uint8)
        self._inputs = [np.ndarray(*kinds[k], memory, starts[k]) for k in layout.inputs]
        self._outputs = [(*kinds[k], starts[k]) for k in layout.outputs]
        self._answer = memory[: starts[max(layout.outputs) + 1]]
        self._frame = _frame(layout, [memory.ctypes.data + start for start in starts])
        # It keeps the GIL, since getting that back could take a thousand times as long.
        self._run = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)(machine_code.address_of(layout.name))
        self._address = self._frame.ctypes.data

    def __call__(self, leaves: Sequence[Any]) -> Any:
        """Like JAX's arrays, the results cannot be changed."""
        with self._running:
            for array, leaf in zip(self._inputs, leaves, strict=True):
                array[...] = leaf
            self._run(self._address)
            answer = self._answer.tobytes()
        return self._structure.unflatten(
            [np.ndarray(shape, kind, answer, start) for shape, kind, start in self._outputs]
        )


def obtain(key: str | None, trace: Callable[[], Any]) -> DirectProgram | None:
    """None if the function is more than a kernel can take. Without a key it is traced anew."""
    key = key and cache.digest(key, __name__)
    if (stored := key and cache.read(key)) == LEFT_TO_XLA:
        return None
    if stored and (program := _loaded(stored)):
        return program
    from .kernel import UnsupportedError  # a stored program needs no compiler

    traced, shapes = trace()
    try:
        layout, constants = _compiled(traced)
    except UnsupportedError:
        if key:
            cache.write(key, LEFT_TO_XLA)
        return None
    outputs = jax.tree.structure(shapes)
    if key and (pickled := programs.readable_pickle(outputs)):
        header = json.dumps([layout, len(constants)])
        cache.write(key, f"{header}\n".encode() + constants + pickled)
    return DirectProgram(layout, constants, outputs)


def _loaded(stored: bytes) -> DirectProgram | None:
    header, _, rest = stored.partition(b"\n")
    fields, size = json.loads(header)
    if not machine_code.register((layout := Layout(*fields)).name):
        return None
    return DirectProgram(layout, rest[:size], programs.unpickled(rest[size:]))


def _compiled(traced: Any) -> tuple[Layout, bytes]:
    """Also gives the constants, as they lie in the memory."""
    from .kernel import compile_kernel

    kernel = compile_kernel(traced, updated=0)
    *results, scratch = kernel.results
    constants = [np.asarray(each, jax.typeof(each).dtype) for each in kernel.captured]
    arrays = [*results, *traced.in_avals, *constants, scratch]
    given = list(range(len(results), len(arrays) - 1))
    made = list(range(len(results)))
    layout = Layout(
        kernel.name,
        [(list(array.shape), array.dtype.name) for array in arrays],
        given[: len(traced.in_avals)],
        [[*given, *made][place] for place in kernel.outputs],
        [given[number] for number in kernel.used],
        [*made, len(arrays) - 1],
    )
    data = (array.tobytes() for array in constants)
    return layout, b"".join(each + bytes(-len(each) % WORD_BYTES) for each in data)


def _frame(layout: Layout, addresses: list[int]) -> np.ndarray:
    """As much of XLA's call frame as a kernel reads: two lists of buffers, each of one axis."""
    listed = [addresses[k] for k in (*layout.arguments, *layout.results)]
    first, size = FRAME_RESULTS + 1, BUFFER_RANK + 1
    words = np.zeros(first + len(listed) * (1 + size), np.uint64)
    places = words.ctypes.data + WORD_BYTES * np.arange(len(words), dtype=np.uint64)
    buffers = first + len(listed) + size * np.arange(len(listed))
    words[FRAME_ARGUMENTS], words[FRAME_RESULTS] = places[[first, first + len(layout.arguments)]]
    words[first : first + len(listed)] = places[buffers]
    words[buffers + BUFFER_DATA], words[buffers + BUFFER_RANK] = listed, 1
    return words
