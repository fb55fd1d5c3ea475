"""What the search asks of an evaluator, and the evaluators that need no training."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, runtime_checkable

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ..errors import InputError
from ..games import Game, State, colour_sign
from ..games.tactics import Guesses
from ..support import batches


class Evaluation(NamedTuple):
    """Values lie in -1..1 and are for the side to move."""

    logits: Array  # [batch, num_actions]; the caller masks illegal moves
    value: Array  # [batch]
    action_values: Array | None = None  # [batch, num_actions]
    # [batch, num_actions] for RAVE: the sign of whoever made each move in a playout, or 0
    played: Array | None = None
    ownership: Array | None = None  # [batch, cells] who will own each in the end
    scores: Array | None = None  # [batch, len(Scores)], in a game of territory
    draw: Array | None = None  # [batch] its chance
    moves_left: Array | None = None  # [batch] in plies
    discount: Array | None = None  # [batch] what the search's `haste` has taken off the value

    def of_moves(self, moves: Array | None) -> "Evaluation":
        """With the logits and action values of these actions [batch, any] alone, or of all."""
        if moves is None:
            return self
        logits, q = jax.tree.map(
            lambda array: jnp.take_along_axis(array, moves, -1, "clip"),
            (self.logits, self.action_values),
        )
        return self._replace(logits=logits, action_values=q)


def check_finite(*figures: Any) -> None:
    """On the host, for arrays or pytrees that came from an evaluator."""
    if not all(np.isfinite(array).all() for array in jax.tree.leaves(figures)):
        raise InputError("the network gave a number that is not finite: its weights are unusable")


class Evaluator(Protocol):
    """A callable pytree. Its arrays are arguments of `jit`, so new weights compile nothing."""

    def __call__(self, game: Game, states: State, key: Array) -> Evaluation: ...


@runtime_checkable
class BoardByBoard(Protocol):
    """An evaluator with no chance in it, whose cost is that of the boards it is asked for."""

    def evaluate_only(
        self, game: Game, states: State, wanted: Array, moves: Array | None = None
    ) -> Evaluation:
        """It is `of_moves`. The other states get finite numbers that mean nothing."""
        ...

    def on_threads(self, count: int) -> AbstractContextManager[None]:
        """Calls made meanwhile share their boards among this many threads."""
        ...


@runtime_checkable
class Overlapping(Protocol):
    """A `BoardByBoard` evaluator whose other threads work on while the caller does other things."""

    def send(self, game: Game, states: State, wanted: Array) -> Any:
        """Gives arrays, to be collected exactly once. Zeros in their place stand for no boards."""
        ...

    def collect(
        self, game: Game, states: State, moves: Array | None, sent: Any, after: Any
    ) -> Evaluation:
        """It waits only `after` those others have been sent."""
        ...


def on_threads(evaluator: Evaluator, count: int) -> AbstractContextManager[None]:
    """Other evaluators leave their threads to XLA."""
    return evaluator.on_threads(count) if isinstance(evaluator, BoardByBoard) else nullcontext()


class Hints(NamedTuple):
    leaves_per_thread: int = 4  # on a CPU; fewer search better, but cost more each
    has_scores: bool = False
    has_draws: bool = False  # it gives their chance
    is_symmetric: bool = False  # so of a symmetric root's equal moves, only one need be searched
    # Where values reward speed or margin too: the mean result after even steps of them from 0 to 1
    calibration: Any = None
    overlooks_ladders: bool = False  # its inputs show at most the straight ones
    imitates: bool = False  # with one simulation its first choice is played, even a blunder
    heeds: tuple[str, ...] = ()  # the settings that are among its inputs
    left_to_xla: tuple[str, ...] = ()  # the kinds of its layers that the native code lacks

    def true_value(self, value: Any) -> Any:
        """On the host. This is what people and clients are shown."""
        if self.calibration is None:
            return value
        curve = np.asarray(self.calibration)
        return np.sign(value) * np.interp(np.abs(value), np.linspace(0, 1, len(curve)), curve)


@runtime_checkable
class Hinting(Protocol):
    def hints(self, game: Game) -> Hints: ...


def hints_of(evaluator: Evaluator, game: Game) -> Hints:
    return evaluator.hints(game) if isinstance(evaluator, Hinting) else Hints()


@runtime_checkable
class HostInputs(Protocol):
    """An evaluator whose inputs are made on the CPU, even when it is on an accelerator."""

    def inputs(self, game: Game, states: State) -> Any:
        """Free to call native code. It may not use the weights."""
        ...

    def from_inputs(self, game: Game, states: State, inputs: Any) -> Evaluation: ...


# (params, states) to logits [batch, num_actions], a value [batch] and perhaps action values.
Evaluate = Callable[[Any, State], tuple[Array, ...]]


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class FunctionEvaluator:
    """A user's function. What it returns is checked as it is traced."""

    params: Any
    evaluate: Evaluate = field(metadata={"static": True})

    def __call__(self, game: Game, states: State, key: Array) -> Evaluation:
        count, name = batches.length(states), getattr(self.evaluate, "__name__", "evaluate")
        found = self.evaluate(self.params, jax.vmap(game.exported)(states))
        if not isinstance(found, tuple | list) or len(found) not in (2, 3):
            what = f"{len(found)} things" if isinstance(found, tuple | list) else "one thing"
            raise InputError(f"{name} must return (logits, value), not {what}")
        shapes = [(count, game.num_actions), (count,), (count, game.num_actions)]
        for part, array, shape in zip(Evaluation._fields, found, shapes, strict=False):
            is_array = isinstance(array, jax.Array | np.ndarray)
            if (
                not is_array
                or array.shape != shape
                or not jnp.issubdtype(array.dtype, jnp.floating)
            ):
                what = f"{array.dtype}{list(array.shape)}" if is_array else type(array).__name__
                raise InputError(
                    f"{name} must return {part} as floats of shape {list(shape)} for {count} states"
                    f" of {game.name}, not {what}"
                )
        return Evaluation(*(jax.lax.stop_gradient(jnp.asarray(a, jnp.float32)) for a in found))


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class ConstantEvaluator:
    """Knows nothing and costs nothing: for measuring the search alone."""

    def __call__(self, game: Game, states: State, key: Array) -> Evaluation:
        count = batches.length(states)
        return Evaluation(jnp.zeros((count, game.num_actions)), jnp.zeros(count))


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class PlayoutEvaluator:
    """Values a position by the result of one game of random moves."""

    def __call__(self, game: Game, states: State, key: Array) -> Evaluation:
        keys = jax.random.split(key, (2, batches.length(states)))
        finals, played = jax.vmap(lambda state, key: random_playout(game, state, key))(
            states, keys[0]
        )
        sign = colour_sign(jax.vmap(game.to_play)(states))
        value = sign * jax.vmap(game.outcome)(finals).black_value
        owners = (
            sign[:, None] * jax.vmap(game.territory.ownership)(finals) if game.territory else None
        )
        return Evaluation(_no_preference(game, keys[1]), value, played=played, ownership=owners)


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class GuessEvaluator:
    """For games that have a `guess`."""

    def __call__(self, game: Game, states: State, key: Array) -> Evaluation:
        assert isinstance(game, Guesses)
        values = jax.vmap(game.guess)(states)
        logits = _no_preference(game, key[None])
        return Evaluation(jnp.broadcast_to(logits, (len(values), game.num_actions)), values)


