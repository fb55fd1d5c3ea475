"""UCI's own clocks and scores."""

import math
from collections.abc import Callable
from typing import Any

from ...engine.games.chess import Chess
from ...engine.play.clock import Clock
from ..universal.engine import UniversalEngine


class UciEngine(UniversalEngine):
    diagram_word, first_diagram = "fen", Chess.start_fen

    def __init__(self, options: dict[str, Any], send: Callable[[str], None]) -> None:
        super().__init__(Chess(8, 8), options, send)

    def clocks(self, numbers: dict[str, int]) -> dict[int, Clock]:
        clocks, moves = {}, numbers.get("movestogo", 0)
        for colour, letter in enumerate("wb"):
            if f"{letter}time" in numbers:
                left, increment = (numbers.get(letter + key, 0) / 1000 for key in ("time", "inc"))
                clocks[colour] = Clock(left, increment, period_left=left, moves_left=moves)
        return clocks

    def centipawns(self, value: float) -> float:
        return 400 * math.log10((1 + value) / (1 - value))

    def mate_count(self, plies: int) -> int:
        return (plies + 1) // 2
