"""A network's weights with what they are for, and the safetensors file that holds them."""

from dataclasses import dataclass, field, replace
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import jax
import numpy as np

from ...engine.compiler.compiling import compiled, in_one_kernel
from ...engine.errors import InputError
from ...engine.games import Encoding, Game, State
from ...engine.support.tensors import TensorFormat
from ..backends.passes import NativePass, pass_of
from ..backends.tuning import fastest_execution, training_execution
from ..backends.xla import Computation, Execution
from ..interface import NAME_KEY
from ..layers import Arrays, Network, Params, operations_per_position
from ..probes import probe_of, usual_board
from .architecture import Architecture
from .evaluator import NativeEvaluator, NetworkEvaluator
from .network import array_shapes, describe, initial_params, inputs_of, win_rates

if TYPE_CHECKING:
    from ..own.computation import OwnComputation

FORMAT = TensorFormat("weights", version=2)
AS_IT_IS = tuple(np.linspace(0, 1, 11).tolist())  # a calibration that changes nothing


@compiled(static_argnums=(0, 1))
def _initial_params(game: Game, architecture: Architecture, seed: np.uint32) -> Params:
    return initial_params(game.encoding, architecture, jax.random.key(seed, impl="rbg"))


@compiled(static_argnums=0)
def _probe_inputs(game: Game, states: State) -> Arrays:
    return in_one_kernel(lambda _, states: inputs_of(game, states), (), states)


@dataclass(frozen=True, eq=False)
class Model:
    name: ClassVar[str] = "resnet"
    suffixes: ClassVar[tuple[str, ...]] = ()

    game: Game  # of any size
    architecture: Architecture
    params: Params
    provenance: dict[str, Any] = field(default_factory=dict)  # games, core_hours and the like
    calibration: tuple[float, ...] | None = None  # as in `Hints`

    @classmethod
    def random(cls, game: Game, architecture: Architecture, seed: int = 0) -> Self:
        params = _initial_params(game, architecture, np.uint32(seed))
        return cls(game, architecture, jax.device_get(params))

    @classmethod
    def recognises(cls, start: bytes) -> bool:
        return False  # its files have plyzero's header

    @classmethod
    def load(cls, path: Path, game: Game) -> Self:
        """Raises InputError unless the file holds a sound network for this game."""
        header, arrays = FORMAT.read(path)
        if header.get("game") != game.family:
            raise InputError(f"{path} is a network for {header.get('game')}, not for {game.name}")
        try:
            model = cls.restored(game, header, arrays)
            provenance = dict(header["provenance"])
            calibration = _curve(header.get("calibration"))
        except (KeyError, TypeError, ValueError) as error:
            raise FORMAT.damaged(path, error) from error
        return replace(model, provenance=provenance, calibration=calibration)

    @classmethod
    def restored(cls, game: Game, header: dict[str, Any], arrays: dict[str, Any]) -> Self:
        """From a `design` and `named_arrays`. Raises ValueError if they do not fit."""
        architecture = Architecture().updated(header["architecture"])
        return cls(game, architecture, params_from_arrays(game, architecture, arrays))

    def design(self) -> dict[str, Any]:
        """What a file's header must say for the weights to be understood."""
        return {NAME_KEY: self.name, "architecture": self.architecture.values()}

    def save(self, path: Path) -> None:
        header = {"game": self.game.family, **self.design(), "provenance": self.provenance}
        header |= {"calibration": self.calibration} if self.calibration else {}
        FORMAT.write(path, header, named_arrays(self.params))

    @property
    def network(self) -> Network:
        return describe(self.game.encoding, self.architecture)

    def operations(self, game: Game) -> float:
        """Of arithmetic, for one position."""
        return operations_per_position(self.network, game.width * game.height)

    def for_training(self, game: Game) -> "Computation | OwnComputation":
        return Computation(self.network, training_execution(game, self.architecture.channels))

    def evaluator(
        self, execution: Execution | None = None, probes: bool = False
    ) -> NetworkEvaluator:
        game = self.game
        execution = execution or fastest_execution(game.encoding.grid, self.architecture.channels)
        probe = probe_of(game, _probe_inputs, win_rates) if probes else None
        forward = pass_of(self.network, self.params, execution, usual_board(game), probe)
        kind = NativeEvaluator if isinstance(forward, NativePass) else NetworkEvaluator
        return kind(forward, self._calibration_array())

    def _calibration_array(self) -> jax.Array:
        return jax.device_put(np.array(self.calibration or AS_IT_IS, np.float32))

    def describe(self) -> str:
        amounts = ", ".join(f"{name} {value}" for name, value in self.provenance.items())
        return f"{self.architecture}; {amounts}"

    def grown(self, architecture: Architecture, seed: int = 0) -> Self:
        """A larger network that takes over where this one stands.

        It computes the same function if the channels stay the same or are multiplied. Otherwise
        it comes close: features are standardised over all channels.
        """
        if not architecture.contains(self.architecture):
            raise InputError(f"{architecture.GROWTH}: from {self.architecture} to {architecture}")
        small = named_arrays(self.params)
        fresh = named_arrays(Model.random(self.game, architecture, seed).params)
        large = {name: _grown(name, small.get(name), np.array(fresh[name])) for name in fresh}
        return replace(self, architecture=architecture, params=nested_params(large))


