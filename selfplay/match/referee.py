"""Plays games between two players under our rules, several at once where a network gains by it."""

import datetime
import math
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ...engine.errors import ForfeitError, IllegalMoveError
from ...engine.games import colour_sign
from ...engine.games.territory import RuleSet
from ...engine.play.clock import Clock
from ...engine.play.live_game import LiveGame
from ...engine.play.opening_rules import OpeningRule
from ...engine.play.verdict import Verdict, verdict_without
from ...engine.position import Position
from ...engine.records.record import Ending, GameRecord
from .adjudication import Adjudication
from .opening_files import FromFen
from .players import SWAP, WORDS, Player
from .ratings import Result


@dataclass(frozen=True)
class Conditions:
    """What holds for every game of a match."""

    clocks: Mapping[str, Clock] = field(default_factory=dict)  # by name, for those who have one
    opening_rule: OpeningRule | None = None
    adjudication: Adjudication = field(default_factory=Adjudication)
    komi: float | None = None
    rules: RuleSet | None = None


class Fixture(NamedTuple):
    """A game to be played. Games 2k and 2k + 1 share an opening, with colours exchanged."""

    number: int
    names: tuple[str, str]  # Black's, then White's, at the start
    opening: Position
    conditions: Conditions = Conditions()

    def live_game(self) -> LiveGame:
        opening, conditions = self.opening, self.conditions
        if isinstance(opening, FromFen):
            live = LiveGame.of_record(GameRecord(opening.game, opening.moves, fen=opening.fen))
        else:
            live = LiveGame.after(opening)
        if conditions.komi is not None:
            live.tree.komi, live.tree.rules = conditions.komi, conditions.rules
        live.opening_rule, live.has_move_limit = conditions.opening_rule, True
        return live


class TimedMove(NamedTuple):
    seconds: float
    clock: Clock | None  # after it


class PlayedGame(NamedTuple):
    number: int
    record: GameRecord
    seconds: tuple[float, float]  # thinking time, by colour
    moves_made: tuple[int, int]
    times: list[TimedMove]  # of the record's last moves, and of a swap among them
    clocks: tuple[Clock | None, Clock | None]  # as they began, by the players' colours at the end
    date: datetime.date
    is_adjudicated: bool = False

    @property
    def result(self) -> Result:
        record = self.record
        return Result(self.number, record.black, record.white, record.black_value or 0)


