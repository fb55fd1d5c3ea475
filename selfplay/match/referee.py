"""Plays games between two players under our rules, several at once where a network gains by it."""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import replace
from typing import NamedTuple

from ...engine.errors import IllegalMoveError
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

    def __init__(self, fixture: Fixture, players: Mapping[str, Player]) -> None:
        self.players = players
        self.fixture, self.names = fixture, list(fixture.names)
        self.live = LiveGame.after(fixture.opening)
        self.live.swap_rule, self.live.has_move_limit = fixture.swap_rule, True
        self.seconds, self.moves_made = [0.0, 0.0], [0, 0]

    def play_out(self, stopped: Callable[[], bool]) -> PlayedGame | None:
        for colour, name in enumerate(self.names):
            try:
                self.players[name].prepare(self.live.game)
            except ForfeitError as error:
                return self.forfeited(colour, error)
        ended = None
        while not ended and not stopped():
            position, started = self.live.position, time.perf_counter()
            player = self.players[self.names[position.to_play]]
            choose = player.choose_under_swap_rule if self.live.is_swap_phase else player.choose
            try:
                ended = self.play(choose(position), time.perf_counter() - started)
            except ForfeitError as error:
                ended = self.forfeited(position.to_play, error)
        return None if stopped() else ended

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


def play_fixture(
    fixture: Fixture, players: Mapping[str, Player], stopped: Callable[[], bool] = lambda: False
) -> PlayedGame | None:
    """None if it was stopped."""
    return _Table(fixture, players).play_out(stopped)


def play_games(
    players: Mapping[str, Player],
    next_fixture: Callable[[], Fixture | None],
    stopped: Callable[[], bool] = lambda: False,
) -> Iterator[PlayedGame]:
    """Games in the order in which they end. Once `stopped`, unfinished games are dropped."""

    def play(fixture: Fixture) -> PlayedGame | None:
        seated = {name: players[name].for_game(fixture.number) for name in fixture.names}
        return play_fixture(fixture, seated, stopped)

    room = min(player.games_at_once for player in players.values())
    if room == 1 or not any(player.shares_batches for player in players.values()):
        while not stopped() and (fixture := next_fixture()):
            yield from filter(None, [play(fixture)])
        return
    threads, games = ThreadPoolExecutor(room, "plyzero-game"), set[Future[PlayedGame | None]]()
    try:
        while True:
            while len(games) < room and not stopped() and (fixture := next_fixture()):
                games.add(threads.submit(play, fixture))
            if not games:
                return
            ended, games = wait(games, return_when=FIRST_COMPLETED)
            yield from filter(None, (game.result() for game in ended))
    finally:
        threads.shutdown(wait=False)
