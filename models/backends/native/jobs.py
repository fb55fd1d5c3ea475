"""A native call whose items the thread pool shares, and which its caller need not wait for.

XLA may move or reuse any array once a call has returned, so a job has memory of its own, from when
it is sent until it is collected. Only the weights are read where they are.
"""

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, ShapeDtypeStruct
from llvmlite import ir

from ....engine.compiler.assembly import INDEX, INT, POINTER, Assembler, Handler, Value
from .thread_pool import PIECE, Pool

# In words, a job has: the addresses of its notice and of the weights, a notice for when the pool
# has none, its terms, the numbers of the items that are wanted, the outputs and the inputs.
NOTICE_AT, WEIGHTS_AT, PRIVATE_AT, TERMS_AT = 0, 2, 16, 32
# After these terms come each array's start and words for an item, and then the caller's numbers.
SENDS, COLLECTS, JOB_WORDS, ROOM_WORDS, LIST_AT, ARRAYS = range(6)
TICKET = ShapeDtypeStruct((2,), np.uint32)  # a job's address. With none, the outputs are zeros


class Item(Assembler):
    """The function of one item. Its `room` is the thread's own, and holds anything."""

    def __init__(self, inputs: int, outputs: int, module: object = None) -> None:
        super().__init__(module=module, kind=PIECE)
        self.input_count, self.output_count = inputs, outputs
        self.job, position, self.room = self.parameters
        self.terms = self.at(self.job, (TERMS_AT, 1))
        self.index = _term(self, self.at(self.job, (_term(self, self.terms, LIST_AT), 1)), position)
        self.weights = self.load(self.at(self.job, (WEIGHTS_AT, 1)), POINTER)
        self.room_words = _term(self, self.terms, ROOM_WORDS)

    def output(self, number: int) -> Value:
        start, size = _array(self, self.job, self.terms, number)
        return self.at(start, (self.index, size))

    def input(self, number: int) -> Value:
        return self.output(self.output_count + number)

    def number(self, place: int) -> Value:
        return _term(self, self.terms, ARRAYS + 2 * (self.output_count + self.input_count) + place)

    def handler(self) -> Handler:
        """Its arguments are the terms, the weights, a ticket or the flags of the wanted items, and
        the inputs. Its results are a ticket, the room and the outputs."""
        code = Handler(self.module)
        ops, terms, job = code.ops, code.argument(0), code.variable(POINTER(None))
        with ops.if_else(_is_set(code, _term(code, terms, SENDS))) as (sends, was_sent):
            with sends:
                _send(code, self, job)
            with was_sent:
                ops.store(code.load(code.argument(2), POINTER), job)
        code.store(code.result(0), ops.load(job))
        with ops.if_then(_is_set(code, _term(code, terms, COLLECTS))):
            _collect(code, ops.load(job), self.output_count)
        return code


class Job(NamedTuple):
    """Each array has a first axis of items, and numbers of 32 bits. An item that is not `wanted`
    gives zeros."""

    handler: str
    outputs: Sequence[ShapeDtypeStruct]
    room_words: int
    numbers: Sequence[int]  # for the item to read

    def run(self, weights: Array, wanted: Array, inputs: Sequence[Array]) -> Sequence[Array]:
        return self._call(True, weights, wanted.astype(jnp.int32), inputs=inputs)[2:]

    def send(self, weights: Array, wanted: Array, inputs: Sequence[Array]) -> Array:
        """Its ticket must be collected exactly once, and the weights must last until then."""
        return self._call(False, weights, wanted.astype(jnp.int32), inputs=inputs)[0]

    def collect(self, weights: Array, ticket: Array, after: Array) -> Sequence[Array]:
        """`after` is another ticket, whose job is to be sent first."""
        return self._call(True, weights, ticket, after)[2:]

    def _call(
        self, collects: bool, *arguments: Array, inputs: Sequence[Array] = ()
    ) -> Sequence[Array]:
        count = self.outputs[0].shape[0]
        sizes = [math.prod(array.shape[1:]) for array in (*self.outputs, *inputs)]
        list_at = TERMS_AT + ARRAYS + 2 * len(sizes) + len(self.numbers)
        *starts, words = accumulate((count * size for size in sizes), initial=list_at + count)
        terms = [bool(inputs), collects, words, self.room_words, list_at]
        terms += [*np.stack([starts, sizes], 1).flat, *self.numbers]
        room = ShapeDtypeStruct((self.room_words,), np.int32)
        results = [TICKET, room, *self.outputs] if collects else [TICKET]
        call = jax.ffi.ffi_call(self.handler, results, vmap_method="sequential")
        return call(np.array(terms, np.int32), *arguments, *inputs)


