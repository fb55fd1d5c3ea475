from dataclasses import replace

import pytest
from support import SMALL_BOARD

from plyzero.engine.errors import IllegalMoveError
from plyzero.engine.games import BLACK, WHITE, make_game
from plyzero.engine.play.live_game import LiveGame
from plyzero.engine.play.opening_rules import SWAP_RULE
from plyzero.engine.records import sgf

NOTES = "(;GM[11]SZ[4]RE[W+T]XX[a\\]b];B[a1]C[one](;W[b2];B[c3])(;W[d4]TR[a1]))"


def played(words, board=SMALL_BOARD):
    live = replace(LiveGame.start(board), opening_rule=SWAP_RULE)
    for word in words.split():
        live.play(live.parse(word))
    return live


def flat(live):
    return live.sgf_text().replace("\n", "")


def test_a_swap_moves_the_stone_where_it_can_and_otherwise_trades_the_players():
    square, oblong = played("b1 swap"), played("b1 swap", make_game("hex", "3x2"))
    assert (square.position.moves, square.position.to_play) == (((WHITE, 4),), BLACK)
    assert (oblong.position.moves, oblong.position.to_play) == (((BLACK, 1),), WHITE)
    assert [live.record("one", "two").black for live in (square, oblong)] == ["one", "two"]


@pytest.mark.parametrize("words", ["swap", "a1 swap swap", "a1 b1 swap", "pass a1 swap", "a1 a1"])
def test_a_refused_turn_changes_nothing(words):
    *before, last = words.split()
    live = played(" ".join(before))
    text = live.sgf_text()
    with pytest.raises(IllegalMoveError):
        live.play(live.parse(last))
    assert (live.sgf_text(), live.words()) == (text, before)


def test_a_pass_in_hex_gives_the_turn_away_and_endless_passes_meet_the_move_limit():
    live = played("a1 pass")
    assert live.position_for(None).to_play == BLACK and "W[pass]" in flat(live)
    live.has_move_limit = True
    while not live.verdict:
        live.play("pass")
    assert live.verdict.ending == "move limit"


def test_a_flag_ends_the_game_until_it_is_taken_back_but_never_beats_a_win():
    live = played("a1 b1")
    live.lose(BLACK, "time")
    assert str(live.verdict) == "White wins on time" and "RE[W+Time]" in flat(live)
    with pytest.raises(IllegalMoveError, match="game is over"):
        live.play(2)
    live.resume()
    assert "RE[" not in flat(live)
    won = played("a1 b1 a2 b2 a3 b3 a4")
    won.lose(BLACK, "resignation")
    assert str(won.verdict) == "Black wins"


def test_undo_deletes_its_own_moves_but_not_a_files():
    own, live = played("a1 b1"), LiveGame.of_tree(next(sgf.trees(NOTES)))
    assert own.undo() and "b1" not in flat(own)
    while live.undo():
        pass
    assert flat(live) == NOTES


def test_playing_another_line_keeps_the_files_with_its_result():
    live = LiveGame.of_tree(next(sgf.trees(NOTES)))
    live.undo()
    live.play(3)
    assert flat(live).endswith("(;W[b2](;B[d1])(;B[c3]C[Result: W+T]))(;W[d4]TR[a1]))")
    assert "RE[" not in flat(live)
