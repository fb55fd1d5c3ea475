"""The weights of a user's network. They are trained, stored and played as ours are."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self, cast

import jax
import numpy as np

from ...engine.compiler.compiling import compiled
from ...engine.errors import InputError
from ...engine.games import Game, of_size
from ...engine.support import batches, own_networks
from ...engine.support.declarations import setting
from ...engine.support.tensors import UnusableError
from ..backends.xla import Execution
from ..interface import NAME_KEY
from ..layers import Network, Params
from ..resnet.architecture import Architecture
from ..resnet.model import Model, check_arrays, named_arrays, nested_params
from .computation import OwnComputation, observed, trial_in_play, trial_in_training, variables_of
from .evaluator import OwnEvaluator, check_board
from .flax_modules import LEARNED, check_is_module, parameters_of

CLASS_KEY = "class"  # in the header of a file


@dataclass(frozen=True)
class OwnArchitecture(Architecture):
    GROWTH: ClassVar[str] = "a network of your own cannot change its size"

    blocks: int = setting(0, "0 if the class takes none.")
    channels: int = setting(0, "0 if the class takes none.")
    module: type = object

    @classmethod
    def of(cls, module: Any) -> Self:
        """With the class's own defaults, or else with ours."""
        check_is_module(module)
        taken, sizes = parameters_of(module.__init__), Architecture().values()
        sizes = {name: size for name, size in sizes.items() if name in taken}
        defaults = {name: taken[name].default for name in sizes}
        own = {name: size for name, size in defaults.items() if size is not taken[name].empty}
        try:
            return cls(module=module, **sizes | own)
        except InputError as error:
            raise UnusableError(f"in {module.__name__}, {error}") from error

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, _ in self.computation.sizes:
            if name not in parameters_of(self.module.__init__):
                raise UnusableError(f"{name} is set, but {self.module.__name__} takes no {name}")

    def __str__(self) -> str:
        sizes = ", ".join(f"{name}={size}" for name, size in self.computation.sizes)
        return self.module.__name__ + (f"({sizes})" if sizes else "")

    @property
    def computation(self) -> OwnComputation:
        return OwnComputation(self.module, tuple(item for item in self.values().items() if item[1]))

    def contains(self, other: Architecture) -> bool:
        return self == other

    def shares_weights(self, board: Game, other: Game) -> bool:
        variables = trial_in_play(self.computation, board).variables
        try:
            return trial_in_play(self.computation, other).variables == variables
        except UnusableError:  # it was written for one board
            return False


@compiled(static_argnums=(0, 1))
def _initial_params(network: OwnComputation, game: Game, seed: np.uint32) -> Params:
    return network.initial(game, jax.random.key(seed, impl="rbg"))


@dataclass(frozen=True, eq=False)
class OwnModel(Model):
    """Its `game` is the board that the weights were made for, since they may suit no other."""

    name: ClassVar[str] = "flax"

    @classmethod
    def random(cls, game: Game, architecture: Architecture, seed: int = 0) -> Self:
        network = cast(OwnArchitecture, architecture).computation
        trial_in_training(network, game)
        params = _initial_params(network, game, np.uint32(seed))
        return cls(game, architecture, nested_params(named_arrays(jax.device_get(params))))

    @classmethod
    def restored(cls, game: Game, header: dict[str, Any], arrays: dict[str, Any]) -> Self:
        name, game = str(header[CLASS_KEY]), of_size(type(game), header["board"])
        if not name.isidentifier():
            raise ValueError("its class has no name")
        classes = own_networks.classes_named(name)
        if len(classes) > 1:
            raise UnusableError(f"it is for {name}, and two classes have that name; rename one")
        if not classes:
            raise UnusableError(
                f"it is for the network {name}, whose code is imported only if you give"
                f" --network MODULE:{name}"
            )
        architecture = OwnArchitecture.of(classes.pop()).updated(header["architecture"])
        variables = named_arrays(trial_in_play(architecture.computation, game).variables)
        try:
            check_arrays(arrays, {name: array.shape for name, array in variables.items()})
        except ValueError as error:
            raise UnusableError(f"it does not fit {name} as that is now: {error}") from error
        floats = {name: array.astype(np.float32) for name, array in arrays.items()}
        return cls(game, architecture, nested_params(floats))

    def design(self) -> dict[str, Any]:
        own = {CLASS_KEY: self._computation.module.__name__, "board": self.game.size_text}
        return super().design() | own

    @property
    def network(self) -> Network:
        raise InputError(f"{self.architecture} is a Flax module, which plyzero cannot take apart")

    def operations(self, game: Game) -> float:
        def evaluate(params: Params) -> Any:
            return self._computation.evaluate(params, game, states, observed(game, states))

        states = batches.repeat(game.start(), 1)
        costs: Any = jax.jit(evaluate).lower(self.params).cost_analysis()
        return (costs or {}).get("flops", 0)

    def for_training(self, game: Game) -> OwnComputation:
        check_board(self._computation, self.game, game)
        trial_in_training(self._computation, game)
        return self._computation

    def evaluator(self, execution: Execution | None = None, probes: bool = False) -> Any:
        params, curve = jax.device_put(self.params), self._calibration_array()
        return OwnEvaluator(params, curve, self._computation, self.game)

    def describe(self) -> str:
        learned = jax.tree.leaves(variables_of(self._computation, self.game)[LEARNED])
        return f"{sum(array.size for array in learned):,} weights in {super().describe()}"

    @property
    def _computation(self) -> OwnComputation:
        return cast(OwnArchitecture, self.architecture).computation


def architecture_named(reference: str | None) -> Architecture:
    """Of a class that has been allowed. None names plyzero's network."""
    if reference is None:
        return Architecture()
    return OwnArchitecture.of(own_networks.allowed_classes()[reference])


def random_model(game: Game, architecture: Architecture, seed: int) -> Model:
    kind = OwnModel if isinstance(architecture, OwnArchitecture) else Model
    return kind.random(game, architecture, seed)


def restored_model(game: Game, header: dict[str, Any], arrays: dict[str, Any]) -> Model:
    kind = OwnModel if header.get(NAME_KEY) == OwnModel.name else Model
    return kind.restored(game, header, arrays)


def check_same_class(held: Architecture, asked: Architecture, holder: str) -> None:
    def name_of(each: Architecture) -> str:
        return each.module.__name__ if isinstance(each, OwnArchitecture) else "plyzero's network"

    if name_of(held) != name_of(asked):
        raise InputError(f"{holder} has weights of {name_of(held)}, not of {name_of(asked)}")
