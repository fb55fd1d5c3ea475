"""All that one tab has in front of it, and the commands that change it.

The server keeps nothing of a closed tab. `saved` gives commands that rebuild the tab, and the
page sends them back after a reload.
"""

import math
from contextlib import suppress
from typing import Any, Literal

from ...engine.errors import InputError
from ...engine.games import BLACK, WHITE, Game
from ...engine.play.book import Book
from ...engine.play.live_game import LiveGame, allows_swap
from ...engine.play.opening_rules import SWAP_RULE
from ...engine.records import sgf
from ...engine.records.charsets import codec_named
from ...engine.records.game_info import unapplied
from ...engine.records.node import Node
from ...engine.records.tree import SWAPS, GameTree
from ...engine.solver.in_play import can_advise
from .library import Library
from .links import pasted_game, shown_node
from .match import Match
from .menu import Menu, Setup
from .study import Origin, Study
from .work import Analyse, Work

Mode = Literal["play", "analyse", "browse"]
Command = dict[str, Any]


class UnsavedError(InputError):
    """The command is obeyed if it comes again with `discards`."""


class TabState:
    """Each mode has a game of its own, though two may have the same one. A command either succeeds
    or raises InputError and changes nothing."""

    def __init__(self, menu: Menu, library: Library) -> None:
        self._menu, self._library = menu, library
        self.match = Match(menu, menu.first_setup)
        self.mode: Mode = "play"
        self.is_analysing, self.is_solving = True, False
        self.browsed: Study | None = None
        self.analysed: Study | None = None
        self._networks: dict[str, str] = {}  # chosen for analysis, by game
        self._may_discard = False

    @property
    def study(self) -> Study:
        """The one on the board."""
        return {"analyse": self.analysed, "browse": self.browsed}.get(self.mode) or self.match.study

    @property
    def line(self) -> list[Node]:
        return self.match.live.node.path() if self.mode == "play" else self.study.line

    @property
    def has_unsaved_work(self) -> bool:
        return any(s and s.is_edited for s in (self.match.study, self.browsed, self.analysed))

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
        """Any study may have a swap, but a file is taken to have had the rule only in Hex."""
        if (study := self.study) is self.match.study:
            return self.match.live.opening_rule == SWAP_RULE
        turns = map(study.live.tree.turn, study.line[:4])
        is_usual = study.live.game.usual_opening == "swap"
        return is_usual or any(t and t.action in SWAPS for t in turns)

    def book(self, game: Game) -> Book | None:
        return self._menu.networks.books(self.network, game)(game)

    def obey(self, command: object) -> None:
        self._may_discard = isinstance(command, dict) and command.get("discards") is True
        match command:
            case {"do": "new", "setup": dict(choices)}:
                self._start(Match(self._menu, Setup().updated(choices)))
            case {"do": "resume", "setup": dict(choices), "moves": list(words), **more}:
                tree = _tree_of(more["sgf"]) if "sgf" in more else None
                match = Match(self._menu, Setup().updated(choices), list(map(str, words)), tree)
                self._start(match)
            case {"do": "move", "move": str(word)} if self.mode == "play":
                self.match.play(word)
                self._turn_to_match()
            case {"do": "undo"}:
                self.match.undo()
            case {"do": "dead", "cell": int(cell)}:
                self.match.toggle_dead(cell)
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
                self._go_to(self.line.index(self.study.live.node) + turns)
            case {"do": "return", "place": place}:
                self.study.return_to(place)
                self._switch_to(self.mode)
            case {"do": "mode", "mode": "play" | "analyse" | "browse" as mode}:
                self._switch_to(mode)
            case {"do": "study"}:
                self._analyse(self.study)
            case {"do": "open", "file": str(file), "number": int(number), **more}:
                self._hold(browsed=self._opened(Origin(file, number), more))
                self.mode = "browse"
            case {"do": "study again", "file": str(file), "number": int(number), **more}:
                self._analyse(self._opened(Origin(file, number), more))
            case {"do": "paste", "text": str(text)}:
                record = pasted_game(text, self.study.live.game)
                (study := self._study_of(sgf.tree_of(record))).warnings = record.warnings
                self._analyse(study)
            case {"do": "analyse", "isOn": bool(is_on)}:
                self.is_analysing = is_on
            case {"do": "solver", "isOn": bool(is_on)}:
                self.is_solving = is_on
            case {"do": "network", "name": str(name)}:
                self._networks[self.study.live.game.name] = name
            case _:
                self._obey_in_tree(command)

    def _obey_in_tree(self, command: object) -> None:
        study, edits = self.study, self.mode == "analyse"
        match command:
            case {"do": "node", "index": int(index)} if self.mode != "play":
                study.go_to(study.node_at(index))
            case {"do": "aside", "by": int(by)} if self.mode != "play":
                study.go_aside(by)
            case {"do": "leave variation"} if self.mode != "play":
                study.go_to(study.fork or study.live.node, forgets_line=True)
            case {"do": "move", "move": str(word)} if edits:
                study.try_out(word)
            case {"do": "try", "turn": int(turn), "move": str(word)} if edits:
                self._go_to(turn)
                study.try_out(word)
            case {"do": "comment", "index": int(index), "text": str(text)} if edits:
                study.comment(study.node_at(index), text)
            case {"do": "promote"} if edits:
                study.promote()
            case {"do": "delete"} if edits:
                if study.live.node in self.match.live.node.path()[1:]:
                    raise InputError("that move was played in your game; take it back under Play")
                study.delete()
            case {"do": "stone", "cell": int(cell), "colour": 0 | 1 | None as colour} if edits:
                study.set_up({cell: colour and int(colour)}, study.live.position.to_play)
            case {"do": "other side"} if edits:
                study.set_up({}, 1 - study.live.position.to_play)
            case _:
                raise InputError("the server does not understand that request")

    def work(self) -> Work | None:
        if self.mode == "analyse" and self.is_analysing:
            live, line = self.study.live, self.line
            positions, cursor = map(live.position_at, line), line.index(live.node)
            solves = self.is_solving and self.can_solve
            return Analyse.of(positions, cursor, self.network, solves, self.values_swap)
        return self.match.work() if self.mode == "play" else None

    def give_up(self, work: Work) -> None:
        """After a failure, wait to be asked again."""
        if isinstance(work, Analyse):
            self.is_analysing = False
        else:
            self.match.is_paused, self.match.wants_hint = not self.match.awaits_person, False

    def saved(self) -> list[Command]:
        match, browsed, analysed = self.match, self.browsed, self.analysed
        game = {"setup": match.setup.values(), "moves": match.live.words()}
        commands: list[Command] = [
            {"do": "resume", **game, "sgf": sgf.text_of(match.live.tree)},
            *([{"do": "resign", "colour": match.resigned}] if match.resigned is not None else []),
            *({"do": "dead", "cell": cell} for cell in match.toggled),
            {"do": "pause", "isPaused": match.is_paused},
            {"do": "analyse", "isOn": self.is_analysing},
            {"do": "solver", "isOn": self.is_solving},
        ]
        for study, name in ((match.study, ""), (browsed, "open"), (analysed, "study again")):
            if study is None or (name == "study again" and study in (match.study, browsed)):
                continue
            commands += [{"do": name, **_source_of(study)}] if name else []
            commands += [{"do": "study"}] if study is analysed else []
            commands.append({"do": "return", "place": study.place()})
        commands.append({"do": "mode", "mode": self.mode})
        if chosen := self._networks.get(self.study.live.game.name):
            commands.append({"do": "network", "name": chosen})
        return commands

    def _hold(self, **games: Any) -> None:
        """Gives these modes other games, unless that would lose edits."""
        before = {"match": self.match.study, "browsed": self.browsed, "analysed": self.analysed}
        lost = set(before.values()) - set((before | games).values())
        if not self._may_discard and any(study and study.is_edited for study in lost):
            raise UnsavedError("the variations and notes of your last game have not been saved")
        self.browsed = games.get("browsed", self.browsed)
        self.analysed = games.get("analysed", self.analysed)

    def _start(self, match: Match) -> None:
        self._hold(match=match.study)
        self.match, self.mode, self._networks = match, "play", {}
        self._turn_to_match()

    def _turn_to_match(self) -> None:
        """Someone who plays on expects to analyse that game next."""
        if self.analysed and not self.analysed.is_edited:
            self.analysed = None

    def _analyse(self, study: Study) -> None:
        self._hold(analysed=study)
        self.mode = "analyse"

    def _switch_to(self, mode: Mode) -> None:
        held = self.analysed
        if mode == "analyse" and not (held and (held.is_edited or held.origin or held.nodes[1:])):
            self.analysed = self.study
        self.mode = mode
        if self.study.live.node not in self.line:
            self.study.go_to(self.line[-1])

    def _go_to(self, turn: int) -> None:
        self.study.go_to(self.line[: max(turn, 0) + 1][-1])

    def _opened(self, origin: Origin, source: Command) -> Study:
        """Its SGF is the game as the page remembers it, and may have outlived its file."""
        for study in (self.browsed, self.analysed):
            if study and study.origin == origin:
                return study
        record, text = None, source.get("sgf")
        with suppress(*(InputError, OSError) if text else ()):
            record = self._library.record(*origin)
        tree = sgf.tree_of(record) if record and not text else _tree_of(text, source.get("charset"))
        study = self._study_of(tree)
        study.warnings = record.warnings if record else study.warnings
        study.origin = origin if origin.file else None
        study.record = record
        return study

    def _study_of(self, tree: GameTree) -> Study:
        live, networks = LiveGame.of_tree(tree), self._menu.networks
        live.opening_rule = SWAP_RULE if allows_swap(live.game) else None
        live.judge = lambda: networks.load(networks.known("", live.game), live.game)
        (study := Study(live, warnings=unapplied(tree.root, tree.game))).go_to(shown_node(tree))
        return study


def _source_of(study: Study) -> Command:
    file, number = study.origin or ("", 0)
    text, charset = study.live.sgf_text(), study.live.tree.charset
    return {"file": file, "number": number, "sgf": text, "charset": charset}


def _tree_of(text: object, charset: object = None) -> GameTree:
    tree = next(sgf.trees(str(text)))
    tree.charset = charset if isinstance(charset, str) and codec_named(charset) else ""
    return tree
