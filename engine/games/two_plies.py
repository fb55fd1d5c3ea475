"""`Game.tactics` by brute force: the moves that win at once, and those that lose within a reply.

`sign` is the mover's `colour_sign`.
"""

from typing import TYPE_CHECKING, Any

import jax
import jax.numpy as jnp
from jax import Array

from ..support.batches import true_places

if TYPE_CHECKING:
    from .core import State
    from .tactics import Tactical

WinsAndLosses = tuple[Array, Array]


def of_all_actions(game: "Tactical", state: "State", sign: Array) -> WinsAndLosses:
    actions, legal = jnp.arange(game.num_actions), game.legal(state)

    def value_after(before: "State", action: Array) -> Array:
        return sign * game.outcome(game.step(before, action)).black_value

    def judge(action: Array) -> WinsAndLosses:
        after = game.step(state, action)
        over, black_value = game.outcome(after)
        replies = jax.vmap(value_after, (None, 0))(after, actions)
        punished = jnp.any(game.legal(after) & (replies < 0))
        punished &= ~over & (game.to_play(after) != game.to_play(state))
        return sign * black_value > 0, (sign * black_value < 0) | punished

    wins, loses = jax.lax.map(judge, actions)
    return wins & legal, loses & legal


def of_listed_moves(game: "Tactical", state: "State", sign: Array) -> WinsAndLosses:
    """The same, trying only the legal moves, and of their replies those that `may_be_won`."""
    legal = game.legal(state)

    def for_each(moves: Array, visit: Any, start: Any) -> Any:
        listed = true_places(moves, game.most_legal_moves, 0)
        count = jnp.minimum(moves.sum(), game.most_legal_moves)
        return jax.lax.fori_loop(0, count, lambda at, found: visit(listed[at], found), start)

    def judge(action: Array, found: WinsAndLosses) -> WinsAndLosses:
        after = game.step(state, action)
        over, black_value = game.outcome(after)

        def punishes(reply: Array, is_lost: Array) -> Array:
            last = game.step(after, reply)

            def looked(*_: Array) -> Array:
                return sign * game.outcome(last).black_value < 0

            # A loop of one trip or none: a kernel has no other way to skip work.
            is_worth_it = (game.may_be_won(last) & ~is_lost).astype(jnp.int32)
            return jax.lax.fori_loop(0, is_worth_it, looked, is_lost)

        replies = game.legal(after) & ~over & (game.to_play(after) != game.to_play(state))
        loses = for_each(replies, punishes, sign * black_value < 0)
        return found[0].at[action].set(sign * black_value > 0), found[1].at[action].set(loses)

    return for_each(legal, judge, (jnp.zeros_like(legal), jnp.zeros_like(legal)))
