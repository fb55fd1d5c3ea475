"""A game that was played, whatever file it came from."""

from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Literal

import numpy as np

from ..games import BLACK, Game, State
from ..games.territory import RuleSet, Tally, komi_or_default
from ..position import NO_TALLY, Move, Position
from .chess.fen import position_from_fen
from .shogi.sfen import has_sfen, position_from_sfen

Ending = Literal["rules", "resignation", "forfeit", "move limit", "time"]
Swap = Literal["pieces", "sides"]


@lru_cache(maxsize=64)
def start_of(
    game: Game, komi: float | None, fen: str = "", rules: RuleSet | None = None
) -> Position:
    if fen:
        return (position_from_sfen if has_sfen(game) else position_from_fen)(game, fen)
    return Position.start(game, komi).with_rules(rules)


@lru_cache(maxsize=64)
def set_up_of(start: Position, stones: tuple[Move, ...], tally: Tally) -> Position:
    """Games with the same handicap share it, and so the rules can check them together."""
    return start.set_up(stones, tally)


class Source(str):
    """A game's SGF. It knows what it was read as, so a writer need not read its moves again."""

    as_read: "GameRecord"


@dataclass(frozen=True, eq=False)
class GameRecord:
    """The arrays have a row for each move, and hold values for the player who made it."""

    game: Game
    moves: tuple[Move, ...]
    black_value: float | None = None  # the result; None if unknown
    ending: Ending = "rules"
    policies: np.ndarray | None = None  # [moves, num_actions]; all 0 for a move not to be learned
    action_values: np.ndarray | None = None  # [moves, num_actions]; NaN where not searched
    black: str = ""
    white: str = ""
    comment: str = ""
    setup: int = 0  # this many of the first moves are set-up stones
    swap: Swap | None = None  # after a swap of pieces, `moves` begins with White's stone
    komi: float | None = None  # None: the game's default
    margin: float | None = None  # Black's lead in points, where it is not the rules' own count
    next_colour: int | None = None  # who moves after the last of `moves`, if the file says
    fen: str = ""  # in chess and shogi, the position before `moves`, if it is not the usual one
    rules: RuleSet | None = None  # in Go, if the file names them
    sgf: str = field(default="", repr=False)  # all that its file held: variations, notes, ranks
    tally: Tally = NO_TALLY  # in Go, the prisoners and handicap from before a set-up in mid-game
    charset: str = ""  # that its file was read in, if it has bytes to keep
    warnings: tuple[str, ...] = ()  # of what its file states, and plyzero does not apply

    @property
    def komi_or_default(self) -> float:
        return komi_or_default(self.game, self.komi)

    def read_from(self, sgf: str) -> "GameRecord":
        (source := Source(sgf)).as_read = replace(self, sgf="")
        return replace(self, sgf=source)

    def start(self) -> Position:
        return start_of(self.game, self.komi, self.fen, self.rules)

    def positions(self) -> list[Position]:
        """The start, then the position after each of `moves`."""
        placing = self.start().replay(self.moves[: self.setup])[:-1]
        return placing + self.after_set_up().replay(self.moves[self.setup :])

    def last_position(self) -> Position:
        return self.after_set_up().after_recorded(self.moves[self.setup :])

    def after_set_up(self) -> Position:
        position = set_up_of(self.start(), self.moves[: self.setup], self.tally)
        colour = next((move.colour for move in self.moves[self.setup :]), self.next_colour)
        is_set_up = self.setup or any(self.tally)
        return position.with_turn(colour) if is_set_up and colour is not None else position

    def naming_states(self) -> list[State]:
        """For each of `moves`, a state in which to write it."""
        start = self.start()
        if self.game.has_fixed_move_names:
            return [start.state] * len(self.moves)
        line = zip(start.replay(self.moves), self.moves, strict=False)
        return [position.with_turn(move.colour).state for position, move in line]

    def moves_as_played(self) -> tuple[Move, ...]:
        """Without the set-up, and with the first move as it was before any swap."""
        if (
            self.swap == "pieces"
            and (first := self.game.colour_swapped(self.moves[0].action)) is not None
        ):
            return (Move(BLACK, first), *self.moves[1:])
        return self.moves[self.setup :]

    def learned_policies(self) -> np.ndarray:
        """The search's distributions or, for a record without any, the moves themselves."""
        if self.policies is not None:
            return self.policies
        played = np.array([move.action for move in self.moves], int)
        played[: self.setup] = -1
        return (played[:, None] == np.arange(self.game.num_actions)).astype(np.float16)

    def searched_values(self) -> np.ndarray:
        if self.action_values is not None:
            return self.action_values
        return np.full((len(self.moves), self.game.num_actions), np.nan, np.float16)
