"""The fixed opponent that plays Gomoku by `run_counting`."""

from ...engine.errors import InputError
from ...engine.games import Game, Gomoku, colour_sign
from ...engine.position import Position
from . import run_counting
from .players import Player, SeededPlayer


class RuleBasedPlayer(Player):
    """It is deterministic."""

    games_at_once = SeededPlayer.games_at_once

    def __init__(self, game: Game) -> None:
        if not isinstance(game, Gomoku):
            raise InputError(f"the rule-based player knows Gomoku, not {game.name}")
        self._game = game

    def choose(self, position: Position) -> int:
        marks = run_counting.EMPTY + run_counting.OWN + run_counting.OPPOSING
        stones = colour_sign(position.to_play) * self._game.stones(position.state)
        rows = ["".join(marks[sign] for sign in row) for row in stones.tolist()]
        game = self._game
        rules = game.overlines_win_for(position.to_play), game.closed_five_wins
        barred = {divmod(action, game.width) for action in position.forbidden_actions}
        row, column = run_counting.best_of(rows, *rules, barred).cells[0]
        return row * game.width + column