def _no_preference(game: Game, keys: Array) -> Array:
    """Logits for each key. Equal ones would make the search try moves in board order."""
    return 0.01 * jax.vmap(lambda key: jax.random.uniform(key, (game.num_actions,)))(keys)


def random_action(legal: Array, uniform: Array) -> Array:
    """The legal action that a number in [0, 1) picks, each with equal chance."""
    counts = jnp.cumsum(legal)
    return jnp.argmax(counts > jnp.floor(uniform * counts[-1]))


def random_playout(game: Game, state: State, key: Array) -> tuple[State, Array]:
    """Where random play ends, and who played what."""
    uniforms = jax.random.uniform(key, (game.max_moves,))

    def unfinished(carry: tuple[State, Array, Array]) -> Array:
        return ~game.outcome(carry[0]).over & (carry[1] < game.max_moves)

    def play(carry: tuple[State, Array, Array]) -> tuple[State, Array, Array]:
        current, ply, played = carry
        action = random_action(game.sensible(current), uniforms[ply])
        is_first = (jnp.arange(game.num_actions) == action) & (played == 0)
        played = jnp.where(is_first, colour_sign(game.to_play(current)), played)
        return game.step(current, action), ply + 1, played

    start = (state, jnp.int32(0), jnp.zeros(game.num_actions))
    final, _, played = jax.lax.while_loop(unfinished, play, start)
    return final, played
