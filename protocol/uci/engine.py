"""UCI's own clocks, scores, castling and endgame tables."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ...engine.errors import InputError, describe
from ...engine.games.chess import Chess
from ...engine.games.chess.board import KING, KING_HOME, ORTHODOX
from ...engine.games.chess.centipawns import centipawns_of
from ...engine.games.chess.draws import usual_draw_chance
from ...engine.play.clock import Clock
from ...engine.position import Position
from ...engine.records.chess.fen import as_chess960
from ...engine.search.control import Control
from ...engine.search.evaluators import hints_of
from ...engine.search.report import Candidate, Report
from ..universal.engine import UniversalEngine
from .syzygy import Probe, Tables

# In Chess960 the king takes its rook, even where the pieces stand as in orthodox chess.
ONTO_THE_ROOK = {"e1g1": "e1h1", "e1c1": "e1a1", "e8g8": "e8h8", "e8c8": "e8a8"}
TWO_STEPS = {onto: steps for steps, onto in ONTO_THE_ROOK.items()}


class UciEngine(UniversalEngine):
    diagram_word, first_diagram = "fen", Chess.start_fen

    def __init__(self, options: dict[str, Any], send: Callable[[str], None]) -> None:
        super().__init__(Chess(8, 8), options, send)
        self._tables: Tables | None = None
        self._probe: Probe | None = None  # of the position that is being searched

    def configure(self, options: dict[str, Any]) -> None:
        tables, path = self._tables, options["SyzygyPath"]
        if not (tables and tables.path == path):
            tables = Tables(path) if path else None
        super().configure(options)
        self._tables = tables

    def set_position(self, words: list[str]) -> None:
        if self._options["UCI_Chess960"] and words[:1] == ["fen"]:
            words = ["fen", *as_chess960(" ".join(words[1:4])).split(), *words[4:]]
        super().set_position(words)

    def name_of(self, position: Position, action: int) -> str:
        word = position.format(action)
        return _renamed(position, word, ONTO_THE_ROOK) if self._options["UCI_Chess960"] else word

    def usual_name(self, position: Position, word: str) -> str:
        return _renamed(position, word, TWO_STEPS)

    def steered(self, position: Position, control: Control) -> Control:
        self._probe, moves = None, control.permitted(position)
        try:
            self._probe = self._tables.probe(position, moves) if self._tables else None
        except InputError as error:
            self._send(f"info string error: {describe(error)}; searching without the tables")
        # Not `excluded`, under which a lone move would be searched for all of its time.
        worse = set(moves) - set(self._probe.best_moves) if self._probe else ()
        return replace(control.discouraging(worse), measures_depth=True)

    def figures(self, report: Report, move: Candidate, depth: int, rank: int) -> str:
        words = f"depth {depth} seldepth {max(report.deepest, depth)} multipv {rank}"
        words += f" score {self.score(report, move)}"
        if self._options["UCI_ShowWDL"]:
            value = self.value(report, move)
            shares = wdl_of(value, self._draw(report, move, value))
            words += f" wdl {' '.join(map(str, shares))}"
        return f"{words} tbhits {self._probe.hits if self._probe else 0}"

    def _draw(self, report: Report, move: Candidate, value: float) -> float:
        if self._probe:
            return 1.0
        if hints_of(self._session.evaluator, self._game).has_draws:
            return move.draw
        return max(move.draw, usual_draw_chance(report.position.state, value))

    def value(self, report: Report, move: Candidate) -> float:
        return self._probe.value if self._probe else super().value(report, move)

    def clocks(self, numbers: dict[str, int]) -> dict[int, Clock]:
        clocks, moves = {}, numbers.get("movestogo", 0)
        for colour, letter in enumerate("wb"):
            if f"{letter}time" in numbers:
                left, increment = (numbers.get(letter + key, 0) / 1000 for key in ("time", "inc"))
                clocks[colour] = Clock(left, increment, period_left=left, moves_left=moves)
        return clocks

    def centipawns(self, value: float) -> int:
        return centipawns_of(value)

    def mate_count(self, plies: int) -> int:
        return (plies + 1) // 2


def _renamed(position: Position, word: str, castlings: dict[str, str]) -> str:
    if word not in castlings or word[1] != "18"[position.to_play]:
        return word
    board, rights = position.state.board, position.state.extras.tolist()[:2]
    return castlings[word] if board[KING_HOME] == KING and ORTHODOX in rights else word


def wdl_of(value: float, draw: float) -> tuple[int, int, int]:
    """In thousandths. The draws are at most what the value leaves room for."""
    draw = min(draw, 1 - abs(value))
    win = round(500 * (1 + value - draw))
    loss = min(round(500 * (1 - value - draw)), 1000 - win)
    return win, 1000 - win - loss, loss
