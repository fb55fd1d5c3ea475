"""Evaluations a second of one core's time: by default, in float32, by XLA and by OpenVINO.

All take turns on the same positions. OpenVINO runs the trunk alone, quantised to 8 bits, in the
batches that suit it best. It comes with the `benchmarks` extra, and is given no transformer.
"""

from functools import partial
from importlib.util import find_spec
from itertools import cycle
from typing import Any

import click
import jax

from plyzero.engine.compiler.compiling import compiled
from plyzero.engine.support import batches
from plyzero.models import layers
from plyzero.models.backends.passes import EXACT_NATIVE
from plyzero.models.backends.xla import Execution
from plyzero.models.katago.model import KataModel
from plyzero.models.resnet.network import inputs_of
from plyzero.selfplay.bench.speed import Workload, rates

from .shared import subjects
from .shared.games import sampled_positions
from .shared.tables import Table
from .shared.timing import on_cpu_time, on_one_core

BATCH = 4  # as in a search on one thread
POSITIONS, TURNS = 16, 9
OPENVINO_BATCHES = (1, 4)


@compiled()
def forward(network: Any, inputs: layers.Arrays) -> layers.Arrays:
    return network(inputs, jax.numpy.ones(batches.length(inputs), bool))


def evaluations(evaluator: Any, inputs: layers.Arrays, batch: int) -> Workload:
    starts = range(0, batches.length(inputs), batch)
    parts = cycle([{name: array[k : k + batch] for name, array in inputs.items()} for k in starts])

    def work() -> float:
        jax.block_until_ready(forward(evaluator.forward, next(parts)))
        return batch

    return work


def rates_of(subject: subjects.Subject, seconds: float, with_openvino: bool) -> dict[str, float]:
    game, weights, usual = subject.game, subject.weights(), subject.evaluator()
    states = batches.stack([each.state for each in sampled_positions(game, POSITIONS)])
    if is_katagos := isinstance(weights, KataModel):
        holder, inputs = weights.contents, usual.inputs(game, states)._asdict()
    elif subject.is_shipped:
        holder, inputs = weights, inputs_of(game, states)
    else:
        raise click.ClickException(f"time {subject.title} by the command `searches`")
    attends = any(isinstance(layer, layers.Attention) for layer in holder.network.layers())
    timed = partial(evaluations, inputs=inputs, batch=1 if is_katagos and attends else BATCH)
    workloads = {"plyzero": timed(usual), "float32": timed(subject.evaluator(EXACT_NATIVE))}
    if attends:
        workloads["XLA"] = timed(weights.evaluator(Execution("convolution")))
    elif with_openvino:
        from .shared.openvino_peer import workload

        for size in OPENVINO_BATCHES:
            params = jax.device_get(holder.params)
            workloads[f"OpenVINO {size}"] = workload(holder.network, params, inputs, size)
    with on_cpu_time():
        return rates(workloads, seconds, TURNS)


@click.command(help=f"{__doc__}\n{subjects.HELP}")
@subjects.argument
@click.option("--openvino/--no-openvino", default=True)
@click.option("--seconds", default=1.0, help="For each figure.")
def main(names: tuple[str, ...], boardsize: str | None, openvino: bool, seconds: float) -> None:
    if openvino and not (openvino := bool(find_spec("openvino") and find_spec("nncf"))):
        click.echo("Skipped for want of the `benchmarks` extra: OpenVINO", err=True)
    rivals = {"float32": "our float32", "XLA": "XLA", "OpenVINO": "OpenVINO's int8"}
    table = Table("Network", "Evaluations a second", *map("Against {}".format, rivals.values()))
    with on_one_core():
        for subject in (subjects.subject_of(name, boardsize) for name in names):
            found = rates_of(subject, seconds, openvino)
            best = ([found[key] for key in found if key.startswith(rival)] for rival in rivals)
            ratios = [f"{found['plyzero'] / max(each):.2f}" if each else None for each in best]
            table.row(subject.title, found["plyzero"], *ratios)
