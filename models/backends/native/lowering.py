"""Interprets a network's layers as the calls of a native pass."""

from dataclasses import replace
from functools import cache, reduce

import numpy as np

from ... import layers
from ...layers import MEAN, RELU, Chain, Convolution, Layer, Network, weights_of
from . import activations, attention, routines, vectors
from .boards import padded
from .kernels import KERNELS, Site
from .program import ROOM, SHAPE, Fixed, Place, Program, Routine
from .routines import Layout
from .shorts import numbers_for
from .tensors import Tensor

ACTIVE = "active inputs of "  # and a convolution's name
Plan = tuple[tuple[str, str], ...]  # convolutions, and the kernels that run them


class LackingError(Exception):
    """It names what the native code cannot run."""


class Lowering:
    """A convolution that the plan leaves out gets the first kernel that suits it.

    One that `counts` has a further, ACTIVE output for each site that may be sparse: the share of
    the cells in which each input is not zero.
    """

    def __init__(self, network: Network, plan: Plan = (), counts: bool = False) -> None:
        self.program, self.plan, self.counts = Program(), dict(plan), counts
        self.sites: list[Site] = []
        self.outputs: dict[str, Layout] = {}
        self.lacked: dict[str, str] = {}  # the parts that are left out, and for what
        self.values: dict[str, Tensor] = {}
        for number, (name, channels, kind) in enumerate(network.inputs):
            layout = Layout(kind, channels, 1 if kind == "bits" else channels)
            place = Place(Fixed("input", number))
            self.values[name] = Tensor(self.program, place, layout, is_shared=True, is_whole=False)
        first = self.values[network.inputs[0].name]
        for name, chain in network.parts:
            try:
                self.values[name] = _for_sharing(self._chain(chain, first))
            except LackingError as error:
                self.lacked[name] = str(error)
        for name in network.outputs:
            if name in self.values:
                self._give(name, self.values[name])

    def _give(self, name: str, value: Tensor) -> None:
        layout = Layout("board" if value.layout.has_cells else "vector", *[value.channels] * 2)
        place = Place(Fixed("output", len(self.outputs)))
        value.through(routines.copy, Tensor(self.program, place, layout))
        self.outputs[name] = layout

    def _chain(self, chain: Chain, value: Tensor, others: tuple[Tensor, ...] = ()) -> Tensor:
        """`others` are added to the result."""
        while chain:
            if not isinstance(chain[0], Convolution):
                value, chain = self._layer(chain[0], value), chain[1:]
                continue
            site = self._site(chain[0], chain[1:], value)
            suited = {name: kernel for name, kernel in KERNELS.items() if kernel.suits(site)}
            kernel = suited.get(self.plan.get(site.layer.name, next(iter(suited), "")))
            if kernel is None:
                raise LackingError(f"convolutions of {site.layer.side}x{site.layer.side}")
            chain = chain[3 if kernel.takes_pair else 1 :]
            boards = [each for each in others if each.layout.has_cells and not chain]
            offsets = [each for each in others if not each.layout.has_cells and not chain]
            value = kernel.lower(site, value, _total(boards), _total(offsets))
            others = others if chain else ()
        return reduce(lambda total, each: total.combined("add", each), others, value)

    def _site(self, layer: Convolution, following: Chain, value: Tensor) -> Site:
        after_relu = following[1:2] if following[:1] == (RELU,) else ()
        second = next((each for each in after_relu if isinstance(each, Convolution)), None)
        is_input = isinstance(value.place.memory, Fixed)
        source = "rectified" if value.is_rectified else "input" if is_input else "dense"
        self.sites.append(
            site := Site(layer, "bits" if value.layout.kind == "bits" else source, second)
        )
        if self.counts and site.may_be_sparse and ACTIVE + layer.name not in self.outputs:
            self._give(ACTIVE + layer.name, _pooled(value.changed("nonzero"), (MEAN,)))
        return site

    def _layer(self, layer: Layer, value: Tensor) -> Tensor:
        match layer:
            case layers.Read(source) if source in self.values:
                return self.values[source]
            case layers.Read(source):
                raise LackingError(self.lacked[source])
            case layers.Sum((*others, last)):
                shared = _for_sharing(value)
                terms = [_released(self._chain(each, shared), shared, value) for each in others]
                return self._chain(last, shared, tuple(terms))
            case _ if value.layout.kind == "bits":
                pass
            case layers.Dense() if vectors.has_dense(layer):
                return vectors.dense(layer, value)
            case layers.Flatten(cells):
                return vectors.flattened(value, cells)
            case layers.Unflatten(cells):
                return vectors.unflattened(value, cells)
            case layers.Affine(name, cells):
                scaled = value.with_weights("multiply", name, "scale", cells)
                return scaled.with_weights("add", name, "bias", cells)
            case layers.Scale(factor):
                return value.changed("scale", float(factor))
            case layers.Activation(function) if function in activations.FUNCTIONS:
                return value.changed(function)
            case layers.Normalise(over_board=False):
                kind = "board" if value.layout.has_cells else "vector"
                layout = Layout(kind, value.channels, value.usual_stride)
                return value.through(routines.normalise, Tensor.new(self.program, layout), layer)
            case layers.Normalise("rms" | "level" as measure):
                value = value.settled() if value.changes else value
                means = _pooled(value.changed("square" if measure == "rms" else "relu"), (MEAN,))
                return value.combined("multiply", means.through(routines.normalise, means, layer))
            case layers.Pool(statistics):
                return _pooled(value, statistics)
            case layers.Slice(start, stop):
                return value.sliced(start, stop)
            case layers.Product(branches):
                shared = _for_sharing(value)
                factors = [self._chain(each, shared) for each in branches]
                return reduce(lambda found, each: found.combined("multiply", each), factors)
            case layers.Attention(branches):
                shared = _for_sharing(value)
                is_exact = all(KERNELS[kernel].is_exact for kernel in self.plan.values())
                return _attention(layer, is_exact, [self._chain(each, shared) for each in branches])
            case layers.SqueezeExcitation((branch,)):
                shared, count = _for_sharing(value), value.channels
                both = _for_sharing(self._chain(branch, shared))
                gated = _released(shared, shared, value).combined(
                    "multiply", both.sliced(0, count).changed("sigmoid")
                )
                return gated.combined("add", both.sliced(count, 2 * count))
        raise LackingError(f"{type(layer).__name__} layers")


