import jax
import jax.numpy as jnp
import numpy as np
import pytest

from plyzero.engine.search.gumbel import (
    Gumbel,
    chosen_action,
    halving_schedule,
    improved_logits,
    policy_target,
)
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


def targets_after_sampling(prior, values, candidates, draws=4000):
    noise = np.random.default_rng(0).gumbel(size=(draws, len(prior)))
    scores = noise + np.log(prior)
    visits = (scores >= np.sort(scores)[:, -candidates, None]).astype(int)
    value_sum, zeros = visits * values, np.zeros_like(visits)
    columns = (prior + zeros, visits, value_sum, zeros, zeros + UNPROVEN, zeros > 0)
    node = (np.full((draws, 1), candidates + 1), value_sum.sum(1, keepdims=True) / (candidates + 1))
    edges = Edges(*map(jnp.asarray, (*columns, *node)))
    return np.asarray(policy_target(edges, Gumbel(noise, zeros, jnp.zeros(0), 1 / 51)))


@pytest.mark.parametrize("candidates", [8, 200])
def test_a_good_move_gains_as_much_whether_few_are_tried_or_all(candidates):
    prior, values = np.full(200, 1 / 200), np.where(np.arange(200) < 10, 1.0, 0.0)
    wanted = np.exp(values) / np.exp(values).sum()  # the ten have 12.5%, against a prior of 5%
    found = targets_after_sampling(prior, values, candidates).mean(0)
    assert found[:10].sum() == pytest.approx(wanted[:10].sum(), abs=0.025)


def test_bad_moves_lose_their_share_though_few_of_them_are_tried():
    is_good = np.arange(200) < 2
    prior, values = np.where(is_good, 0.25, 0.5 / 198), np.where(is_good, 1.0, -1.0)
    found = targets_after_sampling(prior, values, 8).mean(0)
    assert found[~is_good].sum() == pytest.approx(1 / (1 + np.exp(2)), abs=0.03)


@pytest.mark.parametrize("proof", [UNPROVEN, WIN_SCORE - 4, 3 - WIN_SCORE])
def test_extreme_settings_still_give_a_distribution(proof):
    draw = DRAW._replace(value_scale=100.0, prior_temperature=0.1)
    target = policy_target(edges_with([proof, UNPROVEN, UNPROVEN, UNPROVEN]), draw)[0]
    np.testing.assert_allclose(target, np.eye(4)[int(proof < 0)], atol=1e-6)


@pytest.mark.parametrize(
    ("second", "expected"), [(UNPROVEN, [1, 0, 0, 0]), (WIN_SCORE - 2, [0.8, 0.2, 0, 0])]
)
def test_a_proven_win_leaves_no_share_to_other_moves(second, expected):
    target = policy_target(edges_with([WIN_SCORE - 6, second, UNPROVEN, UNPROVEN]), DRAW)
    np.testing.assert_allclose(target[0], expected, atol=1e-6)


def test_equal_values_leave_the_prior_as_it_is():
    prior = np.random.default_rng(1).dirichlet(np.ones(50))
    targets = targets_after_sampling(prior, np.zeros(50), 8, draws=20)
    np.testing.assert_allclose(targets, np.tile(prior, (20, 1)), atol=1e-6)


def test_proofs_overrule_the_halving():
    assert chosen_action(edges_with(), DRAW) == 0
    assert chosen_action(edges_with([UNPROVEN, WIN_SCORE - 4, UNPROVEN, UNPROVEN]), DRAW) == 1
    assert chosen_action(edges_with([5 - WIN_SCORE, 3 - WIN_SCORE, UNPROVEN, UNPROVEN]), DRAW) == 2
