"""Arrays in a kernel: formulas for their elements, which are stored only where that pays."""

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from llvmlite import ir

from .assembly import BYTE, INDEX, POINTER, Assembler, Value, as_index
from .scalars import type_of

Index = Sequence[Value]
Shape = tuple[int, ...]

ALIGNMENT = 64
# LLVM keeps the smallest of these in registers. A thread's stack may have only 512 kB.
LARGEST_ON_STACK, STACK_BYTES = 2048, 192 * 1024
# LLVM checks the whole function after vectorising each loop, which takes time in the square of its
# length. So beyond the first few, each long loop is a function of its own.
FEWEST_APART, MOST_TOGETHER = 32, 16


@dataclass(eq=False)
class Buffer:
    start: Value
    owner: object = None  # the block that may overwrite it
    is_overwritten: bool = False


@dataclass(frozen=True, eq=False)
class Array:
    shape: Shape
    dtype: Any
    at: Callable[[Index], Value]  # writes the code for one element
    reads: frozenset[Buffer] = frozenset()
    is_cheap: bool = True  # `at` takes no longer than a load
    buffer: Buffer | None = None  # if it is all of one, row by row

    @property
    def size(self) -> int:
        return math.prod(self.shape)


def formula(
    like: Any, at: Callable[[Index], Value], *sources: Array, is_cheap: bool = True
) -> Array:
    """With the shape and type of `like`. A single number is computed here and now."""
    if math.prod(like.shape) == 1:
        return filled(like, at([0] * len(like.shape)))
    reads = frozenset[Buffer]().union(*(source.reads for source in sources))
    is_cheap = is_cheap and all(source.is_cheap for source in sources)
    return Array(like.shape, like.dtype, at, reads, is_cheap)


def filled(like: Any, value: Value) -> Array:
    return Array(like.shape, like.dtype, lambda _: value)


class Memory:
    """Allocates, reads and writes the arrays of one function."""

    def __init__(self, code: Assembler, scratch: Value) -> None:
        self.code, self.ops, self._scratch = code, code.ops, scratch
        self._whole, self._long_loops = code.function, 0
        self.scratch_bytes = self._stack_bytes = 0
        self.largest_array = 0  # elements, of those that the kernel makes
        self.block: object = None  # that is being written; it owns what is allocated

    def new(self, like: Any) -> Array:
        count = math.prod(like.shape)
        size = count * np.dtype(like.dtype).itemsize
        self.largest_array = max(self.largest_array, count)
        if size <= LARGEST_ON_STACK and self._stack_bytes < STACK_BYTES:
            self._stack_bytes += size
            with self.ops.goto_entry_block():
                start = self.ops.alloca(ir.ArrayType(_stored_type(like.dtype), count))
                start.type = POINTER  # llvmlite would hold every store to the array's type
        else:
            with self.ops.goto_entry_block():
                start = self._beyond(self._scratch, self.scratch_bytes, BYTE)
            self.scratch_bytes += size + -size % ALIGNMENT
        return self.over(Buffer(start, self.block), like)

    def over(self, buffer: Buffer, like: Any) -> Array:
        def at(index: Index) -> Value:
            value = self.ops.load(self._address(array, index), typ=_stored_type(like.dtype))
            return self.ops.icmp_unsigned("!=", value, BYTE(0)) if like.dtype == bool else value

        array = Array(like.shape, like.dtype, at, frozenset([buffer]), buffer=buffer)
        return array

    def put(self, target: Array, index: Index, value: Value) -> None:
        value = self.ops.zext(value, BYTE) if target.dtype == bool else value
        self.ops.store(value, self._address(target, index))

    def write(
        self, target: Array, source: Array, place: Callable[[Index], Index] = lambda index: index
    ) -> None:
        with self.each(source.shape) as index:
            self.put(target, place(index), source.at(index))

    def copy(self, source: Array) -> Array:
        self.write(target := self.new(source), source)
        return target

    def cheap(self, array: Array) -> Array:
        """For a reader that takes elements more than once."""
        return array if array.is_cheap else self.copy(array)

    @contextlib.contextmanager
    def each(self, shape: Sequence[int]) -> Iterator[Index]:
        with contextlib.ExitStack() as loops:
            if math.prod(shape) >= FEWEST_APART and self.code.function is self._whole:
                self._long_loops += 1
                if self._long_loops > MOST_TOGETHER:
                    loops.enter_context(self.code.apart())
            yield [0 if size == 1 else loops.enter_context(self.code.loop(size)) for size in shape]

    def plus(self, first: Value, second: Value, stride: int = 1) -> Value:
        """The index `first + stride * second`."""
        if isinstance(second, int):
            second *= stride
        elif stride != 1:
            second = self.ops.mul(second, INDEX(stride), flags=["nsw"])
        known = [term for term in (first, second) if isinstance(term, int)]
        if len(known) == 2:
            return first + second
        if known == [0]:
            return second if isinstance(first, int) else first
        return self.ops.add(as_index(first), as_index(second), flags=["nsw"])

    def _address(self, array: Array, index: Index) -> Value:
        assert array.buffer
        offset: Value = 0
        for size, step in zip(array.shape, index, strict=True):
            offset = self.plus(step, offset, size)
        return self._beyond(array.buffer.start, offset, _stored_type(array.dtype))

    def _beyond(self, start: Value, offset: Value, kind: Any) -> Value:
        return self.ops.gep(start, [as_index(offset)], inbounds=True, source_etype=kind)


def _stored_type(dtype: Any) -> Any:
    return BYTE if dtype.kind == "b" else type_of(dtype)