@cache
def lowered(network: Network, plan: Plan = (), counts: bool = False) -> Lowering:
    return Lowering(network, plan, counts)


def _for_sharing(value: Tensor) -> Tensor:
    """Pending work is done now, or each reader would do it again."""
    return replace(value.settled() if value.changes else value, is_shared=True)


def _released(result: Tensor, shared: Tensor, value: Tensor) -> Tensor:
    """A branch that gives the layer's input unchanged may be the last to need its memory."""
    is_still_needed = value.is_shared and shared.place.memory == value.place.memory
    is_there = result.place.memory == shared.place.memory and result.layout.has_cells
    return replace(result, is_shared=is_still_needed) if is_there and not result.changes else result


def _total(terms: list[Tensor]) -> Tensor | None:
    return reduce(lambda total, each: total.combined("add", each), terms) if terms else None


def _pooled(board: Tensor, statistics: tuple[tuple[float, ...] | None, ...]) -> Tensor:
    target = board.new_vector(len(statistics) * board.channels)
    return board.through(routines.pool, target, statistics)


def _attention(layer: layers.Attention, is_exact: bool, branches: list[Tensor]) -> Tensor:
    def plain(value: Tensor) -> Tensor:
        kind = "board" if value.layout.has_cells else "vector"
        is_plain = not value.changes and value.layout.kind == kind
        return value if is_plain else replace(value, is_shared=True).settled(kind)

    sources, program = list(map(plain, branches)), branches[0].program
    channels = sources[2].channels * layer.heads // layer.key_heads
    target = Tensor.new(program, Layout("board", channels, padded(channels)))
    queries, keys, values, bias, *_ = *(source.layout for source in sources), None
    heads = (numbers_for(is_exact), layer.heads, layer.key_heads)
    form = attention.Heads(*heads, queries, keys, values, bias, target.layout, bool(layer.rotation))
    weights = program.weights(
        (form.words * form.rotates,),
        lambda params: (
            form.pack(weights_of(params, layer.rotation)["frequencies"])
            if layer.rotation
            else np.zeros(0, np.float32)
        ),
    )
    room = program.scratch(ROOM, lambda shape: form.scratch_words(shape.rows * shape.columns))
    places = [source.place for source in (*sources, target)[:4]]
    routine = Routine(attention.attend, (form,), has_parts=True)
    program.call(routine, target.place, *places, weights, room, *SHAPE)
    return target
