"""An outside program of chess or shogi as a player. USI is UCI in other words."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ...engine.errors import ForfeitError, InputError
from ...engine.games import Chess, Game
from ...engine.play.clock import Clock
from ...engine.position import Position
from ...engine.records.chess.fen import fen_of
from ...engine.records.shogi.sfen import sfen_of
from ...selfplay.match.players import RESIGN
from .process import Process, line_starting
from .program import UNKNOWN_MATE_PLIES, Advice, Program, ProgramPlayer, milliseconds

GREETED = line_starting(r"u[cs]iok|Unknown command|ERROR Unknown command|UNKNOWN|\? ")
READY, BEST_MOVE = line_starting("readyok"), line_starting("bestmove")
OPTION = re.compile(r"^option name (.+?) type (\w+)(.*)", re.MULTILINE)
BOUNDS = re.compile(r" min (-?\d+) max (-?\d+)")
SCORE = re.compile(r" score (cp|mate) ([+-]?)(\d{0,9})( \w+bound)?")
RANK, DEPTH = re.compile(r" multipv (\d{1,9})"), re.compile(r" depth (\d+)")
FIRST_MOVE = re.compile(r" pv (\S+)")
# Debian's release plays shogi by its opponent's clock, and would lose on time.
EXCHANGES_CLOCKS = "id name Fairy-Stockfish 11."


class Option(NamedTuple):
    name: str
    kind: str
    details: str

    @property
    def choices(self) -> list[str]:
        if self.kind == "check":
            return ["true", "false"]
        return [choice.strip() for choice in self.details.split(" var ")[1:]]

    def command(self, value: str) -> str:
        """Programs ignore a value that they cannot take, and play on at full strength."""
        if self.kind == "spin" and (bounds := BOUNDS.search(self.details)):
            low, high = map(int, bounds.groups())
            if not (re.fullmatch(r"-?[0-9]{1,20}", value) and low <= int(value) <= high):
                raise InputError(f"{self.name} takes a whole number from {low} to {high}")
        if choices := {choice.lower(): choice for choice in self.choices}:
            if value.lower() not in choices:
                raise InputError(f"{self.name} takes one of {', '.join(self.choices)}")
            value = choices[value.lower()]
        return f"setoption name {self.name} value {value}"


class _Line(NamedTuple):
    move: str
    score: re.Match[str]
    depth: str


class UciPlayer(ProgramPlayer[Process]):
    protocol = "UCI"
    # The games that it can be asked to play, with Fairy-Stockfish's names for the variants.
    variants = (("chess", ""), ("gardner-chess", "gardner"))
    plies_in_mate_count = 2
    colour_letters = "wb"  # the first player's comes first

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._offered: dict[str, Option] = {}
        self._position_line, self._lines = "", 1
        self._exchanges_clocks = False

    def _diagram(self, position: Position) -> str:
        if isinstance(position.game, Chess) and position.game.has_960_rights(position.state):
            raise InputError(f"{self.program.name} cannot be given a position of Chess960")
        return f"fen {fen_of(position)}"

    def _launch(self) -> Process:
        return Process(self.program.command, self.program.patience)

    def _configure(self, process: Process, game: Game) -> None:
        name, word = self.program.name, self.protocol.lower()
        if (variant := dict(self.variants).get(game.name)) is None:
            games = " or ".join(dict(self.variants))
            raise InputError(f"{self.protocol} is not for {game.name}: give --game {games}")
        if not (greeting := process.ask(word, until=GREETED)).rstrip().endswith(f"{word}ok"):
            raise ForfeitError(f"it does not know `{word}`")
        self._exchanges_clocks = word == "usi" and EXCHANGES_CLOCKS in greeting
        self._offered = {found[0].lower(): Option(*found) for found in OPTION.findall(greeting)}
        self._lines, settings = 1, dict(self.program.options)
        if variant:
            if variant not in self._choices("uci_variant"):
                raise InputError(f"{name} does not know {game.name}")
            settings = {"UCI_Variant": variant} | settings
        if "CSARule27" in self._choices("enteringkingrule"):  # the rule that our referee applies
            settings = {"EnteringKingRule": "CSARule27"} | settings
        commands = [self._setting(*pair) for pair in settings.items()]
        process.ask(*commands, *self.program.setup, "isready", until=READY)

    def _choices(self, name: str) -> list[str]:
        return self._offered[name].choices if name in self._offered else []

    def _setting(self, name: str, value: str) -> str:
        if (option := self._offered.get(name.lower())) is None:
            known = ", ".join(option.name for option in self._offered.values()) or "none"
            raise InputError(f"{self.program.name} has no option {name}; it has {known}")
        return option.command(value)

    def _new_game(self, process: Process, game: Game) -> None:
        process.ask("ucinewgame", "isready", until=READY)

    def _choose(self, process: Process, position: Position) -> int:
        """The moves are sent from the first position that it saw, so it knows of repetitions."""
        if (told := self._told_before(position)) is None:
            told, self._position_line = position, f"position {self._diagram(position)}"
        for _, action in position.moves[told.ply :]:
            self._add_move(told, action)
            told = told.play(action) if told.ply + 1 < position.ply else position
        limits = [f"nodes {self.program.nodes}"] if self.program.nodes else []
        limits += [f"movetime {milliseconds(self.program.seconds)}"] if self.program.seconds else []
        if own := self.clocks[0]:
            colour = position.to_play ^ self._exchanges_clocks
            limits += self._clock_words(own, self.clocks[1] or own, colour)
        said = process.ask(self._position_line, " ".join(["go", *limits]), until=BEST_MOVE)
        if (action := self._best_move(position, said)) >= 0:
            self._add_move(position, action)
            self._told = position.play(action)
        if lines := next(_sets_backwards(said), None):
            self.score = self._advice(action, lines[0].score).score
        return action

    def _clock_words(self, own: Clock, other: Clock, colour: int) -> list[str]:
        own, other = own.without_overtime(), other.without_overtime()
        clocks = sorted(zip(self.colour_letters[:: -1 if colour else 1], (own, other), strict=True))
        words = [f"{letter}time {milliseconds(clock.main)}" for letter, clock in clocks]
        if own.increment or other.increment:
            words += [f"{letter}inc {round(1000 * clock.increment)}" for letter, clock in clocks]
        return words + [f"movestogo {own.moves_to_go}"] * bool(own.moves_to_go)

    def _add_move(self, position: Position, action: int) -> None:
        self._position_line += " moves" * (" moves " not in self._position_line)
        self._position_line += f" {position.format(action)}"

    def _best_move(self, position: Position, said: str) -> int:
        move = [*said.rpartition("bestmove")[2].split(), "nothing"][0]
        return RESIGN if move == "resign" else self._action_named(position, move)

    def _advise(self, process: Process, position: Position, lines: int, nodes: int) -> list[Advice]:
        commands, self._told = [f"position {self._diagram(position)}", f"go nodes {nodes}"], None
        if lines != self._lines and (option := self._offered.get("multipv")):
            commands, self._lines = [option.command(str(lines)), *commands], lines
        said = process.ask(*commands, until=BEST_MOVE)
        if found := _last_complete_set(said, min(self._lines, len(position.legal_actions))):
            return [self._advice(self._action_named(position, m), score) for m, score, _ in found]
        return [Advice(action)] if (action := self._best_move(position, said)) >= 0 else []

    def _advice(self, action: int, score: re.Match[str]) -> Advice:
        unit, sign, digits, _ = score.groups()
        if unit == "cp":
            return Advice(action, float(sign + (digits or "0")))
        plies = self.plies_in_mate_count * int(digits) if digits else UNKNOWN_MATE_PLIES
        return Advice.of_mate(action, sign != "-" and plies > 0, plies)


class UsiPlayer(UciPlayer):
    protocol = "USI"
    variants = (("shogi", ""),)
    plies_in_mate_count = 1
    colour_letters = "bw"

    def _diagram(self, position: Position) -> str:
        return f"sfen {sfen_of(position)}"

    def _clock_words(self, own: Clock, other: Clock, colour: int) -> list[str]:
        """USI has byo-yomi, but no moves in a period."""
        if not own.period_moves:
            return super()._clock_words(_before_increment(own), _before_increment(other), colour)
        first, second = (other, own) if colour else (own, other)
        each = (
            own.period_left / own.moves_left if own.in_overtime else own.period / own.period_moves
        )
        times = f"btime {int(1000 * first.main)} wtime {int(1000 * second.main)}"
        return [times, f"byoyomi {milliseconds(each)}"]

    def _setting(self, name: str, value: str) -> str:
        if name in ("USI_Hash", "USI_Ponder"):  # every program has them, and need not say so
            return f"setoption name {name} value {value}"
        return super()._setting(name, value)

    def _new_game(self, process: Process, game: Game) -> None:
        process.ask("isready", until=READY)
        process.write("usinewgame")


def _before_increment(clock: Clock) -> Clock:
    """A USI program may spend its time and the increment together."""
    clock = clock.without_overtime()
    increment = min(clock.increment, clock.main)
    return Clock(clock.main - increment, increment)


def _last_complete_set(said: str, wanted: int) -> list[_Line]:
    """A search that is cut short leaves fewer lines, some deeper than others, or only bounds."""
    best: list[_Line] = []
    for lines in _sets_backwards(said):
        lines = list({line.move: line for line in lines}.values())
        is_even = len({line.depth for line in lines}) == 1
        if len(lines) >= wanted and is_even and not any(line.score[4] for line in lines):
            return lines[:wanted]
        best = max(best, lines, key=len)
    return best[:wanted]


def _sets_backwards(said: str) -> Iterator[list[_Line]]:
    lines: list[_Line] = []
    for text in reversed(said.split("\n")):
        if (score := SCORE.search(text)) and (move := FIRST_MOVE.search(text)):
            depth, rank = DEPTH.search(text), RANK.search(text)
            lines.append(_Line(move[1], score, depth[1] if depth else ""))
            if not rank or int(rank[1]) <= 1:
                yield lines[::-1]
                lines = []
