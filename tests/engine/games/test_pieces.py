"""Chess and shogi against python-chess and python-shogi."""

import random

import chess
import jax
import numpy as np
import pgx
import pytest
import shogi

from plyzero.engine.errors import IllegalMoveError, InputError, MalformedMoveError
from plyzero.engine.games import make_game
from plyzero.engine.position import Position
from plyzero.engine.records.chess.fen import position_from_fen

# The Chess Programming Wiki's six positions, and their counts of three-ply lines.
PERFT = {
    chess.STARTING_FEN: 8902,
    "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1": 97862,
    "8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - - 0 1": 2812,
    "r3k2r/Pppp1ppp/1b3nbN/nP6/BBP1P3/q4N2/Pp1P2PP/R2Q1RK1 w kq - 0 1": 9467,
    "rnbq1k1r/pp1Pbppp/2p5/8/2B5/8/PPP1NnPP/RNBQK2R w KQ - 1 8": 62379,
    "r4rk1/1pp1qppp/p1np1n2/2b1p1B1/2B1P1b1/P1NP1N2/1PP1QPPP/R4RK1 w - - 0 10": 89890,
}


def moves_of(position):
    return sorted(map(position.format, position.legal_actions))


def after(name, moves):
    position = Position.start(make_game(name))
    for word in moves.split():
        assert not position.is_over
        position = position.play_text(word)
    return position


def from_fen(fen):
    return position_from_fen(make_game("chess"), fen)


def test_a_lead_counts_for_less_as_a_draw_comes_nearer():
    def guess(quiet_moves, moves=""):
        position = from_fen(f"k7/8/8/8/8/8/8/1R5K w - - {quiet_moves} 60")
        for word in moves.split():
            position = position.play_text(word)
        return float(position.game.guess(position.state))

    assert guess(0) > guess(4) > guess(90) > 0
    assert guess(0, "h1g1 a8a7 g1h1 a7a8") == pytest.approx(guess(4) / 2)


def perft(position, depth):
    if depth == 1:
        return len(position.legal_actions)
    return sum(perft(position.play(action), depth - 1) for action in position.legal_actions)


@pytest.mark.parametrize("fen", PERFT)
def test_perft(fen):
    board = chess.Board(fen)
    assert moves_of(from_fen(fen)) == sorted(move.uci() for move in board.legal_moves)
    assert perft(from_fen(fen), 3) == PERFT[fen]


def chess_result(board):
    is_drawn = board.is_stalemate() or board.is_insufficient_material()
    if board.is_checkmate():
        return -1 if board.turn else 1
    return 0 if is_drawn or board.halfmove_clock >= 100 or board.is_repetition(3) else None


def test_random_games_of_chess_agree_with_python_chess():
    dice, results = random.Random(0), set()
    for _ in range(16):
        board, position = chess.Board(), Position.start(make_game("chess"))
        while not position.is_over:
            assert chess_result(board) is None
            assert moves_of(position) == sorted(move.uci() for move in board.legal_moves)
            board.push_uci(word := dice.choice(moves_of(position)))
            position = position.play_text(word)
            if board.ep_square or dice.random() < 0.02:
                assert from_fen(board.fen()).state.keys[0] == position.state.keys[0]
        assert position.black_value == chess_result(board)
        results.add(position.black_value)
    assert results == {-1, 0, 1}


@pytest.mark.parametrize(
    ("name", "moves"),
    [
        ("chess", "e2e4 " + "g8f6 g1f3 f6g8 f3g1 " * 2),  # with no pawn to take en passant
        ("gardner-chess", "b1a3 b5a3 b2a3 e4e3 " + "a1b1 a5b5 b1a1 b5a5 " * 2),
        ("shogi", "2h3h 8b7b 3h2h 7b8b " * 3),
        ("animal-shogi", "1d1c 3a3b 1c1d 3b3a " * 2),
    ],
)
def test_repetition_draws(name, moves):
    position = after(name, moves)
    assert (position.is_over, position.black_value) == (True, 0)
    assert not position.without_history().is_over


def test_a_pinned_pawns_en_passant_does_not_tell_a_repetition_apart():
    board = chess.Board("4r1k1/3p4/8/4P3/8/8/8/4K3 b - - 0 1")
    position = from_fen(board.fen())
    for word in ["d7d5", *["e1e2", "g8h8", "e2e1", "h8g8"] * 2]:
        assert not position.is_over
        board.push_uci(word)
        position = position.play_text(word)
        assert from_fen(board.fen(en_passant="fen")).state.keys[0] == position.state.keys[0]
    assert board.is_repetition(3) and position.is_over


@pytest.mark.parametrize(
    ("opening", "cycle"),
    [("2c2d 5a5b 2d3d", "5b5a 3d2d 5a5b 2d3d"), ("2c3d 9d9e", "3d2d 5a5b 2d3d 5b5a")],
)
def test_perpetual_check_loses_in_shogi_whoever_completes_the_repetition(opening, cycle):
    moves = " ".join(["7g7f 3c3d 8h2b+ 4c4d 2b2c 9c9d", opening, *[cycle] * 3])
    board = shogi.Board()
    for word in moves.split():
        board.push_usi(word)
    assert board.is_fourfold_repetition()
    position = after("shogi", moves)
    assert (position.is_over, position.black_value) == (True, -1)


@pytest.mark.parametrize("name", ["gardner-chess", "animal-shogi"])
def test_the_small_games_agree_with_pgxs_own_environments(name):
    dice, results = random.Random(0), set()
    environment = pgx.make(name.replace("-", "_"))
    first, step = environment.init(jax.random.key(0)), jax.jit(environment.step)
    for _ in range(30):
        state, position = first, Position.start(make_game(name))
        while not position.is_over and not state.terminated:
            assert position.legal_actions == np.flatnonzero(state.legal_action_mask).tolist()
            action = dice.choice(position.legal_actions)
            state, position = step(state, action), position.play(action)
        assert position.black_value == state.rewards[first.current_player]
        results.add(position.black_value)
    assert results >= {-1, 1}


def test_moves_are_refused_with_the_reason():
    start = Position.start(make_game("chess"))
    with pytest.raises(IllegalMoveError, match="white e2e5"):
        start.play_text("e2e5")
    for word in ("e2h3", "e2e4q", "e9e4", "Nf3", "0000", ""):
        with pytest.raises(MalformedMoveError):
            start.play_text(word)


@pytest.mark.parametrize(
    ("fen", "cause"),
    [
        ("8/8 w", "8 ranks"),
        ("k7/8/8/8/8/8/8/8 w - - 0 1", "one king"),
        ("kP6/8/8/8/8/8/8/K7 w - - 0 1", "last rank"),
        ("k7/8/8/8/8/8/8/R3K3 w - - 0 1", "in check"),
        ("Q6Q/3Q4/1Q4Q1/4Q3/2Q4Q/Q4Q2/pp1Q4/kBNN1KB1 w - - 0 1", "224 legal moves"),
        ("k7/8/8/8/8/8/8/K7 x - - 0 1", "written like"),
    ],
)
def test_bad_fens_are_refused_with_the_cause(fen, cause):
    with pytest.raises(InputError, match=cause):
        from_fen(fen)
