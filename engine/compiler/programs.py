"""Compiled programs in the cache, whole, so that using one again needs no tracing.

All that plyzero uses of JAX's private interfaces is here. Should a release change them, programs
are compiled at every start, and `trouble` says why.
"""

import dataclasses
import importlib.util
import io
import json
import math
import os
import pickle
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import jax
from jax._src import config
from jax.experimental import serialize_executable
from jax.sharding import Mesh
from jax.stages import Compiled, Lowered

from ..support import cache
from ..support.devices import current_device, on_cpu
from ..support.memory import release_compilers
from . import machine_code, sources

Structure = Any  # of a pytree

TRACED_LIBRARIES = ("jax", "jaxlib", "numpy", "flax", "optax")
PLAIN_VALUES = (int, float, str, range, type(None), Mesh)
# What JAX's pickle of a program may name. Our own tuples and dataclasses may be its results.
ALLOWED_IN_PICKLES = {
    "jax": "P",
    "jax._src.core": "DebugInfo ManualAxisType MemorySpace ShapedArray",
    "jax._src.ffi": "FfiEffect",
    "jax._src.interpreters.pxla": "AllArgsInfo UnloadedMeshExecutable",
    "jax._src.layout": "Layout",
    "jax._src.linear_util": "DebugInfo",
    "jax._src.mesh": "AbstractDevice AbstractMesh AxisType Mesh",
    "jax._src.named_sharding": "_unpickle_named_sharding",
    "jax._src.sharding_impls": "_unpickle_single_device_sharding",
    "jax._src.stages": "ArgInfo",
    "jax._src.tree_util": "default_registry tracing_registry",
    "jaxlib._jax": "DeviceList",
    "jaxlib._jax.pytree": "PyTreeDef",
    "ml_dtypes": "bfloat16",
    "numpy": "dtype ndarray",
    "numpy._core.multiarray": "_reconstruct",
    "numpy._core.numeric": "_frombuffer",  # protocol 5, the default from Python 3.14
}

trouble: set[str] = set()


def _surroundings() -> str:
    """All that a program depends on, but for our source and its own arguments."""
    found = filter(None, map(importlib.util.find_spec, TRACED_LIBRARIES))
    libraries = [Path(library.origin or ".").stat().st_mtime for library in found]
    variables = sorted(item for item in os.environ.items() if item[0].startswith(("JAX_", "XLA_")))
    return cache.digest(libraries, variables, machine_code.processor())


# Now, since an upgrade may replace the files while this process runs on.
_SURROUNDINGS = _surroundings()


def key_of_call(function: Any, static: Any, inputs: Structure, kinds: Any) -> str | None:
    """None unless our own source decides what the call does."""
    call = (function.__module__, function.__qualname__, static, str(inputs))
    classes = list(_classes_in((static, *_nodes(inputs))))
    if not _is_in_our_source(function) or function.__closure__ or not all(classes):
        return None
    source = sources.OURS.digest_of({function.__module__, *(k.__module__ for k in classes if k)})
    return cache.digest(source, os.environ.get("PLYZERO_NATIVE"), _place(kinds), call)


def _place(kinds: Any) -> tuple[Any, ...]:
    device = current_device()
    return _SURROUNDINGS, device.device_kind, device.id, on_cpu(), str(kinds)


def obtain(
    shortcut: str | None, inputs: Structure, kinds: Any, lower: Callable[[], Lowered]
) -> Compiled:
    """A program is found by its `key_of_call` or, failing that, by the text it is traced to."""
    if shortcut and (found := cache.read(shortcut)):
        key, _, outputs = found.partition(b"\n")
        if program := _load(
            key.decode(), inputs, lambda backend, devices: _Reader(outputs, backend, devices).load()
        ):
            return program
    lowered = lower()
    text = lowered.as_text()
    key = cache.digest(_place(kinds), text, str(jax.tree.leaves(lowered.out_info)))
    if not (program := _load(key, inputs, lambda *_: lowered.out_tree)):
        release_compilers()
        _store(key, program := _compile(lowered), machine_code.NAME.findall(text))
        release_compilers()
    if shortcut and (pickled := readable_pickle(lowered.out_tree)):
        cache.write(shortcut, f"{key}\n".encode() + pickled)
    return program


