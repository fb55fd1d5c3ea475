"""Compiles a traced JAX function to one machine function that updates its arrays in place.

XLA dispatches each small operation apart, which costs more than the operation, and whether it
copies a large array in a loop changes from release to release. Here steps run in the order in which
they were written, and an array is copied only if its old value is read after its update.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import jax
import numpy as np

from .arrays import Array, Buffer, Memory, filled, formula
from .assembly import POINTER, Handler
from .primitives import LAZY, MAPS, UPDATES, parts, reshaped_as_read, row
from .reductions import REDUCTIONS
from .scalars import UnsupportedError, constant
from .steps import Block, Inliner, Step, Variable

RULES = MAPS | REDUCTIONS
CUTS = ("unstack", "split")
SPARSE_SHARE = 1 / 3  # of an array's elements. If fewer are read, the others are not worked out


class Kernel(NamedTuple):
    name: str
    captured: list[Any]  # arguments after the function's own
    used: list[int]  # the arguments that it takes
    results: list[Any]  # the shapes of what it gives
    aliases: dict[int, int]  # the results that are arguments, overwritten
    outputs: list[int]  # the function's, as places among the arguments and then the results
    largest_array: int  # elements, of the arrays that it makes or copies

    def __call__(self, *arguments: Any) -> list[Any]:
        arguments = (*arguments, *self.captured)
        call = jax.ffi.ffi_call(
            self.name, self.results, input_output_aliases=self.aliases, vmap_method="broadcast_all"
        )
        everything = [*arguments, *call(*(arguments[number] for number in self.used))]
        return [everything[place] for place in self.outputs]


def compile_kernel(program: Any, updated: int) -> Kernel:
    """Its first `updated` arguments may be overwritten. Raises UnsupportedError."""
    inliner, handler = Inliner(), Handler()
    block = inliner.block(program)
    inputs, outputs = [*block.inputs, *inliner.captured], block.outputs
    code = handler.helper(len(inputs) + len(outputs) + 1)
    *pointers, scratch = code.parameters
    memory = Memory(code, scratch)
    buffers = [Buffer(pointer) for pointer in pointers]
    arrays = list(map(memory.over, buffers, [*inputs, *outputs]))
    own = len(block.inputs)
    writer = _Writer(memory, dict(zip(inputs[own:], arrays[own:], strict=False)))
    values = writer.run(block, arrays[:own], arrays[:updated])

    needed = {*outputs, *_inputs_within(block)}
    used = [number for number, variable in enumerate(inputs) if variable in needed]
    given = [number for number in used if buffers[number].is_overwritten]
    aliases = {used.index(number): place for place, number in enumerate(given)}
    places = []
    for number, (variable, value) in enumerate(zip(outputs, values, strict=True), len(inputs)):
        same = [
            k for k in given if arrays[k].buffer is value.buffer and arrays[k].shape == value.shape
        ]
        if variable in inputs:
            places.append(inputs.index(variable))
        elif same:
            places.append(len(inputs) + given.index(same[0]))
        else:
            memory.write(arrays[number], value)
            memory.largest_array = max(memory.largest_array, value.size)
            places.append(len(inputs) + len(given))
            given.append(number)

    addresses = {number: handler.result(place) for place, number in enumerate(given)}
    addresses |= {number: handler.argument(place) for place, number in enumerate(used)}
    function, scratch = code.finish(), handler.result(len(given))
    # Under `vmap` every array has further axes in front, and is still updated in place.
    with handler.loop(handler.rows_of_result(len(given))) as copy:
        arguments = [
            handler.row(addresses[number], copy, array.size * array.dtype.itemsize)
            if number in addresses
            else POINTER(None)
            for number, array in enumerate(arrays)
        ]
        handler.ops.call(function, [*arguments, scratch])
    results = [jax.ShapeDtypeStruct(arrays[k].shape, arrays[k].dtype) for k in given]
    results.append(jax.ShapeDtypeStruct((memory.scratch_bytes,), np.uint8))
    captured = [variable.value for variable in inputs[own:]]
    name = handler.register(vectorises=True)
    return Kernel(name, captured, used, results, aliases, places, memory.largest_array)


def knows_all_steps(program: Any) -> bool:
    def knows(block: Block) -> bool:
        return all(
            all(map(knows, step.blocks)) if step.blocks else step.name in (*RULES, *UPDATES, *CUTS)
            for step in block.steps
        )

    try:
        return knows(Inliner().block(program))
    except UnsupportedError:
        return False


def _inputs_within(block: Block) -> Iterator[Variable]:
    for step in block.steps:
        yield from step.inputs
        for inner in step.blocks:
            yield from (*inner.outputs, *_inputs_within(inner))


def _sparse_reshapes(block: Block) -> set[Variable]:
    """Their results. A reshape would otherwise store all of a formula for a gather to pick from."""
    reads = Counter({variable: math.prod(variable.shape) for variable in block.outputs})
    for step in reversed(block.steps):
        wanted = sum(reads[each] for each in step.outputs) if step.name in LAZY else math.inf
        for variable in step.inputs:
            reads[variable] += int(min(wanted, math.prod(variable.shape)))
    plain = (s for s in block.steps if s.name == "reshape" and s.params["dimensions"] is None)
    results = (step.outputs[0] for step in plain)
    return {each for each in results if reads[each] < SPARSE_SHARE * math.prod(each.shape)}


class _Writer:
    """Writes the code of one block."""

    def __init__(self, memory: Memory, captured: dict[Variable, Array]) -> None:
        self.memory, self.code, self.captured = memory, memory.code, captured
        self.live: dict[Variable, Array] = {}
        self.uses: Counter[Variable] = Counter()
        self.sparse: set[Variable] = set()

    def run(self, block: Block, arguments: Sequence[Array], owned: Sequence[Array]) -> list[Array]:
        """The block may overwrite the `owned` arguments."""
        self.uses.update([*block.outputs, *(v for step in block.steps for v in step.inputs)])
        self.sparse = _sparse_reshapes(block)
        with self._owning(owned):
            self._define(block.inputs, arguments)
            for step in block.steps:
                self._define(step.outputs, self._results(step))
        return list(map(self._read, block.outputs))

    def _results(self, step: Step) -> Sequence[Array]:
        operands, memory = list(map(self._read, step.inputs)), self.memory
        self.uses.subtract(step.inputs)
        for variable in step.inputs:
            if not self.uses[variable]:
                self.live.pop(variable, None)
        if step.outputs[0] in self.sparse and not operands[0].buffer:
            return [reshaped_as_read(memory, step.outputs[0], operands[0])]
        if step.name in RULES and len(step.outputs) == 1:
            return [RULES[step.name](memory, *step.outputs, *operands, **step.params)]
        if step.name in UPDATES:
            operands = self._writable(operands, [0])
            return [UPDATES[step.name](memory, *step.outputs, *operands, **step.params)]
        if step.name == "unstack":
            return [row(memory, operands[0], k, **step.params) for k in range(len(step.outputs))]
        if step.name == "split":
            return parts(memory, operands[0], step.outputs, step.params["axis"])
        if step.name == "cond":
            return self._cond(step, operands)
        if step.blocks:
            return (self._while if step.name == "while" else self._scan)(step, operands)
        raise UnsupportedError(step.name)

    def _cond(self, step: Step, operands: list[Array]) -> list[Array]:
        memory, chosen = self.memory, operands[0].at(())
        results = list(map(memory.new, step.outputs))
        for number, branch in enumerate(step.blocks):
            with memory.ops.if_then(memory.ops.icmp_signed("==", chosen, chosen.type(number))):
                values = self._inner().run(branch, operands[1:], [])
                for result, value in zip(results, values, strict=True):
                    memory.write(result, value)
        return results

    def _while(self, step: Step, operands: list[Array]) -> list[Array]:
        (test, body), first = step.blocks, len(operands) - len(step.outputs)
        operands = self._for_loop(operands, range(first, len(operands)))
        split, carry = step.params["cond_nconsts"], operands[first:]

        memory, answers = self.memory, self.memory.new(test.outputs[0])

        def goes_on() -> Any:
            memory.write(answers, self._inner().run(test, [*operands[:split], *carry], [])[0])
            axes, verdict = range(len(answers.shape)), jax.ShapeDtypeStruct((), bool)
            return RULES["reduce_or"](memory, verdict, answers, axes=axes).at(())

        def if_going_on(old: Array, new: Array) -> Array:
            """Under `vmap`, the loop has ended for some."""
            chosen = memory.new(old)
            with memory.each(old.shape) as index:
                going = answers.at(index[: len(answers.shape)])
                memory.put(chosen, index, memory.ops.select(going, new.at(index), old.at(index)))
            return chosen

        with self.code.repeat_while(goes_on):
            results = self._inner().run(body, operands[split:], [] if answers.shape else carry)
            self._pass_on(
                carry, list(map(if_going_on, carry, results)) if answers.shape else results
            )
        return carry

    def _scan(self, step: Step, operands: list[Array]) -> list[Array]:
        (body,), memory, length = step.blocks, self.memory, step.params["length"]
        # Counted from the shapes, since the parameters that say it differ between releases.
        carried = sum(a.shape == b.shape for a, b in zip(step.outputs, body.outputs, strict=True))
        whole = sum(a.shape == b.shape for a, b in zip(operands, body.inputs, strict=True))
        operands = self._for_loop(operands, range(whole - carried, whole))
        carry, stacks = (
            operands[whole - carried : whole],
            list(map(memory.new, step.outputs[carried:])),
        )
        with self.code.loop(length) as number:
            number = memory.plus(length - 1, number, -1) if step.params["reverse"] else number
            rows = [row(memory, array, number) for array in operands[whole:]]
            results = self._inner().run(body, [*operands[:whole], *rows], carry)
            for stack, result in zip(stacks, results[carried:], strict=True):
                memory.write(stack, result, lambda index: [number, *index])
            self._pass_on(carry, results[:carried])
        return [*carry, *stacks]

    def _for_loop(self, operands: list[Array], carried: range) -> list[Array]:
        operands = [a if k in carried else self.memory.cheap(a) for k, a in enumerate(operands)]
        return self._writable(operands, carried)

    def _pass_on(self, carry: Sequence[Array], results: Sequence[Array]) -> None:
        """To a loop's next trip. A result may be a formula of the trip before."""
        pairs = zip(carry, results, strict=True)
        changed = [(old, new) for old, new in pairs if old.buffer is not new.buffer]
        lost = {old.buffer for old, _ in changed}
        for old, new in [(o, self.memory.copy(n) if lost & n.reads else n) for o, n in changed]:
            self.memory.write(old, new)

    def _writable(self, operands: list[Array], targets: Sequence[int]) -> list[Array]:
        """Makes each target a buffer that nothing else reads."""
        operands = list(operands)
        for target in targets:
            buffer, others = operands[target].buffer, operands[:target] + operands[target + 1 :]
            is_shared = any(a.buffer is buffer for a in (*others, *self.live.values()))
            if buffer is None or buffer.owner is not self or is_shared:
                operands[target] = self.memory.copy(operands[target])
                continue
            buffer.is_overwritten = True
            for number, array in enumerate(operands):
                if number != target and buffer in array.reads:
                    operands[number] = self.memory.copy(array)
            for variable, array in self.live.items():
                if buffer in array.reads:
                    self.live[variable] = self.memory.copy(array)
        return operands

    def _define(self, variables: Sequence[Variable], arrays: Sequence[Array]) -> None:
        for variable, array in zip(variables, arrays, strict=True):
            if not self.uses[variable]:
                continue
            if array.buffer and math.prod(array.shape) == 1:
                array = formula(array, array.at)
            self.live[variable] = self.memory.cheap(array) if self.uses[variable] > 1 else array

    def _read(self, variable: Variable) -> Array:
        if variable.is_number:
            return filled(variable, constant(variable.dtype, variable.value))
        return self.captured.get(variable) or self.live[variable]

    def _inner(self) -> "_Writer":
        return _Writer(self.memory, self.captured)

    @contextmanager
    def _owning(self, arrays: Sequence[Array]) -> Iterator[None]:
        buffers = [array.buffer for array in arrays if array.buffer]
        outer, self.memory.block = self.memory.block, self
        for buffer in buffers:
            buffer.owner = self
        yield
        for buffer in buffers:
            buffer.owner = outer
        self.memory.block = outer
