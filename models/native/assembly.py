"""Writes a function with LLVM, and registers it with XLA as a foreign call."""

import contextlib
import ctypes
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import jax
from llvmlite import binding, ir

Value = Any  # an LLVM value or, as an index, a Python integer

FLOAT: Any = ir.FloatType()
SHORT: Any = ir.IntType(16)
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


class Assembler:
    """`ops` appends instructions to the function. Every array holds 32-bit words."""

    def __init__(self, name: str) -> None:
        self._module: Any = ir.Module(name)
        self._function: Any = ir.Function(self._module, ir.FunctionType(POINTER, [POINTER]), name)
        self._frame = self._function.args[0]
        self.ops: Any = ir.IRBuilder(self._function.append_basic_block())
        self._answer_version_query()

    def argument(self, number: int) -> Value:
        return self._follow(self._frame, FRAME_ARGUMENTS, number, BUFFER_DATA)

    def result(self, number: int) -> Value:
        return self._follow(self._frame, FRAME_RESULTS, number, BUFFER_DATA)

    def batch_size(self) -> Value:
        """The length of the first argument."""
        dimensions = self._follow(self._frame, FRAME_ARGUMENTS, 0, BUFFER_DIMENSIONS)
        return self.ops.load(dimensions, typ=INDEX)

    @contextlib.contextmanager
    def loop(self, count: Value) -> Iterator[Value]:
        ops, counter = self.ops, self.variable(INDEX(0))
        test, body, end = (self._function.append_basic_block() for _ in range(3))
        ops.branch(test)
        ops.position_at_end(test)
        index = ops.load(counter)
        ops.cbranch(ops.icmp_signed("<", index, _index(count)), body, end)
        ops.position_at_end(body)
        yield index
        ops.store(ops.add(index, INDEX(1)), counter)
        ops.branch(test)
        ops.position_at_end(end)

    def variable(self, initial: Value) -> Value:
        with self.ops.goto_entry_block():
            place = self.ops.alloca(initial.type)
        self.ops.store(initial, place)
        return place

    def at(self, array: Value, *steps: tuple[Value, int]) -> Value:
        """The address that lies each (index, stride in words) further on."""
        for index, stride in steps:
            offset = self.ops.mul(_index(index), INDEX(stride))
            array = self.ops.gep(array, [offset], inbounds=True, source_etype=INT)
        return array

    def load(self, address: Value, kind: Any) -> Value:
        return self.ops.load(address, typ=kind, align=4)

    def store(self, address: Value, value: Value) -> None:
        self.ops.store(value, address, align=4)

    def look_up(self, table: Sequence[int], index: Value) -> Value:
        kind, name = ir.ArrayType(INDEX, len(table)), self._module.get_unique_name("table")
        array: Any = ir.GlobalVariable(self._module, kind, name)
        array.initializer, array.global_constant, array.linkage = kind(list(table)), True, "private"
        return self.ops.load(self.ops.gep(array, [INDEX(0), _index(index)]))

    def spread(self, scalar: Value, lanes: int) -> Value:
        first = self.ops.insert_element(vector(scalar.type, 1)(None), scalar, INT(0))
        return self.pick(first, [0] * lanes)

    def pick(self, values: Value, lanes: Sequence[int]) -> Value:
        return self.ops.shuffle_vector(values, values, vector(INT, len(lanes))(list(lanes)))

    def intrinsic(self, name: str, *arguments: Value, returns: Any = None) -> Value:
        kind = arguments[0].type
        name = f"llvm.{name}.v{kind.count}{kind.element.intrinsic_name}"
        if name not in self._module.globals:
            signature = ir.FunctionType(returns or kind, [value.type for value in arguments])
            ir.Function(self._module, signature, name)
        return self.ops.call(self._module.globals[name], arguments)

    def register(self) -> None:
        """Compiles the function. `jax.ffi.ffi_call` then finds it by its name."""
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
        handler = ctypes.c_void_p(engine.get_function_address(name))
        jax.ffi.register_ffi_target(name, jax.ffi.pycapsule(handler), platform="cpu")

    def _follow(self, pointer: Value, *places: int) -> Value:
        for place in places:
            pointer = self.ops.load(self.at(pointer, (place, 2)), typ=POINTER)
        return pointer

    def _answer_version_query(self) -> None:
        """XLA asks once, at registration, with a frame that has an extension and no arrays."""
        extension = self._follow(self._frame, FRAME_EXTENSION)
        with self.ops.if_then(self.ops.icmp_unsigned("!=", extension, POINTER(None))):
            version = self.at(self._follow(extension, EXTENSION_METADATA), (METADATA_VERSION, 2))
            self.store(version, vector(INT, 2)(list(INTERFACE_VERSION)))
            self.ops.ret(POINTER(None))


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
