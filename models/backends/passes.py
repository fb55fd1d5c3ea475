"""Chooses the back end that runs a network for playing."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

import jax
from jax import Array

from ...engine.compiler.compiling import uses_native_code
from ...engine.support.devices import on_cpu
from ..layers import Arrays, Input, Network, Params, sources_of
from .folding import folded, interned
from .native.lowering import lowered
from .native.planning import Probe, measured_plan, usual_plan
from .native.whole_pass import Ticket, WholePass
from .pallas.fused import FUSED, FusedPass
from .xla import Execution, XlaPass

NATIVE = Execution("native", "int16", chunk=1)  # with 16 bits wherever they are fastest
EXACT_NATIVE = Execution("native", "float32", chunk=1)


class Pass(Protocol):
    """A network with its weights, as a pytree."""

    @property
    def execution(self) -> Execution: ...

    @property
    def lacked(self) -> tuple[str, ...]:
        """What the native code was asked for, and has left to XLA."""
        ...

    def __call__(self, inputs: Arrays, wanted: Array) -> Arrays:
        """The boards that are not `wanted` get finite numbers that may mean nothing."""
        ...


class Sent(NamedTuple):
    ticket: Ticket
    inputs: Arrays  # if the rest needs them


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class NativePass:
    """The trunk is native code, and so are the other parts but for the `rest`."""

    whole: WholePass
    rest: XlaPass | None
    lacked: tuple[str, ...] = field(metadata={"static": True})

    @property
    def execution(self) -> Execution:
        return EXACT_NATIVE if self.whole.is_exact else NATIVE

    def __call__(self, inputs: Arrays, wanted: Array) -> Arrays:
        return self._completed(inputs, self.whole(inputs, wanted))

    def send(self, inputs: Arrays, wanted: Array) -> Sent:
        """The pool's threads begin, and the caller goes on. It must collect this exactly once."""
        return Sent(self.whole.send(inputs, wanted), inputs if self.rest else {})

    def collect(self, sent: Sent, after: Sent) -> Arrays:
        return self._completed(sent.inputs, self.whole.collect(sent.ticket, after.ticket))

    def _completed(self, inputs: Arrays, outputs: Arrays) -> Arrays:
        return self.rest(inputs | outputs) if self.rest else outputs


def execution_for_file(asked: Execution | None, probes: bool) -> Execution:
    """Another program's file may hold any weights, so none are rounded to integers unchecked."""
    through_xla = Execution("convolution", "float32" if on_cpu() else "float16")
    execution = asked or (NATIVE if uses_native_code() else through_xla)
    return EXACT_NATIVE if execution == NATIVE and not probes else execution


def pass_of(
    network: Network,
    params: Params,
    execution: Execution,
    board: tuple[int, int],
    probe: Probe | None = None,
) -> Pass:
    """It plays every size, and is fastest on this `board` of rows and columns.

    With a `probe`, the native kernels are chosen for these very weights.
    """
    if execution == FUSED:
        return FusedPass.of(network, params)
    if execution.form != "native":
        return XlaPass.of(network, params, execution)
    network, params = folded(network, jax.device_get(params))
    missing = lowered(network).lacked
    lacked = tuple(sorted(set(missing.values())))
    if network.parts[0].name in missing:
        return replace(XlaPass.of(network, params, Execution("convolution")), lacked=lacked)
    front, back = _divided(network) if missing else (network, None)
    rest = XlaPass.of(back, params, Execution()) if back else None
    exact = execution.precision != "int16"
    if probe is None:
        plan = usual_plan(front, board, exact)
    else:
        plan = measured_plan(front, params, board, exact, probe, rest)
    return NativePass(WholePass.of(front, params, plan), rest, lacked)


def _divided(network: Network) -> tuple[Network, Network]:
    """The parts that the native code has all the layers of, and the others."""
    trial = lowered(network)
    native = tuple(part for part in network.parts if part.name not in trial.lacked)
    others = tuple(part for part in network.parts if part.name in trial.lacked)
    needed = set(network.outputs).union(*(sources_of(part.layers) for part in others))
    layouts = {name: trial.values[name].layout for name, _ in native if name in needed}
    handed = (
        Input(name, layout.channels, "board" if layout.has_cells else "vector")
        for name, layout in layouts.items()
    )
    front = Network(network.inputs, native, tuple(layouts))
    return interned(front), Network((*network.inputs, *handed), others, network.outputs)