def _send(code: Handler, item: Item, address: Value) -> None:
    """The variable `address` stays null if no item is wanted."""
    ops, terms, flags, count = code.ops, code.argument(0), code.argument(2), code.length(2, 0)
    wanted = code.variable(INDEX(0))
    with code.loop(count) as index:
        ops.store(ops.add(ops.load(wanted), _term(code, flags, index)), wanted)
    with ops.if_then(_is_set(code, wanted := ops.load(wanted))):
        job = code.call("calloc", POINTER, _term(code, terms, JOB_WORDS), INDEX(4))
        with ops.if_then(ops.icmp_unsigned("==", job, POINTER(None))):
            code.fail_for_memory()
        ops.store(job, address)
        code.store(code.at(job, (WEIGHTS_AT, 1)), code.argument(1))
        _copy(code, code.at(job, (TERMS_AT, 1)), terms, code.length(0, 0))
        # The pool takes the last first.
        listed = code.variable(code.at(job, (_term(code, terms, LIST_AT), 1), (wanted, 1)))
        with code.loop(count) as index, ops.if_then(_is_set(code, _term(code, flags, index))):
            ops.store(code.at(ops.load(listed), (-1, 1)), listed)
            code.store(ops.load(listed), ops.trunc(index, INT))
        for number in range(item.input_count):
            start, size = _array(code, job, terms, item.output_count + number)
            _copy(code, start, code.argument(3 + number), code.product(count, size))
        private, room = code.at(job, (PRIVATE_AT, 1)), _term(code, terms, ROOM_WORDS)
        notice = Pool(code).post(private, item.finish(), job, wanted, room)
        code.store(code.at(job, (NOTICE_AT, 1)), notice)


def _collect(code: Handler, job: Value, outputs: int) -> None:
    ops, count = code.ops, code.length(2, 0, of_result=True)
    with ops.if_else(ops.icmp_unsigned("!=", job, POINTER(None))) as (exists, is_empty):
        with exists:
            Pool(code).wait(code.load(code.at(job, (NOTICE_AT, 1)), POINTER), code.result(1))
            for number in range(outputs):
                start, size = _array(code, job, code.at(job, (TERMS_AT, 1)), number)
                _copy(code, code.result(2 + number), start, code.product(count, size))
            code.call("free", ir.VoidType(), job)
        with is_empty:
            for number in range(outputs):
                size = _term(code, code.argument(0), ARRAYS + 2 * number + 1)
                length = code.product(count, size, 4)
                code.call("memset", POINTER, code.result(2 + number), INT(0), length)


def _array(code: Assembler, job: Value, terms: Value, number: int) -> tuple[Value, Value]:
    """Its start, and its words for an item."""
    start, size = (_term(code, terms, ARRAYS + 2 * number + k) for k in range(2))
    return code.at(job, (start, 1)), size


def _term(code: Assembler, terms: Value, place: Value) -> Value:
    return code.ops.zext(code.load(code.at(terms, (place, 1)), INT), INDEX)


def _is_set(code: Assembler, number: Value) -> Value:
    return code.ops.icmp_signed("!=", number, INDEX(0))


def _copy(code: Assembler, target: Value, source: Value, words: Value) -> None:
    code.call("memcpy", POINTER, target, source, code.product(words, 4))
