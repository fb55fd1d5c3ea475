"""Threads that share native work: the boards of a batch, and the parts of one board's layer.

Work is posted on a notice, and each piece goes to whoever claims it first, so a slow core just
takes fewer. A board takes about as long as waking a thread does, so helpers watch the notices for
as long as a search has engaged them. Whoever posts work also does what nobody else has claimed.
"""

import contextlib
import ctypes
import sys
import threading
from collections.abc import Callable, Iterator
from functools import cache

import numpy as np
from llvmlite import ir

from ....engine.compiler import machine_code
from ....engine.compiler.assembly import INDEX, INT, POINTER, Assembler, Value, signature

# A thread with nothing to do spins, then offers its core to others, and then naps between looks.
SPINNING_LOOKS, YIELDING_LOOKS, NAP_MICROSECONDS = 200, 1500, 100
MOST_PARTS = 16  # of a layer

# A piece of work: a function (context, the piece's number, the thread's room).
PIECE = ir.FunctionType(POINTER, [POINTER, INDEX, POINTER])

# The 64-bit words of the shared memory. Those that change often have lines of the cache apart.
TAKEN, POSTED = 0, 1  # a bit for each notice in use; how many there have been
SPARE = 8  # the threads that have no board of their own
ENGAGED, METER = 16, 17
FLOAT_MODES, NOTICES = 24, 48
# Those of a notice. A claim's word has the pieces left, and above them the notice's rank.
CLAIM, UNDONE, FUNCTION, CONTEXT, ROOM, BIT = range(6)
NOTICE_WORDS, LEFT_BITS = 8, 24
PART_RANK, NO_CLAIM = 2**62, 2**63 - 1  # whole boards come first, and the oldest of those
# What a meter is told of: a caller's wait for its work, and any thread's doing some.
WAITING, WORKING = range(2)

_changed = threading.Condition()
_engagements: list[int] = []
_helpers: list[threading.Thread] = []


@contextlib.contextmanager
def engaged(threads: int) -> Iterator[None]:
    """Calls made meanwhile use this many threads, counting the caller's."""
    try:
        with _changed:
            _engagements.append(threads)
            machine_code.SHARED[ENGAGED] = max(_engagements)
            while len(_helpers) + 1 < threads:
                arguments = (len(_helpers) + 1, _watch_address())
                (helper := threading.Thread(target=_help, args=arguments, daemon=True)).start()
                _helpers.append(helper)
            _changed.notify_all()
        yield
    finally:
        with _changed:
            _engagements.remove(threads)
            machine_code.SHARED[ENGAGED] = max(_engagements, default=0)


@contextlib.contextmanager
def metered(address: int) -> Iterator[None]:
    """A native function (null, WAITING or WORKING, 1 or -1) hears each begin and end."""
    machine_code.SHARED[METER] = address
    try:
        yield
    finally:
        machine_code.SHARED[METER] = 0


