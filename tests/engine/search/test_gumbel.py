import jax
import jax.numpy as jnp
import numpy as np

from plyzero.engine.search.gumbel import Gumbel, chosen_action, halving_schedule, improved_logits
from plyzero.engine.search.tree import EXCLUDED, UNPROVEN, WIN_SCORE, Edges


def edges_with(proof=(UNPROVEN,) * 4):
    """The node's own evaluation was 0.2; two moves have means of 0.5 and -0.1."""
    rows = ([0.4, 0.1, 0.5, EXCLUDED], [2, 1, 0, 0], [1, -0.1, 0, 0], [0] * 4, proof, [False] * 4)
    return Edges(*(jnp.array([row]) for row in (*rows, [4], [1.1 / 4])))


DRAW = Gumbel(jnp.zeros((1, 4)), jnp.zeros((1, 4), int), jnp.zeros(0), value_scale=0.02)


def test_the_schedule_halves_the_candidates():
    table = halving_schedule(16, 4)
    assert table[4].tolist() == [0] * 4 + [1] * 4 + [2, 2, 3, 3, 4, 4, 5, 5]
    assert table[1].tolist() == list(range(16))


def test_unvisited_moves_take_the_mixed_value():
    mixed = (0.2 + 3 * (0.4 * 0.5 + 0.1 * -0.1) / 0.5) / 4
    weights = np.array([0.4, 0.1, 0.5]) * np.exp(52 * 0.02 * np.array([0.5, -0.1, mixed]))
    target = jax.nn.softmax(improved_logits(edges_with(), DRAW))[0]
    np.testing.assert_allclose(target, [*weights / weights.sum(), 0], atol=1e-5)


def test_proofs_overrule_the_halving():
    assert chosen_action(edges_with(), DRAW) == 0
    assert chosen_action(edges_with([UNPROVEN, WIN_SCORE - 4, UNPROVEN, UNPROVEN]), DRAW) == 1
    assert chosen_action(edges_with([5 - WIN_SCORE, 3 - WIN_SCORE, UNPROVEN, UNPROVEN]), DRAW) == 2
