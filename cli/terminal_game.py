"""One game in the terminal: shows the board, asks people for their moves, and names the winner."""

import sys
from collections.abc import Callable, Sequence
from typing import NamedTuple

from rich.console import Console
from rich.text import Text

from ..engine.errors import ForfeitError, IllegalMoveError, InputError, describe, printable
from ..engine.games import colour_sign
from ..engine.play.live_game import LiveGame, Play
from ..engine.play.opening_rules import SWAP2
from ..engine.position import Position
from ..engine.records.record import GameRecord
from ..engine.records.tree import SWAPS
from ..engine.search.evaluators import Evaluator
from ..selfplay.match.players import WORDS, Player
from .terminal_board import WOOD, board_text, piece

COMMANDS = "undo, hint, resign or quit"


class Seat(NamedTuple):
    name: str
    player: Player | None  # None for a person


class TerminalGame:
    def __init__(
        self,
        live: LiveGame,
        seats: Sequence[Seat],
        adviser: Callable[[], Player],
        evaluator: Callable[[], Evaluator],
    ) -> None:
        """The adviser gives hints and the evaluator judges territory; both are made on demand."""
        self.live, self._first_seats, self._adviser = live, seats, adviser
        live.judge, live.has_move_limit = evaluator, not self._people
        self._has_quit = False
        self._prepared: set[Player] = set()
        self._console = Console(highlight=False, markup=False, emoji=False, soft_wrap=True)
        can_draw_stones = self._console.encoding.startswith("utf") and not self._console.no_color
        self._has_colour = can_draw_stones and self._console.color_system in ("256", "truecolor")

    def run(self) -> None:
        self._introduce()
        while not self.live.verdict and not self._has_quit:
            self._show_board()
            was_opening = self.live.opening_step
            if player := self._seats[self.live.position.to_play].player:
                self._let_move(player)
            else:
                self._ask_person()
            if was_opening and self.live.opening_rule is SWAP2 and not self.live.opening_step:
                self._name_players()
        if (verdict := self.live.verdict) and verdict.ending in ("rules", "move limit"):
            self._show_board()
        result = verdict.in_words(self.live.game.colour_names) if verdict else None
        self._say(f"{result or 'The game was not finished'}.", "bold")

    def record(self) -> GameRecord:
        return self.live.record(*(seat.name for seat in self._first_seats))

    @property
    def _seats(self) -> Sequence[Seat]:
        """By the colour that each has now."""
        return self._first_seats[:: -1 if self.live.has_traded else 1]

    @property
    def _people(self) -> list[int]:
        return [colour for colour, seat in enumerate(self._seats) if seat.player is None]

    @property
    def _as_searched(self) -> Position:
        """A person's pass in the middle of a game is no offer to count the board as it stands."""
        return self.live.position.reopened() if self._people else self.live.position

    def _introduce(self) -> None:
        game = self.live.game
        self._say(f"{game.name} {game.size_text}", "bold")
        self._name_players()
        if self._people:
            self._say(self._help())

    def _name_players(self) -> None:
        game = self.live.game
        for colour, seat in enumerate(self._seats):
            stone = Text.assemble(
                " ", piece(game, colour_sign(colour), self._has_colour), " ", style=WOOD
            )
            stone = Text() if game.stones(self.live.position.state) is None else stone
            name = f" {game.colour_names[colour].capitalize()}: {printable(seat.name)}"
            self._console.print(Text.assemble(stone, name))

    def _help(self) -> str:
        position = self.live.position
        legal = position.legal_actions
        return f"Type a move such as {position.format(legal[len(legal) // 2])}, or {COMMANDS}."

    def _show_board(self) -> None:
        board = board_text(self.live, self._has_colour)
        self._console.print(Text.assemble("\n", board, "\n"))

    def _say(self, text: str, style: str = "") -> None:
        self._console.print(Text(printable(text), style))

    def _let_move(self, player: Player) -> None:
        position, number = self.live.position, len(self.live.turns) + 1
        mover = position.mover_name.capitalize()
        try:
            with self._console.status(f"{mover} is thinking", spinner="line"):
                if player not in self._prepared:
                    player.prepare(position.game)
                    self._prepared.add(player)
                move = self._choice_of(player)
            self.live.play(move)
            if move != "resign":
                self._say(f"{number}. {mover} plays {self.live.word_at(self.live.node)}")
            self._explain(move)
        except (ForfeitError, IllegalMoveError) as error:
            self._say(f"{mover} forfeits: {error}")
            self.live.lose(position.to_play, "forfeit")

    def _choice_of(self, player: Player) -> Play:
        position, step = self._as_searched, self.live.opening_step
        action = player.choose_in_opening(position, step) if step else player.choose(position)
        return WORDS.get(action, action)

    def _explain(self, move: Play) -> None:
        if move in ("swap", *SWAPS):
            self._say(self.live.swap_in_words())
        elif move == "add-two":
            self._say("Two more stones are placed, and then the first player chooses a colour.")

    def _ask_person(self) -> None:
        if (step := self.live.opening_step) and self.live.opening_rule is SWAP2:
            words = f" Type {', '.join(step.choices)} or a move." * bool(step.choices)
            self._say(step.in_words(self.live.game.colour_names) + words)
        elif self.live.can_swap:
            self._say("Type swap to take over the first move, or answer it.")
        if self.live.position.forbidden_actions:
            self._say("A star marks a forbidden point.")
        while True:
            mover = self.live.position.mover_name.capitalize()
            try:
                word = input(f"{len(self.live.turns) + 1}. {mover}> ")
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
                    move = self._choice_of(self._adviser())
                self._say(
                    f"Hint: {self.live.position.format(move) if isinstance(move, int) else move}"
                )
                return False
            case "undo":
                self._undo()
            case "resign":
                self.live.play("resign")
            case "quit" | "exit":
                self._has_quit = True
            case _:
                self.live.play(move := self.live.parse(word))
                self._explain(move)
        return True

    def _undo(self) -> None:
        turns = self.live.last_turn_of([seat.player is None for seat in self._first_seats])
        if turns is None:
            raise InputError("there is no move of yours to take back")
        while len(self.live.turns) > turns:
            self.live.undo()
