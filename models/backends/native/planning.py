"""Chooses each convolution's kernel: the cheapest, among those that keep the win rate.

Nothing is timed, so a network gets the same kernels, and a seed the same games, in every run. What
is measured is the share of inputs that are not zero, and the error, on a fixed set of positions.
"""

import json
import zlib
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from ....engine.compiler import sources
from ....engine.compiler.compiling import compiled
from ....engine.compiler.machine_code import processor
from ....engine.support import batches, cache
from ...layers import Arrays, Network, Params
from .kernels import KERNELS, Load, Site
from .lowering import ACTIVE, Plan, lowered
from .whole_pass import WholePass, is_exact

USUAL_SHARE = 0.25  # of active inputs, after a trained network's ReLU
MEAN_ERROR, WORST_ERROR = 0.005, 0.02  # of a win rate


class Probe(NamedTuple):
    inputs: Callable[[], Arrays]  # of some positions, always the same
    win_rates: Callable[[Arrays], np.ndarray]  # from the outputs


def usual_plan(network: Network, board: tuple[int, int], exact: bool) -> Plan:
    """The same for any weights, so that a network in training compiles nothing."""
    return _cheapest(network, Load(*board, _all_shares(network, USUAL_SHARE)), exact)


def measured_plan(
    network: Network, params: Params, board: tuple[int, int], exact: bool, probe: Probe, rest: Any
) -> Plan:
    """Measured once for these weights, and only if that could change it.

    `rest` is None, or a pass that completes the outputs.
    """
    sparse, dense = (
        _cheapest(network, Load(*board, _all_shares(network, s)), exact) for s in (0, 1)
    )
    if sparse == dense and is_exact(dense):
        return dense
    sums = [zlib.crc32(np.ascontiguousarray(array).data) for array in jax.tree.leaves(params)]
    key = cache.digest(sources.OURS.digest_of({__name__}), processor(), network, board, sums)
    if not (stored := cache.read(key)):
        cache.write(
            key, stored := json.dumps(_measure(network, params, board, probe, rest)).encode()
        )
    return tuple((name, kernel) for name, kernel in json.loads(stored)[exact])


def _measure(
    network: Network, params: Params, board: tuple[int, int], probe: Probe, rest: Any
) -> tuple[Plan, Plan]:
    """The fastest plan within the errors, and the fastest exact one."""
    inputs, plain = probe.inputs(), usual_plan(network, board, exact=True)
    expected = jax.device_get(
        _outputs(WholePass.of(network, params, plain, counts=True), rest, inputs)
    )
    names = _all_shares(network, 1)
    load = Load(*board, {name: float(np.mean(expected.get(ACTIVE + name, 1))) for name in names})
    rounded, exact = (_cheapest(network, load, exact) for exact in (False, True))
    if is_exact(rounded):
        return exact, exact
    found = jax.device_get(_outputs(WholePass.of(network, params, rounded), rest, inputs))
    errors = np.abs(probe.win_rates(found) - probe.win_rates(expected))
    return rounded if errors.mean() < MEAN_ERROR and errors.max() < WORST_ERROR else exact, exact


@compiled()
def _outputs(whole_pass: WholePass, rest: Any, inputs: Arrays) -> Arrays:
    outputs = whole_pass(inputs, jnp.ones(batches.length(inputs), bool))
    return outputs | rest(inputs | outputs) if rest else outputs


def _all_shares(network: Network, share: float) -> dict[str, float]:
    return {site.layer.name: share if site.may_be_sparse else 1 for site in lowered(network).sites}


def _cheapest(network: Network, load: Load, exact: bool) -> Plan:
    sites = {site.layer.name: site for site in lowered(network).sites}

    def costs(site: Site, of_pairs: bool) -> Mapping[str, float]:
        return {
            name: kernel.cost(site, load)
            for name, kernel in KERNELS.items()
            if kernel.suits(site) and kernel.takes_pair == of_pairs and kernel.is_exact >= exact
        }

    plan, taken = [], set()
    for name, site in sites.items():
        if name in taken:
            continue
        options = dict(costs(site, of_pairs=False))
        if site.second:
            apart = min(costs(sites[site.second.name], of_pairs=False).values())
            options |= {kernel: cost - apart for kernel, cost in costs(site, of_pairs=True).items()}
        plan.append((name, best := min(options, key=options.__getitem__)))
        if site.second and KERNELS[best].takes_pair:
            taken.add(site.second.name)
    return tuple(plan)