def _curve(numbers: Any) -> tuple[float, ...] | None:
    curve = None if numbers is None else tuple(map(float, numbers))
    if curve is not None and not (
        len(curve) == len(AS_IT_IS) and 0 <= min(curve) <= max(curve) <= 1
    ):
        raise ValueError(f"its calibration is not {len(AS_IT_IS)} numbers from 0 to 1")
    return curve


def _grown(name: str, small: Any, array: np.ndarray) -> np.ndarray:
    """New trunk channels copy old ones, and new hidden ones are random. Nothing old reads them."""
    layer, part = name.split("/")[-2:]
    feeds_trunk = layer in ("stem", "scalars", "second", "pooling")
    if small is None:
        return 0 * array if feeds_trunk else array
    if layer.endswith("pooling") and part == "kernel":
        # Then it does not matter that the inputs' mean changes.
        small = small - small.mean(1, keepdims=True)
    outputs = small.shape[-1]
    array[..., :outputs] = 0
    array[tuple(slice(size) for size in small.shape)] = small
    return array[..., np.arange(array.shape[-1]) % outputs] if feeds_trunk else array


def named_arrays(params: Params) -> dict[str, Any]:
    leaves = jax.tree.leaves_with_path(params)
    return {"/".join(step.key for step in path): array for path, array in leaves}


def nested_params(arrays: dict[str, Any]) -> Params:
    params: Params = {}
    for name, array in arrays.items():
        *layers, part = name.split("/")
        reduce(lambda group, layer: group.setdefault(layer, {}), layers, params)[part] = array
    return params


def params_from_arrays(game: Game, architecture: Architecture, arrays: dict[str, Any]) -> Params:
    """The reverse of `named_arrays`. Raises ValueError if the arrays do not fit.

    Inputs and outputs that the game has gained since they were stored get weights of zero.
    """
    stored = array_shapes(_encoding_of(game, architecture, arrays), architecture)
    check_arrays(arrays, stored)
    shapes = array_shapes(game.encoding, architecture)
    whole = {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}
    for name, array in arrays.items():
        whole[name][tuple(map(slice, array.shape))] = array
    return nested_params(whole)


def check_arrays(arrays: dict[str, Any], shapes: dict[str, tuple[int, ...]]) -> None:
    if odd := sorted(shapes.keys() ^ arrays.keys()):
        raise ValueError(f"the array {odd[0]} is {'missing' if odd[0] in shapes else 'unknown'}")
    for name, array in arrays.items():
        if array.shape != shapes[name]:
            raise ValueError(f"{name} has the shape {array.shape}, not {shapes[name]}")
        if not np.isfinite(array).all():
            raise ValueError(f"{name} holds numbers that are not finite")


def _encoding_of(game: Game, architecture: Architecture, arrays: dict[str, Any]) -> Encoding:
    """Today's or an earlier one: that which most of the arrays fit."""
    shapes = {name: array.shape for name, array in arrays.items()}
    earlier = (
        replace(game.encoding, input_planes=planes, scalar_inputs=scalars, shared_planes=shared)
        for planes, scalars, shared in game.encoding.earlier_sizes
    )
    return max(
        (game.encoding, *earlier),
        key=lambda encoding: len(array_shapes(encoding, architecture).items() & shapes.items()),
    )
