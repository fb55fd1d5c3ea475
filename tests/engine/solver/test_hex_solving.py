"""The solver and each of its rules for Hex, against a search that knows only the rules."""

from functools import cache

import jax
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from support import position_of, tiny_model

from plyzero.engine.games import Hex
from plyzero.engine.position import Position
from plyzero.engine.search.evaluators import ConstantEvaluator
from plyzero.engine.solver.hex.connections import THE_END
from plyzero.engine.solver.hex.knowledge import HexKnowledge, HexSpot
from plyzero.engine.solver.knowledge import Choice, members
from plyzero.engine.solver.settings import SolverSettings
from plyzero.engine.solver.solver import Solver

GAMES = (Hex(4, 4), Hex(4, 3), Hex(5, 5))
MOST_EMPTY = 10
knowledge_of = cache(HexKnowledge)


def thorough(examples):
    return settings(max_examples=examples, deadline=None, derandomize=True, database=None)


def forever(_):
    return True


@cache
def neighbours(game):
    """Of each cell and then of the north, south, west and east edges."""
    places = [divmod(cell, game.width) for cell in range(game.num_actions)]
    steps = {(0, 1), (0, -1), (1, 0), (-1, 0), (1, -1), (-1, 1)}
    near = [{j for j, (y, x) in enumerate(places) if (y - r, x - c) in steps} for r, c in places]
    for axis, line in ((0, 0), (0, game.height - 1), (1, 0), (1, game.width - 1)):
        near.append({cell for cell, place in enumerate(places) if place[axis] == line})
        for cell in near[-1]:
            near[cell].add(len(near) - 1)
    return [sum(1 << vertex for vertex in vertices) for vertices in near]


@cache
def joins(game, stones, one, other):
    reached, left = [one], (stones | 1 << other) & ~(1 << one)
    for vertex in reached:
        reached += members(neighbours(game)[vertex] & left)
        left &= ~neighbours(game)[vertex]
    return other in reached


@cache
def connects(game, stones, empty, is_to_move, one, other):
    """Exhaustive: can the owner of `stones` join two vertices, playing only in `empty`?"""
    if joins(game, stones, one, other) or not joins(game, stones | empty, one, other):
        return joins(game, stones, one, other)
    results = (
        connects(game, stones | is_to_move << cell, empty ^ 1 << cell, not is_to_move, one, other)
        for cell in members(empty)
    )
    return any(results) if is_to_move else all(results)


def empty_cells(game, stones):
    return (1 << game.num_actions) - 1 & ~stones[0] & ~stones[1]


def wins(game, stones, colour, mover, within=-1):
    edge, empty = game.num_actions + 2 * colour, empty_cells(game, stones) & within
    return connects(game, stones[colour], empty, colour == mover, edge, edge + 1)


def added(stones, colour, cells):
    return tuple(own | cells * (owner == colour) for owner, own in enumerate(stones))


def wins_by(game, stones, mover, move):
    return wins(game, added(stones, mover, 1 << move), mover, 1 - mover)


@st.composite
def boards(draw):
    """A game, each colour's stones and the mover. No chain is complete."""
    game, random = draw(st.sampled_from(GAMES)), draw(st.randoms(use_true_random=True))
    cells = random.sample(range(game.num_actions), game.num_actions - random.randint(6, MOST_EMPTY))
    stones = tuple(sum(1 << cell for cell in cells[start::2]) for start in random.sample((0, 1), 2))
    assume(not any(wins(game, stones, colour, colour, within=0) for colour in (0, 1)))
    return game, stones, random.randint(0, 1)


def position_from(game, stones, mover):
    names = (" ".join(game.format_move(None, cell) for cell in members(own)) for own in stones)
    return position_of(game, *names, mover)


def solver_for(game, **changes):
    return Solver(knowledge_of(game), ConstantEvaluator(), SolverSettings(use_nn=False, **changes))


@given(boards())
@thorough(150)
def test_filling_in_keeps_the_winner_even_if_one_side_gets_all_the_dead_cells(board):
    game, stones, mover = board
    filled = knowledge_of(game).cells.filled(stones)
    captured = added(added(stones, 0, filled.captured[0]), 1, filled.captured[1])
    for same in (filled.stones, added(captured, 0, filled.dead), added(captured, 1, filled.dead)):
        assert wins(game, same, 0, mover) == wins(game, stones, 0, mover)


@given(boards())
@thorough(150)
def test_inferior_moves_are_no_better_than_what_is_claimed(board):
    game, stones, mover = board
    vulnerable, dominated = knowledge_of(game).cells.inferior(stones, mover)
    for move, killer in vulnerable.items():
        killed = added(stones, 1 - mover, 1 << killer)
        results = {wins(game, added(killed, owner, 1 << move), 0, mover) for owner in (0, 1)}
        assert len(results) == 1
    for move, better in dominated.items():
        assert wins_by(game, stones, mover, better) >= wins_by(game, stones, mover, move)
    kept = {*members(empty_cells(game, stones))} - {*vulnerable, *dominated}
    assert any(wins_by(game, stones, mover, m) for m in kept) == wins(game, stones, mover, mover)


