"""A pgx environment as a Game.

A state is pgx's own, without the observation, which would be most of a tree. Black is pgx's
player 0, who begins every game that `start` does.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from ...errors import InputError
from ...support.own_games import PGX_PREFIX
from ..interface import BLACK, Game, Outcome, State, Tactics

OUT_OF_TURN = "pgx's players take turns"
PLIES_PLANNED = 100


@cache
def _made(name: str) -> tuple[Any, State]:
    """The environment and its first state."""
    with jax.ensure_compile_time_eval():  # pgx makes its tables as it is imported
        import pgx

        environment: Any = pgx.make(name.removeprefix(PGX_PREFIX))  # pyright: ignore[reportArgumentType]
        # The key decides only which player begins.
        starts = (environment._init(jax.random.key(seed)) for seed in range(64))
        first = next(state for state in starts if state.current_player == BLACK)
        return environment, jax.tree.map(
            lambda leaf: np.asarray(jnp.asarray(leaf)), first.replace(observation=None)
        )


@dataclass(frozen=True)
class PgxGame(Game):
    has_branches = True
    move_limit: ClassVar[int]  # by which pgx has ended every game
    # If not, trying every reply to every move would take longer than a search.
    has_quick_steps: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if self.size_text != self.default_size:
            raise InputError(
                f"unacceptable size {self.size_text}: {self.name} is {self.default_size}"
            )

    @property
    def environment(self) -> Any:
        return _made(self.name)[0]

    @property
    def max_moves(self) -> int:
        return self.move_limit

    def plies_to_plan_for(self, legal_moves: int) -> int:
        return min(self.move_limit // 2, max(legal_moves, PLIES_PLANNED))

    def imported(self, state: State) -> State:
        return state.replace(observation=None) if hasattr(state, "observation") else state

    def exported(self, state: State) -> State:
        return state.replace(observation=self.environment.observe(state))

    def start(self) -> State:
        return jax.tree.map(jnp.asarray, _made(self.name)[1])

    def step(self, state: State, action: ArrayLike) -> State:
        """Without the guards of pgx's `step`, against illegal moves and moves after the end."""
        before = jax.tree.map(jnp.asarray, self.imported(state))
        before = before.replace(_step_count=before._step_count + 1)
        return self.environment._step(before, jnp.asarray(action, jnp.int32), None)

    def legal(self, state: State) -> Array:
        return state.legal_action_mask & ~state.truncated

    def outcome(self, state: State) -> Outcome:
        return Outcome(state.terminated, state.rewards[BLACK])

    def to_play(self, state: State) -> Array:
        return state.current_player ^ state.truncated

    def with_turn(self, state: State, colour: ArrayLike) -> State:
        """Out of turn a player has no move. `truncated`, which pgx never sets, marks that."""
        return state.replace(truncated=state.current_player != colour)

    def explain_illegal(self, state: State, action: int) -> str:
        return OUT_OF_TURN if state.truncated else super().explain_illegal(state, action)

    def tactics(self, state: State) -> Tactics:
        if self.has_quick_steps:
            return super().tactics(state)
        return Tactics(*jnp.zeros((2, self.num_actions), bool))

    def planes(self, state: State) -> Array:
        """pgx's observation."""
        return self.environment.observe(jax.tree.map(jnp.asarray, state)).astype(jnp.float32)
