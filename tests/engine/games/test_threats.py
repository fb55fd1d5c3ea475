"""The search of threats against the rules themselves. A false proof is its worst fault."""

import jax
import numpy as np
import pytest
from support import position_of

from plyzero.engine.compiler.compiling import compiled, in_one_kernel
from plyzero.engine.games import BLACK, WHITE, colour_sign, make_game
from plyzero.engine.support import batches

RULES = ["gomoku", "gomoku-exact", "renju", "caro", "caro-exact"]
SIZE, PIECE, WIN = "9x8", 128, 100


@compiled(static_argnums=0)
def _facts(game, boards, to_play, actions):
    def one(board, to_play, action):
        state = game.with_board(game.with_turn(game.start(), to_play), board)
        return state, game.legal(state), game.outcome(game.step(state, action))

    return in_one_kernel(lambda _: jax.lax.map(lambda a: one(*a), (boards, to_play, actions)), ())


@compiled(static_argnums=0)
def _read(game, memory, boards, to_play, nodes):
    states = batches.repeat(game.start(), len(boards))._replace(board=boards, to_play=to_play)
    return game.read_threats(memory, np.zeros(len(boards), np.int32), states, nodes)


def in_pieces(function, *arrays):
    count = len(arrays[0])
    pieces = (np.minimum(first + np.arange(PIECE), count - 1) for first in range(0, count, PIECE))
    results = [jax.device_get(function(*batches.take(arrays, rows))) for rows in pieces]
    return batches.take(batches.concatenate(results), slice(count))


class Rules:
    """For many boards with one colour to move. The reader keeps its memory, as in a tree."""

    def __init__(self, name, size=SIZE):
        self.game = make_game(name, size)
        self.memory = np.zeros((1, self.game.threat_memory(256)), np.int32)

    def facts(self, boards, colour, actions=0):
        """The states, their legal moves, and the outcomes of the actions."""
        others = np.full(len(boards), colour, np.int8), np.full(len(boards), actions, np.int32)
        return in_pieces(lambda *given: _facts(self.game, *given), boards, *others)

    def moves(self, boards, colour):
        """For each legal move: its board's number, the action, the board after it, the outcome."""
        rows, actions = np.nonzero(self.facts(boards, colour)[1])
        after = boards[rows]
        outcomes = self.facts(after, colour, actions)[2]
        after[np.arange(len(rows)), actions] = colour_sign(colour)
        return rows, actions, after, outcomes

    def read(self, boards, colour, nodes=(100, 200)):
        def piece(boards, is_wanted):
            to_play, budget = np.full(PIECE, colour, np.int8), np.int32(nodes) * is_wanted[:, None]
            self.memory, threats = _read(self.game, self.memory, boards, to_play, budget)
            return threats

        padded = np.pad(boards, ((0, -len(boards) % PIECE), (0, 0)))
        threats = in_pieces(piece, padded, np.arange(len(padded)) < len(boards))
        return batches.take(threats, slice(len(boards)))

    def has_five_point(self, boards):
        words = self.facts(boards, BLACK)[0].completing
        return (self.game.marks_of(words).any(1).reshape(boards.shape) & (boards == 0)).any(1)


def quiet_boards(rules, random, is_free, stones):
    """Random stones on the cells that are free, but none that leaves a five to make."""
    boards, rows = np.zeros(is_free.shape, np.int8), np.arange(len(is_free))
    for _ in range(stones):
        tried, lots = boards.copy(), random.random(boards.shape) * (is_free & (boards == 0))
        tried[rows, lots.argmax(1)] += random.choice([1, -1], len(rows)) * lots.any(1)
        boards = np.where(rules.has_five_point(tried)[:, None], boards, tried)
    return boards


def solved(rules, boards, colour, claims):
    """By minimax: WIN less the plies to the mover's win, or the like for a loss, or 0."""
    rows, actions, after, (is_over, black_values) = rules.moves(boards, colour)
    values = colour_sign(colour) * WIN * black_values
    if not is_over.all():
        keys = after[~is_over].view(f"V{after.shape[1]}").ravel()
        _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
        values[~is_over] = -solved(rules, after[~is_over][firsts], 1 - colour, claims)[places]
    of_moves = np.full(boards.shape, -np.inf)
    of_moves[rows, actions] = values - np.sign(values)

    win, losses = rules.read(boards, colour)
    won, is_lost = np.flatnonzero(win.plies), (losses > 0) & np.isfinite(of_moves)
    assert np.all(of_moves[won, win.action[won]] >= WIN - win.plies[won])
    assert np.all(of_moves[is_lost] <= losses[is_lost] - WIN)
    claims += [*win.plies[won], *losses[is_lost]]
    return of_moves.max(1)


