"""Plain Python functions as parts of native code. numba compiles them, and only once."""

import ctypes
import inspect
import subprocess
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from llvmlite import binding, ir

from ..support import cache
from . import machine_code
from .assembly import INT, POINTER, Assembler, Value

NAME = "from_python"


class PythonModule(ir.Module):
    """For an `Assembler` that calls `function`, which may call any function of the `helpers`.

    Its arguments are integers, lists that stand for pointers to 32-bit integers, and named
    tuples of such lists. Nothing in it may allocate or raise.
    """

    def __init__(self, function: Callable[..., None], helpers: Sequence[ModuleType]) -> None:
        super().__init__()
        modules = [sys.modules[function.__module__], *helpers]
        sources = [Path(inspect.getfile(module)).read_bytes() for module in modules]
        key = cache.digest(function.__name__, sources, version("numba"), version("llvmlite"))
        if not (text := cache.read(key)):
            # In a process of its own: numba would keep 100 MB, which breaks tournaments' limits.
            names = (function.__name__, *(module.__name__ for module in modules))
            command = [sys.executable, "-P", "-m", __name__, *names]
            text = subprocess.check_output(command, stdin=subprocess.DEVNULL)
            cache.write(key, text)
        self._library = text.decode()

    def call(self, code: Assembler, *arguments: Value) -> None:
        """A tuple is given as its members."""
        # numba's functions begin with places for a result and an exception, and give a status.
        unused = (code.ops.bitcast(code.variable(POINTER(None)), POINTER) for _ in range(2))
        code.call(NAME, INT, *unused, *arguments)

    def __repr__(self) -> Any:
        """LLVM's text of both parts."""
        context = binding.create_context()
        whole, library = (
            binding.parse_assembly(text, context) for text in (super().__repr__(), self._library)
        )
        whole.triple, whole.data_layout = library.triple, library.data_layout
        defined = [function.name for function in library.functions if not function.is_declaration]
        whole.link_in(library)
        # What is internal and unused is dropped, and with it the calls into numba and Python.
        for function in whole.functions:
            if function.name in defined:
                function.linkage = "internal"
        return str(whole)


def on_host(function: Callable[..., None], helpers: Sequence[ModuleType]) -> Callable[..., None]:
    """Such a function of lists alone, as one of contiguous int32 arrays. It frees the GIL."""
    code = Assembler(module=(module := PythonModule(function, helpers)))
    kinds = (each.annotation for each in inspect.signature(function).parameters.values())
    count = sum(len(getattr(kind, "_fields", [kind])) for kind in kinds)
    module.call(code, *(code.load(code.at(code.frame, (k, 2)), POINTER) for k in range(count)))
    entry = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(machine_code.address_of(code.compile()))

    def call(*arrays: np.ndarray) -> None:
        assert len(arrays) == count
        entry((ctypes.c_void_p * count)(*(array.ctypes.data for array in arrays)))

    return call


def _translated(function: Callable[..., None], modules: list[ModuleType]) -> str:
    import numba  # slow to import
    from numba.extending import register_jitable

    options: Any = {"error_model": "numpy", "_nrt": False}
    for module in modules:
        for _, helper in inspect.getmembers(module, inspect.isfunction):
            if helper.__module__ == module.__name__:
                register_jitable(no_cfunc_wrapper=True, **options)(helper)
    pointer = numba.types.CPointer(numba.int32)
    kinds: Any = [
        numba.types.NamedUniTuple(pointer, len(kind._fields), kind)
        if hasattr(kind, "_fields")
        else {int: numba.int64, list[int]: pointer}[kind]
        for kind in (each.annotation for each in inspect.signature(function).parameters.values())
    ]
    compiled: Any = numba.cfunc(numba.void(*kinds), **options)(function)
    module = binding.parse_assembly(compiled.inspect_llvm(), binding.create_context())
    module.get_function(compiled.native_name.removeprefix("cfunc.")).name = NAME
    return str(module)


if __name__ == "__main__":
    given = list(map(import_module, sys.argv[2:]))
    sys.stdout.buffer.write(_translated(getattr(given[0], sys.argv[1]), given).encode())
