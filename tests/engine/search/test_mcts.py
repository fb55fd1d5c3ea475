"""The public search, as a program of a user's calls it."""

import runpy
from functools import cache, partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from support import ROOT, run_python

from plyzero.engine.errors import InputError
from plyzero.engine.games import colour_sign, make_game
from plyzero.engine.position import Position
from plyzero.engine.search.mcts import GumbelRoot, PuctRoot, advance, new_trees, restart, search
from plyzero.engine.support import batches

GAME, KEY, SIMULATIONS = make_game("tictactoe"), jax.random.key(0), 24
WEIGHTS = np.random.default_rng(0).integers(-8, 8, (9, 10)).astype(np.float32) / 64


def states_after(*lines):
    def after(line):
        position = Position.start(GAME)
        for move in line.split():
            position = position.play_text(move)
        return position.state

    return batches.stack([*map(after, lines)])


@cache
def states():
    """The start, a win in one, a move that is forced, and a game that is lost."""
    return states_after("", "a1 a2 b1 b2", "a1 b2 b1", "a1 a2 b1 b2 c1")


def network(weights, states):
    outputs = states.board.astype(jnp.float32) @ weights
    return outputs[:, :9], outputs[:, 9]


def by_hand(weights, states):
    """The same with no matrix product, so that it joins the tree's kernel."""
    outputs = (states.board[:, :, None] * weights).sum(1)
    return outputs[:, :9], outputs[:, 9]


def searched(roots=None, key=KEY, evaluate=network, weights=WEIGHTS, **options):
    roots = states() if roots is None else roots
    return search(GAME, evaluate, weights, key, roots, SIMULATIONS, **options)


def check_sound(found):
    found = jax.device_get(found._replace(trees=None))
    assert found.action[1:3].tolist() == [Position.start(GAME).play_text("c1").last_action] * 2
    assert found.visits[0].sum() == SIMULATIONS - 1
    np.testing.assert_allclose(found.policy.sum(1), [1, 1, 1, 0], atol=1e-5)
    assert not found.policy[states().board != 0].any()
    assert found.value[[1, 3]].tolist() == [1, -1] and found.action_values[1, found.action[1]] == 1
    assert (np.isnan(found.action_values) == (found.visits == 0)).all()
    np.testing.assert_allclose(found.raw_value[0], 0, atol=1e-5)


def test_a_function_in_the_kernel_searches_as_one_in_xla_does():
    check_sound(found := searched())
    other = searched(evaluate=by_hand)
    assert (found.visits == other.visits).all() and (found.action == other.action).all()
    np.testing.assert_allclose(found.policy, other.policy, atol=1e-4)


@pytest.mark.parametrize("root", [GumbelRoot(4), PuctRoot()])
def test_several_leaves_make_just_the_simulations_asked_for(root):
    found = searched(root=root, leaves=5)
    check_sound(found)
    assert not found.trees.in_flight[:, 1:].any()
    if isinstance(root, GumbelRoot):
        assert np.count_nonzero(found.visits[0]) == 4


def test_trees_do_not_depend_on_their_neighbours_and_only_those_that_explore_on_their_keys():
    keys = jax.random.split(KEY, 4)
    found, turned = searched(key=keys), searched(batches.take(states(), np.s_[::-1]), keys[::-1])
    assert (found.visits == turned.visits[::-1]).all()
    starts, explores = states_after(*[""] * 4), np.array([False, False, True, True])
    visits = searched(starts, explores=explores).visits.tolist()
    assert visits[0] == visits[1] and visits[2] != visits[3]
    assert not searched(active=explores).visits[:2].any()


def test_a_value_that_is_not_finite_shows():
    assert np.isnan(searched(weights=WEIGHTS * np.nan).value[0])


def test_vmap_over_weights_and_keys_gives_what_single_calls_do():
    weights, keys = np.stack([WEIGHTS, -WEIGHTS]), jax.random.split(KEY)
    both = jax.jit(jax.vmap(lambda w, key: searched(key=key, weights=w).visits))(weights, keys)
    for row in range(2):
        assert (both[row] == searched(key=keys[row], weights=weights[row]).visits).all()


def test_no_gradient_passes_through_a_search():
    def loss(weights):
        return searched(evaluate=by_hand, weights=weights).value.sum()

    assert jax.eval_shape(jax.grad(loss), WEIGHTS).shape == WEIGHTS.shape


def test_a_kept_tree_has_the_visits_below_its_move_unless_it_restarts():
    starts = states_after(*[""] * 4)
    first = searched(new_trees(GAME, starts, 3 * SIMULATIONS))
    trees = jax.jit(partial(advance, GAME))(first.trees, first.action)
    trees = jax.jit(partial(restart, GAME))(trees, np.arange(4) == 0, starts)
    assert np.count_nonzero(trees.root_states.board, 1).tolist() == [0, 1, 1, 1]
    kept = np.asarray(first.visits)[np.arange(4), first.action] * (np.arange(4) > 0)
    assert kept[1:].min() > 1
    assert (searched(trees).visits.sum(1) == kept + SIMULATIONS - 1).all()


