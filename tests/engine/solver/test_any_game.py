"""The solver with nothing but the rules, against minimax."""

from dataclasses import dataclass

import numpy as np
import pytest
from support.toy_games import Noughts, NoughtsWithBonus, minimax

from plyzero.engine.games import colour_sign, make_game
from plyzero.engine.position import Position
from plyzero.engine.search.evaluators import ConstantEvaluator
from plyzero.engine.solver.rules_alone import RulesAlone
from plyzero.engine.solver.settings import SolverSettings
from plyzero.engine.solver.solver import Solver


def solver_with(**changes):
    return Solver(RulesAlone(), ConstantEvaluator(), SolverSettings(use_nn=False, **changes))


def quiet_position(game, moves, random):
    """After random moves that do not end the game."""
    position = Position.start(game)
    while len(position.moves) < moves:
        options = (position.play(action) for action in random.permutation(position.legal_actions))
        position = next((after for after in options if not after.is_over), Position.start(game))
    return position


@pytest.mark.parametrize(
    ("game", "moves"),
    [(make_game("tictactoe"), 3), (make_game("connect4"), 33), (NoughtsWithBonus(3, 3), 4)],
    ids=lambda value: getattr(value, "name", ""),
)
def test_results_and_moves_agree_with_minimax(game, moves):
    random, values = np.random.default_rng(0), set()
    solvers = solver_with(), solver_with(tt_size=16, widening_factor=0, epsilon=0)
    for _ in range(25):
        position = quiet_position(game, moves, random)
        sign = colour_sign(position.to_play)
        after = {move: sign * minimax(position.play(move)) for move in position.legal_actions}
        values.add(value := max(after.values()))
        for solver in solvers:
            proof = solver.solve(position, lambda _: True)
            assert proof.value == value and (value < 0 or after[proof.move] == value)
            winning, _ = solver.winning_moves(position, lambda _: True)
            assert winning == [move for move in after if after[move] > 0]
    assert len(values) > 1


def test_tic_tac_toe_is_a_draw():
    assert solver_with().solve(Position.start(make_game("tictactoe")), lambda _: True).value == 0


def test_the_same_board_with_another_history_is_another_position():
    start = Position.start(Noughts(3, 3))
    assert RulesAlone().enter(start).key != RulesAlone().enter(start.play(9).play(9)).key


def test_a_game_that_can_go_round_for_ever_is_left_open():
    @dataclass(frozen=True)
    class Endless(Noughts):
        def step(self, state, action):
            return state._replace(to_play=1 - state.to_play)

    assert solver_with().solve(Position.start(Endless(3, 3)), lambda _: True).value is None
