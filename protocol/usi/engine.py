"""USI's own clocks and scores."""

import math
from collections.abc import Callable
from typing import Any

from ...engine.games.shogi.full_board import DECLARATION
from ...engine.games.shogi.rules import Shogi
from ...engine.play.clock import Clock
from ...engine.records.shogi.sfen import START
from ...engine.search.report import Report
from ..universal.engine import UniversalEngine

SCORE_SCALE = 600  # for a unit of log odds, as GUIs turn scores into win rates
SUREST_VALUE = 0.999


class UsiEngine(UniversalEngine):
    diagram_word, first_diagram = "sfen", START

    def __init__(self, options: dict[str, Any], send: Callable[[str], None]) -> None:
        super().__init__(Shogi(9, 9), options, send)

    def clocks(self, numbers: dict[str, int]) -> dict[int, Clock]:
        """Unlike UCI's, an increment may be spent on the move that earns it."""
        clocks, period = {}, numbers.get("byoyomi", 0) / 1000
        for colour, letter in enumerate("bw"):
            left, increment = (numbers.get(letter + key, 0) / 1000 for key in ("time", "inc"))
            if period:
                clocks[colour] = Clock(left + increment, period=period, period_moves=1)
            elif f"{letter}time" in numbers:
                clocks[colour] = Clock(left + increment, increment)
        return clocks

    def centipawns(self, value: float) -> int:
        value = max(min(value, SUREST_VALUE), -SUREST_VALUE)
        return round(SCORE_SCALE * math.log((1 + value) / (1 - value)))

    def mate_count(self, plies: int) -> int:
        return plies

    def line_text(self, report: Report, line: tuple[int, ...]) -> list[str]:
        """A GUI knows `win` as an answer, but not as a move to ponder on."""
        return report.line_text(line[:-1] if line[1:] and line[-1] == DECLARATION else line)
