"""Which move a descent tries: PUCT, with MoHex's variations on it."""

from typing import NamedTuple, Self

import jax
import jax.numpy as jnp
from jax import Array

from ..settings import Settings
from ..support.devices import on_cpu
from . import edge_stats
from .tree import NO_NODE, Edges, Extras, Place, Tree, edges_of

RAVE_STARTING_SAMPLES = 8  # of an even result
MINUS_INFINITY_KEY = -0x7F800001  # in `best_of`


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
    forcing_nodes: int = 0  # for `forced_win` at a leaf
    threat_nodes: int = 0  # for `read_threats`, with those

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
            forcing_nodes=settings.vcf_nodes * (settings.max_simulations > 1),
            threat_nodes=settings.vct_nodes,
        )

    @property
    def extras(self) -> Extras:
        """What the tree must store for this rule."""
        options = (self.first_play_q, self.expand_threshold, self.rave)
        return Extras(*(option is not None for option in options))

    @property
    def goes_by_edge_stats(self) -> bool:
        """Plain PUCT needs to know of a move only its word in `edge_stats`."""
        return self.uct_exploration is None and self.expand_threshold is None and self.rave is None


def selection_scores(edges: Edges, rule: Selection) -> Array:
    """[B, M], or -inf where a descent may not go.

    PUCT:  Q + c·p·√N(s) / (N(s,a) + 1)
    RAVE:  (1 - w)·(Q + c_uct·√(ln N(s) / N(s,a))) + w·R + c·p / √(N(s,a) + 1)
    """
    tried = edges.visits + edges.in_flight
    tried_prior = jnp.sum(jnp.where(tried > 0, edges.prior, 0), -1, keepdims=True)
    untried = _first_play(rule, edges.node_value, tried_prior)
    if rule.first_play_q is not None and edges.q is not None:
        untried = jnp.where(jnp.isnan(edges.q), untried, edges.q)
    mean = _mean(rule, edges.value_sum, edges.visits, edges.in_flight)
    value = jnp.where(edges.visits > 0, mean, untried)
    if rule.uct_exploration is not None:
        log_visits = jnp.log(jnp.maximum(edges.node_visits, 1))
        value += rule.uct_exploration * jnp.sqrt(log_visits / jnp.maximum(tried, 1))
    if rule.rave is None:
        bonus = jnp.sqrt(edges.node_visits) * _weight(edges.prior, tried)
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


def best_slot(tree: Tree, rule: Selection, place: Place) -> tuple[Array, Array]:
    """The highest of a node's `selection_scores`, and whether a descent may go there."""
    if not rule.goes_by_edge_stats:
        return best_of(selection_scores(edges_of(tree, place[1], place[0]), rule))
    words, visits = tree.edge_stats[place], tree.visits[place]
    node_value = tree.sign[place] * tree.value_sum[place] / jnp.maximum(visits, 1)
    untried = jnp.asarray(_first_play(rule, node_value, tree.tried_prior[place]))
    urge = rule.exploration * jnp.sqrt(visits)
    scores = edge_stats.value_of(words, untried[..., None]) + urge[
        ..., None
    ] * edge_stats.weight_of(words)
    return best_of(jnp.where(edge_stats.is_open(words), scores, -jnp.inf))


def with_fresh_edge(tree: Tree, rule: Selection, place: Place) -> Tree:
    """Renews the word of the move into a node, after the node's statistics have changed."""
    above = (place[0], tree.parent[place])
    sign, visits, in_flight = tree.sign[above], tree.visits[place], tree.in_flight[place]
    proof = sign * tree.proof[place]
    mean = _mean(rule, sign * tree.value_sum[place], visits, in_flight)
    word = edge_stats.packed(
        jnp.where(jnp.isnan(proof), mean, proof),
        _weight(tree.prior[place], visits + in_flight),
        is_open=~(proof < 0),
    )
    edge = (*tree.only(above[1] != NO_NODE, above), tree.slot_into(place))
    return tree._replace(edge_stats=tree.edge_stats.at[edge].set(word, mode="drop"))


def best_of(scores: Array) -> tuple[Array, Array]:
    """`argmax` over the last axis, and whether that score is above -inf.

    Integers in the same order as the floats let a CPU compare a register at a time.
    """
    bits = jax.lax.bitcast_convert_type(scores, jnp.int32)
    keys = bits ^ (bits >> 31 & 2**31 - 1)
    if not on_cpu():  # one pass over the scores, which may be those of a whole tree

        def better(one: tuple[Array, Array], other: tuple[Array, Array]) -> tuple[Array, Array]:
            leads = (one[0] > other[0]) | ((one[0] == other[0]) & (one[1] < other[1]))
            return jnp.maximum(one[0], other[0]), jnp.where(leads, one[1], other[1])

        axis, worst = keys.ndim - 1, (jnp.int32(-(2**31)), jnp.int32(keys.shape[-1]))
        places = jax.lax.broadcasted_iota(jnp.int32, keys.shape, axis)
        top, first = jax.lax.reduce((keys, places), worst, better, [axis])
        return first, top > MINUS_INFINITY_KEY
    top, count = keys.max(-1, keepdims=True), scores.shape[-1]
    first = jnp.where(keys == top, jnp.arange(count), count).min(-1)
    return first, top[..., 0] > MINUS_INFINITY_KEY


def _mean(rule: Selection, value_sum: Array, visits: Array, in_flight: Array) -> Array:
    losses = rule.virtual_loss * in_flight
    return (value_sum - losses) / jnp.maximum(visits + losses, 1)


def _weight(prior: Array, tried: Array) -> Array:
    return prior / (tried + 1)


def _first_play(rule: Selection, node_value: Array, tried_prior: Array) -> Array | float:
    """What an untried move is taken to be worth, if the q head does not say."""
    if rule.first_play_value is not None:
        return rule.first_play_value
    return node_value - rule.first_play_reduction * jnp.sqrt(tried_prior)