class _Table:
    """Its lists are by the colour that each player has now."""

    def __init__(self, fixture: Fixture, players: Mapping[str, Player]) -> None:
        self.players = players
        self.fixture, self.live = fixture, fixture.live_game()
        self.has_traded = self.live.has_traded
        self.names = list(fixture.names)[:: -1 if self.has_traded else 1]
        self.clocks = list(map(fixture.conditions.clocks.get, self.names))
        self.seconds, self.moves_made = [0.0, 0.0], [0, 0]
        self.times: list[TimedMove] = []
        self.scores: list[float] = []  # Black's
        self.disputed: Position | None = None  # where play has gone on after two passes
        self.passed: Position | None = None  # at those passes

    @property
    def position(self) -> Position:
        return self.disputed or self.live.position

    def play_out(self, stopped: Callable[[], bool]) -> PlayedGame | None:
        for colour, name in enumerate(self.names):
            try:
                self.players[name].prepare(self.live.game)
            except ForfeitError as error:
                return self.forfeited(colour, error)
        ended = None
        while not ended and not stopped():
            ended = self.take_turn()
        return None if stopped() else ended

    def take_turn(self) -> PlayedGame | None:
        position, colour = self.position, self.position.to_play
        player, clock = self.players[self.names[colour]], self.clocks[colour]
        step = self.live.opening_step
        choose = partial(player.choose_in_opening, step=step) if step else player.choose
        choose = player.clean_up if self.disputed else choose
        player.clocks, player.score = (clock, self.clocks[1 - colour]), math.nan
        started = time.perf_counter()
        try:
            action = choose(position)
        except ForfeitError as error:
            action = error
        seconds = time.perf_counter() - started
        self.seconds[colour] += seconds
        self.moves_made[colour] += 1
        if clock and seconds > (limit := clock.time_for_move):
            if not position.game.can_still_win(position.state, 1 - colour):
                comment = f"{self.names[colour]} ran out of time, but could no longer be mated"
                return self.ended(Verdict(0.0, "move limit"), comment, is_adjudicated=True)
            reason = f"lost on time, by a move of {seconds:.3f} s with {limit:.3f} s left"
            return self.forfeited(colour, reason, "time")
        if isinstance(action, ForfeitError):
            return self.forfeited(colour, action)
        self.clocks[colour] = clock and clock.after_move(seconds)
        self.scores.append(colour_sign(colour) * player.score)
        return self.play(colour, action, seconds)

    def play(self, colour: int, action: int, seconds: float) -> PlayedGame | None:
        move, live, step = WORDS.get(action, action), self.live, self.live.opening_step
        if move == "resign":
            return self.ended(Verdict(-colour_sign(colour), "resignation"))
        try:
            live.play(move, colour if self.disputed else None)
        except IllegalMoveError as error:
            return self.forfeited(colour, error)
        if action >= 0 or (action == SWAP and live.swap):  # a record has no other turns
            self.times.append(TimedMove(seconds, self.clocks[colour]))
        if action == SWAP:
            self.scores.clear()
        if step and live.has_traded != self.has_traded:
            self.has_traded = not self.has_traded
            for by_colour in (self.names, self.seconds, self.moves_made, self.clocks):
                by_colour.reverse()
        if self.disputed:
            self.disputed = self.disputed.play(action)
        if (verdict := live.verdict) and (self.position.is_over or verdict.ending != "rules"):
            return self.counted() if self.has_both_passes() else self.ended(verdict)
        return self.adjudicated()

    def has_both_passes(self) -> bool:
        game, last = self.live.game, [move.action for move in self.position.moves[-2:]]
        return game.territory is not None and last == [game.pass_action] * 2

    def counted(self) -> PlayedGame | None:
        """Players who disagree play on, once. Then a stone lives unless both call it dead."""
        if (position := self.position).must_capture:
            return self.ended(verdict_without(position, frozenset()))
        claims = []
        for colour, name in enumerate(self.names):
            try:
                claims.append(self.players[name].dead_stones(position))
            except ForfeitError as error:
                return self.forfeited(colour, error)
        if claims[0] != claims[1] and not self.disputed:
            self.passed, self.disputed = position, position.reopened()
            return None
        dead, rules = claims[0] & claims[1], position.rules
        if self.passed and rules and rules.counts_prisoners:
            # The further moves only show what was dead. Counted, they would cost territory.
            before, after = (np.asarray(p.game.stones(p.state)) for p in (self.passed, position))
            stones = [(row, column) for row, column in np.argwhere(before).tolist()]
            dead = frozenset(cell for cell in stones if cell in dead or before[cell] != after[cell])
            position = self.passed
        return self.ended(verdict_without(position, dead))

    def adjudicated(self) -> PlayedGame | None:
        value = self.fixture.conditions.adjudication.black_value(self.scores, self.position.ply)
        if value is None:
            return None
        outcome = f"{self.names[value < 0]} wins" if value else "the game is drawn"
        verdict = Verdict(value, "resignation" if value else "move limit")
        return self.ended(verdict, f"both players agree that {outcome}", is_adjudicated=True)

    def forfeited(self, colour: int, reason: object, ending: Ending = "forfeit") -> PlayedGame:
        side = self.live.game.colour_names[colour]
        comment = f"{self.names[colour]} ({side}) forfeits: {reason}"
        return self.ended(Verdict(-colour_sign(colour), ending), comment)

    def ended(
        self, verdict: Verdict, comment: str = "", is_adjudicated: bool = False
    ) -> PlayedGame:
        fixture, seconds, moves = self.fixture, self.seconds, self.moves_made
        record = verdict.applied_to(self.live.record(*fixture.names))
        black_clock, white_clock = map(fixture.conditions.clocks.get, self.names)
        return PlayedGame(
            fixture.number,
            replace(record, comment=comment),
            (seconds[0], seconds[1]),
            (moves[0], moves[1]),
            self.times,
            (black_clock, white_clock),
            datetime.date.today(),
            is_adjudicated,
        )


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
