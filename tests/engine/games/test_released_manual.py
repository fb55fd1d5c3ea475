"""Games that were written by the first release's manual still work, with each of its overrides."""

import runpy
from dataclasses import dataclass

import jax.numpy as jnp
import numpy as np
import pytest
from support import ROOT
from support.toy_games import NoughtsWithBonus

from plyzero.engine import games
from plyzero.engine.games import Encoding, make_game, register_game
from plyzero.engine.games.conformance import check_game
from plyzero.engine.games.interface import ForcedWin, Observation, Tactics
from plyzero.engine.position import Position
from plyzero.engine.records.formats import read_records, write_records
from plyzero.engine.records.record import GameRecord
from plyzero.engine.search.searcher import Searcher
from plyzero.engine.settings import Settings
from plyzero.engine.solver.rules_alone import RulesAlone
from plyzero.engine.solver.theorems import knowledge_of
from plyzero.models.catalogue import load_evaluator
from plyzero.selfplay.loop.config import LoopConfig

Snort, Breakthrough = (
    runpy.run_path(str(ROOT / "tests/stored/own-games-1" / f"{name.lower()}.py"))[name]
    for name in ("Snort", "Breakthrough")
)


@pytest.fixture(autouse=True)
def no_game_is_registered(monkeypatch):
    monkeypatch.setattr(games, "_registered", {})


def searched(game):
    settings = Settings(max_simulations=30, max_time=0, early_stop=False)
    return Searcher().search(Position.start(game), load_evaluator(None, game), settings)


@dataclass(frozen=True)
class WithEverything(Snort):
    name = "everything"
    encoding = Encoding(input_planes=4, extra_actions=1)
    has_fixed_move_names = True
    max_moves = 7

    def step(self, state, action):
        after = super().step(state, action)
        return after._replace(board=jnp.where(action == self.cells, state.board, after.board))

    def legal(self, state):
        return jnp.append(super().legal(state), True)

    def observe(self, state):
        planes, scalars = super().observe(state)
        return Observation(jnp.concatenate([planes, planes[..., :1]], -1), scalars)

    def cell_symmetries(self):
        return super().cell_symmetries()[:2]

    def smaller_boards(self):
        return [WithEverything(2, 2)]


@dataclass(frozen=True)
class ByColumns(Snort):
    """Only the top row is played on."""

    name = "columns"

    @property
    def num_actions(self):
        return self.width

    def legal(self, state):
        return super().legal(state)[: self.width]

    def per_action(self, state, planes, extras):
        return planes[0, :, 0]

    def symmetries(self):
        return np.arange(self.width)[None]


@pytest.mark.parametrize(
    "game",
    [Snort(5, 3), Breakthrough(4, 4), WithEverything(3, 3), ByColumns(4, 2)],
    ids=lambda game: game.name,
)
def test_it_conforms_and_its_records_read_back(game, tmp_path):
    register_game(type(game))
    check_game(make_game(game.name, game.size_text), games=2)
    position = Position.start(game)
    for _ in range(2):
        position = position.play(position.legal_actions[-1])
    write_records(tmp_path / "a.sgf", [GameRecord(game, position.moves)])
    (record,) = read_records(tmp_path / "a.sgf")
    assert record.positions()[-1].moves == position.moves


def test_a_pass_two_turns_and_smaller_boards():
    register_game(WithEverything)
    board = LoopConfig(game="everything").board()
    assert Position.start(board).play_text("pass").moves[0].action == board.cells
    assert board.smaller_boards() == [WithEverything(2, 2)]
    assert Position.start(NoughtsWithBonus(3, 3)).play(1).to_play == games.BLACK


def test_a_guess_stands_in_for_a_network_in_a_narrow_tree():
    @dataclass(frozen=True)
    class Guessing(Breakthrough):
        most_legal_moves = 16

        def guess(self, state):
            return jnp.where(state.to_play == games.BLACK, 0.5, -0.5)

    report = searched(Guessing(6, 6))
    assert report.value == pytest.approx(0.5, abs=0.01)


def test_the_search_believes_fast_tactics():
    @dataclass(frozen=True)
    class Claiming(Snort):
        """Only a search that asks below its root sees White's wins."""

        has_fast_tactics = True

        def tactics(self, state):
            wins = self.legal(state) & (state.to_play == games.WHITE)
            return Tactics(wins, jnp.zeros_like(wins))

    assert searched(Claiming(4, 4)).value == -1


def test_the_search_believes_a_forced_win():
    @dataclass(frozen=True)
    class Forcing(Snort):
        def forced_win(self, state, nodes):
            plies = jnp.where(state.board.any(), 0, 3)
            return ForcedWin(jnp.int32(0), plies, jnp.array([0, 15, 1], jnp.int32))

    report = searched(Forcing(4, 4))
    assert (report.best.action, report.value) == (0, 1)


def test_the_solver_takes_a_games_theorems():
    theorems = RulesAlone()

    class Knowing(Snort):
        def knowledge(self):
            return theorems

    assert knowledge_of(Knowing(3, 3)) is theorems
