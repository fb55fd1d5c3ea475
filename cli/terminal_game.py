"""One game in the terminal: shows the board, asks people for their moves, and names the winner."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from rich.console import Console
from rich.text import Text

from ..engine.errors import IllegalMoveError, InputError, describe, printable
from ..engine.games import colour_sign
from ..engine.play.line import Line
from ..engine.position import Position
from ..engine.records.record import Ending, GameRecord
from ..engine.search.evaluators import Evaluator
from ..selfplay.match.players import RESIGN, ForfeitError, Player
from ..selfplay.verdicts import Verdict, final_verdict
from .terminal_board import WOOD, board_text, piece

COMMANDS = "undo, hint, resign or quit"


class Seat(NamedTuple):
    name: str
    player: Player | None  # None for a person


class TerminalGame:
    def __init__(
        self,
        line: Line,
        seats: Sequence[Seat],
        adviser: Callable[[], Player],
        evaluator: Callable[[], Evaluator],
    ) -> None:
        """The adviser gives hints and the evaluator judges territory; both are made on demand."""
        self.line, self._seats = line, seats
        self._adviser, self._evaluator = adviser, evaluator
        self._verdict: Verdict | None = None
        self._has_quit = False
        self._prepared: set[Player] = set()
        self._console = Console(highlight=False, markup=False, emoji=False, soft_wrap=True)
        can_draw_stones = self._console.encoding.startswith("utf") and not self._console.no_color
        self._has_colour = can_draw_stones and self._console.color_system in ("256", "truecolor")

    def run(self) -> None:
        self._introduce()
        while not self._verdict and not self._has_quit:
            self._show_board()
            if player := self._seats[self.line.last.to_play].player:
                self._let_move(player)
            else:
                self._ask_person()
            self._check_ending()
        if self._verdict and self._verdict.ending in ("rules", "move limit"):
            self._show_board()
        result = self._verdict.in_words(self.line.game.colour_names) if self._verdict else None
        self._say(f"{result or 'The game was not finished'}.", "bold")

    def record(self) -> GameRecord:
        record = replace(self.line.record(), black=self._seats[0].name, white=self._seats[1].name)
        return self._verdict.applied_to(record) if self._verdict else record

    @property
    def _people(self) -> list[int]:
        return [colour for colour, seat in enumerate(self._seats) if seat.player is None]

    @property
    def _as_searched(self) -> Position:
        """A person's pass in the middle of a game is no offer to count the board as it stands."""
        return self.line.last.reopened() if self._people else self.line.last

    def _introduce(self) -> None:
        game = self.line.game
        self._say(f"{game.name} {game.size_text}", "bold")
        for colour, seat in enumerate(self._seats):
            stone = Text.assemble(
                " ", piece(colour_sign(colour), self._has_colour), " ", style=WOOD
            )
            stone = Text() if game.stones(self.line.last.state) is None else stone
            name = f" {game.colour_names[colour].capitalize()}: {printable(seat.name)}"
            self._console.print(Text.assemble(stone, name))
        if self._people:
            self._say(self._help())

    def _help(self) -> str:
        position = self.line.last
        legal = position.legal_actions
        return f"Type a move such as {position.format(legal[len(legal) // 2])}, or {COMMANDS}."

    def _show_board(self) -> None:
        board = board_text(self.line, self._has_colour, self._verdict.dead if self._verdict else ())
        self._console.print(Text.assemble("\n", board, "\n"))

    def _say(self, text: str, style: str = "") -> None:
        self._console.print(Text(printable(text), style))

    def _let_move(self, player: Player) -> None:
        position, number = self.line.last, len(self.line.turns) + 1
        mover = position.mover_name.capitalize()
        try:
            with self._console.status(f"{mover} is thinking", spinner="line"):
                if player not in self._prepared:
                    player.prepare(position.game)
                    self._prepared.add(player)
                action = player.choose(self._as_searched)
            if action == RESIGN:
                self._lose("resignation")
            else:
                self.line = self.line.play(action)
                self._say(f"{number}. {mover} plays {position.format(action)}")
        except (ForfeitError, IllegalMoveError) as error:
            self._say(f"{mover} forfeits: {error}")
            self._lose("forfeit")

    def _ask_person(self) -> None:
        while True:
            mover = self.line.last.mover_name.capitalize()
            try:
                word = input(f"{len(self.line.turns) + 1}. {mover}> ")
            except EOFError:
                word = "quit"
            except UnicodeDecodeError:
                word = "help"
            if not sys.stdin.isatty():  # nothing has echoed it
                self._say(word)
            try:
                if self._obey(word.strip()):
                    return
            except InputError as error:
                self._say(f"{describe(error)}. Try again, or type help.", "red")

    def _obey(self, word: str) -> bool:
        """False if the person is still to be asked."""
        match word.lower():
            case "" | "?" | "help":
                self._say(self._help())
                return False
            case "hint":
                with self._console.status("Thinking", spinner="line"):
                    action = self._adviser().choose(self._as_searched)
                advice = "resign" if action == RESIGN else self.line.last.format(action)
                self._say(f"Hint: {advice}")
                return False
            case "undo":
                self._undo()
            case "resign":
                self._lose("resignation")
            case "quit" | "exit":
                self._has_quit = True
            case _:
                self.line = self.line.play_word(word)
        return True

    def _undo(self) -> None:
        own = [index for index, turn in enumerate(self.line.turns) if turn.colour in self._people]
        if not own:
            raise InputError("there is no move of yours to take back")
        self.line = self.line.cut(own[-1])

    def _lose(self, ending: Ending) -> None:
        self._verdict = Verdict(-colour_sign(self.line.last.to_play), ending)

    def _check_ending(self) -> None:
        if self.line.last.is_over:
            self._verdict = final_verdict(self.line.last, self._evaluator)
        elif len(self.line.turns) >= self.line.game.max_moves and not self._people:
            self._verdict = Verdict(0.0, "move limit")
