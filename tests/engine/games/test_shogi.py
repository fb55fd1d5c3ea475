"""Shogi's rules, against known totals and python-shogi."""

import random

import jax
import numpy as np
import pytest
import shogi
from support import jitted

from plyzero.engine.errors import IllegalMoveError, InputError
from plyzero.engine.games import make_game
from plyzero.engine.games.shogi.full_board import DECLARATION
from plyzero.engine.records.shogi.sfen import START, position_from_sfen
from plyzero.engine.support import batches

GAME = make_game("shogi")
WIDEST = "R8/2K1S1SSk/4B4/9/9/9/9/9/1L1L1L3 b RBGSNLP3g3n17p 1"
MATSURI = "l6nl/5+P1gk/2np1S3/p1p4Pp/3P2Sp1/1PPb2P1P/P5GS1/R8/LN4bKL w RGgsn5p 1"
ENTERED = "RB+P+P+P+P+P+P1/4K3G/7G1/9/9/9/9/9/4k4"  # ten pieces beside the king, worth 18 points


def from_sfen(sfen):
    return position_from_sfen(GAME, sfen)


def moves_of(position, mask=None):
    actions = position.legal_actions if mask is None else np.flatnonzero(mask).tolist()
    return sorted(map(position.format, actions))


@pytest.mark.parametrize(
    ("sfen", "totals"),
    [(START, [30, 900, 25470, 719731]), (MATSURI, [207, 28684, 4809015]), (WIDEST, [593, 105677])],
)
def test_perft(sfen, totals):
    legal, step = (jax.jit(jax.vmap(function)) for function in (GAME.legal, GAME.step))

    def in_chunks(function, *arguments):
        count = len(jax.tree.leaves(arguments)[0])
        rows = np.resize(np.arange(count), (-(-count // 512), 512))
        parts = [function(*batches.take(arguments, some)) for some in rows]
        return jax.tree.map(lambda *arrays: np.concatenate(arrays)[:count], *parts)

    states = batches.stack([from_sfen(sfen).state])
    for total in totals:
        rows, actions = np.nonzero(in_chunks(legal, states))
        assert len(rows) == total
        if total != totals[-1]:
            states = in_chunks(step, batches.take(states, rows), actions.astype(np.int32))


def test_random_games_agree_with_python_shogi():
    dice, results = random.Random(0), set()
    checks = jax.jit(lambda state: (board := GAME._board(state)).actions(board.checks))
    for _ in range(5):
        board, position = shogi.Board(), from_sfen(START)
        while not position.is_over and len(position.moves) < 400:
            assert moves_of(position) == sorted(move.usi() for move in board.legal_moves)
            assert GAME.in_check(position.state) == board.is_check()
            if dice.random() < 0.1:
                assert from_sfen(board.sfen()).state.keys[0] == position.state.keys[0]
                after = {word: position.play_text(word).state for word in moves_of(position)}
                found = [word for word, state in after.items() if GAME.in_check(state)]
                assert moves_of(position, checks(position.state)) == found
            board.push_usi(word := dice.choice(moves_of(position)))
            position = position.play_text(word)
        assert position.is_over == board.is_checkmate()
        assert position.black_value == position.is_over * (1 if board.turn else -1)
        results.add(position.black_value)
    assert results >= {-1, 1}


@pytest.mark.parametrize(
    ("ranks", "drop", "is_legal"),
    [
        ("7nk/9/7G1/9/9", "P*1b", False),
        ("7nk/9/9/9/9", "P*1b", True),  # the king takes it
        ("7sk/9/7G1/9/9", "P*1b", True),  # the silver takes it
        ("R6sk/9/7G1/9/9", "P*1b", False),  # unless it is pinned
        ("7nk/9/7Gr/9/8L", "P*1b", True),  # along its pin it may
        ("3lkl3/3p5/9/4G4/9", "P*5b", True),
        ("3lkl3/R8/4S4/9/9", "P*5b", False),
        ("3lkl3/R8/9/3N5/9", "P*5b", True),  # the pawn cuts the rook off from 4b
    ],
)
def test_a_dropped_pawn_may_check_but_not_mate(ranks, drop, is_legal):
    assert (drop in moves_of(from_sfen(f"{ranks}/9/9/9/K8 b P"))) == is_legal


def turned(sfen):
    placement, mover, hand = sfen.split()
    pieces = shogi.Board(f"{placement} b - 1")
    board = shogi.Board("9/9/9/9/9/9/9/9/9 b - 1")
    for square in shogi.SQUARES:
        if piece := pieces.piece_at(square):
            board.set_piece_at(80 - square, shogi.Piece(piece.piece_type, 1 - piece.color))
    return f"{board.sfen().split()[0]} {'w' if mover == 'b' else 'b'} {hand.swapcase()}"


@pytest.mark.parametrize(
    ("sfen", "may_declare"),
    [
        (f"{ENTERED} b RB", True),
        (f"{ENTERED} b R4P", False),  # 27 points are enough only for the second player
        (turned(f"{ENTERED} b R4P"), True),
        (turned(f"{ENTERED} b R3P"), False),
        (f"{ENTERED.replace('7G1/9', '9/7G1')} b RB4P", False),  # nine pieces
        (f"{ENTERED.replace('4K3G/7G1/9', '8G/7G1/4K4')} b RB", False),
        (f"{ENTERED.replace('4K3G', 'r3K3G')} b B9P", False),  # in check
    ],
)
def test_an_entering_king_declares_by_the_27_point_rule(sfen, may_declare):
    position = from_sfen(sfen)
    assert not position.is_over
    if not may_declare:
        with pytest.raises(IllegalMoveError, match="27-point"):
            position.play_text("win")
        return
    after = position.play_text("win")
    assert (after.is_over, after.black_value) == (True, 1 - 2 * position.to_play)
    assert GAME.draw(after.state) == GAME.draw(position.state)
    assert np.flatnonzero(GAME.sensible(position.state)).tolist() == [DECLARATION]


def test_tactics_see_every_win_in_one_for_both_sides():
    tactics = jitted(GAME.tactics)
    for sfen in (
        "4k4/9/4P4/9/9/9/4p4/9/4K4 b Gg",
        "8k/9/6G2/7P1/9/9/9/9/K8 b -",
        "8k/6G2/9/7G1/9/9/9/9/K8 b -",  # a player with no move has lost, check or none
        f"{ENTERED} w RBg",  # only a check stops the declaration
    ):
        position = from_sfen(sfen)
        wins, loses = tactics(position.state)
        after = {word: position.play_text(word) for word in moves_of(position)}
        assert moves_of(position, wins) == [word for word in after if after[word].is_over]
        assert moves_of(position, loses) == [
            word
            for word, reply in after.items()
            if any(reply.play(action).is_over for action in reply.legal_actions)
        ]


@pytest.mark.parametrize(
    ("sfen", "cause"),
    [
        ("9/9 b -", "9 ranks"),
        ("4k4/9/9/9/9/9/9/9/4K4", "written like"),
        ("4k4/9/9/9/9/9/9/9/3+GK4 b -", r"\+G is no piece"),
        ("4k4/9/9/9/9/9/9/9/3RK4 b 2r", "only 2 of R"),
        ("9/9/9/9/9/9/9/9/3KK4 b -", "two kings"),
        ("4k4/9/p8/p8/9/9/9/9/4K4 b -", "two pawns"),
        ("4k4/N8/9/9/9/9/9/9/4K4 b -", "never move"),
        ("4k4/4G4/9/9/9/9/9/9/4K4 b -", "in check"),
    ],
)
def test_bad_sfens_are_refused_with_the_cause(sfen, cause):
    with pytest.raises(InputError, match=cause):
        from_sfen(sfen)
