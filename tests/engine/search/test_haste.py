import jax.numpy as jnp
import numpy as np
import pytest

from plyzero.engine.games import make_game
from plyzero.engine.games.tactics import Progress
from plyzero.engine.position import Position
from plyzero.engine.records.chess.fen import position_from_fen
from plyzero.engine.search.allocation import new_tree
from plyzero.engine.search.evaluators import Evaluation
from plyzero.engine.search.haste import discounted
from plyzero.engine.search.searcher import Searcher
from plyzero.engine.search.tree import Extras
from plyzero.engine.settings import Settings
from plyzero.engine.support import batches
from plyzero.models.catalogue import load_evaluator

CHESS = make_game("chess")
SETTINGS = Settings(max_simulations=400, max_time=0, num_threads=1, seed=1)


def progress_at(fen):
    return CHESS.progress(position_from_fen(CHESS, fen).state)


@pytest.mark.parametrize(
    ("fen", "winner"),
    [
        ("8/6K1/8/1R6/8/4k3/8/8 w - - 0 1", 1),
        ("8/6K1/8/1R6/8/4k3/8/8 b - - 0 1", -1),
        ("8/6K1/8/8/3R4/4k3/8/8 b - - 0 1", 0),  # it takes the rook
        ("8/6K1/8/1BB5/8/7k/8/8 w - - 0 1", 1),
        ("8/6K1/8/1B1B4/8/7k/8/8 w - - 0 1", 0),  # of one shade
        ("8/6K1/8/1NN5/8/7k/8/8 w - - 0 1", 0),
        ("8/6K1/8/1R6/8/4k3/4p3/8 w - - 0 1", 0),
    ],
)
def test_only_the_basic_mates_are_known_wins(fen, winner):
    assert progress_at(fen).winner == winner


def test_progress_is_a_cornered_king_and_fades_with_the_count_of_moves():
    open_board = progress_at("8/6K1/8/1R6/8/4k3/8/8 w - - 0 1").of_mover
    cornered = progress_at("8/8/8/1R6/8/6K1/8/7k w - - 0 1").of_mover
    assert open_board < progress_at("8/8/8/1R6/8/6K1/8/7k w - - 20 1").of_mover < cornered <= 1
    assert progress_at("8/8/8/1R6/8/6K1/8/7k b - - 0 1").of_opponent == pytest.approx(cornered)


@pytest.mark.parametrize("root_value", [0.5, 0.9, -0.9])
def test_a_win_with_more_moves_left_counts_for_less_once_the_root_is_decided(root_value):
    game = make_game("tictactoe")
    tree = new_tree(game, batches.repeat(Position.start(game).state, 1), 1, Extras(discounts=True))
    tree = tree._replace(visits=tree.visits + 1, value_sum=tree.value_sum + root_value)
    evaluation = Evaluation(jnp.zeros((2, 9)), jnp.full(2, 0.9), moves_left=jnp.array([10.0, 60]))
    found = discounted(tree, evaluation, Progress(*jnp.zeros((3, 2))))
    np.testing.assert_allclose(found.value + found.discount, 0.9, rtol=1e-6)
    assert np.sign(found.value[0] - found.value[1]) == (abs(root_value) > 0.8)


def test_a_rook_mates_and_is_reported_as_winning_all_the_way():
    position = position_from_fen(CHESS, "8/6K1/8/1R6/8/4k3/8/8 w - - 20 11")
    searcher, evaluator = Searcher(), load_evaluator(None, CHESS)
    while not position.is_over:
        report = searcher.search(position, evaluator, SETTINGS)
        assert report.value > 0.9 if position.to_play == 0 else report.value < -0.8
        position = position.play(report.best.action)
    assert position.black_value == 1
