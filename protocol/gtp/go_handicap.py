"""KataGo's dynamic playout advantage. Whoever starts far behind is taken for the stronger player,
so that the network still sees chances, and less so as the game turns."""

from ...engine.games import BLACK, WHITE, colour_sign
from ...engine.games.go.rule_sets import Compensation, Scoring
from ...engine.games.go.state import rules_of
from ...engine.games.territory import territory_of
from ...engine.position import Position

STEP, MOST = 0.125, 2.75  # in doublings; networks have seen little of larger ones
HOPELESS, HOPEFUL = -0.9, -0.5  # it keeps the value between these, 5% and 25%
FAIR_KOMI, SMALLEST_SIDE = 7, 8


class DynamicAdvantage:
    """For one game."""

    def __init__(self) -> None:
        self._size = 0.0
        self._black_value: float | None = None  # by the last move's search

    def for_black(self, position: Position, per_point: float) -> float | None:
        """For the next move's search. None in a game that began even."""
        game, lead = position.game, _black_head_start(position)
        scale = (361 / (game.width * game.height)) ** 0.75  # a point is more on a small board
        excess = abs(lead) - max(4 / scale, 2)
        most = STEP * round(min(per_point * excess * scale, MOST) / STEP)
        if most <= 0 or min(game.width, game.height) < SMALLEST_SIDE:
            return None
        sign = colour_sign(WHITE if lead > 0 else BLACK)
        if self._black_value is None or position.state.board.min() >= 0:
            self._size = most
        else:
            value = sign * self._black_value
            self._size += STEP * ((value < HOPELESS) - (value > HOPEFUL))
            self._size = min(max(self._size, 0), most)
        return sign * self._size

    def note(self, mover: int, value: float) -> None:
        self._black_value = float(colour_sign(mover) * value)


def _black_head_start(position: Position) -> float:
    """In points."""
    rules = rules_of(position.state)
    lead = FAIR_KOMI - position.komi
    if (stones := territory_of(position.game).tally(position.state).handicap) < 2:
        return lead
    given_back = {Compensation.N: stones, Compensation.N_MINUS_1: stones - 1}
    stone = 2 * FAIR_KOMI + int(rules.scoring == Scoring.AREA)
    return lead + stone * (stones - 1) - given_back.get(Compensation(int(rules.compensation)), 0)
