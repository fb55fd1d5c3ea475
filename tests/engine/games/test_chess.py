"""Chess's hard cases, and the network's inputs, against python-chess."""

import random
from functools import partial

import chess
import jax
import numpy as np
import pytest
from support import jitted

from plyzero.engine.compiler.compiling import in_one_kernel, left_to_xla
from plyzero.engine.games import make_game
from plyzero.engine.records.chess.fen import position_from_fen

GAME = make_game("chess")
WORTH = dict(zip(chess.PIECE_TYPES, (1, 3, 3, 5, 9, 0), strict=True))
GROUPS = {
    "earlier": 15,
    "attacks": 12,
    "attackers": 2,
    "threatened": 1,
    "winnable": 1,
    "pinned": 2,
    "uncovering": 1,
    "checking_cells": 4,
    "targets": 1,
    "safe_targets": 1,
    "checking_targets": 1,
    "movable": 1,
    "safe_moves": 1,
    "checking": 1,
    "winning": 1,
    "passed": 2,
    "file": 1,
}


@pytest.mark.parametrize(
    "fen",
    [
        "R6R/3Q4/1Q4Q1/4Q3/2Q4Q/Q4Q2/pp1Q4/kBNN1KB1 w - - 0 1",  # 218 moves
        "8/8/8/K1pP3r/8/8/8/7k w - c6 0 1",  # both pawns would leave the king's rank
        "8/8/8/KPpP3r/8/8/8/7k w - c6 0 1",
        "8/8/8/1PpP4/3K4/8/8/7k w - c6 0 1",  # en passant takes the checker
        "1b6/8/8/2pP4/8/8/7K/k7 w - c6 0 1",  # but does not parry another check
        "b7/8/8/2pP4/8/8/6K1/k7 w - c6 0 1",  # along the pin
        "3r4/8/8/1PpP4/8/8/3K4/k7 w - c6 0 1",  # one of two is pinned
        "k7/8/8/8/6Pp/8/8/K7 b - g3 0 1",
        "1r2k3/8/8/8/8/8/8/R3K2R w KQ - 0 1",  # only the rook passes an attack
        "2r1kr2/8/8/8/8/8/8/R3K2R w KQ - 0 1",
        "4k3/8/8/8/8/8/8/RN2K2B w KQ - 0 1",
        "r3k2r/8/8/8/8/8/8/1K2R3 b kq - 0 1",
        "4r2k/8/8/8/1b6/8/2Q5/4K3 w - - 0 1",  # double check
        "1n1r3k/2P5/8/8/8/8/8/3K4 w - - 0 1",
    ],
)
def test_hard_positions_have_all_their_moves(fen):
    position = position_from_fen(GAME, fen)
    expected = sorted(move.uci() for move in chess.Board(fen).legal_moves)
    assert sorted(map(position.format, position.legal_actions)) == expected
    assert len(expected) <= GAME.most_legal_moves  # or a node would lack slots for some


def test_actions_keep_the_numbers_that_stored_games_have():
    position = position_from_fen(GAME, "3r2k1/2P5/8/8/3N4/8/1Q2P3/R3K2R w KQ - 0 1")
    words = "e2e4 e1c1 e1g1 c7c8r c7d8n c7d8q d4b5 d4f3 b2a3 b2c1 b2c3 b2b1"
    numbers = [2426, 2364, 2367, 1606, 1613, 1650, 2037, 2040, 714, 715, 701, 672]
    assert [GAME.parse_move(position.state, word) for word in words.split()] == numbers


observe = jitted(GAME.observe)


def inputs_of(fen):
    """For each group, a dictionary for each plane with what is not zero; and the new scalars."""
    planes, scalars = jax.device_get(observe(position_from_fen(GAME, fen).state))
    assert planes.shape[-1] == sum(GROUPS.values())
    turn = 0 if chess.Board(fen).turn else 7
    cells = (
        {chess.square(f, r ^ turn): plane[f, r] for f, r in np.argwhere(plane).tolist()}
        for plane in np.moveaxis(planes, -1, 0)
    )
    return {name: [next(cells) for _ in range(n)] for name, n in GROUPS.items()}, scalars[6:]


def random_boards():
    dice = random.Random(0)
    for _ in range(4):
        board = chess.Board()
        while not board.is_game_over() and board.ply() < 120:
            board.push(dice.choice(list(board.legal_moves)))
            yield board