SHARDED = """
import jax, jax.numpy as jnp
jax.config.update("jax_num_cpu_devices", 2)
from plyzero.engine.games import make_game
from plyzero.engine.search.mcts import search
game, keys = make_game("tictactoe"), jax.random.split(jax.random.key(0), 4)
states = jax.jit(jax.vmap(lambda action: game.step(game.start(), action)))(jnp.arange(4))
def visits(keys, states):
    evaluate = lambda _, at: (at.board * 0.0, at.board[:, 0] / 2)
    return search(game, evaluate, None, keys, states, 12).visits
alone, split = jax.jit(visits)(keys, states).tolist(), jax.P("x")
for kind in (jax.sharding.AxisType.Explicit, jax.sharding.AxisType.Auto):
    mesh = jax.make_mesh((2,), ("x",), (kind,))
    given = jax.device_put((keys, states), jax.NamedSharding(mesh, split))
    print(jax.jit(visits)(*given).tolist() == alone)
found = jax.jit(jax.shard_map(visits, mesh=mesh, in_specs=split, out_specs=split))(*given)
print(found.tolist() == alone, len(found.sharding.device_set))
"""


def test_each_kind_of_sharding_gives_what_one_device_does():
    ended = run_python(SHARDED)
    assert ended.stdout.split() == ["True", "True", "True", "2"], ended.stderr


def giving(*results):
    def faulty(weights, states):
        return results

    return {"evaluate": faulty}


LOGITS, VALUES = np.zeros((4, 9), np.float32), np.zeros(4, np.float32)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (giving(LOGITS, VALUES[:, None]), r"faulty must return value .* \[4\] .* float32\[4, 1\]"),
        (giving(LOGITS[:, :8], VALUES), r"logits as floats of shape \[4, 9\].*float32\[4, 8\]"),
        (giving(LOGITS, VALUES.astype("i4")), r"value as floats .* not int32\[4\]"),
        (giving(LOGITS, 0.0), "value .* not float"),
        (giving(LOGITS, VALUES, VALUES), "action_values"),
        (giving(LOGITS), r"must return \(logits, value\)"),
        ({"evaluate": None}, "evaluate must be a function"),
        ({"key": 0}, "key must come from jax.random.key"),
        ({"key": np.zeros((3, 2), np.uint32)}, "one key or 4"),
        ({"root": "puct"}, r"GumbelRoot\(\) or PuctRoot\(\)"),
        ({"root": GumbelRoot(0)}, "candidates must be"),
        ({"leaves": 0}, "leaves must be"),
        ({"explores": np.ones(3, bool)}, r"explores must be a bool or bool\[4\]"),
        ({"roots": np.zeros((4, 9))}, "is not a state of tictactoe"),
    ],
)
def test_a_wrong_argument_is_named(options, message):
    with pytest.raises(InputError, match=message):
        searched(**options)


def test_states_need_a_batch_and_trees_room():
    with pytest.raises(InputError, match=r"states.board .* int8\[batch, 9\], not int8\[9\]"):
        searched(GAME.start())
    with pytest.raises(InputError, match="24 simulations need trees of a greater capacity"):
        jax.eval_shape(lambda: searched(new_trees(GAME, states(), SIMULATIONS)))


def test_the_manuals_alphazero_learns_not_to_lose_at_tic_tac_toe():
    source = (path := ROOT / "examples" / "alphazero.py").read_text()
    assert len(source.splitlines()) < 100 and source in (ROOT / "docs" / "python.md").read_text()
    evaluate, params = runpy.run_path(str(path))["learn"]()
    game = make_game("pgx:tic_tac_toe")

    @jax.jit
    def results(params):
        """Of the bare policy against random moves, with each colour in turn."""
        colours = jnp.arange(512) % 2

        def move(states, key):
            logits = evaluate(params, states)[0]
            luck = jax.random.uniform(key, logits.shape)
            scores = jnp.where((states.current_player == colours)[:, None], logits, luck)
            actions = jnp.where(states.legal_action_mask, scores, -jnp.inf).argmax(1)
            after = jax.vmap(game.step)(states, actions)
            return batches.select(jax.vmap(game.outcome)(states).over, states, after), None

        ends, _ = jax.lax.scan(move, batches.repeat(game.start(), 512), jax.random.split(KEY, 9))
        return colour_sign(colours) * ends.rewards[:, 0]

    found = np.asarray(results(params))
    assert np.mean(found > 0) > 0.7 and np.mean(found < 0) < 0.05
