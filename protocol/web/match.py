"""The game that is being played in a tab."""

from collections.abc import Sequence
from dataclasses import replace

from ...engine.errors import InputError
from ...engine.games import rules_named
from ...engine.play.chooser import Decision
from ...engine.play.live_game import LiveGame, allows_swap
from ...engine.play.opening_rules import SWAP_RULE
from ...engine.records.tree import GameTree
from ...engine.settings import TOP_LEVEL
from .menu import EngineSeat, Menu, Setup
from .study import Study
from .work import Choose, Prepare, Work


class Match:
    """Every method either succeeds or raises InputError and changes nothing."""

    def __init__(
        self, menu: Menu, setup: Setup, words: Sequence[str] = (), tree: GameTree | None = None
    ) -> None:
        """A game that is taken up again has moves, and a tree if it was analysed too."""
        self.setup = menu.settled(setup, is_strict=not (words or tree))
        self.is_paused = self.wants_hint = False
        self.hint: Decision | None = None
        self.toggled: list[int] = []  # the cells that were clicked in the count
        game = menu.board(self.setup)
        if tree is None or tree.game != game:
            tree = GameTree.new(game, setup.komi)
            tree.rules = rules_named(game, self.setup.rules)
        rule = SWAP_RULE if self.setup.swap else None
        self.live = live = LiveGame(tree, tree.root, rule, None not in setup.seats())
        live.judge = lambda: menu.networks.load(self.network, game)
        for word in words:
            live.play(live.parse(word), is_main=False)
        # A second cursor, for looking back and for analysis.
        self.study = Study(replace(live, opening_rule=SWAP_RULE if allows_swap(game) else None))
        self._moved()

    @property
    def seats(self) -> list[EngineSeat | None]:
        """By the colour that each has now."""
        return self.setup.seats()[:: -1 if self.live.has_traded else 1]

    @property
    def has_person(self) -> bool:
        return None in self.seats

    @property
    def awaits_person(self) -> bool:
        return not self.live.verdict and self.seats[self.live.position.to_play] is None

    @property
    def network(self) -> str:
        """The one that gives hints and judges territory."""
        return next((seat.network for seat in self.seats if seat), self.setup.black_network)

    @property
    def resigned(self) -> int | None:
        verdict = self.live.verdict
        return int(verdict.black_value > 0) if verdict and verdict.ending == "resignation" else None

    @property
    def turns_after_undo(self) -> int | None:
        """Back to the last turn that a person took. None if there is nothing to take back."""
        if self.resigned is not None and self.seats[self.resigned] is None:
            return len(self.live.turns)
        return self.live.last_turn_of([not (s and self.has_person) for s in self.setup.seats()])

    def play(self, word: str) -> None:
        if not self.awaits_person:
            raise InputError("the game is over" if self.live.verdict else "it is the engine's turn")
        self.live.play(self.live.parse(word))
        self._moved()

    def undo(self) -> None:
        if (turns := self.turns_after_undo) is None:
            raise InputError("there is no move to take back")
        self.live.resume()
        while len(self.live.turns) > turns:
            self.live.undo()
        self.is_paused = not self.has_person
        self._moved()

    def resign(self, colour: int | None = None) -> None:
        """None is the person at the board or, of two, the one to move."""
        if self.live.verdict or (colour is None and not self.has_person):
            raise InputError("there is no game to resign")
        if colour is None:
            colour = self.live.position.to_play if self.awaits_person else self.seats.index(None)
        self.live.lose(colour, "resignation")
        self._moved()

    def toggle_dead(self, cell: int) -> None:
        game = self.live.game
        if not 0 <= cell < game.width * game.height:
            raise InputError("there is no such cell")
        self.live.toggle_dead(divmod(cell, game.width))
        self.toggled.append(cell)

    def ask_for_hint(self) -> None:
        if not self.awaits_person:
            raise InputError("there is no move to suggest now")
        self.wants_hint = True
        self.study.go_to(self.live.node)

    def work(self) -> Work | None:
        live, position = self.live, self.live.position
        if live.verdict:
            return None
        if self.wants_hint:
            seat = EngineSeat(TOP_LEVEL, self.network)
            return Choose(position, live.opening_step, self.setup, seat, is_hint=True)
        if seat := self.seats[position.to_play]:
            return None if self.is_paused else Choose(position, live.opening_step, self.setup, seat)
        return Prepare(live.game, self.network) if any(self.seats) else None

    def take(self, work: Choose, decision: Decision) -> None:
        if work.is_hint:
            self.wants_hint, self.hint = False, decision
        else:
            looking_at = self.study.live.node
            is_looking_back = looking_at is not self.live.node and decision != "resign"
            self.live.play(decision)
            self._moved()
            if is_looking_back:
                self.study.go_to(looking_at)

    def _moved(self) -> None:
        for name, seat in zip(("PB", "PW"), self.seats, strict=True):
            player = f"plyzero level {seat.level} ({seat.network})" if seat else "human"
            self.live.tree.root.set_text(name, player)
        self.study.go_to(self.live.node, forgets_line=True)
        self.wants_hint, self.hint, self.toggled = False, None, []