def is_passed(board, cell, colour):
    way = 1 if colour else -1
    return not any(
        abs(other % 8 - cell % 8) <= 1 and (other // 8 - cell // 8) * way > 0
        for other in board.pieces(chess.PAWN, not colour)
    )


def test_the_inputs_agree_with_python_chess():
    for board in random_boards():
        groups, scalars = inputs_of(board.fen())
        found = {name: list(map(set, planes)) for name, planes in groups.items()}
        sides, moves = (board.turn, not board.turn), list(board.legal_moves)
        assert found["attacks"] == [
            {target for cell in board.pieces(kind, side) for target in board.attacks(cell)}
            for side in sides
            for kind in chess.PIECE_TYPES
        ]
        assert found["attackers"] == [set().union(*found["attacks"][k : k + 6]) for k in (0, 6)]
        assert found["pinned"] == [
            {cell for cell in chess.SquareSet(board.occupied_co[s]) if board.is_pinned(s, cell)}
            for s in sides
        ]
        assert found["targets"] == [{move.to_square for move in moves}]
        assert found["movable"] == [{move.from_square for move in moves}]
        assert found["passed"] == [
            {cell for cell in board.pieces(chess.PAWN, s) if is_passed(board, cell, s)}
            for s in sides
        ]
        checking = {move.from_square for move in moves if board.gives_check(move)}
        special = {m.from_square for m in moves if m.promotion or board.is_castling(m)}
        assert checking - special - found["uncovering"][0] <= found["checking"][0] <= checking
        own, opposing = (
            sum(worth * len(board.pieces(kind, side)) for kind, worth in WORTH.items())
            for side in sides
        )
        expected = [int(board.is_check()), np.tanh((own - opposing) / 5), (own + opposing) / 78]
        assert scalars == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("placement", "gain", "capturers"),
    [
        ("k7/8/8/3n4/8/8/3R4/7K", 3, "d2"),  # it hangs
        ("k7/8/4p3/3n4/8/8/3R4/7K", 0, ""),
        ("k7/8/4p3/3r4/8/2N5/8/7K", 2, "c3"),
        ("k7/8/4p3/3n4/2P5/8/3R4/7K", 3, "c4"),
        ("k2r4/8/8/3n4/8/8/3R4/3R3K", 3, "d2"),  # the second rook stands behind the first
        ("k2r4/3r4/8/3n4/8/8/3R4/3R3K", 0, ""),
        ("k7/8/4p3/3r4/8/1Q6/B7/7K", 0, ""),  # the bishop cannot go first
        ("8/8/4k3/3n4/8/8/3Q4/7K", 0, ""),
        ("8/8/4k3/3n4/8/8/3Q4/3R3K", 3, "d2"),  # the king cannot take back
    ],
)
def test_an_exchange_is_counted_out(placement, gain, capturers):
    own, opposing = (inputs_of(f"{placement} {mover} - - 0 1")[0] for mover in "wb")
    for (plane,) in (own["winnable"], opposing["threatened"]):
        assert 9 * plane.get(chess.D5, 0) ** 2 == pytest.approx(gain, abs=1e-4)
    assert set(own["winning"][0]) == set(map(chess.parse_square, capturers.split()))


def test_a_move_is_safe_where_nothing_wins_the_piece():
    groups, _ = inputs_of("k1r5/8/8/8/p7/8/8/N6K w - - 0 1")
    assert set(groups["safe_moves"][0]) == {chess.H1}  # a pawn has b3, and the rook c2
    groups, _ = inputs_of("k1r5/8/8/8/p7/8/8/NB5K w - - 0 1")
    assert groups["safe_moves"][0][chess.A1] == 1 / 8


def test_the_rules_and_the_inputs_are_the_same_in_a_kernel():
    def everything(_, state, action):
        after = GAME.step(state, action)
        return GAME.legal(after), GAME.outcome(after), GAME.observe(after)

    position = position_from_fen(GAME, "r3k2r/1b6/8/8/3p4/8/2P3q1/R3K2R w KQkq - 0 1")
    action = np.int32(GAME.parse_move(position.state, "c2c4"))
    legal, _, seen = jax.jit(partial(in_one_kernel, everything, ()))(position.state, action)
    assert "everything" not in left_to_xla
    after = position.play(action)
    assert np.flatnonzero(legal).tolist() == after.legal_actions
    for found, expected in zip(seen, observe(after.state), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-6)


def test_a_move_gets_its_targets_output_for_that_kind_of_piece():
    game, position = GAME, position_from_fen(GAME, GAME.start_fen).play_text("e2e4")
    planes = np.zeros((8, 8, game.encoding.output_planes), np.float32)
    planes[5, 2, 73:] = [1, 2, 3, 4, 5, 6]  # f6, as Black sees it
    outputs = np.asarray(game.per_action(position.state, planes, np.zeros(0)))
    found = {position.format(a): outputs[a] for a in position.legal_actions if outputs[a]}
    assert found == {"f7f6": 1, "g8f6": 2}
