"""Which move a descent tries: PUCT, with MoHex's variations on it."""

from typing import NamedTuple, Self

import jax.numpy as jnp
from jax import Array

from ..settings import Settings
from .tree import Edges, Extras

RAVE_STARTING_SAMPLES = 8  # of an even result


class Rave(NamedTuple):
    weight_initial: float
    weight_final: float


class Selection(NamedTuple):
    """Traced constants, so changing one compiles nothing. What is None is not compiled in."""

    exploration: float
    first_play_reduction: float
    virtual_loss: float
    uct_exploration: float | None = None
    first_play_value: float | None = None  # fixed
    first_play_q: bool | None = None  # from the q head
    expand_threshold: int | None = None
    rave: Rave | None = None

    @classmethod
    def of(cls, settings: Settings) -> Self:
        urgency = settings.first_play_urgency
        rave = Rave(settings.rave_weight_initial, settings.rave_weight_final)
        return cls(
            settings.exploration,
            settings.first_play_reduction,
            settings.virtual_loss,
            uct_exploration=settings.uct_exploration or None,
            first_play_value=2 * urgency - 1 if urgency > 0 else None,
            first_play_q=urgency == 0 or None,
            expand_threshold=settings.expand_threshold or None,
            rave=rave if settings.use_rave else None,
        )

    @property
    def extras(self) -> Extras:
        """What the tree must store for this rule."""
        has_threshold = self.expand_threshold is not None
        return Extras(
            has_threshold or self.first_play_q is not None, has_threshold, self.rave is not None
        )


def selection_scores(edges: Edges, rule: Selection) -> Array:
    """[B, A], or -inf where a descent may not go.

    PUCT:  Q + c·p·√N(s) / (N(s,a) + 1)
    RAVE:  (1 - w)·(Q + c_uct·√(ln N(s) / N(s,a))) + w·R + c·p / √(N(s,a) + 1)
    """
    tried = edges.visits + edges.in_flight
    losses = rule.virtual_loss * edges.in_flight
    mean = (edges.value_sum - losses) / jnp.maximum(edges.visits + losses, 1)
    value = jnp.where(edges.visits > 0, mean, _first_play(edges, tried, rule))
    if rule.uct_exploration is not None:
        log_visits = jnp.log(jnp.maximum(edges.node_visits, 1))
        value += rule.uct_exploration * jnp.sqrt(log_visits / jnp.maximum(tried, 1))
    if rule.rave is None:
        bonus = edges.prior * jnp.sqrt(edges.node_visits) / (tried + 1)
    else:
        value = with_rave(edges, value, rule.rave)
        bonus = edges.prior / jnp.sqrt(tried + 1)
    # A proof outweighs any bonus, except that of a draw, which is 0.
    score = jnp.where(jnp.isnan(edges.proof), value, edges.proof) + rule.exploration * bonus
    return jnp.where(edges.allowed & ~edges.awaits_evaluation, score, -jnp.inf)


def with_rave(edges: Edges, value: Array, rave: Rave) -> Array:
    """Blends in how each move did whenever its player made it later in a simulation."""
    assert edges.rave is not None
    samples = edges.rave[..., 0] + RAVE_STARTING_SAMPLES
    worth = samples / (1 / rave.weight_initial + samples / rave.weight_final)
    share = worth / (worth + edges.visits)
    return (1 - share) * value + share * edges.rave[..., 1] / samples


def _first_play(edges: Edges, tried: Array, rule: Selection) -> Array | float:
    if rule.first_play_value is not None:
        return rule.first_play_value
    tried_prior = jnp.sum(jnp.where(tried > 0, edges.prior, 0), -1, keepdims=True)
    reduced = edges.node_value - rule.first_play_reduction * jnp.sqrt(tried_prior)
    if rule.first_play_q is None or edges.q is None:
        return reduced
    return jnp.where(jnp.isnan(edges.q), reduced, edges.q)
