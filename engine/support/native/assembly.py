"""Writes functions with LLVM, and registers them with XLA as foreign calls."""

import contextlib
import ctypes
from collections.abc import Callable, Iterator, Sequence
from functools import cache, reduce
from typing import Any

import jax
from llvmlite import binding, ir

Value = Any  # an LLVM value or, as an index, a Python integer

FLOAT: Any = ir.FloatType()
INT: Any = ir.IntType(32)
INDEX: Any = ir.IntType(64)
POINTER: Any = ir.PointerType()

# Places in the structures of XLA's stable C interface (xla/ffi/api/c_api.h), in 64-bit words.
INTERFACE_VERSION = (0, 1)
FRAME_EXTENSION, FRAME_ARGUMENTS, FRAME_RESULTS = 1, 9, 14
EXTENSION_METADATA, METADATA_VERSION = 3, 3
BUFFER_DATA, BUFFER_DIMENSIONS = 3, 5

_loaded: list[Any] = []  # XLA holds bare addresses, so the code must never be freed


def vector(element: Any, lanes: int) -> Any:
    """Of any length: LLVM cuts it to the registers that the processor has."""
    return ir.VectorType(element, lanes)


def signature(indices: int) -> Any:
    return ir.FunctionType(POINTER, [POINTER, *[INDEX] * indices])


class Assembler:
    """`ops` appends instructions to the function. Every array holds 32-bit words.

    The function takes XLA's call frame and then `indices` integers, and returns a null pointer.
    """

    def __init__(self, name: str, indices: int = 0) -> None:
        self._module: Any = ir.Module(name)
        self._function: Any = ir.Function(self._module, signature(indices), name)
        self.frame, *self.indices = self._function.args
        self.ops: Any = ir.IRBuilder(self._function.append_basic_block())

    def argument(self, number: int) -> Value:
        return self._follow(self.frame, FRAME_ARGUMENTS, number, BUFFER_DATA)

    def result(self, number: int) -> Value:
        return self._follow(self.frame, FRAME_RESULTS, number, BUFFER_DATA)

    def batch_size(self) -> Value:
        """The length of the first argument."""
        return self.length(0, axis=0)

    def length(self, number: int, axis: int, of_result: bool = False) -> Value:
        """Of an argument or a result, along one axis."""
        buffers = FRAME_RESULTS if of_result else FRAME_ARGUMENTS
        dimensions = self._follow(self.frame, buffers, number, BUFFER_DIMENSIONS)
        return self.ops.load(self.at(dimensions, (axis, 2)), typ=INDEX)

    def product(self, *factors: Value) -> Value:
        return reduce(self.ops.mul, map(_index, factors))

    @contextlib.contextmanager
    def loop(self, count: Value) -> Iterator[Value]:
        ops, counter = self.ops, self.variable(INDEX(0))
        with self.repeat_while(lambda: ops.icmp_signed("<", ops.load(counter), _index(count))):
            yield (index := ops.load(counter))
            ops.store(ops.add(index, INDEX(1)), counter)

    @contextlib.contextmanager
    def repeat_while(self, condition: Callable[[], Value]) -> Iterator[None]:
        test, body, end = (self._function.append_basic_block() for _ in range(3))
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

    def load(self, address: Value, kind: Any) -> Value:
        return self.ops.load(address, typ=kind, align=4)

    def store(self, address: Value, value: Value) -> None:
        self.ops.store(value, address, align=4)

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

    def spread(self, scalar: Value, lanes: int) -> Value:
        first = self.ops.insert_element(vector(scalar.type, 1)(None), scalar, INT(0))
        return self._pick(first, [0] * lanes)

    def sum_of_lanes(self, floats: Value) -> Value:
        while (count := floats.type.count) % 2 == 0:
            halves = (range(count // 2), range(count // 2, count))
            floats = self.ops.fadd(*(self._pick(floats, half) for half in halves))
        return reduce(
            self.ops.fadd, [self.ops.extract_element(floats, INT(k)) for k in range(count)]
        )

    def larger(self, first: Value, second: Value) -> Value:
        """The second, if either is NaN."""
        return self.ops.select(self.ops.fcmp_ordered(">", first, second), first, second)

    def square_root(self, scalar: Value) -> Value:
        return self.ops.call(self._module.declare_intrinsic("llvm.sqrt", [FLOAT]), [scalar])

    def add_product(self, total: Value, first: Value, second: Value) -> None:
        """`total` is a variable."""
        kind = first.type
        name = f"llvm.fmuladd.v{kind.count}f32"
        if name not in self._module.globals:
            ir.Function(self._module, ir.FunctionType(kind, [kind] * 3), name)
        arguments = (first, second, self.ops.load(total))
        self.ops.store(self.ops.call(self._module.globals[name], arguments), total)

    def compile(self) -> int:
        """The function's address."""
        self.ops.ret(POINTER(None))
        name, machine = self._function.name, _machine()
        module = binding.parse_assembly(str(self._module))
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        module.verify()
        tuning = binding.create_pipeline_tuning_options(speed_level=2)
        tuning.loop_unrolling = tuning.loop_vectorization = tuning.slp_vectorization = False
        passes = binding.create_pass_builder(machine, tuning)
        passes.getModulePassManager().run(module, passes)
        _loaded.append(engine := binding.create_mcjit_compiler(module, machine))
        engine.finalize_object()
        return engine.get_function_address(name)

    def _pick(self, values: Value, lanes: Sequence[int]) -> Value:
        return self.ops.shuffle_vector(values, values, vector(INT, len(lanes))(list(lanes)))

    def _follow(self, pointer: Value, *places: int) -> Value:
        for place in places:
            pointer = self.ops.load(self.at(pointer, (place, 2)), typ=POINTER)
        return pointer


class Handler(Assembler):
    """A function that XLA calls."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        # XLA asks for the version at registration, with a frame that has an extension.
        extension = self._follow(self.frame, FRAME_EXTENSION)
        with self.ops.if_then(self.ops.icmp_unsigned("!=", extension, POINTER(None))):
            version = self.at(self._follow(extension, EXTENSION_METADATA), (METADATA_VERSION, 2))
            self.store(version, vector(INT, 2)(list(INTERFACE_VERSION)))
            self.ops.ret(POINTER(None))

    def register(self) -> str:
        """Compiles the function, and gives the name by which `jax.ffi.ffi_call` finds it."""
        handler = jax.ffi.pycapsule(ctypes.c_void_p(self.compile()))
        jax.ffi.register_ffi_target(self._function.name, handler, platform="cpu")
        return self._function.name


@cache
def has_wide_registers() -> bool:
    return bool(_features().get("avx512bw"))


def _features() -> Any:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    return binding.get_host_cpu_features()


def _machine() -> Any:
    features = _features().flatten()
    target = binding.Target.from_triple(binding.get_process_triple())
    return target.create_target_machine(binding.get_host_cpu_name(), features, opt=3, jit=True)


def _index(value: Value) -> Value:
    return INDEX(value) if isinstance(value, int) else value
