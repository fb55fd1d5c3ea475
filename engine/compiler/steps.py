"""A traced function as a plain list of steps: calls inlined, with nothing repeated or unused."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.extend.core import Literal

from .scalars import UnsupportedError, type_of

CALLS = {"jit": "jaxpr", "closed_call": "call_jaxpr", "custom_jvp_call": "call_jaxpr"}
LOOPS = {"while": ("cond_jaxpr", "body_jaxpr"), "scan": ("jaxpr",)}


@dataclass(eq=False)
class Variable:
    shape: tuple[int, ...]
    dtype: Any
    value: Any = None  # of a number that is known, or an array that comes from outside

    @property
    def is_number(self) -> bool:
        return not self.shape and isinstance(self.value, np.generic)


class Step(NamedTuple):
    name: str
    inputs: list[Variable]
    outputs: list[Variable]
    params: dict[str, Any]
    blocks: "list[Block]"  # of a loop, or the branches of a `cond`


@dataclass
class Block:
    inputs: list[Variable]
    outputs: list[Variable] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)


class Inliner:
    def __init__(self) -> None:
        self._constants: dict[object, Variable] = {}

    @property
    def captured(self) -> list[Variable]:
        """The arrays that the function took from its surroundings."""
        return [variable for variable in self._constants.values() if not variable.is_number]

    def block(self, program: Any) -> Block:
        block = Block([_like(aval) for aval in program.in_avals])
        steps: dict[object, Step] = {}
        block.outputs = self._inline(program, block.inputs, steps)
        needed = set(block.outputs)
        for step in reversed(steps.values()):
            if not needed.isdisjoint(step.outputs):
                needed.update(step.inputs)
                block.steps.append(step)
        block.steps.reverse()
        return block

    def _inline(
        self, program: Any, inputs: Sequence[Variable], steps: dict[object, Step]
    ) -> list[Variable]:
        jaxpr = program.jaxpr
        known = dict(zip(jaxpr.invars[len(jaxpr.invars) - len(inputs) :], inputs, strict=True))
        for name, value in zip(jaxpr.constvars, program.consts, strict=True):
            known[name] = self._constants.setdefault(_key_of(value), _like(name.aval, value))

        def read(name: Any) -> Variable:
            if not isinstance(name, Literal):
                return known[name]
            value = np.asarray(name.val).astype(_like(name.aval).dtype)[()]
            return self._constants.setdefault(_key_of(value), _like(name.aval, value))

        for equation in jaxpr.eqns:
            name, params = equation.primitive.name, equation.params
            operands = list(map(read, equation.invars))
            if equation.effects:
                raise UnsupportedError(f"the effects of {name}")
            if name in CALLS:
                results = self._inline(params[CALLS[name]], operands, steps)
            else:
                parts = [params[part] for part in LOOPS.get(name, ())]
                blocks = list(map(self.block, params["branches"] if name == "cond" else parts))
                outputs = [_like(result.aval) for result in equation.outvars]
                key = object() if blocks else (name, *operands, repr(params))
                results = steps.setdefault(
                    key, Step(name, operands, outputs, params, blocks)
                ).outputs
            known.update(zip(equation.outvars, results, strict=True))
        return list(map(read, jaxpr.outvars))


def _key_of(constant: Any) -> object:
    """Equal tables are one, or the steps that read them would not be seen to repeat."""
    if isinstance(constant, jax.Array):
        return id(constant)
    array = np.asarray(constant)
    return array.dtype, array.shape, array.tobytes()


def _like(aval: Any, value: Any = None) -> Variable:
    type_of(aval.dtype)
    return Variable(tuple(map(int, aval.shape)), aval.dtype, value)
