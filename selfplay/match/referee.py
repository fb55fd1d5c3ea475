"""Plays games between two players under our rules, several at once if both can batch."""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ...engine.errors import IllegalMoveError
from ...engine.games import BLACK, WHITE, colour_sign
from ...engine.position import Position
from ...engine.records.record import Ending, GameRecord
from .players import RESIGN, ForfeitError, Player
from .ratings import Result


class Fixture(NamedTuple):
    """A game to be played. Games 2k and 2k + 1 share an opening, with colours exchanged."""

    number: int
    names: tuple[str, str]  # Black's, then White's
    opening: Position
    clock: float = math.inf  # seconds for each side's whole game


class PlayedGame(NamedTuple):
    number: int
    record: GameRecord
    seconds: tuple[float, float]  # thinking time, by colour
    moves_made: tuple[int, int]

    @property
    def result(self) -> Result:
        record = self.record
        return Result(self.number, record.black, record.white, record.black_value or 0)


@dataclass
class _Table:
    fixture: Fixture
    position: Position
    seconds: list[float] = field(default_factory=lambda: [0.0, 0.0])
    moves_made: list[int] = field(default_factory=lambda: [0, 0])

    @property
    def mover(self) -> str:
        return self.fixture.names[self.position.to_play]

    def ended(self, black_value: float, ending: Ending, comment: str = "") -> PlayedGame:
        black, white = self.fixture.names
        record = GameRecord(
            self.position.game,
            self.position.moves,
            black_value,
            ending,
            black=black,
            white=white,
            comment=comment,
            komi=self.position.komi,
        )
        seconds, moves = self.seconds, self.moves_made
        return PlayedGame(
            self.fixture.number, record, (seconds[0], seconds[1]), (moves[0], moves[1])
        )

    def forfeited(self, colour: int, reason: object) -> PlayedGame:
        side = self.position.game.colour_names[colour]
        comment = f"{self.fixture.names[colour]} ({side}) forfeits: {reason}"
        return self.ended(-colour_sign(colour), "forfeit", comment)

    def play(self, action: int, seconds: float) -> PlayedGame | None:
        colour = self.position.to_play
        self.seconds[colour] += seconds
        self.moves_made[colour] += 1
        if self.seconds[colour] > self.fixture.clock:
            return self.forfeited(colour, f"lost on time, with {self.seconds[colour]:.2f} s used")
        if action == RESIGN:
            return self.ended(-colour_sign(colour), "resignation")
        try:
            self.position = self.position.play(action)
        except IllegalMoveError as error:
            return self.forfeited(colour, error)
        if self.position.is_over:
            return self.ended(self.position.black_value, "rules")
        if self.position.ply >= self.position.game.max_moves:
            return self.ended(0.0, "move limit")
        return None


def play_games(
    players: Mapping[str, Player],
    next_fixture: Callable[[], Fixture | None],
    stopped: Callable[[], bool] = lambda: False,
) -> Iterator[PlayedGame]:
    """Games in the order in which they end. Once `stopped`, unfinished games are dropped."""
    narrowest = min(player.batch_size for player in players.values())
    # With a batch of games for each player, one of them always has a full batch waiting.
    room = 1 if narrowest == 1 else narrowest * len(players)
    tables: list[_Table] = []
    while not stopped():
        while len(tables) < room and not stopped() and (fixture := next_fixture()):
            table = _Table(fixture, fixture.opening)
            if forfeit := _seat(players, table):
                yield forfeit
            else:
                tables.append(table)
        if not tables:
            return
        movers = [table.mover for table in tables]
        name = max(movers, key=movers.count)
        served = [table for table in tables if table.mover == name][: players[name].batch_size]
        for table, ended in zip(served, _serve(players[name], served), strict=True):
            if ended and not stopped():
                tables.remove(table)
                yield ended


def _seat(players: Mapping[str, Player], table: _Table) -> PlayedGame | None:
    for colour in (BLACK, WHITE):
        try:
            players[table.fixture.names[colour]].prepare(table.position.game)
        except ForfeitError as error:
            return table.forfeited(colour, error)
    return None


def _serve(player: Player, tables: list[_Table]) -> list[PlayedGame | None]:
    started = time.perf_counter()
    try:
        actions = player.choose_many([table.position for table in tables])
    except ForfeitError as error:
        return [table.forfeited(table.position.to_play, error) for table in tables]
    seconds = (time.perf_counter() - started) / len(tables)
    return [table.play(action, seconds) for table, action in zip(tables, actions, strict=True)]
