"""Writes functions with LLVM, and registers them with XLA as foreign calls."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from typing import Any

from llvmlite import ir

from . import machine_code
from .call_frame import (
    BUFFER_DATA,
    BUFFER_DIMENSIONS,
    BUFFER_RANK,
    EXTENSION_METADATA,
    FRAME_ARGUMENTS,
    FRAME_EXTENSION,
    FRAME_INTERFACE,
    FRAME_RESULTS,
    INTERFACE_NEW_ERROR,
    INTERFACE_VERSION,
    METADATA_VERSION,
    RESOURCE_EXHAUSTED,
)

Value = Any  # an LLVM value or, as an index, a Python integer

FLOAT: Any = ir.FloatType()
BYTE: Any = ir.IntType(8)
INT: Any = ir.IntType(32)
INDEX: Any = ir.IntType(64)
POINTER: Any = ir.PointerType()


def vector(element: Any, lanes: int) -> Any:
    """Of any length: LLVM cuts it to the registers that the processor has."""
    return ir.VectorType(element, lanes)


def signature(indices: int) -> Any:
    return ir.FunctionType(POINTER, [POINTER, *[INDEX] * indices])


class Assembler:
    """`ops` appends instructions to the function. `at`, `load` and `store` count 32-bit words.

    The function takes XLA's call frame and then `indices` integers, and returns a null pointer.
    Any later function of the same `module` may call it.
    """

    def __init__(self, indices: int = 0, module: Any = None, kind: Any = None) -> None:
        self.module: Any = module or ir.Module()
        name = self.module.get_unique_name("function")
        self.function: Any = ir.Function(self.module, kind or signature(indices), name)
        self.function.linkage = "internal"
        self.frame, *self.indices = self.parameters = self.function.args
        self.ops: Any = ir.IRBuilder(self.function.append_basic_block())

    def helper(self, pointers: int) -> "Assembler":
        """A function of so many arrays that do not overlap."""
        code = Assembler(module=self.module, kind=ir.FunctionType(POINTER, [POINTER] * pointers))
        code.function.attributes.add("noinline")
        for parameter in code.parameters:
            parameter.add_attribute("noalias")
        return code

    @contextlib.contextmanager
    def apart(self) -> Iterator[None]:
        """The code within becomes a function of the outer values that it uses. The pointers among
        those must be of arrays that do not overlap, and it can leave results only in them."""
        outer, place = self.function, self.ops.block
        self.function = inner = ir.Function(ir.Module(), signature(0), "inner")
        inner.scope = outer.scope
        self.ops.position_at_end(inner.append_basic_block())
        yield
        self.ops.ret(POINTER(None))
        steps = [step for block in inner.blocks for step in block.instructions]
        used = {id(each): each for step in steps for each in step.operands if _is_in(outer, each)}
        kind = ir.FunctionType(POINTER, [each.type for each in used.values()])
        part = Assembler(module=self.module, kind=kind)
        part.function.attributes.add("noinline")
        part.function.blocks, part.function.scope = inner.blocks, type(outer.scope)()
        for parameter, value in zip(part.parameters, used.values(), strict=True):
            parameter.name = value.name  # by which the code knows it
            if isinstance(value.type, ir.PointerType):
                parameter.add_attribute("noalias")
        self.function = outer
        self.ops.position_at_end(place)
        self.ops.call(part.function, list(used.values()))

    def argument(self, number: int) -> Value:
        return self._follow(self.frame, FRAME_ARGUMENTS, number, BUFFER_DATA)

    def result(self, number: int) -> Value:
        return self._follow(self.frame, FRAME_RESULTS, number, BUFFER_DATA)

    def batch_size(self) -> Value:
        """The length of the first argument."""
        return self.length(0, axis=0)

    def length(self, number: int, axis: Value, of_result: bool = False) -> Value:
        """Of an argument or a result, along one axis."""
        buffers = FRAME_RESULTS if of_result else FRAME_ARGUMENTS
        dimensions = self._follow(self.frame, buffers, number, BUFFER_DIMENSIONS)
        return self.ops.load(self.at(dimensions, (axis, 2)), typ=INDEX)

    def rows_of_result(self, number: int) -> Value:
        """The product of all its lengths but the last."""
        ops, buffer = self.ops, self._follow(self.frame, FRAME_RESULTS, number)
        rank, rows = ops.load(self.at(buffer, (BUFFER_RANK, 2)), typ=INDEX), self.variable(INDEX(1))
        with self.loop(ops.sub(rank, INDEX(1))) as axis:
            ops.store(ops.mul(ops.load(rows), self.length(number, axis, of_result=True)), rows)
        return ops.load(rows)

    def row(self, array: Value, index: Value, row_bytes: int) -> Value:
        return self.ops.gep(array, [self.product(index, row_bytes)], source_etype=BYTE)

    def product(self, *factors: Value) -> Value:
        return reduce(self.ops.mul, map(as_index, factors))

    def divided(self, number: Value, size: Value) -> tuple[Value, Value]:
        """The quotient and the remainder."""
        return self.ops.udiv(number, as_index(size)), self.ops.urem(number, as_index(size))

    def parts_in(self, count: Value, size: Value) -> Value:
        """How many of that size it takes to hold the count."""
        size = as_index(size)
        return self.ops.udiv(self.ops.add(as_index(count), self.ops.sub(size, INDEX(1))), size)

    @contextlib.contextmanager
    def spans(self, count: Value, size: int) -> Iterator[tuple[Value, Value]]:
        """A loop over so many things at a time. Gives the first, and how many there are."""
        with self.loop(self.parts_in(count, size)) as index:
            left = self.ops.sub(as_index(count), first := self.product(index, size))
            yield first, self.intrinsic("smin", left, INDEX(size))

    @contextlib.contextmanager
    def loop(self, count: Value) -> Iterator[Value]:
        """Written as LLVM would rewrite it, which takes time in the square of the loops."""
        ops, before = self.ops, self.ops.block
        body, end = (self.function.append_basic_block() for _ in range(2))
        if isinstance(count, int):
            ops.cbranch(ir.IntType(1)(count > 0), body, end)
        else:
            ops.cbranch(ops.icmp_signed(">", count, INDEX(0)), body, end)
        ops.position_at_end(body)
        (index := ops.phi(INDEX)).add_incoming(INDEX(0), before)
        yield index
        index.add_incoming(following := ops.add(index, INDEX(1), flags=["nuw", "nsw"]), ops.block)
        ops.cbranch(ops.icmp_unsigned("==", following, as_index(count)), end, body)
        ops.position_at_end(end)

    @contextlib.contextmanager
    def loop_over_part(self, count: Value, part: Value, parts: Value) -> Iterator[Value]:
        """Over one of so many even runs of the numbers below `count`."""
        ops = self.ops
        first, end = (
            ops.udiv(self.product(count, ops.add(part, INDEX(k))), parts) for k in range(2)
        )
        with self.loop(ops.sub(end, first)) as index:
            yield ops.add(first, index)

    @contextlib.contextmanager
    def repeat_while(self, condition: Callable[[], Value]) -> Iterator[None]:
        test, body, end = (self.function.append_basic_block() for _ in range(3))
        self.ops.branch(test)
        self.ops.position_at_end(test)
        self.ops.cbranch(condition(), body, end)
        self.ops.position_at_end(body)
        yield
        self.ops.branch(test)
        self.ops.position_at_end(end)

    def variable(self, initial: Value) -> Value:
        with self.ops.goto_entry_block():
            place = self.ops.alloca(initial.type)
        self.ops.store(initial, place)
        return place

    def at(self, array: Value, *steps: tuple[Value, Value]) -> Value:
        """The address that lies each (index, stride in words) further on."""
        for index, stride in steps:
            offset = self.product(index, stride)
            array = self.ops.gep(array, [offset], inbounds=True, source_etype=INT)
        return array

    def cast(self, address: Value, kind: Any = POINTER) -> Value:
        """llvmlite checks what a pointer points to, though LLVM no longer knows."""
        return self.ops.inttoptr(self.ops.ptrtoint(address, INDEX), kind)

    def pinned(self, address: Value) -> Value:
        """Worked out once, into a register. LLVM would repeat its index in every instruction that
        uses it, which costs Intel's processors a further micro-operation each time."""
        return self.ops.asm(ir.FunctionType(POINTER, [POINTER]), "", "=r,0", [address], False)

    def load(self, address: Value, kind: Any) -> Value:
        return self.ops.load(address, typ=kind, align=4)

    def store(self, address: Value, value: Value) -> None:
        self.ops.store(value, address, align=4)

    def prefetch(self, address: Value, cache: int = 1) -> None:
        """Data, into the first or the second cache."""
        self.call("llvm.prefetch.p0", ir.VoidType(), address, INT(0), INT(4 - cache), INT(1))

    @contextlib.contextmanager
    def set_bits(self, mask: Value) -> Iterator[Value]:
        """A loop over the numbers of the bits that are 1."""
        ops, left = self.ops, self.variable(mask)
        with self.repeat_while(lambda: ops.icmp_unsigned("!=", ops.load(left), INDEX(0))):
            yield ops.cttz(bits := ops.load(left), ir.IntType(1)(1))
            ops.store(ops.and_(bits, ops.sub(bits, INDEX(1))), left)

    @contextlib.contextmanager
    def linked(self, start: Value) -> Iterator[Value]:
        """A loop over records that each begin with the address of the next, as `start` does."""
        ops, place = self.ops, self.variable(self.load(start, POINTER))
        with self.repeat_while(lambda: ops.icmp_unsigned("!=", ops.load(place), POINTER(None))):
            ops.store(self.load(record := ops.load(place), POINTER), place)
            yield record

    def as_bits(self, flags: Value) -> Value:
        return self.ops.zext(self.ops.bitcast(flags, ir.IntType(flags.type.count)), INDEX)

    def pick(self, values: Value, lanes: Sequence[int], more: Value = None) -> Value:
        """The lanes of `more` are numbered after those of `values`."""
        order = vector(INT, len(lanes))(list(lanes))
        return self.ops.shuffle_vector(values, more or values, order)

    def spread(self, scalar: Value, lanes: int) -> Value:
        first = self.ops.insert_element(vector(scalar.type, 1)(None), scalar, INT(0))
        return self.pick(first, [0] * lanes)

    def sum_of_lanes(self, floats: Value) -> Value:
        while (count := floats.type.count) % 2 == 0:
            halves = (range(count // 2), range(count // 2, count))
            floats = self.ops.fadd(*(self.pick(floats, half) for half in halves))
        return reduce(
            self.ops.fadd, [self.ops.extract_element(floats, INT(k)) for k in range(count)]
        )

    def reduced(self, name: str, integers: Value) -> Value:
        """Over the lanes, by "add", "smax" or the like."""
        kind = integers.type
        suffix = f"v{kind.count}{kind.element.intrinsic_name}"
        return self.call(f"llvm.vector.reduce.{name}.{suffix}", kind.element, integers)

    def larger(self, first: Value, second: Value) -> Value:
        """The second, if either is NaN."""
        return self.ops.select(self.ops.fcmp_ordered(">", first, second), first, second)

    def square_root(self, scalar: Value) -> Value:
        return self.intrinsic("sqrt", scalar)

    def add_product(self, total: Value, first: Value, second: Value) -> None:
        """`total` is a variable."""
        self.ops.store(self.intrinsic("fmuladd", first, second, self.ops.load(total)), total)

    def intrinsic(self, name: str, *values: Value) -> Value:
        """One of LLVM's whose operands and result all have one type."""
        kind = values[0].type
        is_vector = isinstance(kind, ir.VectorType)
        suffix = f"v{kind.count}{kind.element.intrinsic_name}" if is_vector else kind.intrinsic_name
        return self.call(f"llvm.{name}.{suffix}", kind, *values)

    def call(self, name: str, result: Any, *values: Value) -> Value:
        """Of a function that LLVM or the C library has."""
        if name not in self.module.globals:
            ir.Function(self.module, ir.FunctionType(result, [v.type for v in values]), name)
        return self.ops.call(self.module.globals[name], values)

    def finish(self) -> Value:
        """The function, for another to call."""
        self.ops.ret(POINTER(None))
        return self.function

    def compile(self, vectorises: bool = False) -> str:
        """Gives the code's name. With `vectorises`, LLVM turns loops over numbers into vectors."""
        parameters = signature(len(self.indices))
        entry: Any = ir.Function(self.module, parameters, machine_code.ENTRY)
        ops = ir.IRBuilder(entry.append_basic_block())
        ops.ret(ops.call(self.finish(), entry.args))
        return machine_code.build(str(self.module), vectorises)

    def _follow(self, pointer: Value, *places: int) -> Value:
        for place in places:
            pointer = self.ops.load(self.at(pointer, (place, 2)), typ=POINTER)
        return pointer


class Handler(Assembler):
    """A function that XLA calls."""

    def __init__(self, module: Any = None) -> None:
        super().__init__(module=module)
        # XLA asks for the version at registration, with a frame that has an extension.
        extension = self._follow(self.frame, FRAME_EXTENSION)
        with self.ops.if_then(self.ops.icmp_unsigned("!=", extension, POINTER(None))):
            version = self.at(self._follow(extension, EXTENSION_METADATA), (METADATA_VERSION, 2))
            self.store(version, vector(INT, 2)(list(INTERFACE_VERSION)))
            self.ops.ret(POINTER(None))

    def fail_for_memory(self) -> None:
        """Returns an error, as XLA's own allocations do."""
        fields = self.cast(self.variable(vector(INDEX, 4)([32, 0, 0, RESOURCE_EXHAUSTED])))
        self.store(self.at(fields, (2, 2)), self.variable(BYTE(0)))  # an empty message
        create = self._follow(self.frame, FRAME_INTERFACE, INTERFACE_NEW_ERROR)
        self.ops.ret(self.ops.call(self.cast(create, signature(0).as_pointer()), [fields]))

    def register(self, vectorises: bool = False) -> str:
        """Compiles the function, and gives the name by which `jax.ffi.ffi_call` finds it."""
        machine_code.register(name := self.compile(vectorises))
        return name


def _is_in(function: Any, value: Value) -> bool:
    if isinstance(value, ir.Instruction):
        return value.function is function
    return isinstance(value, ir.Argument) and value.parent is function


def has_wide_registers() -> bool:
    return bool(machine_code.features().get("avx512bw"))


def as_index(value: Value) -> Value:
    return INDEX(value) if isinstance(value, int) else value
