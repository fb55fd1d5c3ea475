"""Gradients, shared out over devices, and the trainer that applies them."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.sharding import Mesh

from ..engine.compiler.compiling import compile_ahead, compiled
from ..engine.errors import InputError
from ..engine.games import Game
from ..engine.runtime import thread_count
from ..engine.support import batches
from ..engine.support.declarations import Declared, setting
from ..engine.support.devices import AXIS, SHARED, SPLIT, across, local_mesh, on_cpu, place
from ..engine.support.memory import check_fits, sized_by
from ..engine.support.tensors import UnusableError
from .backends.xla import Computation, in_chunks
from .layers import Params
from .optimiser import GENTLE_WARM_UP_STEPS, Constants, TrainState, initial_optimiser, update
from .own.computation import LEARNED, OwnComputation
from .resnet.losses import FOR_GAMES, FOR_LABELS, Examples, Losses, LossWeights, loss, transformed
from .resnet.model import Model

SIZING_SETTINGS = "batch_size, blocks or channels"
COPIES_OF_WEIGHTS = 8  # with their average, gradient and optimiser, before an update and after
MATURE_STEPS = 10**6  # from here on the average has its full length
ACCELERATOR_STEPS = 2  # in a call, so on one board; more would tilt the network towards it
FINAL_RATE_SHARE = 0.1
WEIGHT_SETTINGS = {f"{name}_weight": name for name in LossWeights._fields if name != "density"}
TAUGHT_WEIGHTS = {key: getattr(FOR_LABELS, name) for key, name in WEIGHT_SETTINGS.items()}

Differentiable = Computation | OwnComputation


def _weight(name: str, term: str) -> float:
    usual, taught = getattr(FOR_GAMES, name), getattr(FOR_LABELS, name)
    note = f" From a teacher or labels, the default is {taught:g}." * (taught != usual)
    return setting(usual, f"In the loss, the weight of {term}.{note}", high=1000)


@dataclass(frozen=True)
class TrainingConfig(Declared):
    batch_size: int = setting(0, "Positions an update. 0 chooses for the device.", high=2**20)
    learning_rate: float = setting(0.004, "Step size of Muon, which updates the blocks' kernels.")
    adam_rate_factor: float = setting(
        4.0, "Adam updates all other weights, at this multiple of the learning rate.", high=1000
    )
    cool_down: float = setting(
        0.5, "Last share of the time limit, in which the rate falls to a tenth.", high=1
    )
    weight_decay: float = setting(0.02, "Decoupled weight decay.", high=10)
    sparsity: float = setting(
        0.0, "Weight of a loss on the share of active units. Fewer run faster on a CPU.", high=10
    )
    weight_averaging: float = setting(
        0.99, "Decay, each update, of the average that plays and is saved. 0 is none.", high=0.99999
    )
    return_lambda: float = setting(
        0.88, "Value targets: 1 is the game's result, 0 the move's searched value.", high=1
    )
    discount: float = setting(1.0, "Value targets shrink by this for each move to come.", high=1)
    cut_off_is_draw: bool = setting(
        False, "Learn a game cut off at `max_moves` as a draw, and not by its last searched value."
    )
    policy_weight: float = _weight("policy", "the policy's cross-entropy")
    value_weight: float = _weight("value", "the value's squared error")
    q_weight: float = _weight("q", "the squared error of the moves' values")
    consistency_weight: float = _weight("consistency", "the gap between the best q and the value")
    ownership_weight: float = _weight("ownership", "the ownership's squared error")
    lead_weight: float = _weight("lead", "the squared error of the ownership's sum")
    own_weight: float = _weight("own", "the terms that a network of your own adds")

    @property
    def loss_weights(self) -> LossWeights:
        weights = {name: getattr(self, key) for key, name in WEIGHT_SETTINGS.items()}
        return LossWeights(**weights, density=self.sparsity or None)


class DivergenceError(InputError):
    """The loss or the weights are no longer finite."""


@compiled(static_argnums=(0, 1, 2))
def gradients(
    mesh: Mesh,
    network: Differentiable,
    game: Game,
    weights: LossWeights,
    params: Params,
    examples: Examples,
    luck: Array,
) -> tuple[Params, Losses]:
    """`luck` [batch] are random integers. They choose each example's symmetry, and any dropout."""

    def on_one_device(weights: LossWeights, params: Params, examples: Examples, luck: Array) -> Any:
        def add_gradient(total: Params, chunk: Examples) -> tuple[Params, Losses]:
            gradient, losses = jax.grad(loss, has_aux=True)(params, network, game, chunk, weights)
            return jax.tree.map(jnp.add, total, gradient), losses

        examples = transformed(game, examples, luck % len(game.symmetries()))
        if isinstance(network, OwnComputation):
            return jax.lax.pmean(network.gradient(params, game, examples, weights, luck[0]), AXIS)
        chunks = in_chunks(examples, network.execution.chunk)
        total, losses = jax.lax.scan(add_gradient, jax.tree.map(jnp.zeros_like, params), chunks)
        total = total, jax.tree.map(jnp.sum, losses)
        return jax.lax.pmean(jax.tree.map(lambda sum_: sum_ / len(chunks.value), total), AXIS)

    on_all = across(mesh, on_one_device, (SHARED, SHARED, SPLIT, SPLIT), SHARED)
    return on_all(weights, params, examples, luck)


@compiled(static_argnums=(0, 1, 2, 3))
def updates(
    mesh: Mesh,
    network: Differentiable,
    game: Game,
    batch_size: int,
    weights: LossWeights,
    state: TrainState,
    examples: Examples,
    luck: Array,
    constants: Constants,
) -> tuple[TrainState, Losses]:
    """One for each batch of the examples, in one call: an accelerator would wait between calls."""

    def step(state: TrainState, batch: tuple[Examples, Array]) -> tuple[TrainState, Losses]:
        gradient, losses = gradients(mesh, network, game, weights, state.params, *batch)
        return update(state, gradient, constants), losses

    return jax.lax.scan(step, state, in_chunks((examples, luck), batch_size))


