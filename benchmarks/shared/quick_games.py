"""Games between two players for the least CPU time: no clocks, no records, and early verdicts."""

import math
from collections.abc import Sequence

from plyzero.engine.games import BLACK, Game, colour_sign
from plyzero.engine.position import Move, Position
from plyzero.engine.search.evaluators import Evaluator
from plyzero.engine.search.forecast import forecast_of
from plyzero.engine.search.raw_evaluation import raw_evaluation_of
from plyzero.selfplay.match.adjudication import Adjudication
from plyzero.selfplay.match.players import RESIGN, Player

AGREED = Adjudication(resign_moves=3, resign_score=800)
LONGEST_GAME = 400  # plies
# In Go a lead decides if it is more than this, and so much more for each move that may be left.
SAFE_LEAD, SAFE_LEAD_A_MOVE, USUAL_LENGTH = 12, 0.4, 0.85  # the last in moves a point
PLIES_BETWEEN_COUNTS = 20
OPENINGS_DRAWN = 8


def black_result(players: Sequence[Player], position: Position, judge: Evaluator | None) -> float:
    """Black's lead by the `judge` in Go, and otherwise 1, 0 or -1."""
    game, scores = position.game, []
    for player in players:
        player.prepare(game)
    while not position.is_over and position.ply < LONGEST_GAME:
        player, sign = players[position.to_play], colour_sign(position.to_play)
        player.score = math.nan
        if (action := player.choose(position)) == RESIGN:
            return -sign
        if action == game.pass_action:
            break
        position = position.play(action)
        scores.append(sign * player.score)
        if judge and position.ply % PLIES_BETWEEN_COUNTS == 0:
            left = max(USUAL_LENGTH * game.width * game.height - position.ply, 0)
            if abs(lead := _black_lead(position, judge)) > SAFE_LEAD + SAFE_LEAD_A_MOVE * left:
                return lead
        elif not game.fills_up and not judge and (value := AGREED.black_value(scores, 0)):
            return value
    return _black_lead(position, judge) if judge else position.black_value


def _black_lead(position: Position, judge: Evaluator) -> float:
    return colour_sign(position.to_play) * float(forecast_of(position, judge).lead)


def with_handicap(game: Game, stones: int) -> Position:
    placed = [Move(BLACK, action) for action in game.territory.fixed_handicap(stones)]
    return Position.start(game, 0.5).set_up(placed)


def even_opening(game: Game, plies: int, player: Player, network: Evaluator) -> Position:
    """Of a few that the player makes alone, the one that the network finds most even."""

    def drawn() -> Position:
        position = Position.start(game)
        for _ in range(plies):
            position = position.play(player.choose(position))
        return position

    openings = [drawn() for _ in range(OPENINGS_DRAWN)]
    return min(openings, key=lambda opening: abs(raw_evaluation_of(opening, network).value))
