"""An outside GTP program, as a conversation and as a player."""

import contextlib
import math
import re
import time

from ...engine.errors import InputError
from ...engine.games import Game
from ...engine.position import Position
from ...engine.records.tree import SWAPS
from ...selfplay.match.players import PASS, RESIGN, SWAP, ForfeitError
from .process import Process, line_starting
from .program import Advice, Program, ProgramPlayer

# Banners and live graphics may come first. The words are those of a UCI or Gomocup program.
REPLY = line_starting("[=?]|Unknown command|ERROR Unknown command|UNKNOWN")
EMPTY_LINE = re.compile(rb"^\r*\n", re.MULTILINE)
ANALYSING_MOVES = ("kata-search_analyze", "kata-genmove_analyze", "lz-genmove_analyze")
CANDIDATE = re.compile(r"info move (\S+) visits (\d+) .*?winrate (-?[0-9.]+(?:e-?\d+)?)")
REPORT_CENTISECONDS = 100
LEAST_WIN_RATE = 1e-4
PLAYS_AT_ONCE = 500  # their replies must fit in a pipe


class RefusalError(ForfeitError):
    """The program answered `?`."""


class GtpProcess(Process):
    def send(self, command: str) -> str:
        self.write(command)
        return self._reply_to(command)

    def send_all(self, commands: list[str]) -> None:
        for first in range(0, len(commands), PLAYS_AT_ONCE):
            self.write(*(part := commands[first : first + PLAYS_AT_ONCE]))
            for command in part:
                self._reply_to(command)

    def offer(self, command: str) -> str | None:
        """One that the program need not know."""
        with contextlib.suppress(RefusalError):
            return self.send(command)

    def _reply_to(self, command: str) -> str:
        first = self.read_through(REPLY)[:-1].rpartition("\n")[2]
        if first[0] not in "=?":
            raise ForfeitError("it speaks another protocol, so write uci:, usi: or gomocup: first")
        text = f"{first[1:]}\n{self.read_through(EMPTY_LINE)}".replace("\r", "").strip()
        if first[0] == "?":
            raise RefusalError(f"refused `{command}`: {text[:200]}")
        return text


class GtpPlayer(ProgramPlayer[GtpProcess]):
    protocol = "GTP"

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._seconds_used: float | None = None  # counted under the swap rule
        self._commands: list[str] = []
        self._visits = 0

    def choose_under_swap_rule(self, position: Position) -> int:
        """The rule is on for this move alone. Programs disagree on what a swap does to their board,
        so they are never sent one, and get the position afresh after it."""
        with self._talking(position.game) as process:
            self._seconds_used = self._seconds_used or 0.0
            process.offer("param_game allow_swap 1")
            action = self._choose(process, position)
            process.offer("param_game allow_swap 0")
            return action

    def _launch(self) -> GtpProcess:
        return GtpProcess(self.program.command, self.program.timeout)

    def _configure(self, process: GtpProcess, game: Game) -> None:
        program, self._visits = self.program, 0
        rows = "" if game.width == game.height else f" {game.height}"
        try:
            process.send(f"boardsize {game.width}{rows}")
            if game.default_komi is not None:
                process.send(f"komi {game.default_komi:g}")
            process.send_all([*program.setup, *map(" ".join, program.options.items())])
            if program.nodes:
                process.send(f"kata-set-param maxVisits {program.nodes}")
        except RefusalError as error:
            raise InputError(f"{program.command[0]} {error}") from error
        self._commands = (process.offer("list_commands") or "").split()
        if program.clock:
            process.offer(f"time_settings {program.clock.main:.0f} 0 0")  # MoHex has none
        elif program.seconds >= 1:
            process.offer(f"time_settings 0 {int(program.seconds)} 1")

    def _new_game(self, process: GtpProcess, game: Game) -> None:
        self._seconds_used = None
        self._set_up(process, Position.start(game))

    def _set_up(self, process: GtpProcess, position: Position) -> None:
        game, told = position.game, self._told_before(position)
        commands, known = ([], told.ply) if told else (["clear_board"], 0)
        for colour, action in position.moves[known:]:
            if game.has_fixed_move_names:
                name = position.format(action)
            else:
                told = (told or Position.start(game)).with_turn(colour)
                name, told = told.format(action), told.play(action)
            commands.append(f"play {game.colour_names[colour][0]} {name}")
        process.send_all(commands)
        self._told = position

    def _choose(self, process: GtpProcess, position: Position) -> int:
        self._set_up(process, position)
        letter, clock, started = position.mover_name[0], self.program.clock, time.monotonic()
        # A swap clears a program's clocks with its board, or gives it the other colour's.
        if clock and self._seconds_used:
            process.offer(f"time_left {letter} {max(clock.main - self._seconds_used, 0):.0f} 0")
        reply, self._told = process.send(f"genmove {letter}"), None
        if self._seconds_used is not None:
            self._seconds_used += time.monotonic() - started
        if (action := self._meaning(position, reply)) >= 0:
            self._told = position.play(action)
        return action

    def _meaning(self, position: Position, reply: str) -> int:
        word = reply.lower()
        if word == "resign" or word in ("swap", *SWAPS):
            return RESIGN if word == "resign" else SWAP
        if word == "pass" and position.game.may_skip_turn:
            return PASS
        return self._action_named(position, reply)

    def _advise(
        self, process: GtpProcess, position: Position, lines: int, nodes: int
    ) -> list[Advice]:
        """A score is a hundred times the logit of the win rate."""
        if nodes != self._visits:
            process.offer(f"kata-set-param maxVisits {nodes}")
            self._visits = nodes
        if (command := next((c for c in ANALYSING_MOVES if c in self._commands), None)) is None:
            return [Advice(action)] if (action := self._choose(process, position)) >= 0 else []
        self._set_up(process, position)
        reply = process.send(f"{command} {position.mover_name[0]} {REPORT_CENTISECONDS}")
        if "genmove" in command:
            self._told = None
        report, _, move = reply.rpartition("play ")
        whole, advice = 10_000 if command.startswith("lz") else 1, []
        for name, visits, rate in CANDIDATE.findall(report.rstrip().rpartition("\n")[2]):
            if len(advice) < lines and int(visits) and (a := self._meaning(position, name)) >= 0:
                chance = min(max(float(rate) / whole, LEAST_WIN_RATE), 1 - LEAST_WIN_RATE)
                advice.append(Advice(a, 100 * math.log(chance / (1 - chance))))
        if not advice and (action := self._meaning(position, move.strip())) >= 0:
            return [Advice(action)]
        return advice
