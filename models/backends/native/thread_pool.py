"""Threads that share the items of a native call.

A board takes about as long as waking a thread does, so helpers do not sleep between calls: they
watch a shared notice for as long as a search has engaged them. Each item goes to whoever claims it
first, and a thread with nothing to do offers its core to others, so a busy machine loses little.
"""

import contextlib
import ctypes
import sys
import threading
from collections.abc import Iterator
from functools import cache

from llvmlite import ir

from ....engine.compiler import machine_code
from ....engine.compiler.assembly import INDEX, INT, POINTER, Assembler, Handler, Value, signature

MAX_THREADS = 64
IDLE_LOOKS = 2000  # about a millisecond; a helper then checks whether it is still engaged

# The 64-bit words of a notice.
TAKEN, FUNCTION, FRAME, UNCLAIMED, DONE = range(5)
NOTICE_WORDS = 5

_changed = threading.Condition()
_engagements: list[int] = []
_helpers: list[threading.Thread] = []


@contextlib.contextmanager
def engaged(threads: int) -> Iterator[None]:
    """Calls made meanwhile use this many threads, counting the caller's."""
    with _changed:
        _engagements.append(threads := min(threads, MAX_THREADS))
        while len(_helpers) + 1 < threads:
            arguments = (len(_helpers) + 1, _watch_address())
            _helpers.append(threading.Thread(target=_help, args=arguments, daemon=True))
            _helpers[-1].start()
        _changed.notify_all()
    try:
        yield
    finally:
        with _changed:
            _engagements.remove(threads)


def for_each_item(item: Assembler) -> str:
    """Registers a call of a function (frame, item, thread) for each item of the first argument."""
    code = Handler(item.module)
    ops, count, function = code.ops, code.batch_size(), code.ops.ptrtoint(item.finish(), INDEX)
    words = ir.ArrayType(INDEX, NOTICE_WORDS)
    shared = ir.GlobalVariable(code.module, words, machine_code.NOTICE_SYMBOL)
    # A second caller at the same time works alone, from a notice that nobody watches.
    private = code.variable(words(None))
    was_taken = ops.atomic_rmw("xchg", _word(code, shared, TAKEN), INDEX(1), "acquire")
    notice = ops.select(ops.icmp_signed("==", was_taken, INDEX(0)), shared, private)
    contents = {FUNCTION: function, FRAME: ops.ptrtoint(code.frame, INDEX), DONE: INDEX(0)}
    for word, value in (*contents.items(), (UNCLAIMED, count)):
        ops.atomic_rmw("xchg", _word(code, notice, word), value, "release")
    with code.repeat_while(lambda: ops.icmp_signed("<", _read(code, notice, DONE), count)):
        _claim_and_do(code, notice, INDEX(0))
    ops.atomic_rmw("xchg", _word(code, notice, TAKEN), INDEX(0), "release")
    return code.register()


def _help(number: int, address: int) -> None:
    watch = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int64)(address)
    while True:
        with _changed:
            _changed.wait_for(lambda: number < max(_engagements, default=0))
        watch(ctypes.addressof(machine_code.NOTICE), number)


@cache
def _watch_address() -> int:
    """Of a function (notice, thread) that returns once there has been no work for a while."""
    code = Assembler(indices=1)
    ops, idle = code.ops, code.variable(INDEX(0))
    with code.repeat_while(lambda: ops.icmp_signed("<", ops.load(idle), INDEX(IDLE_LOOKS))):
        had_work = _claim_and_do(code, code.frame, *code.indices)
        ops.store(ops.select(had_work, INDEX(0), ops.add(ops.load(idle), INDEX(1))), idle)
    return machine_code.address_of(code.compile())


def _claim_and_do(code: Assembler, notice: Value, thread: Value) -> Value:
    """One item, if any is left. Gives whether one was."""
    ops = code.ops
    left = _read(code, notice, UNCLAIMED)
    with ops.if_then(ops.icmp_signed("<=", left, INDEX(0))):
        code.call("SwitchToThread" if sys.platform == "win32" else "sched_yield", INT)
    with ops.if_then(has_work := ops.icmp_signed(">", left, INDEX(0))):
        item = ops.sub(left, INDEX(1))
        claim = ops.cmpxchg(_word(code, notice, UNCLAIMED), left, item, "acq_rel", "acquire")
        with ops.if_then(ops.extract_value(claim, 1)):
            # Read only now: the caller cannot post another call until this item is done.
            function = ops.inttoptr(_read(code, notice, FUNCTION), signature(2).as_pointer())
            ops.call(function, [ops.inttoptr(_read(code, notice, FRAME), POINTER), item, thread])
            ops.atomic_rmw("add", _word(code, notice, DONE), INDEX(1), "release")
    return has_work


def _word(code: Assembler, notice: Value, word: int) -> Value:
    return code.at(notice, (word, 2))


def _read(code: Assembler, notice: Value, word: int) -> Value:
    return code.ops.load_atomic(_word(code, notice, word), "acquire", 8, typ=INDEX)
