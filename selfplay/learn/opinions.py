"""What a teacher thinks of positions, for its best moves alone, and the targets that this gives."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ...engine.compiler.compiling import compiled
from ...engine.games import Game, State, colour_sign
from ...engine.search.evaluators import Evaluation
from ...engine.search.scores import Scores
from ...models.resnet.losses import Examples

LISTED_MOVES = 32  # a target for every action would take 19 kB a position in chess
UNLISTED = -1
LOSS_A_LOGIT, WIDEST_GAP = 0.1, 6
# A move that is not listed is taken to be this much worse than the worst that is, before tanh.
UNLISTED_LOSS = 0.25
SUREST = 0.999
WIDEST_SHIFT = 0.25  # of ownership, before tanh. A settled point stays settled


class Opinions(NamedTuple):
    """Values are for the side to move. The moves are listed best first."""

    actions: Any  # [positions, LISTED_MOVES], filled up with UNLISTED
    priors: Any  # [positions, LISTED_MOVES]; the other legal moves share what is left
    action_values: Any  # [positions, LISTED_MOVES]
    value: Any  # [positions]
    ownership: Any = None  # [positions, cells], in a game of territory; NaN if it is not known


class Labelled(NamedTuple):
    states: State
    opinions: Opinions


@compiled(static_argnums=0)
def opinions_of(game: Game, states: State, found: Evaluation) -> Opinions:
    """A network's."""
    logits = jnp.where(jax.vmap(game.legal)(states), found.logits, -jnp.inf)
    logits = jnp.pad(logits, ((0, 0), (0, LISTED_MOVES)), constant_values=-jnp.inf)
    best, actions = jax.lax.top_k(jax.nn.log_softmax(logits), LISTED_MOVES)
    if found.action_values is None:  # the less the teacher likes a move, the more it is to lose
        q = _lowered(
            found.value[:, None], LOSS_A_LOGIT * jnp.minimum(best[:, :1] - best, WIDEST_GAP)
        )
    else:
        q = jnp.take_along_axis(found.action_values, actions, 1, mode="clip")
    owners = found.ownership if game.encoding.ownership else None
    if (territory := game.territory) and owners is not None and found.scores is not None:
        komi = colour_sign(jax.vmap(game.to_play)(states)) * jax.vmap(territory.area_komi)(states)
        owners = _summing_to(owners, Scores(*found.scores.T).lead + komi)
    priors, q, owners = jax.tree.map(lambda x: x.astype(jnp.float16), (jnp.exp(best), q, owners))
    return Opinions(jnp.where(best > -jnp.inf, actions, UNLISTED), priors, q, found.value, owners)


def with_ownership(game: Game, opinions: Opinions) -> Opinions:
    """So that all teachers' opinions of one board can be mixed."""
    if not game.encoding.ownership or opinions.ownership is not None:
        return opinions
    shape = (len(opinions.value), game.width * game.height)
    return opinions._replace(ownership=np.full(shape, np.nan, np.float16))


@compiled(static_argnums=0)
def examples_from(game: Game, labelled: Labelled, phase: Any) -> Examples:
    """Unlisted moves would swamp the q loss, so about as many get a target as there are listed
    ones. They are evenly spaced, and `phase`, from 0 to 1, shifts them."""

    def example(state: State, opinion: Opinions) -> Examples:
        is_listed = opinion.actions != UNLISTED
        places = jnp.where(is_listed, opinion.actions, game.num_actions)
        priors = jnp.where(is_listed, opinion.priors, 0).astype(jnp.float32)
        q = opinion.action_values.astype(jnp.float32)
        others = game.legal(state).at[places].set(False, mode="drop")
        count = jnp.maximum(others.sum(), 1)
        policy = (
            (others * jnp.maximum(1 - priors.sum(), 0) / count).at[places].set(priors, mode="drop")
        )
        is_drawn = (jnp.arange(game.num_actions) * 0.618034 + phase) % 1 < is_listed.sum() / count
        worse = _lowered(q.min(where=is_listed, initial=1), UNLISTED_LOSS)
        q = jnp.where(others & is_drawn, worse, jnp.nan).at[places].set(q, mode="drop")
        return Examples(state, policy, opinion.value, q, opinion.ownership)

    return jax.vmap(example)(*labelled)


def _summing_to(owners: Array, totals: Array) -> Array:
    """Our networks' lead is the sum of their ownership. KataGo's have a better one of their own,
    so the open points are shifted until they add up to that, by Newton's method."""
    shift = jnp.zeros_like(totals)

    def shifted(shift: Array) -> Array:
        added = jnp.tanh(shift)[:, None]
        return (owners + added) / (1 + owners * added)

    for _ in range(3):
        moved = shifted(shift)
        shift += (totals - moved.sum(1)) / (jnp.sum(1 - moved**2, 1) + 1e-3)
        shift = shift.clip(-WIDEST_SHIFT, WIDEST_SHIFT)
    return shifted(shift)


def _lowered(value: Array, loss: Array | float) -> Array:
    return jnp.tanh(jnp.arctanh(value.clip(-SUREST, SUREST)) - loss)
