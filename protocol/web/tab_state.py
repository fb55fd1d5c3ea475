"""All that one tab has in front of it, and the commands that change it.

The server keeps nothing of a closed tab. `saved` gives commands that rebuild the tab, and the
page sends them back after a reload. It also keeps the recent games, and the states that undo
returns to.
"""

import math
from collections.abc import Callable
from typing import Any, Literal

from ...engine.errors import InputError
from ...engine.games import Game
from ...engine.play.book import Book
from ...engine.play.opening_rules import SWAP_RULE
from ...engine.records.node import Node
from ...engine.solver.in_play import can_advise
from .library import Library
from .links import is_whole_game, pasted_game
from .match import Match
from .menu import Menu, Setup
from .studies import Studies, kept_of, take_up
from .study import Origin, Study
from .work import Analyse, Work

Mode = Literal["play", "analyse", "browse"]
Command = dict[str, Any]
Notice = dict[str, Any]  # for the page, before its view


class TabState:
    """Each mode has a game of its own, though two may have the same one. A command either succeeds
    or raises InputError and changes nothing."""

    def __init__(self, menu: Menu, library: Library) -> None:
        self._menu, self._studies = menu, Studies(menu.networks, library)
        self.match = Match(menu, menu.first_setup)
        self.mode: Mode = "play"
        self.is_analysing = True
        self.overlay = ""  # some need work of their own
        self.browsed: Study | None = None
        self.analysed: Study | None = None
        self._networks: dict[str, str] = {}  # chosen for analysis, by game
        self._notices: list[Notice] = []

    @property
    def study(self) -> Study:
        """The one on the board."""
        return {"analyse": self.analysed, "browse": self.browsed}.get(self.mode) or self.match.study

    @property
    def line(self) -> list[Node]:
        return self.study.game_line if self.mode == "play" else self.study.line

    @property
    def can_solve(self) -> bool:
        return can_advise(self.study.live.game, math.inf)

    @property
    def network(self) -> str:
        """The one that analyses."""
        game, match = self.study.live.game, self.match
        playing = match.network if match.live.game.name == game.name else ""
        return self._menu.networks.known(self._networks.get(game.name, playing), game)

    @property
    def values_swap(self) -> bool:
        return self.study.live.opening_rule == SWAP_RULE

    def book(self, game: Game) -> Book | None:
        return self._menu.networks.books(self.network, game)(game)

    def obey(self, command: object) -> list[Notice]:
        self._notices = []
        self.match.keep_time(self.mode == "play")
        self._obey_in_match(command)
        self.match.keep_time(self.mode == "play")
        return self._notices

    def work(self) -> Work | None:
        if self.mode == "analyse" and self.is_analysing:
            live, line = self.study.live, self.line
            positions, cursor = map(live.position_at, line), line.index(live.node)
            offered = {"solver": self.can_solve, "territory": live.game.territory}
            overlay = self.overlay if offered.get(self.overlay) else ""
            return Analyse.of(positions, cursor, self.network, overlay, self.values_swap)
        return self.match.work() if self.mode == "play" else None

    def give_up(self, work: Work) -> None:
        """After a failure, wait to be asked again."""
        if isinstance(work, Analyse):
            self.is_analysing = False
        else:
            self.match.is_paused, self.match.wants_hint = not self.match.awaits_person, False

    def studies(self) -> list[Study]:
        return list(dict.fromkeys(filter(None, (self.match.study, self.browsed, self.analysed))))

    def saved(self) -> list[Command]:
        commands: list[Command] = []
        for study in self.studies():
            if study is self.match.study:
                commands.append({"do": "resume", **self.match.state(), **kept_of(study)})
            else:
                name = "open again" if study is self.browsed else "study again"
                commands.append({"do": name, **kept_of(study)})
            commands += [{"do": "study", "asItIs": True}] * (study is self.analysed)
        commands += [
            {"do": "analyse", "isOn": self.is_analysing},
            {"do": "overlay", "name": self.overlay},
            {"do": "mode", "mode": self.mode},
        ]
        if chosen := self._networks.get(self.study.live.game.name):
            commands.append({"do": "network", "name": chosen})
        return commands

    def _obey_in_match(self, command: object) -> None:
        match, plays = self.match, self.mode == "play"
        match command:
            case {"do": "new", "setup": dict(choices)}:
                self._start(Match(self._menu, Setup().updated(choices)))
            case {"do": "resume", "setup": dict(choices), "moves": list(words), **kept}:
                setup = Setup().updated(choices)
                match = Match.resumed(self._menu, setup, list(map(str, words)), kept)
                take_up(match.study, kept)
                self._start(match)
                if kept.get("playsOn"):
                    match.study.go_to(match.study.game_line[-1], forgets_line=True)
            case {"do": "type", "text": str(text)}:
                self._obey_in_match(self._typed(text.strip()))
            case {"do": "move", "move": str(word)} if plays:
                match.play(word)
                self._turn_to_match()
            case {"do": "undo"} if plays:
                match.undo()
            case {"do": "redo"} if plays:
                match.redo()
            case {"do": "dead", "cell": int(cell)} if plays:
                match.toggle_dead(cell)
            case {"do": "hint"} if plays:
                match.ask_for_hint()
            case {"do": "resign"} if plays:
                match.resign()
            case {"do": "pause", "isPaused": bool(is_paused)}:
                match.is_paused = is_paused
            case {"do": "time", "spent": int(seconds) | float(seconds)}:
                # The page knows of the time before a reload, and when to look at a falling flag.
                if match.clocks and match.is_timed and match.awaits_person:
                    match.clocks.restart(max(seconds, match.clocks.spent))
            case _:
                self._obey_in_tab(command)

    def _obey_in_tab(self, command: object) -> None:
        match command:
            case {"do": "mode", "mode": "play" | "analyse" | "browse" as mode}:
                self._switch_to(mode)
            case {"do": "study", "asItIs": True}:
                self.analysed = self.study
            case {"do": "study"}:
                self._analyse(self.study)
            case {"do": "open", "file": str(file), "number": int(number)}:
                study = self._studies.of_file(Origin(file, number))
                same = (s for s in self.studies() if s.origin == study.origin)
                self.browsed = next((s for s in same if s.digest == study.digest), study)
                self.mode = "browse"
            case {"do": "open again", **kept}:
                self.browsed, self.mode = self._studies.from_kept(kept), "browse"
            case {"do": "study again", **kept}:
                held = (study for study in self.studies() if study.key == kept.get("key"))
                self.analysed = next(held, None) or self._studies.from_kept(kept)
                self.mode = "analyse"
            case {"do": "paste", "text": str(text)}:
                study = self._studies.of_record(pasted_game(text, self.study.live.game))
                self.analysed, self.mode, study.is_own = study, "analyse", True
            case {"do": "analyse", "isOn": bool(is_on)}:
                self.is_analysing = is_on
            case {"do": "overlay", "name": str(name)}:
                self.overlay = name
            case {"do": "network", "name": str(name)}:
                self._networks[self.study.live.game.name] = name
            case _:
                self._obey_in_tree(command)

    def _obey_in_tree(self, command: object) -> None:
        study, edits = self.study, self.mode == "analyse"
        match command:
            case {"do": "goto", "turn": int(turn)}:
                self._go_to(turn)
            case {"do": "step", "by": int(turns)}:
                self._go_to(self.line.index(study.live.node) + turns)
            case {"do": "node", "index": int(index)} if self.mode != "play":
                study.go_to(study.node_at(index))
            case {"do": "aside", "by": int(by)} if self.mode != "play":
                study.go_aside(by)
            case {"do": "leave variation"} if self.mode != "play":
                study.go_to(study.fork or study.live.node, forgets_line=True)
            case {"do": "move", "move": str(word)} if edits:
                self._edit(study, "move", lambda: study.try_out(word))
            case {"do": "try", "turn": int(turn), "move": str(word)} if edits:
                self._go_to(turn)
                self._edit(study, "move", lambda: study.try_out(word))
            case {"do": "comment", "key": key, "index": int(index), "text": str(text)}:
                node = (study := self._held(key)).node_at(index)
                self._edit(study, "comment", lambda: study.comment(node, text), run=index)
            case {"do": "mark", "cell": int(cell), "shape": str(shape)} if edits:
                self._edit(study, "mark", lambda: study.mark(cell, shape))
            case {"do": "promote"} if edits:
                self._promote()
            case {"do": "delete"} if edits:
                if study is self.match.study and study.live.node in study.game_line:
                    raise InputError("that move was played in your game; take it back under Play")
                self._edit(study, "deletion", study.delete)
            case {"do": "stone", "cell": int(cell), "colour": 0 | 1 | None as colour} if edits:
                stones, mover = {cell: colour and int(colour)}, study.live.position.to_play
                self._edit(study, "set-up", lambda: study.set_up(stones, mover))
            case {"do": "other side"} if edits:
                other = 1 - study.live.position.to_play
                self._edit(study, "set-up", lambda: study.set_up({}, other))
            case {"do": "revert", "key": key, "to": {"sgf": str(text)} as state}:
                self._revert(self._held(key), text, dict(state))
            case _:
                raise InputError("the server does not understand that request")

    def _typed(self, text: str) -> Command:
        if self.mode == "browse" or is_whole_game(text, self.study.live.game):
            return {"do": "paste", "text": text}
        if text.lower() not in ("resign", "undo", "hint"):
            return {"do": "move", "move": text}
        if self.mode != "play":
            raise InputError(f"{text} is for a game that is being played")
        return {"do": text.lower()}

    def _edit(
        self, study: Study, name: str, change: Callable[[], None], run: int | None = None
    ) -> None:
        """The page is told the state before it. One undo takes back a `run` of like edits."""
        before = study.state()
        change()
        if study.state()["sgf"] != before["sgf"]:
            study.is_edited = study.is_own = True
            edit = {"key": study.key, "name": name, "run": run, "before": before}
            self._notices.append({"type": "edited", **edit})

    def _revert(self, study: Study, text: str, state: Command) -> None:
        before = study.state()
        study.take_text(text)
        study.return_to(state)
        if study is self.match.study:
            study.follow(self.match.live)
        study.is_edited = True
        self._switch_to(self.mode)
        self._notices.append({"type": "reverted", "key": study.key, "before": before})

    def _promote(self) -> None:
        """The game that was played stays as it is, so there it is a copy that changes."""
        is_played = self.study is self.match.study
        study = self._studies.copy_of(self.study) if is_played else self.study
        self._edit(study, "promotion", study.promote)
        self.analysed = study
        if is_played:
            text = "this is now a copy; your game stays under Play as it was played"
            self._notices.append({"type": "note", "text": text})

    def _held(self, key: object) -> Study:
        if not (study := next((each for each in self.studies() if each.key == key), None)):
            raise InputError("that game is no longer open")
        return study

    def _start(self, match: Match) -> None:
        if self.analysed is self.match.study:
            self.analysed = None
        self.match, self.mode, self._networks = match, "play", {}
        self._turn_to_match()

    def _turn_to_match(self) -> None:
        """Someone who plays on expects to analyse that game next."""
        if self.analysed and (self.analysed.is_blank or not self.analysed.is_edited):
            self.analysed = None

    def _analyse(self, study: Study) -> None:
        """A game that has not begun lends only its board, on which another may be entered."""
        is_empty = study is self.match.study and len(study.nodes) == 1
        self.analysed, self.mode = self._studies.copy_of(study) if is_empty else study, "analyse"
        if is_empty:
            for name in ("PB", "PW", "RE"):
                self.analysed.live.tree.root.set_text(name, "")

    def _switch_to(self, mode: Mode) -> None:
        held = self.analysed
        if mode == "analyse" and not (held and (held.is_own or held.origin)):
            self._analyse(held if held and self.mode == mode else self.study)
        self.mode = mode
        if self.study.live.node not in self.line:
            self.study.go_to(self.line[-1], forgets_line=True)

    def _go_to(self, turn: int) -> None:
        self.study.go_to(self.line[: max(turn, 0) + 1][-1])