def endings(rules, random, count, empty_cells):
    """Boards that are full but for a few cells, where both sides have threats to make."""
    game = rules.game
    rows, columns = np.divmod(np.arange(game.cells), game.width)
    is_inner = (abs(rows - (game.height - 1) / 2) < 3) & (abs(columns - (game.width - 1) / 2) < 3)
    lots = random.random((16 * PIECE, game.cells)) * is_inner
    is_free = lots.argsort(1).argsort(1) < game.cells - empty_cells + 1
    boards = quiet_boards(rules, random, is_free, game.cells + 20)
    boards = boards[(boards == 0).sum(1) <= empty_cells]
    interest = [rules.read(boards, colour).win.plies for colour in (BLACK, WHITE)]
    return boards[np.argsort(-np.max(interest, 0), kind="stable")[:count]]


@pytest.mark.parametrize("name", RULES)
def test_every_claim_about_an_ending_is_true_by_minimax(name):
    rules, claims = Rules(name), []
    boards = endings(rules, np.random.default_rng(0), 4, empty_cells=9)
    for colour in (BLACK, WHITE):
        solved(rules, boards, colour, claims)
    assert len(claims) > 5000
    assert max(claims) >= 7


def check_wins(rules, boards, attacker, random):
    """No reply escapes, and the longest leads to five by the rules."""
    rows = np.arange(len(boards))
    _, actions, after, (is_over, black_values) = rules.moves(boards, attacker)
    numbers = np.nonzero(rules.facts(boards, attacker)[1])[0]
    is_open = ~np.isin(rows, numbers[is_over & (black_values == colour_sign(attacker))])
    if not is_open.any():
        return
    win = rules.read(boards := boards[is_open], attacker, (10_000, 100_000)).win
    assert win.plies.all()
    rows = random.permutation(np.argsort(-win.plies + 4 * random.random(len(boards)))[:12])
    boards, actions, rows = boards[rows], win.action[rows], np.arange(len(rows))
    _, legal, (is_over, _) = rules.facts(boards, attacker, actions)
    assert legal[rows, actions].all() and not is_over.any()
    boards[rows, actions] = colour_sign(attacker)
    _, _, after, (is_over, _) = rules.moves(boards, 1 - attacker)
    assert not is_over.any()
    check_wins(rules, after, attacker, random)


@pytest.mark.parametrize("attacker", [BLACK, WHITE])
@pytest.mark.parametrize("name", RULES)
def test_no_reply_escapes_a_win_by_threes_nor_does_a_move_that_is_said_to_lose(name, attacker):
    rules, random = Rules(name), np.random.default_rng(attacker)
    boards = quiet_boards(rules, random, np.ones((2 * PIECE, rules.game.cells), bool), 24)
    by_fours = rules.read(boards, attacker, (100, 0)).win.plies > 0
    by_threes = (rules.read(boards, attacker).win.plies > 0) & ~by_fours
    assert by_threes.sum() >= 5
    check_wins(rules, boards[by_threes], attacker, random)

    threatened = boards[by_fours][:12]
    rows, actions, after, _ = rules.moves(threatened, 1 - attacker)
    loses = rules.read(threatened, 1 - attacker).losses[rows, actions] > 0
    assert 100 < loses.sum() < len(loses)
    check_wins(rules, after[loses], attacker, random)


def read(name, blacks, whites, to_play):
    """The first move of a win, and the moves that are not known to lose."""
    position = position_of((rules := Rules(name)).game, blacks, whites, to_play)
    win, losses = batches.take(rules.read(np.asarray(position.state.board)[None], to_play), 0)
    left = {position.format(action) for action in position.legal_actions if not losses[action]}
    return position.format(int(win.action)) if win.plies else None, left


def test_an_open_three_is_answered_at_its_ends_or_by_a_four():
    assert read("gomoku", "d4 e4 f4", "a1 j8", WHITE) == (None, {"C4", "G4"})
    assert read("gomoku", "d4 e4 f4", "a8 b8 c8", WHITE) == (None, {"C4", "G4", "D8", "E8"})


def test_in_caro_a_four_is_also_answered_beyond_its_five():
    assert read("gomoku", "c4 d4 e4 f4", "b4 j8", WHITE) == (None, {"G4"})
    assert read("caro", "c4 d4 e4 f4", "b4 j8", WHITE) == (None, {"G4", "H4"})


def test_in_renju_white_wins_by_a_four_that_black_may_not_block():
    stones = ("c5 d5 e6 e7 a1", "b2 c3 d4")
    assert read("renju", *stones, WHITE)[0] == "F6"
    assert read("gomoku", *stones, WHITE)[0] is None