class Pool:
    """Writes the code with which a function uses the pool."""

    def __init__(self, code: Assembler) -> None:
        self.code, self.ops = code, code.ops
        if (name := machine_code.SHARED_SYMBOL) not in code.module.globals:
            ir.GlobalVariable(code.module, ir.ArrayType(INDEX, len(machine_code.SHARED)), name)
        self.shared = code.cast(code.module.globals[name])

    def post(
        self, private: Value, function: Value, context: Value, count: Value, room: Value
    ) -> Value:
        """Gives the notice, which is the `private` one if all others are in use. Each piece needs
        so many words of `room`."""
        # XLA's threads take denormal numbers for zeros, and a result may not depend on the thread.
        self.code.call("fegetenv", INT, self._word(self.shared, FLOAT_MODES))
        return self._post(private, function, context, count, room, 0)

    def wait(self, notice: Value, room: Value) -> None:
        """Until its work is done. The caller meanwhile does that, and then any of the same size."""
        ops, words = self.ops, self._read(notice, ROOM)
        looks = self.code.variable(INDEX(0))
        with self._spare(1), self._meter(WAITING, 1), self._until_done(notice):
            own = self._read(notice, CLAIM)
            other, claim = self._first(lambda needed: ops.icmp_signed("==", needed, words))
            is_own = self._has_left(own)
            chosen = ops.select(is_own, notice, other)
            self._do_or_rest(chosen, ops.select(is_own, own, claim), room, looks)

    def share(self, function: Value, record: Value, room: Value, words: Value) -> None:
        """Calls a piece for each of as many parts as threads are free for, and first writes that
        number at the start of its context, the `record`."""
        code, ops = self.code, self.ops
        parts = ops.add(self._read(self.shared, SPARE), INDEX(1))
        code.store(record, parts := code.intrinsic("smin", parts, INDEX(MOST_PARTS)))
        with ops.if_else(ops.icmp_signed("==", parts, INDEX(1))) as (alone, helped):
            with alone:
                ops.call(function, [record, INDEX(0), room])
            with helped:
                private = code.cast(code.variable(ir.ArrayType(INDEX, NOTICE_WORDS)(None)))
                notice = self._post(private, function, record, parts, words, PART_RANK)
                looks = code.variable(INDEX(0))
                # Its room holds the board, so this thread may take no other work.
                with self._meter(WORKING, -1), self._until_done(notice):
                    self._do_or_rest(notice, self._read(notice, CLAIM), room, looks)

    def watch(self, number: Value, room: Value, words: Value) -> Value:
        """While the helper of this number is engaged, and its room of so many words is enough.
        Gives the words that it needs."""
        code, ops = self.code, self.ops
        looks, needed = code.variable(INDEX(0)), code.variable(words)

        def goes_on() -> Value:
            is_engaged = ops.icmp_signed("<", number, self._read(self.shared, ENGAGED))
            return ops.and_(is_engaged, ops.icmp_signed("==", ops.load(needed), words))

        def fits(size: Value) -> Value:
            ops.store(code.intrinsic("smax", ops.load(needed), size), needed)
            return ops.icmp_signed("<=", size, words)

        with self._spare(1), code.repeat_while(goes_on):
            self._do_or_rest(*self._first(fits), room, looks, is_helper=True)
        return ops.load(needed)

    def _post(
        self, private: Value, function: Value, context: Value, count: Value, room: Value, rank: int
    ) -> Value:
        code, ops = self.code, self.ops
        bit = code.variable(INDEX(0))

        def is_lost_to_another() -> Value:
            free = ops.not_(self._read(self.shared, TAKEN))
            ops.store(lowest := ops.and_(free, ops.neg(free)), bit)
            before = self._change(self.shared, TAKEN, "or", lowest)
            return ops.icmp_signed("!=", ops.and_(before, lowest), INDEX(0))

        with code.repeat_while(is_lost_to_another):
            pass
        bit = ops.load(bit)
        public = self._notice(ops.cttz(ops.or_(bit, INDEX(-(2**63))), ir.IntType(1)(1)))
        notice = ops.select(ops.icmp_signed("!=", bit, INDEX(0)), public, private)
        posted = ops.shl(self._change(self.shared, POSTED, "add", INDEX(1)), INDEX(LEFT_BITS))
        claim = ops.or_(ops.or_(ops.and_(posted, INDEX(PART_RANK - 1)), INDEX(rank)), count)
        contents = {FUNCTION: ops.ptrtoint(function, INDEX), CONTEXT: ops.ptrtoint(context, INDEX)}
        for word, value in (contents | {ROOM: room, BIT: bit, UNDONE: count, CLAIM: claim}).items():
            self._change(notice, word, "xchg", value)
        return notice

    @contextlib.contextmanager
    def _until_done(self, notice: Value) -> Iterator[None]:
        """A loop, after which the notice is given back."""
        ops = self.ops
        with self.code.repeat_while(
            lambda: ops.icmp_signed(">", self._read(notice, UNDONE), INDEX(0))
        ):
            yield
        self._change(self.shared, TAKEN, "and", ops.not_(self._read(notice, BIT)))

    def _first(self, fits: Callable[[Value], Value]) -> tuple[Value, Value]:
        """The notice of the lowest rank with work whose room `fits`, and its claim's word or 0."""
        code, ops = self.code, self.ops
        first, lowest = code.variable(self._notice(0)), code.variable(INDEX(NO_CLAIM))
        with code.set_bits(self._read(self.shared, TAKEN)) as number:
            claim = self._read(notice := self._notice(number), CLAIM)
            is_first = ops.and_(
                self._has_left(claim), ops.icmp_signed("<", claim, ops.load(lowest))
            )
            # Should the room be a later notice's, the claim will fail.
            with ops.if_then(is_first), ops.if_then(fits(self._read(notice, ROOM))):
                ops.store(notice, first)
                ops.store(claim, lowest)
        is_found = ops.icmp_signed("!=", ops.load(lowest), INDEX(NO_CLAIM))
        return ops.load(first), ops.select(is_found, ops.load(lowest), INDEX(0))

    def _do_or_rest(
        self, notice: Value, claim: Value, room: Value, looks: Value, is_helper: bool = False
    ) -> None:
        """`looks` is a variable that counts the rests in a row."""
        code, ops = self.code, self.ops
        with ops.if_else(self._has_left(claim)) as (has_work, has_none):
            with has_none:
                self._rest(ops.load(looks))
                ops.store(ops.add(ops.load(looks), INDEX(1)), looks)
            with has_work:
                ops.store(INDEX(0), looks)
                after = ops.sub(claim, INDEX(1))
                tried = ops.cmpxchg(self._word(notice, CLAIM), claim, after, "acq_rel", "acquire")
                with ops.if_then(ops.extract_value(tried, 1)):
                    if is_helper:
                        code.call("fesetenv", INT, self._word(self.shared, FLOAT_MODES))
                    self._do(notice, after, room)

    def _do(self, notice: Value, claim: Value, room: Value) -> None:
        """The notice stays as it is until this piece is done."""
        ops = self.ops
        function = ops.inttoptr(self._read(notice, FUNCTION), PIECE.as_pointer())
        context = ops.inttoptr(self._read(notice, CONTEXT), POINTER)
        # One that only takes a part stays spare, or the next layer would be shared without it.
        is_board = ops.icmp_signed("<", claim, INDEX(PART_RANK))
        with self._spare(ops.sext(is_board, INDEX)), self._meter(WORKING, 1):
            ops.call(function, [context, ops.and_(claim, INDEX(2**LEFT_BITS - 1)), room])
        self._change(notice, UNDONE, "sub", INDEX(1))

    def _rest(self, looks: Value) -> None:
        code, ops, is_windows = self.code, self.ops, sys.platform == "win32"
        if machine_code.features().get("sse2"):  # leaves the core to its other hyperthread
            code.call("llvm.x86.sse2.pause", ir.VoidType())
        with (
            ops.if_then(ops.icmp_signed(">", looks, INDEX(SPINNING_LOOKS))),
            ops.if_else(ops.icmp_signed(">", looks, INDEX(YIELDING_LOOKS))) as (naps, yields),
        ):
            with naps:
                name, length = ("Sleep", 1) if is_windows else ("usleep", NAP_MICROSECONDS)
                code.call(name, INT, INT(length))
            with yields:
                code.call("SwitchToThread" if is_windows else "sched_yield", INT)

    @contextlib.contextmanager
    def _spare(self, change: Value) -> Iterator[None]:
        self._change(self.shared, SPARE, "add", self.code.product(change))
        yield
        self._change(self.shared, SPARE, "sub", self.code.product(change))

    @contextlib.contextmanager
    def _meter(self, what: int, step: int) -> Iterator[None]:
        ops, meter = self.ops, self._read(self.shared, METER)

        def tell(step: int) -> None:
            with ops.if_then(ops.icmp_signed("!=", meter, INDEX(0)), likely=False):
                function = ops.inttoptr(meter, signature(2).as_pointer())
                ops.call(function, [POINTER(None), INDEX(what), INDEX(step)])

        tell(step)
        yield
        tell(-step)

    def _has_left(self, claim: Value) -> Value:
        return self.ops.icmp_signed("!=", self.ops.and_(claim, INDEX(2**LEFT_BITS - 1)), INDEX(0))

    def _notice(self, number: Value) -> Value:
        return self.code.at(self.shared, (NOTICES, 2), (number, 2 * NOTICE_WORDS))

    def _word(self, words: Value, number: int) -> Value:
        return self.code.at(words, (number, 2))

    def _read(self, words: Value, number: int) -> Value:
        return self.ops.load_atomic(self._word(words, number), "acquire", 8, typ=INDEX)

    def _change(self, words: Value, number: int, operation: str, value: Value) -> Value:
        return self.ops.atomic_rmw(operation, self._word(words, number), value, "acq_rel")


def _help(number: int, address: int) -> None:
    watch = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p, *[ctypes.c_int64] * 2)(address)
    room, needed = machine_code.aligned(0, np.int32), 0
    while True:
        with _changed:
            _changed.wait_for(lambda: number < max(_engagements, default=0))
        if needed > len(room):
            room = machine_code.aligned(needed, np.int32)
        needed = watch(room.ctypes.data, number, len(room))


@cache
def _watch_address() -> int:
    code = Assembler(indices=2)
    number, words = code.indices
    code.ops.ret(code.ops.inttoptr(Pool(code).watch(number, code.frame, words), POINTER))
    code.ops.position_at_end(code.function.append_basic_block())
    return machine_code.address_of(code.compile())
