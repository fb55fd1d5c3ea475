"""How a game ended, as people count it and in their words."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..games import COLOUR_NAMES
from ..games.grid import parts_of
from ..games.interface import Cell
from ..position import Position
from ..records.record import Ending, GameRecord
from ..scoring.final_count import Count, count_without, final_count
from ..search.evaluators import Evaluator

MANNERS: dict[Ending, str] = {
    "resignation": " by resignation",
    "forfeit": " by forfeit",
    "time": " on time",
    "move limit": " at the move limit",
}


class Verdict(NamedTuple):
    black_value: float
    ending: Ending = "rules"
    margin: float | None = None  # Black's lead in points
    dead: frozenset[Cell] = frozenset()
    owners: np.ndarray | None = None  # [height, width]: the sign of whoever each point counts for
    foul: str = ""  # the loser's, such as "a double three"

    @classmethod
    def of_record(cls, record: GameRecord) -> "Verdict | None":
        if record.black_value is None:
            return None
        may_have_fouled = record.game.has_fouls and record.ending == "rules"
        foul = foul_in(record.positions()) if may_have_fouled else ""
        return cls(record.black_value, record.ending, record.margin, foul=foul)

    @property
    def winner(self) -> int | None:
        return None if self.black_value == 0 else int(self.black_value < 0)

    def applied_to(self, record: GameRecord) -> GameRecord:
        value = float(self.black_value)
        return replace(record, black_value=value, ending=self.ending, margin=self.margin)

    def __str__(self) -> str:
        return self.in_words(COLOUR_NAMES)

    def in_words(self, colour_names: tuple[str, str]) -> str:
        manner = MANNERS.get(self.ending, "")
        if self.winner is None:
            return f"Drawn{manner}"
        if self.margin:
            points = abs(self.margin)
            manner = f" by {points:g} point{'s' * (points != 1)}"
        if self.foul:
            manner = f" by {colour_names[1 - self.winner].capitalize()}'s foul: {self.foul}"
        return f"{colour_names[self.winner].capitalize()} wins{manner}"


def foul_in(line: Sequence[Position]) -> str:
    """The one that ended a game, if any did. A record may go on after it."""
    last = next((each for each in reversed(line) if not each.is_over), line[-1])
    for colour, action in line[-1].moves[last.ply :][:1]:
        if action in (before := last.with_turn(colour)).forbidden_actions:
            return before.game.explain_illegal(before.state, action)
    return ""


def final_verdict(position: Position, evaluator: Callable[[], Evaluator]) -> Verdict:
    """Of a finished game. People leave dead stones on the board, so territory is judged."""
    if not position.game.territory:
        return Verdict(position.black_value)
    return _counted(final_count(position, evaluator()))


def verdict_without(position: Position, dead: frozenset[Cell]) -> Verdict:
    mask = np.zeros((position.game.height, position.game.width), bool)
    mask[*zip(*dead, strict=True)] = bool(dead)
    return _counted(count_without(position, mask))


def with_group_toggled(position: Position, verdict: Verdict, cell: Cell) -> Verdict:
    """Stones of one colour that no opposing wall parts live or die together."""
    stones = position.game.stones(position.state)
    if stones is None or not stones[cell]:
        raise InputError("there is no stone there")
    dead = np.zeros(stones.shape, bool)
    for marked in verdict.dead:
        dead[marked] = True
    region = next(part for part in parts_of(stones != -stones[cell]) if part[cell])
    dead[region & (stones != 0)] = not dead[cell]
    return _counted(count_without(position, dead))


def _counted(count: Count) -> Verdict:
    return Verdict(float(np.sign(count.margin)), "rules", count.margin, count.dead, count.area)
