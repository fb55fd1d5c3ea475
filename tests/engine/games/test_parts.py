"""What the parts allow beyond the games that ship: colours with different moves, and holes."""

from dataclasses import dataclass

import jax.numpy as jnp
import numpy as np
import pytest

from plyzero.engine.errors import InputError, MalformedMoveError
from plyzero.engine.games import BLACK, WHITE, Go, Hex, TicTacToe, rules_named
from plyzero.engine.games.conformance import ConformanceError, check_game
from plyzero.engine.games.territory import territory_of
from plyzero.engine.position import Position


@dataclass(frozen=True)
class Lopsided(TicTacToe):
    """As in Renju, Black needs an exact line, and has cells that only such a line opens."""

    size_range = (3, 5)

    def cell_symmetries(self):
        return super().cell_symmetries()[:1]

    def overlines_win_for(self, colour):
        return colour == WHITE

    def legal(self, state):
        completes = self.completing_cells(state)[0].ravel()
        is_barred = (state.to_play == BLACK) & (np.arange(self.cells) == 2) & ~completes
        return self.playable(state) & ~is_barred


@dataclass(frozen=True)
class Notched(TicTacToe):
    def existing_cells(self):
        return np.arange(9).reshape(3, 3) > 0

    def playable(self, state):
        return super().playable(state) & self.existing_cells().ravel()


def after(game, moves):
    position = Position.start(game)
    for move in moves.split():
        position = position.play_text(move)
    return position


def test_a_threat_whose_block_is_forbidden_loses():
    game = Lopsided(5, 5)
    state = (position := after(game, "A1 A5 E2 B5")).state
    assert np.flatnonzero(game.forbidden(state, BLACK)).tolist() == [2]
    assert not game.forbidden(state, WHITE).any()
    assert np.flatnonzero(game.tactics(state).loses).tolist() == position.legal_actions
    assert position.play(2, as_recorded=True).ply == 5


def test_an_overline_may_win_for_one_colour_only():
    game = Lopsided(5, 5)
    position = after(game, "A1 A3 B1 B3 D1 D3 C1")
    assert not position.is_over
    assert len(game.winning_line(position.play_text("C3").state)) == 4
    check_game(Lopsided(4, 3), games=12)


def test_a_missing_cell_is_no_part_of_the_board():
    check_game(game := Notched(3, 3), games=4)
    state = game.start()
    assert len(game.symmetries()) == 2
    assert game.draw(state).split("\n")[1] == " 3   . . 3"
    assert game.observe(state).planes[..., 2].sum() == 8
    with pytest.raises(MalformedMoveError, match="A3 is not a cell"):
        game.parse_move(state, "A3")


def test_a_win_that_may_be_won_denies_is_named():
    class Blind(TicTacToe):
        def may_be_won(self, state):
            return jnp.bool_(False)

    with pytest.raises(ConformanceError, match="may_be_won"):
        check_game(Blind(3, 3), games=4)


def test_a_game_without_territory_checks_the_name_of_rules_and_takes_none():
    game, japanese = Hex(3, 3), rules_named(Go(5, 5), "Japan")
    assert japanese.name == "japanese" and japanese.terms.komi == 6.5
    assert rules_named(game, "japanese") is None
    assert Position.start(game).with_rules(japanese).rules is None
    with pytest.raises(InputError, match="unknown rules"):
        rules_named(game, "martian")
    with pytest.raises(InputError, match="hex is not a game of territory"):
        territory_of(game)