@given(boards())
@thorough(60)
def test_every_connection_holds_within_its_carrier(board):
    game, stones, colour = board
    built = knowledge_of(game).connections[colour]
    built.build(stones, None, THE_END)
    own = stones[colour] | 0b11 << built.edges[0]
    points = sorted({int(built.points[v]) for v in members(own | empty_cells(game, stones))})
    for one, other in ((a, b) for a in points for b in points if a < b):
        for carrier, key in built.fulls(one, other) + built.semis(one, other):
            played = 0 if key is None else 1 << key
            assert connects(game, own | played, carrier & ~played, False, one, other)


@given(boards())
@thorough(300)
def test_verdicts_threats_and_the_must_play_region_are_true(board):
    game, stones, mover = board
    found = knowledge_of(game).analyse(HexSpot(stones, mover))
    if isinstance(found, Choice):
        assert all(wins(game, stones, 1 - mover, 1 - mover, threat) for threat in found.threats)
        can_win = any(wins_by(game, stones, mover, move) for move in found.moves)
        assert can_win == wins(game, stones, mover, mover)
    else:
        winner = mover if found.value > 0 else 1 - mover
        assert all(wins(game, stones, winner, mover, carrier) for carrier in found.carriers)
        assert winner != mover or wins_by(game, stones, mover, found.move)


def test_the_network_is_shown_the_position_that_the_rules_would_make():
    game = Hex(11, 11)
    position = position_of(game, "c1 c2 f6 g6 h11 a9", "a5 b5 k3 j4 e9 e10", to_play=1)
    knowledge = knowledge_of(game)
    state = knowledge.analyse(HexSpot(knowledge.stones_of(position), 1)).state
    assert jax.tree.all(jax.tree.map(np.array_equal, state, position.state))


class ShortSighted(HexKnowledge):
    """It finds only finished chains, so that small boards need a deep search."""

    def analyse(self, spot):
        for colour in (0, 1):
            if wins(self.game, spot.stones, colour, colour, within=0):
                return super().analyse(spot)
        killers, betters = self.cells.inferior(*spot)
        moves = {*members(self.empty_cells(spot))} - {*killers, *betters}
        return Choice(sorted(moves), None, (), killers, betters)


@pytest.mark.parametrize("kind", [HexKnowledge, ShortSighted])
@given(boards(), st.sampled_from([16, 1000]), st.sampled_from([0, 0.25, 1]))
@thorough(150)
def test_proofs_their_carriers_and_the_winning_moves_are_exact(kind, board, tt_size, widening):
    game, stones, mover = board
    solver = solver_for(game, tt_size=tt_size, widening_factor=widening)
    solver.knowledge, position = kind(game), position_from(*board)
    proof = solver.solve(position, forever)
    assert wins(game, stones, mover if proof.value > 0 else 1 - mover, mover, proof.carrier)
    winning = [move for move in position.legal_actions if wins_by(game, stones, mover, move)]
    assert proof.move in winning if winning else proof.value == -1
    assert solver.winning_moves(position, forever) == (winning, [])


def test_a_network_that_knows_nothing_changes_no_answer():
    start = Position.start(Hex(4, 4))
    solver = Solver(knowledge_of(start.game), tiny_model().evaluator(), SolverSettings())
    winning, _ = solver.winning_moves(start, forever)
    assert [start.format(move) for move in winning] == ["d1", "c2", "b3", "a4"]


@pytest.mark.parametrize(("columns", "rows"), [(1, 1), (2, 1), (5, 4), (4, 5), (19, 2)])
def test_the_shorter_crossing_wins_whoever_starts(columns, rows):
    start = Position.start(Hex(columns, rows))
    values = [solver_for(start.game).solve(start.with_turn(c), forever).value for c in (0, 1)]
    assert values == [1 if rows <= columns else -1, 1 if columns <= rows else -1]


def test_a_chain_of_bridges_crosses_the_largest_board():
    game = Hex(19, 19)
    bridges = [game.format_move(None, (1 + 2 * step) * 19 + 14 - step) for step in range(9)]
    proof = solver_for(game).solve(position_of(game, " ".join(bridges), to_play=1), lambda _: False)
    assert proof.value == -1 and proof.carrier.bit_count() == 20


def test_a_stopped_search_goes_on_from_its_table():
    class Counting(HexKnowledge):
        def analyse(self, spot):
            assert spot not in seen
            seen.add(spot)
            return super().analyse(spot)

    seen, position = set(), position_of(Hex(6, 6), black="a2", to_play=1)
    solver = solver_for(position.game)
    solver.knowledge = Counting(position.game)
    assert solver.solve(position, lambda _: len(seen) < 5).value is None
    assert solver.solve(position, forever).value == 1
    assert solver.analysed == len(seen) > 5
