"""An outside GTP program, as a conversation and as a player."""

import contextlib
import json
import math
import re

from ...engine.errors import ForfeitError, InputError, MalformedMoveError
from ...engine.games import Game
from ...engine.games.interface import Cell
from ...engine.games.territory import RuleSet
from ...engine.play.opening_rules import SWAP_RULE, Step
from ...engine.position import Position
from ...engine.records.tree import SWAPS
from ...selfplay.match.players import CENTIPAWNS_PER_LOGIT, PASS, RESIGN, SWAP
from . import gtp_clocks
from .process import Process, line_starting
from .program import Advice, Program, ProgramPlayer, warn_once

# Banners and live graphics may come first. The words are those of a UCI or Gomocup program.
REPLY = line_starting("[=?]|Unknown command|ERROR Unknown command|UNKNOWN")
EMPTY_LINE = re.compile(rb"^\r*\n", re.MULTILINE)
ANALYSING_MOVES = ("kata-search_analyze", "kata-genmove_analyze", "lz-genmove_analyze")
NUMBER = r"(-?\d+\.?\d*(?:e-?\d+)?)"
CANDIDATE = re.compile(rf"info move (\S+) visits (\d+) .*?winrate {NUMBER}")
BOUNDED_RATE = re.compile(rf" winrate {NUMBER} .*?\blcb {NUMBER}")
CLEANING_MOVE = "kgs-genmove_cleanup"
KGS_RULES = {
    "chinese-kgs": "chinese",
    "japanese": "japanese",
    "aga": "aga",
    "new-zealand": "new_zealand",
}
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
        self._commands: list[str] = []
        self._visits, self._komi = 0, 0.0
        self._rules: RuleSet | None = None

    def choose_in_opening(self, position: Position, step: Step) -> int:
        """The swap rule is on for this move alone. Programs disagree on what a swap does to their
        board, so they are never sent one, and get the position afresh after it."""
        if step != SWAP_RULE.steps_by_stones.get(position.ply):  # GTP has no swap2
            return self.choose(position)
        with self._on_the_clock(position.game) as process:
            process.offer("param_game allow_swap 1")
            action = self._choose(process, position)
            process.offer("param_game allow_swap 0")
            return action

    def dead_stones(self, position: Position) -> frozenset[Cell]:
        game, state = position.game, position.state
        with self._talking(game) as process:
            self._set_up(process, position)
            words = (process.offer("final_status_list dead") or "").split()
        try:
            cells = {game.cell_of(state, game.parse_move(state, word)) for word in words}
        except MalformedMoveError:
            return frozenset()
        stones = game.stones(state)
        return frozenset(cell for cell in cells if cell and stones is not None and stones[cell])

    def clean_up(self, position: Position) -> int:
        with self._on_the_clock(position.game) as process:
            return self._choose(process, position, self._first_known(CLEANING_MOVE))

    def _launch(self) -> GtpProcess:
        return GtpProcess(self.program.command, self.program.patience)

    def _configure(self, process: GtpProcess, game: Game) -> None:
        program, self._visits = self.program, 0
        rows = "" if game.width == game.height else f" {game.height}"
        try:
            process.send(f"boardsize {game.width}{rows}")
            self._commands = (process.offer("list_commands") or "").split()
            if territory := game.territory:
                self._komi, self._rules = territory.default_komi, territory.default_rules
                process.send(f"komi {self._komi:g}")
                self._tell_rules(process, self._rules)
            self._tell_limits(process)
            process.send_all([*program.setup, *map(" ".join, program.options.items())])
        except RefusalError as error:
            raise InputError(f"{program.command[0]} {error}") from error

    def _first_known(self, *commands: str) -> str | None:
        return next((command for command in commands if command in self._commands), None)

    def _tell_rules(self, process: GtpProcess, rules: RuleSet) -> bool:
        if self._first_known("kata-set-rules"):
            words = json.dumps(rules.terms.words, separators=(",", ":"))
            return process.offer(f"kata-set-rules {words}") is not None
        name = KGS_RULES.get(rules.name)
        return bool(name) and process.offer(f"kgs-rules {name}") is not None

    def _tell_limits(self, process: GtpProcess) -> None:
        program, clock, seconds = self.program, self.program.clock, self.program.seconds
        if program.nodes:
            process.send(f"kata-set-param maxVisits {program.nodes}")
        if seconds and self._first_known("kata-set-param"):
            process.send(f"kata-set-param maxTime {seconds:g}")
        elif seconds and not clock and not self._tell_period(process, int(seconds)):
            warn_once(f"{program.name} cannot be told {seconds:g} s a move, and keeps its own")
        if clock and process.offer(gtp_clocks.time_settings(clock, self._commands)) is None:
            warn_once(
                f"{program.name} knows no time_settings, so set its clock by its own commands"
            )

    def _tell_period(self, process: GtpProcess, seconds: int) -> bool:
        return seconds > 0 and process.offer(f"time_settings 0 {seconds} 1") is not None

    def _new_game(self, process: GtpProcess, game: Game) -> None:
        process.send("clear_board")
        self._told = Position.start(game)

    def _set_up(self, process: GtpProcess, position: Position) -> None:
        game, told = position.game, self._told_before(position)
        if (
            game.territory
            and (rules := position.rules or game.territory.default_rules) != self._rules
        ):
            # KataGo refuses rules that forbid a move on its board.
            process.send("clear_board")
            self._rules, told = rules, Position.start(game)
            if not self._tell_rules(process, rules):
                warn_once(f"{self.program.name} cannot be told the rules, so set them by its flags")
        commands, known = ([], told.ply) if told else (["clear_board"], 0)
        if position.komi != self._komi and game.territory:
            self._komi = position.komi
            commands.append(f"komi {position.komi:g}")
        for colour, action in position.moves[known:]:
            if game.has_fixed_move_names:
                name = position.format(action)
            else:
                told = (told or Position.start(game)).with_turn(colour)
                name, told = told.format(action), told.play(action)
            commands.append(f"play {game.gtp_colours[colour][0]} {name}")
        process.send_all(commands)
        self._told = position

    def _choose(self, process: GtpProcess, position: Position, command: str | None = None) -> int:
        self._set_up(process, position)
        letter = position.gtp_colour[0]
        if clock := self.clocks[0]:
            process.offer(f"time_left {letter} {gtp_clocks.time_left(clock, self._commands)}")
        scoring = self.program.gives_scores and self._first_known(*ANALYSING_MOVES[1:])
        if scoring and not command:
            reply, advice = self._analysed(process, position, scoring, 1)
            self.score = advice[0].score / 100 * CENTIPAWNS_PER_LOGIT if advice else math.nan
        else:
            reply = process.send(f"{command or 'genmove'} {letter}")
        action = self._meaning(position, reply)
        self._told = position.play(action) if action >= 0 else None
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
        if (command := self._first_known(*ANALYSING_MOVES)) is None:
            return [Advice(action)] if (action := self._choose(process, position)) >= 0 else []
        self._set_up(process, position)
        move, advice = self._analysed(process, position, command, lines)
        if "genmove" in command:
            self._told = None
        if not advice and (action := self._meaning(position, move)) >= 0:
            return [Advice(action)]
        return advice

    def _analysed(
        self, process: GtpProcess, position: Position, command: str, lines: int
    ) -> tuple[str, list[Advice]]:
        """The move that it chose, and its last report."""
        reply = process.send(f"{command} {position.gtp_colour[0]} {REPORT_CENTISECONDS}")
        report, _, move = reply.rpartition("play ")
        whole, advice = 10_000 if command.startswith("lz") else 1, []
        report = report.rstrip().rpartition("\n")[2]
        # KataGo can be set to report for one colour. Then the other's lower bound lies above.
        first = BOUNDED_RATE.search(report)
        sign = -1 if first and float(first[2]) > float(first[1]) else 1
        for name, visits, rate in CANDIDATE.findall(report):
            chance = min(max(float(rate) / whole, LEAST_WIN_RATE), 1 - LEAST_WIN_RATE)
            with contextlib.suppress(ForfeitError):  # a move that only its own rules allow
                if (
                    len(advice) < lines
                    and int(visits)
                    and (a := self._meaning(position, name)) >= 0
                ):
                    advice.append(Advice(a, sign * 100 * math.log(chance / (1 - chance))))
        return move.strip(), advice
