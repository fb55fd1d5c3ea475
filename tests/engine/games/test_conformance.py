from dataclasses import dataclass

import jax.numpy as jnp
import pytest
from support.toy_games import Noughts, NoughtsWithBonus

from plyzero.engine.games import GAMES, ConnectFour, Encoding, Hex, TicTacToe, make_game
from plyzero.engine.games.conformance import ConformanceError, check_game

ODD_BOARDS = [Hex(1, 1), Hex(5, 2), ConnectFour(5, 1)]
# A small board has more edges, captures and full lines for its cost.
SIZES = {"gomoku-exact": "7x6", "go": "5", "renju": "8x7", "caro": "8", "caro-exact": "7x6"}


@pytest.mark.parametrize(
    "game",
    [
        *(make_game(name, SIZES.get(name)) for name in GAMES),
        *ODD_BOARDS,
        Noughts(3, 3),
        NoughtsWithBonus(3, 3),
    ],
    ids=repr,
)
def test_game_conforms(game):
    check_game(game, games=4)


def test_a_wrong_symmetry_is_named():
    @dataclass(frozen=True)
    class ForgetsItsEdges(Hex):
        def transform(self, state, symmetry):
            turned = super().transform(state, symmetry)
            return turned._replace(labels=(abs(turned.labels) > 0) * turned.labels.clip(-1, 1))

    with pytest.raises(ConformanceError, match="symmetry"):
        check_game(ForgetsItsEdges(3, 3), games=4)


class Branches(Noughts):
    def next_turn(self, state, action):
        return 0 if state.to_play else 1


class Widens(Noughts):
    def next_turn(self, state, action):
        return jnp.int32(1) - state.to_play


class GetsStuck(Noughts):
    def legal(self, state):
        return super().legal(state) & (state.moves < 2)


class MiscountsPlanes(Noughts):
    encoding = Encoding(input_planes=5, scalar_inputs=1, extra_actions=1)


class Misreads(Noughts):
    def parse_move(self, state, text):
        return 0


class SeesNoThreats(TicTacToe):
    def tactics(self, state):
        return super().tactics(state)._replace(loses=jnp.zeros(9, bool))


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        (Branches, r"next_turn \(.*test_conformance.py, line \d+\) raised Tracer.*jnp.where"),
        (Widens, r"to_play was int8\[\], now int32\[\]"),
        (GetsStuck, r"needs a legal move.*\(after \w+ \w+\)"),
        (MiscountsPlanes, r"\[rows, columns, 5\].*not \[3, 3, 2\]"),
        (Misreads, r"writes action 1 as '1', but parse_move reads 0 \(at the start\)"),
        (SeesNoThreats, r"tactics.loses must agree.*\(after [A-C][1-3] "),
    ],
)
def test_a_failure_says_what_is_wrong(rules, message):
    with pytest.raises(ConformanceError, match=message):
        check_game(rules(3, 3), games=4)
