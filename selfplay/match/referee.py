"""Plays games between two players under our rules, several at once if both can batch."""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from ...engine.errors import IllegalMoveError
from ...engine.games import BLACK, WHITE
from ...engine.play.live_game import LiveGame
from ...engine.position import Position
from ...engine.records.record import Ending, GameRecord
from .players import SWAP, WORDS, ForfeitError, Player
from .ratings import Result


class Fixture(NamedTuple):
    """A game to be played. Games 2k and 2k + 1 share an opening, with colours exchanged."""

    number: int
    names: tuple[str, str]  # Black's, then White's, at the start
    opening: Position
    clock: float = math.inf  # seconds for each side's whole game
    swap_rule: bool = False


class PlayedGame(NamedTuple):
    number: int
    record: GameRecord
    seconds: tuple[float, float]  # thinking time, by colour
    moves_made: tuple[int, int]

    @property
    def result(self) -> Result:
        record = self.record
        return Result(self.number, record.black, record.white, record.black_value or 0)


class _Table:
    """Its lists are by the colour that each player has now."""

    def __init__(self, fixture: Fixture) -> None:
        self.fixture, self.names = fixture, list(fixture.names)
        self.live = LiveGame.after(fixture.opening)
        self.live.swap_rule, self.live.has_move_limit = fixture.swap_rule, True
        self.seconds, self.moves_made = [0.0, 0.0], [0, 0]

    @property
    def mover(self) -> str:
        return self.names[self.live.position.to_play]

    def ended(self, comment: str = "") -> PlayedGame:
        record = replace(self.live.record(*self.fixture.names), comment=comment)
        seconds, moves = self.seconds, self.moves_made
        return PlayedGame(
            self.fixture.number, record, (seconds[0], seconds[1]), (moves[0], moves[1])
        )

    def forfeited(self, colour: int, reason: object, ending: Ending = "forfeit") -> PlayedGame:
        self.live.lose(colour, ending)
        side = self.live.game.colour_names[colour]
        return self.ended(f"{self.names[colour]} ({side}) forfeits: {reason}")

    def play(self, action: int, seconds: float) -> PlayedGame | None:
        colour = self.live.position.to_play
        self.seconds[colour] += seconds
        self.moves_made[colour] += 1
        if (used := self.seconds[colour]) > self.fixture.clock:
            return self.forfeited(colour, f"lost on time, with {used:.2f} s used", "time")
        try:
            self.live.play(WORDS.get(action, action))
        except IllegalMoveError as error:
            return self.forfeited(colour, error)
        if action == SWAP and self.live.swap == "sides":
            for by_colour in (self.names, self.seconds, self.moves_made):
                by_colour.reverse()
        return self.ended() if self.live.verdict else None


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
            table = _Table(fixture)
            if forfeit := _seat(players, table):
                yield forfeit
            else:
                tables.append(table)
        if not tables:
            return
        movers = [table.mover for table in tables]
        name = max(movers, key=movers.count)
        served = [table for table in tables if table.mover == name][: players[name].batch_size]
        served = [table for table in served if table.live.is_swap_phase][:1] or served
        for table, ended in zip(served, _serve(players[name], served), strict=True):
            if ended and not stopped():
                tables.remove(table)
                yield ended


def _seat(players: Mapping[str, Player], table: _Table) -> PlayedGame | None:
    for colour in (BLACK, WHITE):
        try:
            players[table.fixture.names[colour]].prepare(table.live.game)
        except ForfeitError as error:
            return table.forfeited(colour, error)
    return None


def _serve(player: Player, tables: list[_Table]) -> list[PlayedGame | None]:
    started = time.perf_counter()
    try:
        positions = [table.live.position for table in tables]
        if tables[0].live.is_swap_phase:
            actions = [player.choose_under_swap_rule(positions[0])]
        else:
            actions = player.choose_many(positions)
    except ForfeitError as error:
        return [table.forfeited(table.live.position.to_play, error) for table in tables]
    seconds = (time.perf_counter() - started) / len(tables)
    return [table.play(action, seconds) for table, action in zip(tables, actions, strict=True)]
