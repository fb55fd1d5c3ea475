"""From a gradient to new weights: Muon for the kernels, Adam for the rest, and their average."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax.traverse_util import flatten_dict, unflatten_dict
from jax import Array
from jax.flatten_util import ravel_pytree

from ..engine.compiler.compiling import compiled
from .layers import Params
from .own.computation import LEARNED

WARM_UP_STEPS = 300  # while the targets say little, full steps would silence whole layers
GENTLE_WARM_UP_STEPS = 500  # for weights that have something to lose
MAX_GRADIENT_NORM = 2.0
TRUNK_KERNELS = (("first", "kernel"), ("second", "kernel"))
# Of those two kernels, against He's initialisation. Muon's steps have one size however little the
# gradient says, so kernels fill with noise, and the network's answer is to silence whole blocks.
LARGEST_GAINS = (1.0, 0.5)
HIDDEN_IN_HEADS = ("board_pooling", "move_hidden")
REVIVING_GRADIENT = -1e-4


class TrainState(NamedTuple):
    params: Params
    average: Params
    optimiser: Any
    steps: Any
    gentle_steps: Any  # that are left of a gentle warm-up


class Constants(NamedTuple):
    """Traced, so that a schedule compiles nothing."""

    rate: float
    adam_factor: float
    weight_decay: float
    averaging: float


def _stack_of(path: tuple[str, ...], array: Array) -> str | None:
    """Muon takes our blocks' kernels, and every kernel of a user's network."""
    if path[0] != LEARNED:
        return "trunk" if path[-2:] in TRUNK_KERNELS else None
    is_matrix = path[-1] == "kernel" and array.ndim > 1
    return f"{array.size // array.shape[-1]}x{array.shape[-1]}" if is_matrix else None


def _packed(params: Params) -> tuple[dict[str, Array], Callable[[Any], Params]]:
    """Muon's kernels in stacks of one shape, the `rest` as one vector, and the way back.

    An optimiser that sees two arrays compiles several times faster than one that sees forty.
    """
    arrays: Any = flatten_dict({LEARNED: params[LEARNED]} if LEARNED in params else params)
    stacks: dict[str, list[tuple[str, ...]]] = {}
    for path in sorted(arrays):
        stacks.setdefault(_stack_of(path, arrays[path]) or "rest", []).append(path)
    rest, unravel = ravel_pytree({path: arrays[path] for path in stacks.pop("rest", ())})

    def stacked(name: str) -> Array:
        kernels = [arrays[path] for path in stacks[name]]
        if name != "trunk":
            kernels = [kernel.reshape(1, -1, kernel.shape[-1]) for kernel in kernels]
        return jnp.stack(kernels)

    def unpack(packed: Any) -> Params:
        kernels = {
            path: kernel.reshape(arrays[path].shape)
            for name, paths in stacks.items()
            for path, kernel in zip(paths, packed[name], strict=True)
        }
        return unflatten_dict(unravel(packed["rest"]) | kernels)

    return {name: stacked(name) for name in stacks} | {"rest": rest}, unpack


def widened_optimiser(optimiser: Any, is_old: Params) -> Any:
    """For a network that has gained inputs: the weights that are not marked start at rest."""
    marks = np.asarray(_packed(is_old)[0]["rest"]) > 0

    def widened(path: Any, array: np.ndarray) -> np.ndarray:
        if path[-1] != jax.tree_util.DictKey("rest"):
            return array
        whole = np.zeros(len(marks), array.dtype)
        whole[marks] = array.reshape(marks.sum())
        return whole

    return jax.tree.map_with_path(widened, optimiser)


def _optimiser(
    packed: dict[str, Array], weight_decay: float | Array
) -> optax.GradientTransformation:
    """Its rate is 1; `update` scales the steps."""
    matrices = optax.contrib.MuonDimensionNumbers(reduction_axis=(1, 2), output_axis=3)
    layout: Any = dict.fromkeys(packed, matrices) | {"rest": None}
    muon = optax.contrib.muon(
        1.0,
        weight_decay=weight_decay,
        adam_weight_decay=weight_decay,
        adam_b2=0.99,
        muon_weight_dimension_numbers=lambda _: layout,
        consistent_rms=0.2,
    )
    return optax.chain(optax.clip_by_global_norm(MAX_GRADIENT_NORM), muon)


@compiled()
def initial_optimiser(params: Params) -> Any:
    packed = _packed(params)[0]
    return _optimiser(packed, 0.0).init(packed)


def gains_of(kernels: Array) -> Array:
    """Of a stack [kernels, cells, inputs, outputs]. At 1 a layer keeps the size of its input."""
    return jnp.sqrt(jnp.square(kernels).sum((1, 2)).mean(-1) / 2)


def _held_down(before: Array, after: Array) -> Array:
    """A kernel that came to us larger keeps its size, so that trained weights lose nothing."""
    limits = jnp.maximum(jnp.tile(jnp.array(LARGEST_GAINS), len(before) // 2), gains_of(before))
    return after * (limits / jnp.maximum(gains_of(after), limits))[:, None, None, None]


def _reviving(gradient: Params) -> Params:
    """A ReLU that is off on every board has no gradient, so it would stay off for good, and with
    all of a head's off a run learns nothing. Such a unit's bias is led up until it fires."""

    def led_up(layer: Params) -> Params:
        return layer | {"bias": jnp.where(layer["bias"] == 0, REVIVING_GRADIENT, layer["bias"])}

    return gradient | {name: led_up(gradient[name]) for name in HIDDEN_IN_HEADS if name in gradient}


@compiled()
def update(state: TrainState, gradient: Params, constants: Constants) -> TrainState:
    steps, (rate, adam_factor, weight_decay, averaging) = state.steps + 1, constants
    (weights, unpack), average = _packed(state.params), _packed(state.average)[0]
    step = _optimiser(weights, weight_decay).update
    found: Any = step(_packed(_reviving(gradient))[0], state.optimiser, weights)
    changes, optimiser = found
    gentle_steps = jnp.maximum(state.gentle_steps - 1, 0)
    scale = rate * jnp.minimum(steps / WARM_UP_STEPS, 1 - gentle_steps / GENTLE_WARM_UP_STEPS)
    moved = {
        name: array + (adam_factor * scale if name == "rest" else scale) * changes[name]
        for name, array in weights.items()
    }
    if "trunk" in moved:
        moved["trunk"] = _held_down(weights["trunk"], moved["trunk"])
    # Early on the average must not cling to the weights that it started from.
    decay = jnp.minimum(averaging, steps / (steps + 10))
    blend = partial(jax.tree.map, lambda old, new: decay * old + (1 - decay) * new)
    params, average = unpack(moved), unpack(blend(average, moved))
    for name in state.params.keys() - params.keys():  # statistics, which come as their new values
        params[name], average[name] = gradient[name], blend(state.average[name], gradient[name])
    return TrainState(params, average, optimiser, steps, gentle_steps)