def _compile(lowered: Lowered) -> Compiled:
    """Past JAX's own cache, if that is on: a program from there is stored without its code."""
    with (
        config.compilation_cache_include_metadata_in_key(True),  # so it finds no plain `jit`'s
        config.persistent_cache_min_compile_time_secs(math.inf),
    ):
        return lowered.compile()


def unpickled(pickled: bytes) -> Any:
    return _Reader(pickled, current_device().client, [current_device()]).load()


def readable_pickle(outputs: Structure) -> bytes | None:
    """None if they hold another library's classes. Such a program is found by its text."""
    try:
        unpickled(pickled := pickle.dumps(outputs))
    except (pickle.PickleError, AttributeError, TypeError):
        return None
    return pickled


def _store(key: str, program: Any, native_calls: list[str]) -> None:
    try:
        devices = [device.id for device in program.runtime_executable().local_devices()]
        pickled = serialize_executable.serialize(program)[0]
    except Exception as error:  # a callback to Python, for one
        trouble.add(f"a program cannot be stored: {error}")
    else:
        header = json.dumps([devices, sorted(set(native_calls))])
        cache.write(key, f"{header}\n".encode() + pickled)


def _load(key: str, inputs: Structure, outputs: Callable[..., Structure]) -> Compiled | None:
    if not (found := cache.read(key)):
        return None
    header, _, pickled = found.partition(b"\n")
    numbers, native_calls = json.loads(header)
    if not all(map(machine_code.register, native_calls)):
        return None
    try:
        backend = current_device().client
        by_number = {device.id: device for device in backend.devices()}
        devices = [by_number[number] for number in numbers]
        # As `deserialize_and_load`, which has no allow-list. Later releases add a version first.
        parts = _Reader(pickled, backend, devices).load()
        unloaded, arguments, no_keywords, *constants = parts[isinstance(parts[0], int) :]
        return Compiled(
            unloaded.load(),
            constants[0] if constants else [],
            inputs.unflatten(arguments),
            outputs(backend, devices),
            no_kwargs=no_keywords,
        )
    except Exception as error:
        trouble.add(f"a stored program cannot be loaded: {error}")
        return None


class _Reader(serialize_executable._JaxPjrtUnpickler):
    def __init__(self, pickled: bytes, backend: Any, devices: list[Any]) -> None:
        super().__init__(io.BytesIO(pickled), backend, devices)

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("jax._src.layout", "AutoLayoutSingleton"):
            # A second one would not equal the first, and JAX would refuse the program's results.
            only = super().find_class(module, "AutoLayout")
            return type(name, (), {"__new__": lambda _: only})
        if name in ALLOWED_IN_PICKLES.get(module, "").split():
            return super().find_class(module, name)
        if sources.OURS.covers(module) and _is_record(found := super().find_class(module, name)):
            return found
        raise pickle.UnpicklingError(f"{module}.{name} is not allowed")


def _nodes(tree: Structure) -> Iterator[Any]:
    """The class and the static fields of each."""
    yield tree.node_data()
    for child in tree.children():
        yield from _nodes(child)


def _is_in_our_source(definition: Any) -> bool:
    """Not one inside a function, which may differ from call to call."""
    return sources.OURS.covers(definition.__module__) and "<locals>" not in definition.__qualname__


def _is_record(kind: Any) -> bool:
    is_class = isinstance(kind, type) and _is_in_our_source(kind)
    return is_class and (issubclass(kind, tuple) or dataclasses.is_dataclass(kind))


def _classes_in(value: Any) -> Iterator[type | None]:
    """With None for any part of which our source and its `repr` do not say all, such as a user's
    own game."""
    if isinstance(value, type):
        yield value if value in (tuple, list, dict, type(None)) or _is_record(value) else None
    elif isinstance(value, tuple | list):
        for part in (type(value), *value):
            yield from _classes_in(part)
    elif _is_record(type(value)):
        yield type(value)
        for field in dataclasses.fields(value):
            yield from _classes_in(getattr(value, field.name)) if field.repr else [None]
    elif not isinstance(value, PLAIN_VALUES):
        yield None
