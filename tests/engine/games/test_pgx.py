"""pgx's games, against pgx's own interface and against our rules of the same games."""

import jax
import numpy as np
import pgx
import pytest
from support import jitted

from plyzero.engine.compiler.compiling import in_one_kernel, suits_a_kernel
from plyzero.engine.errors import IllegalMoveError, InputError
from plyzero.engine.games import WHITE, make_game
from plyzero.engine.games.conformance import check_game
from plyzero.engine.games.pgx import PGX_GAMES
from plyzero.engine.position import Position


def names_of(position):
    return sorted(position.format(action).lower() for action in position.legal_actions)


def test_each_of_pgxs_games_is_played_or_refused_with_the_reason():
    for name in (f"pgx:{each}" for each in (*pgx.available_envs(), "bridge_bidding")):
        if name not in PGX_GAMES:
            with pytest.raises(InputError, match=f"{name} has (one player|dice|.*hidden)"):
                make_game(name)
    assert {name[4:] for name in PGX_GAMES} < set(pgx.available_envs())
    with pytest.raises(InputError, match=r"unknown game 'pgx:otello'.*pgx:othello"):
        make_game("pgx:otello")
    with pytest.raises(InputError, match="pgx:othello is 8x8"):
        make_game("pgx:othello", 6)


@pytest.mark.parametrize("name", ["pgx:othello", "pgx:connect_four", "pgx:hex"])
def test_conformance(name):
    check_game(make_game(name), games=2)


@pytest.mark.parametrize("name", ["pgx:othello", "pgx:go_9x9"])
def test_a_game_in_a_kernel_is_the_one_that_pgxs_step_plays(name):
    game, random = make_game(name), np.random.default_rng(0)
    ours, theirs, their_step = (
        game.start(),
        game.exported(game.start()),
        jax.jit(game.environment.step),
    )
    step = jax.jit(lambda state, action: in_one_kernel(game.step, state, action))
    turned = jax.jit(lambda state, action: game.step(game.transform(state, 5), action))
    order = game.symmetries()[5]
    while not theirs.terminated:
        action = random.choice(np.flatnonzero(theirs.legal_action_mask))
        mirrored = turned(ours, np.argsort(order)[action])
        ours, theirs = step(ours, action), their_step(theirs, action)
        assert all(jax.tree.leaves(jax.tree.map(np.array_equal, ours._x, theirs._x)))
        assert (ours.terminated, ours.rewards[0]) == (theirs.terminated, theirs.rewards[0])
        assert (mirrored.legal_action_mask == np.asarray(ours.legal_action_mask)[order]).all()
    assert ours.rewards[0]


@pytest.mark.parametrize("name", PGX_GAMES)
def test_the_rules_need_nothing_of_xla_and_the_inputs_are_as_declared(name):
    start = (game := make_game(name)).start()
    assert suits_a_kernel(game.step, start, 0)
    planes = jax.eval_shape(game.observe, start).planes
    assert planes.shape == (game.height, game.width, game.encoding.input_planes)
    assert start.legal_action_mask.shape == (game.num_actions,)


@pytest.mark.parametrize("name", ["chess", "gardner-chess", "shogi", "animal-shogi"])
def test_moves_of_pieces_have_the_names_that_our_rules_give_them(name):
    game, random = make_game(f"pgx:{name.replace('-', '_')}"), np.random.default_rng(1)
    theirs, ours = Position.start(game), Position.start(make_game(name))
    for _ in range(60):
        # In pgx's animal shogi a lion may not step into check.
        due = names_of(ours) if name != "animal-shogi" else {*names_of(ours)} & {*names_of(theirs)}
        assert names_of(theirs) == sorted(due)
        text = random.choice(names_of(theirs))
        theirs, ours = theirs.play_text(text), ours.play_text(text)
        if theirs.is_over or ours.is_over:
            break
    assert {*game.draw(theirs.state).split("\n")} == {*ours.game.draw(ours.state).split("\n")}
    assert theirs.ply > 8


@pytest.mark.parametrize(
    ("name", "move", "cell"),
    [
        ("chess", "g1f3", (7, 6)),
        ("gardner_chess", "d2d3", (3, 3)),
        ("shogi", "7g7f", (5, 2)),
        ("animal_shogi", "1d1c", (3, 2)),
    ],
)
def test_a_moves_output_lies_on_its_square_of_the_observation(name, move, cell):
    game = make_game(f"pgx:{name}")
    planes = np.zeros((game.height, game.width, game.encoding.policy_planes), np.float32)
    planes[cell] = 1
    outputs = jitted(game.per_action)(start := game.start(), planes, np.zeros(0))
    assert outputs[game.parse_move(start, move)] == 1


def test_nobody_moves_out_of_turn():
    start = Position.start(make_game("pgx:othello"))
    assert names_of(start) == ["c4", "d3", "e6", "f5"]
    with pytest.raises(IllegalMoveError, match="take turns"):
        start.with_turn(WHITE).play_text("d3")
    assert names_of(start.with_turn(WHITE).with_turn(0)) == names_of(start)
