"""Chess960 against python-chess."""

import io
import random
from dataclasses import replace
from types import SimpleNamespace

import chess
import chess.pgn
import jax
import numpy as np
import pytest

from plyzero.engine.games import make_game
from plyzero.engine.records.chess import pgn
from plyzero.engine.records.chess.fen import as_chess960, fen_of, position_from_fen
from plyzero.models.lc0.chess_inputs import inputs_of
from plyzero.models.lc0.chess_moves import logits_of

GAME = make_game("chess")


def position_of(board):
    return position_from_fen(GAME, as_chess960(board.fen()))


def moves_of(position, board):
    """The legal actions, by python-chess's moves."""
    moves = {board.parse_uci(position.format(action)): action for action in position.legal_actions}
    assert set(moves) == set(board.legal_moves), board.fen()
    return moves


def check_same(position, board):
    found = chess.Board(as_chess960(fen_of(position)), chess960=True)
    assert (found.epd(), found.halfmove_clock) == (board.epd(), board.halfmove_clock)


def test_castling_in_random_back_ranks():
    dice, castlings = random.Random(0), 0
    for _ in range(300):
        board = chess.Board.from_chess960_pos(dice.randrange(960))
        for square in chess.SquareSet(board.occupied & ~board.kings & ~board.rooks):
            if dice.random() < 0.8:
                board.remove_piece_at(square)
        if dice.random() < 0.3 and not board.piece_at(chess.A1):
            board.set_piece_at(chess.A1, chess.Piece.from_symbol(dice.choice("rq")))
        board = board.mirror() if dice.random() < 0.5 else board
        position = None if board.was_into_check() else position_of(board)
        if not (position and GAME.has_960_rights(position.state)):
            continue
        for move, action in moves_of(position, board).items():
            if board.is_castling(move) or board.is_capture(move) or dice.random() < 0.1:
                castlings += board.is_castling(move)
                board.push(move)
                check_same(position.play(action), board)
                board.pop()
    assert castlings > 50


@pytest.mark.parametrize(
    "fen",
    [
        "bqnb1rkr/pp3ppp/3ppn2/2p5/5P2/P2P4/NPP1P1PP/BQ1BNRKR w HFhf - 2 9",
        "1r2k1r1/8/8/8/8/8/8/1R3KR1 w GBgb - 0 1",
        "4k3/8/8/8/8/8/8/qR2K3 w B - 0 1",  # the rook shields the king's target
        "rr2k3/8/8/8/8/8/8/2KR3R w Db - 0 1",  # the inner rooks
    ],
)
def test_perft(fen):
    def perft(position, board, depth):
        moves, count = moves_of(position, board), 0
        for move, action in moves.items() if depth > 1 else ():
            board.push(move)
            count += perft(position.play(action), board, depth - 1)
            board.pop()
        return count if depth > 1 else len(moves)

    board = chess.Board(fen, chess960=True)
    lines = 0
    for move in list(board.legal_moves):
        board.push(move)
        lines += board.legal_moves.count()
        board.pop()
    assert perft(position_from_fen(GAME, fen), board, 2) == lines
    assert fen_of(position_of(board)).split()[:4] == fen.split()[:4]


def test_outside_chess960_a_stale_right_allows_no_castling():
    position = position_from_fen(GAME, "4k3/8/8/8/8/8/8/5RK1 w KQ - 0 1")
    assert "g1f1" not in map(position.format, position.legal_actions)


def test_pgn_keeps_the_variant_and_its_castling():
    fen = "rk4r1/pppppppp/8/8/8/8/PPPPPPPP/RK4R1 w KQkq - 0 1"
    (record,) = pgn.games(f'[Variant "Chess960"]\n[FEN "{fen}"]\n\n1. O-O O-O-O *')
    assert fen_of(record.last_position()).startswith("2kr2r1/pppppppp/8/8/8/8/PPPPPPPP/R4RK1 w -")
    assert f'[FEN "{fen}"]' in pgn.dumps(record)
    for text in map(pgn.dumps, (record, replace(record, sgf=""))):
        game = chess.pgn.read_game(io.StringIO(text))
        assert game.headers["Variant"] == "Chess960" and "1. O-O O-O-O" in text
        check_same(record.last_position(), game.end().board())


def test_lc0s_networks_see_the_rooks_and_castle_onto_them():
    position = position_from_fen(GAME, "2r1k3/8/8/8/8/8/8/1R2K1R1 w GBc - 0 1")
    design = SimpleNamespace(input_format=2, is_armageddon=False)
    planes = jax.jit(lambda state: inputs_of(design, GAME, state).planes)(position.state)
    squares = [np.flatnonzero(np.asarray(planes)[..., plane]).tolist() for plane in (104, 105)]
    assert squares == [[chess.B1, chess.C8], [chess.G1]]
    outputs = {"queries": np.eye(64, dtype=np.float32), "promotions": np.zeros((1, 8, 3))}
    outputs["keys"] = np.arange(64.0)[:, None].repeat(64, 1)  # a move's logit is its target
    logits = jax.jit(lambda state: logits_of("attention", state, 0, outputs))(position.state)
    actions = [GAME.parse_move(position.state, word) for word in ("e1b1", "e1g1")]
    assert np.asarray(logits)[actions].tolist() == [chess.B1, chess.G1]
