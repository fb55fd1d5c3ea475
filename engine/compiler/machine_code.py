"""Turns LLVM's text into code for this processor, keeps it in the cache, and hands it to XLA."""

import ctypes
import re
import threading
from functools import cache as remembered
from typing import Any

import jax
import llvmlite
import numpy as np
from llvmlite import binding

from ..support import cache

ENTRY = "entry"  # the function of a module that is called from outside
NAME = re.compile(r"plyzero_[0-9a-f]{32}")
LINE_BYTES = 64  # of the cache

_engines: dict[str, Any] = {}  # XLA holds bare addresses, so the code must never be freed
_registered: set[str] = set()
_loading = threading.RLock()


def aligned(count: int, dtype: Any) -> np.ndarray:
    """Zeros that begin a line of the cache."""
    memory = np.zeros((size := count * np.dtype(dtype).itemsize) + LINE_BYTES, np.uint8)
    return memory[-memory.ctypes.data % LINE_BYTES :][:size].view(dtype)


# Memory that all native code shares, by this symbol. It is the thread pool's.
SHARED_SYMBOL, SHARED = "plyzero_shared", aligned(1024, np.int64)


def build(text: str, vectorises: bool) -> str:
    """Gives a name that stands for this very code, in any process on this kind of processor."""
    name = f"plyzero_{cache.digest(text, vectorises, processor())}"
    if not _load(name):
        cache.write(name, code := _compile(text, vectorises))
        _load(name, code)
    return name


def address_of(name: str) -> int:
    return _engines[name].get_function_address(ENTRY)


def register(name: str) -> bool:
    """Lets `jax.ffi.ffi_call` find the code. False if it is neither built nor in the cache."""
    with _loading:
        if name not in _registered and _load(name):
            handler = jax.ffi.pycapsule(ctypes.c_void_p(address_of(name)))
            jax.ffi.register_ffi_target(name, handler, platform="cpu")
            _registered.add(name)
        return name in _registered


@remembered
def features() -> Any:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    return binding.get_host_cpu_features()


@remembered
def processor() -> tuple[str, ...]:
    """All that machine code depends on."""
    names = (binding.get_process_triple(), binding.get_host_cpu_name())
    return (*names, features().flatten(), llvmlite.__version__)


def _machine() -> Any:
    triple, name, flags, _ = processor()
    return binding.Target.from_triple(triple).create_target_machine(name, flags, opt=3, jit=True)


def _compile(text: str, vectorises: bool) -> bytes:
    machine = _machine()
    module = binding.parse_assembly(text, binding.create_context())
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    tuning = binding.create_pipeline_tuning_options(speed_level=2)
    tuning.loop_vectorization = vectorises
    tuning.loop_unrolling = tuning.slp_vectorization = False
    passes = binding.create_pass_builder(machine, tuning)
    (merging := binding.create_new_module_pass_manager()).add_merge_functions_pass()
    merging.run(module, passes)  # first, since half of a kernel's loops repeat others
    passes.getModulePassManager().run(module, passes)
    return machine.emit_object(module)


def _load(name: str, code: bytes | None = None) -> bool:
    with _loading:
        if name not in _engines and (code := code or cache.read(name)):
            binding.add_symbol(SHARED_SYMBOL, SHARED.ctypes.data)
            engine = binding.create_mcjit_compiler(binding.parse_assembly(""), _machine())
            engine.add_object_file(binding.ObjectFileRef.from_data(code))
            engine.finalize_object()
            _engines[name] = engine
        return name in _engines
