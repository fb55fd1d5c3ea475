"""The games of one board size and their replay window, in arrays that the kernels write."""

import ctypes
from ctypes import Structure, c_float, c_int, c_uint64, c_void_p
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ...engine.compiler.compiling import compiled
from ...engine.errors import InputError
from ...engine.games import Game
from ...engine.games.hex.rules import Hex, HexState
from ...engine.games.interface import Observation
from ...engine.search.gumbel import halving_schedule
from ...engine.settings import Settings
from ...engine.support.devices import host, on_cpu, on_device
from ...models.resnet.architecture import Architecture, Params
from ...models.resnet.losses import Examples
from ...models.resnet.network import Network
from ..loop.config import LoopConfig
from .compiling import FOR_CPU, FOR_HOPPER, Shape, built
from .weights import packed

NODES_PER_SIMULATION = 6  # a kept subtree's nodes lie among those of several earlier searches
LANES_MULTIPLE = 8  # the boards that a block of the network's kernel takes
VALUE_TERMS = 4
CHECKED = 16  # boards


def _fields(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class _Recipe(Structure):
    _fields_ = (
        *_fields(c_int, "simulations candidates random_moves"),
        *_fields(c_float, "exploration value_scale prior_temperature even_share resign_threshold"),
        *_fields(c_float, "played_out_share return_lambda"),
        ("schedule", c_void_p),
    )


class _Window(Structure):
    _fields_ = (
        *_fields(c_void_p, "labels to_play policy value action_values counters"),
        ("capacity", c_int),
    )


class _Batch(Structure):
    _fields_ = (
        ("recipe", _Recipe),
        ("window", _Window),
        *_fields(c_void_p, "lanes inputs heads kernels biases"),
        ("seed", c_uint64),
        ("count", c_int),
    )


class Window(NamedTuple):
    labels: Array
    to_play: Array
    policy: Array
    value: Array
    action_values: Array
    counters: Array


class Counts(NamedTuple):
    positions: int
    games: int
    verdicts: int  # in games that were played out
    false_verdicts: int


class Games:
    """JAX takes its arrays for constant, so read them only through a program, after `finish`."""

    def __init__(
        self, game: Game, config: LoopConfig, blocks: int, lanes: int, capacity: int, seed: int
    ) -> None:
        self.game, self.capacity, play = game, capacity, config.selfplay
        self.shape = Shape(game.width, blocks, NODES_PER_SIMULATION * play.simulations)
        self._library = built(self.shape, FOR_CPU if on_cpu() else FOR_HOPPER)
        lanes = -(-lanes // LANES_MULTIPLE) * LANES_MULTIPLE
        self._lanes, self.inputs, self.heads, self.window = _blank(
            self.shape, lanes, self._library.lane_bytes(), capacity
        )
        self._schedule = jnp.array(halving_schedule(play.simulations, play.candidates))
        known = play.values() | config.training.values() | Settings().values()
        settings = {name: known[name] for name, *_ in _Recipe._fields_ if name in known}
        self._batch = _Batch(
            _Recipe(**settings, schedule=_address(self._schedule)),
            _Window(*map(_address, self.window), capacity),
            *map(_address, (self._lanes, self.inputs, self.heads)),
            seed=seed,
            count=lanes,
        )

    def search(self) -> None:
        """Every game takes in its `heads`, and leaves its next position in `inputs`."""
        self._library.search(ctypes.byref(self._batch))

    def evaluate(self, weights: tuple[Array, Array]) -> None:
        """From `inputs` to `heads`, with `packed` weights that stay the same until `finish`."""
        self._weights = weights  # or they might be freed under the kernel
        self._batch.kernels, self._batch.biases = map(_address, weights)
        self._library.evaluate(ctypes.byref(self._batch))

    def evaluate_through_xla(self, network: Network, params: Params) -> None:
        self.heads = heads_of(network, self.shape, params, self.inputs)
        self._batch.heads = _address(self.heads)

    def kernel_error(self, architecture: Architecture, params: Params) -> float:
        """Plays one tick. Gives the largest difference of some boards' heads from the CPU's."""
        self.search()
        self.evaluate(packed(params))
        self.finish()
        inputs, found = (np.array(_copied(array))[:CHECKED] for array in (self.inputs, self.heads))
        with on_device(host()):
            network = Network(Hex.encoding, architecture)
            expected = heads_of(network, self.shape, jax.device_get(params), inputs)
        errors, places = found - np.array(expected), places_of(self.shape.side)
        by_cell = errors[:, np.concatenate([places, self.shape.strip + places])]
        return float(abs(np.column_stack([by_cell, errors[:, -VALUE_TERMS:].sum(1)])).max())

    def finish(self) -> None:
        if not on_cpu():
            self._library.finish.restype = ctypes.c_char_p
            if error := self._library.finish():
                raise InputError(f"the GPU failed on {self.game.size_text}: {error.decode()}")

    def counts(self) -> Counts:
        return Counts(*_copied(self.window.counters).tolist())

    def examples(self, slots: np.ndarray) -> Examples:
        return _examples(self.window, slots.astype(np.int32))


def _address(array: Array) -> int:
    return array.block_until_ready().unsafe_buffer_pointer()


@compiled(static_argnums=(0, 1, 2, 3))
def _blank(shape: Shape, lanes: int, lane_bytes: int, capacity: int) -> tuple[Any, ...]:
    cells = shape.side**2
    window = Window(
        jnp.zeros((capacity, cells), jnp.int16),
        jnp.zeros(capacity, jnp.int8),
        jnp.zeros((capacity, cells)),
        jnp.zeros(capacity),
        jnp.zeros((capacity, cells)),
        jnp.zeros(len(Counts._fields), jnp.int32),
    )
    heads = jnp.zeros((lanes, 2 * shape.strip + VALUE_TERMS))
    inputs = jnp.zeros((lanes, cells), jnp.uint16)
    return jnp.zeros((lanes, lane_bytes // 4), jnp.int32), inputs, heads, window


@compiled()
def _copied(array: Array) -> Array:
    return array + 0


@compiled()
def _examples(window: Window, slots: Any) -> Examples:
    labels, to_play, *targets = jax.tree.map(lambda array: array[slots], window[:-1])
    return Examples(HexState(labels, to_play, jnp.zeros_like(to_play)), *targets)


@compiled(static_argnums=(0, 1))
def heads_of(network: Network, shape: Shape, params: Params, inputs: Any) -> Array:
    """What the network's kernel should give."""
    count, side = len(inputs), shape.side
    planes = inputs.reshape(count, side, side, 1) >> jnp.arange(Hex.encoding.input_planes) & 1
    observation = Observation(planes.astype(jnp.float32), jnp.zeros((count, 0)))
    heads: Any = network.apply({"params": params}, observation)
    cells = heads.planes.reshape(count, side**2, 2).swapaxes(1, 2)
    strips = jnp.zeros((count, 2, shape.strip)).at[..., places_of(side)].set(cells)
    terms = jnp.pad(heads.value[:, None], ((0, 0), (0, VALUE_TERMS - 1)))
    return jnp.concatenate([strips.reshape(count, -1), terms], 1)


def places_of(side: int) -> np.ndarray:
    """Of the cells in a strip."""
    return np.arange(side**2) + np.arange(side**2) // side
