"""The one description of a network, which readers produce and back ends interpret.

A value is a board, [batch, rows, columns, channels], or a vector, [batch, channels]. A chain of
layers turns one value into another. Where a vector meets a board, it counts for every cell.

A description holds no weights. They are found in `Params` under a layer's name, where a slash
leads into a group. Layers with the same name share them.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from typing import Any, Literal, NamedTuple

Params = dict[str, Any]
Arrays = dict[str, Any]  # a network's inputs or outputs, by name


class Layer:
    """Each kind is a frozen dataclass."""


Chain = tuple[Layer, ...]


@dataclass(frozen=True)
class Read(Layer):
    """Goes on from an input or an earlier part, whatever came before."""

    source: str


@dataclass(frozen=True)
class Weighted(Layer):
    name: str


@dataclass(frozen=True)
class Linear(Weighted):
    """It has a `kernel` and, if it is biased, a `bias`."""

    inputs: int
    outputs: int
    biased: bool = False


@dataclass(frozen=True)
class Convolution(Linear):
    """Of a board with zeros around it. The kernel reshapes to [cells, inputs, outputs]."""

    side: int = 1
    hexagonal: bool = False  # the window lacks its two acute corners

    @property
    def cells(self) -> range:
        """Those of the window, row by row, that the kernel covers."""
        return range(self.hexagonal, self.side**2 - self.hexagonal)


@dataclass(frozen=True)
class Dense(Linear):
    """Of a vector. The kernel reshapes to [inputs, outputs]."""

    groups: int = 1  # runs of `inputs` channels, which all go through the same kernel


@dataclass(frozen=True)
class Affine(Weighted):
    """A `scale` and a `bias` for each channel, or of [rows, columns, channels]."""

    cells: int = 1  # that have their own


@dataclass(frozen=True)
class Module(Weighted):
    """A Flax module, called with the value and then with those that it `reads`."""

    module: Any
    reads: tuple[str, ...] = ()


@dataclass(frozen=True)
class Scale(Layer):
    factor: float


@dataclass(frozen=True)
class Activation(Layer):
    function: str  # relu, squared relu, selu, mish, silu or sigmoid


RELU = Activation("relu")


@dataclass(frozen=True)
class Normalise(Layer):
    """Divides by a measure of the channels of each cell, or of the whole board.

    `rms` is √(mean square + epsilon). So is `deviation`, which takes off the mean first. `level`
    is the mean of the positive parts, plus epsilon.
    """

    measure: Literal["rms", "deviation", "level"]
    epsilon: float
    over_board: bool = False
    groups: int = 1  # equal runs of channels, each with its own measure


MEAN, MAXIMUM = (1.0,), None


@dataclass(frozen=True)
class Pool(Layer):
    """A board becomes a vector: one statistic of all channels, then the next.

    Each is the MAXIMUM, or the mean times a polynomial in √cells, given from its constant up.
    """

    statistics: tuple[tuple[float, ...] | None, ...]


@dataclass(frozen=True)
class Slice(Layer):
    """Of the channels."""

    start: int
    stop: int


@dataclass(frozen=True)
class Flatten(Layer):
    """A board becomes a vector, cell by cell."""

    cells: int


@dataclass(frozen=True)
class Unflatten(Layer):
    """The reverse."""

    cells: int


@dataclass(frozen=True)
class Branching(Layer):
    """Every branch begins from the layer's input, and an empty one gives it unchanged."""

    branches: tuple[Chain, ...]


@dataclass(frozen=True)
class Sum(Branching):
    """A convolution that ends the last branch can add the others as it goes."""


@dataclass(frozen=True)
class Product(Branching):
    pass


@dataclass(frozen=True)
class SqueezeExcitation(Branching):
    """sigmoid(s) · board + t, where its one branch gives s and then t (Hu et al., 2018)."""


@dataclass(frozen=True)
class Attention(Branching):
    """Among all cells. The branches give the queries, keys and values, head by head.

    A fourth may give a vector of [heads, cells, cells], to add to the scaled logits.
    """

    heads: int
    key_heads: int  # if they are fewer, neighbouring heads share keys and values
    # Queries and keys turn with their cell. Its `frequencies`, [key heads, pairs of channels, 2],
    # are the angles for a step across and for one down.
    rotation: str | None = None


def residual(*layers: Layer) -> Sum:
    return Sum(((), layers))


class Input(NamedTuple):
    """`bits` is a board of [batch, rows, columns] int32, with a bit for each channel."""

    name: str
    channels: int
    kind: Literal["board", "vector", "bits"]


class Part(NamedTuple):
    """Its first layer reads, or all the branches of that layer do."""

    name: str
    layers: Chain


class Output(NamedTuple):
    """Some channels of a part, as another program gets them."""

    name: str
    part: str
    meaning: str
    channels: slice = slice(None)
    is_squashed: bool = False  # by tanh


@dataclass(frozen=True)
class Network:
    inputs: tuple[Input, ...]  # the first is a board
    parts: tuple[Part, ...]  # the first is the trunk, the only one that may be rounded to 16 bits
    outputs: tuple[str, ...]  # names of parts

    def layers(self) -> Iterator[Layer]:
        return all_layers(tuple(layer for part in self.parts for layer in part.layers))


def all_layers(chain: Chain) -> Iterator[Layer]:
    for layer in chain:
        yield layer
        for branch in layer.branches if isinstance(layer, Branching) else ():
            yield from all_layers(branch)


def sources_of(chain: Chain) -> set[str]:
    """The inputs and parts that it reads."""
    found = list(all_layers(chain))
    by_modules = {name for layer in found if isinstance(layer, Module) for name in layer.reads}
    return by_modules | {layer.source for layer in found if isinstance(layer, Read)}


def weights_of(params: Params, name: str) -> Params:
    return reduce(lambda group, step: group[step], name.split("/"), params)


def operations_per_position(network: Network, cells: int) -> int:
    """Two for each use of a kernel's weight, on a board of this many cells."""

    def uses(layer: Layer) -> int:
        if isinstance(layer, Convolution):
            return cells * len(layer.cells) * layer.inputs * layer.outputs
        return layer.groups * layer.inputs * layer.outputs if isinstance(layer, Dense) else 0

    return 2 * sum(map(uses, network.layers()))
