"""All that one tab has in front of it, and the commands that change it.

The server keeps nothing of a closed tab. `saved` gives commands that rebuild the tab, and the
page sends them back after a reload.
"""

from dataclasses import replace
from typing import Any, Literal

from ...engine.errors import InputError
from ...engine.games import BLACK, WHITE
from ...engine.play.line import Line
from ...engine.records.record import GameRecord
from ...selfplay.verdicts import Verdict, final_verdict
from .library import Library
from .match import Match
from .menu import Menu, Setup
from .sheet import Origin, Sheet
from .work import Analyse, Work

Mode = Literal["play", "analyse", "browse"]
Command = dict[str, Any]


class TabState:
    """A command either succeeds or raises InputError and changes nothing."""

    def __init__(self, menu: Menu, library: Library) -> None:
        self._menu, self._library = menu, library
        self.match = Match(menu, menu.first_setup)
        self.mode: Mode = "play"
        self.is_analysing = True
        self._opened: Sheet | None = None
        self._variation: Sheet | None = None
        self._studies_file = False  # analysis is of the game that was last on the board
        self._networks: dict[str, str] = {}  # chosen for analysis, by game

    @property
    def sheet(self) -> Sheet:
        """The one on the board."""
        return self._variation or self._main

    @property
    def network(self) -> str:
        """The one that analyses."""
        game, match = self.sheet.line.game, self.match
        playing = match.network if match.line.game.name == game.name else ""
        return self._menu.networks.known(self._networks.get(game.name, playing), game)

    def obey(self, command: object) -> None:
        match command:
            case {"do": "new", "setup": dict(choices)}:
                self._start(Match(self._menu, Setup().updated(choices)))
            case {"do": "resume", "setup": dict(choices), "moves": list(words)}:
                self._start(Match(self._menu, Setup().updated(choices), list(map(str, words))))
            case {"do": "move", "move": str(word)} if self.mode == "analyse":
                self._try_out(word)
            case {"do": "move", "move": str(word)} if self.mode == "play":
                self.match.play(word)
            case {"do": "undo"}:
                self.match.undo()
            case {"do": "hint"}:
                self.match.ask_for_hint()
            case {"do": "resign", "colour": int(colour)} if colour in (BLACK, WHITE):
                self.match.resign(colour)
            case {"do": "resign"}:
                self.match.resign()
            case {"do": "pause", "isPaused": bool(is_paused)}:
                self.match.is_paused = is_paused
            case {"do": "goto", "turn": int(turn)}:
                self._go_to(turn)
            case {"do": "step", "by": int(turns)}:
                self._go_to(self.sheet.cursor + turns)
            case {"do": "mode", "mode": "play" | "analyse" | "browse" as mode}:
                self._switch_to(mode)
            case {"do": "open", "file": str(file), "number": int(number)}:
                self._open(file, number)
            case {"do": "analyse", "isOn": bool(is_on)}:
                self.is_analysing = is_on
            case {"do": "network", "name": str(name)}:
                self._networks[self.sheet.line.game.name] = name
            case {"do": "leave variation"}:
                self._variation = None
            case _:
                raise InputError("the server does not understand that request")

    def work(self) -> Work | None:
        if self.mode == "analyse" and self.is_analysing:
            return Analyse(self.sheet.line, self.sheet.cursor, self.network)
        return self.match.work() if self.mode == "play" else None

    def give_up(self, work: Work) -> None:
        """After a failure, wait to be asked again."""
        if isinstance(work, Analyse):
            self.is_analysing = False
        else:
            self.match.is_paused, self.match.wants_hint = not self.match.awaits_person, False

    def record(self) -> GameRecord:
        record = self._main.origin.record if self._main.origin else self.match.record()
        if not self._variation:
            return record
        tried = replace(self._variation.line.record(), black=record.black, white=record.white)
        return self._variation.verdict.applied_to(tried) if self._variation.verdict else tried

    def saved(self) -> list[Command]:
        match, opened, variation = self.match, self._opened, self._variation
        commands: list[Command] = [
            {"do": "resume", "setup": match.setup.values(), "moves": match.line.words()},
            *([{"do": "resign", "colour": match.resigned}] if match.resigned is not None else []),
            {"do": "goto", "turn": match.sheet.cursor},
            {"do": "pause", "isPaused": match.is_paused},
            {"do": "analyse", "isOn": self.is_analysing},
        ]
        if opened and opened.origin:
            commands.append(
                {"do": "open", "file": opened.origin.file, "number": opened.origin.number}
            )
            commands.append({"do": "goto", "turn": opened.cursor})
        commands.append({"do": "mode", "mode": "browse" if self._studies_file else "play"})
        commands.append({"do": "mode", "mode": self.mode})
        if chosen := self._networks.get(self.sheet.line.game.name):
            commands.append({"do": "network", "name": chosen})
        if variation:
            commands.append({"do": "goto", "turn": variation.fork})
            commands += [
                {"do": "move", "move": w} for w in variation.line.words()[variation.fork :]
            ]
            commands.append({"do": "goto", "turn": variation.cursor})
        return commands

    @property
    def _main(self) -> Sheet:
        return self._opened if self._opened and self._studies_file else self.match.sheet

    def _start(self, match: Match) -> None:
        self.match, self._networks = match, {}
        self._switch_to("play")

    def _switch_to(self, mode: Mode) -> None:
        if mode != "analyse":
            self._studies_file, self._variation = mode == "browse", None
        self.mode = mode

    def _open(self, file: str, number: int) -> None:
        records = self._library.records(file)
        if not 1 <= number <= len(records):
            raise InputError(f"there is no game {number}: the file holds {len(records)}")
        record = records[number - 1]
        line = Line.of_record(record)
        origin = Origin(file, number, record)
        self._opened = Sheet(line, len(line.turns), Verdict.of_record(record), origin)
        self._switch_to("browse")

    def _go_to(self, turn: int) -> None:
        if self._variation and max(turn, 0) >= (self._variation.fork or 0):
            self._variation = self._variation.at(turn)
            return
        self._variation = None
        if self._main is self._opened:
            self._opened = self._main.at(turn)
        else:
            self.match.sheet = self.match.sheet.at(turn)

    def _try_out(self, word: str) -> None:
        """Moves made in analysis leave the game as it is."""
        sheet, network = self.sheet, self.network
        line = sheet.line.cut(sheet.cursor).play_word(word, may_swap=True)
        if sheet.line.turns[: sheet.cursor + 1] == line.turns:
            self._go_to(sheet.cursor + 1)
            return
        verdict = None
        if line.last.is_over:
            verdict = final_verdict(line.last, lambda: self._menu.networks.load(network, line.game))
        fork = sheet.cursor if sheet.fork is None else sheet.fork
        self._variation = Sheet(line, len(line.turns), verdict, sheet.origin, fork)