@compiled(static_argnums=(0, 1))
def _losses(network: Differentiable, game: Game, params: Params, examples: Examples) -> Losses:
    if isinstance(network, OwnComputation):
        return network.loss(params, game, examples, FOR_GAMES)[1][0]
    return loss(params, network, game, examples, FOR_GAMES)[1]


def _on_threads(count: int, function: Callable[..., Any], *batch: Any) -> Any:
    """The mean of the function's results for equal parts of a batch.

    Were each core a device, XLA would abort a process that is suspended for a minute.
    """
    count = batches.largest_divisor(batches.length(batch), count)
    if count == 1:
        return function(*batch)
    batch = jax.device_get(batch)
    parts = [batches.take(batch, slice(first, None, count)) for first in range(count)]
    with ThreadPoolExecutor(count) as threads:
        return _mean(list(threads.map(lambda part: jax.block_until_ready(function(*part)), parts)))


@compiled()
def _mean(trees: list[Any]) -> Any:
    return jax.tree.map(lambda *arrays: sum(arrays) / len(arrays), *trees)


class Trainer:
    @sized_by(SIZING_SETTINGS)
    def __init__(self, model: Model, config: TrainingConfig, mesh: Mesh | None = None) -> None:
        if config.sparsity and LEARNED in model.params:
            raise UnusableError(
                "sparsity is for plyzero's network; with one of your own, set it to 0"
            )
        self.config = config
        self.architecture = model.architecture
        self._start = model
        self._mesh = mesh or local_mesh()
        devices = self._mesh.size
        wanted = config.batch_size or (128 if on_cpu() else 1024 * devices)
        self.batch_size = -(-wanted // devices) * devices
        self._threads = thread_count() if on_cpu() and devices == 1 else 1
        self.steps_per_call = 1 if on_cpu() else ACCELERATOR_STEPS
        weights = sum(array.nbytes for array in jax.tree.leaves(model.params))
        check_fits(COPIES_OF_WEIGHTS * weights, "blocks or channels")
        optimiser = initial_optimiser(model.params)
        self.restore(TrainState(model.params, model.params, optimiser, np.int32(0), np.int32(0)))

    def network(self, game: Game) -> Differentiable:
        return self._start.for_training(game)

    def restore(self, state: TrainState) -> None:
        self.state: TrainState = place(state, self._mesh, SHARED)

    def warm_up_gently(self) -> None:
        """For trained weights that meet a new optimiser or a new window."""
        steps = np.int32(max(int(self.state.steps), MATURE_STEPS))
        self.restore(self.state._replace(steps=steps, gentle_steps=np.int32(GENTLE_WARM_UP_STEPS)))

    def model(self) -> Model:
        """The averaged weights."""
        return replace(self._start, params=jax.device_get(self.state.average), calibration=None)

    def rate_at(self, progress: float) -> float:
        """The learning rate once this share of the time or of the steps has passed."""
        left = max(1 - progress, 0) / self.config.cool_down if self.config.cool_down else 1
        return self.config.learning_rate * max(min(left, 1), FINAL_RATE_SHARE)

    def losses(self, sample: Iterable[tuple[Game, Examples]]) -> dict[str, float]:
        """The averaged weights' mean losses. Nothing is learned."""
        found = [
            _losses(self.network(game), game, self.state.average, batch) for game, batch in sample
        ]
        return _means(found)

    @sized_by(SIZING_SETTINGS)
    def train(
        self,
        sample: Iterable[tuple[Game, Examples]],
        random: np.random.Generator,
        progress: float,
    ) -> dict[str, float]:
        """Gives the mean losses. On divergence nothing is changed.

        Each item of the sample makes one update, or several if it is that many batches long.
        """
        state, history = self.state, []
        weights, constants = self._terms(progress)
        for game, examples in sample:
            luck: Any = random.integers(2**31, size=len(examples.value))
            static = (self._mesh, self.network(game), game)
            if len(luck) > self.batch_size:
                state, losses = updates(
                    *static, self.batch_size, weights, state, examples, luck, constants
                )
            else:  # compiled apart, so that all board sizes share the update
                of_part = partial(gradients, *static, weights, state.params)
                gradient, losses = _on_threads(self._threads, of_part, examples, luck)
                state = update(state, gradient, constants)
            history.append(losses)
        means = _means(history)
        if not all(np.isfinite(array).all() for array in jax.tree.leaves((means, state.params))):
            raise DivergenceError(
                "training diverged: the loss is not finite. The last good weights are kept;"
                " lower learning_rate"
            )
        self.state = state
        return means

    def prepare(self, game: Game, examples: Examples) -> None:
        """Compiles what `train` needs for several batches like these, from games."""
        static = (self._mesh, self.network(game), game, self.batch_size)
        (weights, constants), luck = self._terms(0), np.zeros(len(examples.value), int)
        compile_ahead(updates, *static, weights, self.state, examples, luck, constants)

    def _terms(self, progress: float) -> tuple[LossWeights, Constants]:
        config = self.config
        rates = (self.rate_at(progress), config.adam_rate_factor)
        constants = Constants(*rates, config.weight_decay, config.weight_averaging)
        return config.loss_weights, constants


def _means(history: list[Losses]) -> dict[str, float]:
    rows = jax.device_get(history)
    names = rows[0] if rows else ()
    return {name: float(np.hstack([row[name] for row in rows]).mean()) for name in names}
