"""What outside players share, whichever protocol they speak."""

import contextlib
import logging
import math
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import ClassVar, Generic, NamedTuple, TypeVar

from ...engine.errors import ForfeitError, IllegalMoveError, InputError, MalformedMoveError
from ...engine.games import Game
from ...engine.play.clock import Clock
from ...engine.position import Position
from ...selfplay.match.players import Player
from .process import QUIT_SECONDS, Process

DEFAULT_TIMEOUT = 120  # seconds, beyond its thinking time, before a silent program forfeits
LATE_SECONDS = 1.0  # after its flag has fallen, before it is killed
MATE_SCORE, UNKNOWN_MATE_PLIES = 30_000.0, 99

AnyProcess = TypeVar("AnyProcess", bound=Process)


class Advice(NamedTuple):
    """A move, and what a program thinks of it for the side to move."""

    action: int
    score: float = math.nan  # in the program's own units; NaN if it gives only a move
    mate: int = 0  # plies to a proven win, or minus those to a proven loss

    @classmethod
    def of_mate(cls, action: int, is_won: bool, plies: int) -> "Advice":
        """Some programs count a ply too many. A win takes an odd number, and a loss an even one."""
        if is_won:
            return cls(action, MATE_SCORE, max(plies - 1, 0) | 1)
        return cls(action, -MATE_SCORE, -max(plies & ~1, 2))


@dataclass(frozen=True)
class Program:
    """How a program is started, and the limits of its moves in a game."""

    command: tuple[str, ...]
    setup: tuple[str, ...] = ()  # lines of its protocol
    options: Mapping[str, str] = field(default_factory=dict)
    timeout: float | None = None
    nodes: int = 0
    seconds: float = 0.0
    clock: Clock | None = None  # as a game begins
    gives_scores: bool = False  # even if that takes other commands

    @property
    def name(self) -> str:
        return Path(self.command[0]).name

    @property
    def patience(self) -> float:
        thinking = self.clock.time_for_move if self.clock else self.seconds
        return self.timeout or DEFAULT_TIMEOUT + 2 * thinking


class ProgramPlayer(Player, Generic[AnyProcess]):
    """After any failure the program is killed, and started again when it is next needed.

    What would fail in every game, such as a refused board or option, is an InputError.
    """

    protocol: ClassVar[str]

    def __init__(self, program: Program) -> None:
        self.program = program
        self._process: AnyProcess | None = None
        self._told: Position | None = None  # what the program has on its board
        self._actions: dict[tuple[int, str], int] = {}

    def start(self, game: Game) -> None:
        """Raises InputError if the program cannot start, or cannot play this game."""
        try:
            self.prepare(game)
        except ForfeitError as error:
            name, protocol = self.program.name, self.protocol
            raise InputError(f"{name} does not start as a {protocol} program: {error}") from error

    def prepare(self, game: Game) -> None:
        with self._talking(game) as process:
            self._told = None
            self._new_game(process, game)

    def choose(self, position: Position) -> int:
        with self._on_the_clock(position.game) as process:
            return self._choose(process, position)

    def advise(self, position: Position, lines: int, nodes: int) -> list[Advice]:
        """Up to `lines` legal moves, best first, or none if it resigns. May raise ForfeitError."""
        with self._talking(position.game) as process:
            return self._advise(process, position, lines, nodes)

    def close(self, patience: float = QUIT_SECONDS) -> None:
        process, self._process, self._told = self._process, None, None
        if process:
            process.close(patience)

    @abstractmethod
    def _launch(self) -> AnyProcess: ...

    @abstractmethod
    def _configure(self, process: AnyProcess, game: Game) -> None: ...

    @abstractmethod
    def _new_game(self, process: AnyProcess, game: Game) -> None: ...

    @abstractmethod
    def _choose(self, process: AnyProcess, position: Position) -> int: ...

    @abstractmethod
    def _advise(
        self, process: AnyProcess, position: Position, lines: int, nodes: int
    ) -> list[Advice]: ...

    def _told_before(self, position: Position) -> Position | None:
        """What the program has on its board, if the same game went on from there."""
        told = self._told
        return told if told and position.moves[: told.ply] == told.moves else None

    def _action_named(self, position: Position, text: str) -> int:
        """Reading a move of chess takes far longer than checking that it was read before."""
        key = position.to_play, text
        try:
            action = self._actions.get(key)
            if action is None or position.format(action) != text:
                action = self._actions[key] = position.game.parse_move(position.state, text)
            position.check_legal(action)
        except IllegalMoveError as error:
            raise ForfeitError(str(error)) from error
        except MalformedMoveError as error:
            raise ForfeitError(f"illegal move: {str(error)[:200]}") from error
        return action

    @contextlib.contextmanager
    def _on_the_clock(self, game: Game) -> Iterator[AnyProcess]:
        with self._talking(game) as process:
            if clock := self.clocks[0]:
                process.timeout = min(self.program.patience, clock.time_for_move + LATE_SECONDS)
            yield process
            process.timeout = self.program.patience

    @contextlib.contextmanager
    def _talking(self, game: Game) -> Iterator[AnyProcess]:
        try:
            if (process := self._process) is None:
                self._process = process = self._launch()
                self._configure(process, game)
            yield process
        except (ForfeitError, InputError):
            self.close(patience=0)
            raise


def milliseconds(seconds: float) -> int:
    """Never 0, which some programs take for no limit."""
    return max(int(1000 * seconds), 1)


@cache
def warn_once(message: str) -> None:
    logging.getLogger(__name__).warning("%s", message)
