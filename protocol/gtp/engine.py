"""The part of the GTP engine that needs JAX: a session, its network, and moves as words."""

import logging
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...engine.errors import IllegalMoveError, InputError, MalformedMoveError
from ...engine.games import WHITE, colour_sign, make_game
from ...engine.games.territory import Terms
from ...engine.play.live_game import LiveGame
from ...engine.play.opening_rules import SWAP_RULE
from ...engine.play.pass_resign import as_searched
from ...engine.play.session import Session
from ...engine.position import Position
from ...engine.records import sgf
from ...engine.records.game_info import unapplied
from ...engine.records.saving import save_sgf_game
from ...engine.records.tree import LOSING, SWAPS
from ...engine.scoring.final_count import Count, final_count
from ...engine.scoring.territory import Estimate, chains_of, judge_territory
from ...engine.search.evaluators import GuessEvaluator, PlayoutEvaluator
from ...engine.search.report import Report
from ...engine.search.searcher import Control, node_bytes
from ...engine.settings import ENDLESS, Settings
from ...models.catalogue import (
    find_model,
    load_evaluator,
    network_names,
    shipped_books,
    shipped_names,
)
from ...selfplay.play.from_session import play_from_session
from ..katago_config import OF_QUERIES, PROFILE, Configuration, name_once
from ..katago_human import load_human
from .dialects import dialect_of
from .katago_play import KataPlay
from .reports import uct_graphics
from .set_up import handicap_points, with_handicap, with_stones

log = logging.getLogger(__name__)

DEFAULT_GAME_TIME = 1800.0
IDLE_SECONDS = 0.01


class Engine:
    def __init__(self, game: str, size: str | None, model: str | None, settings: Settings) -> None:
        self._dialect = dialect_of(game)
        board, settings = make_game(game, size), settings.updated(self._dialect.settings)
        self.session = Session(board, PlayoutEvaluator(), settings)
        self.network_name = "none (random playouts)"
        self.game_time = DEFAULT_GAME_TIME
        self.idle_parameters: dict[str, Any] = {}  # MoHex's, which have no effect
        self.katago = KataPlay(self.session)
        self._owners: tuple[Position, np.ndarray] | None = None
        if model or board.family in shipped_names(board):
            self.load_network(model or board.family)
        else:
            self.session.evaluator = load_evaluator(None, board)
            if isinstance(self.session.evaluator, GuessEvaluator):
                self.network_name = "none (material count)"

    def resize(self, size: str) -> None:
        self.session.new_game(make_game(self.session.game.name, size))

    def node_bytes(self) -> int:
        return node_bytes(self.session.game, self.session.settings)

    def network_names(self) -> list[str]:
        return network_names(self.session.game)

    def load_network(self, name: str) -> None:
        path = find_model(name, self.session.game)
        game, device = self.session.game, self.session.settings.device
        self.session.evaluator = load_evaluator(str(path), game, device)
        self.network_name = str(path)
        self.session.repertoire.shipped = shipped_books(str(path))
        self.katago.warn_of_idle_keys()

    def load_human_network(self, name: str | None) -> None:
        self.katago.human = load_human(name, self.session.game)

    def configure(self, changes: Mapping[str, Any]) -> None:
        if PROFILE.setting in changes:
            changes = {**changes, PROFILE.setting: PROFILE.to_setting(changes[PROFILE.setting])}
        device = self.session.settings.updated(changes).device
        if device != self.session.settings.device and Path(self.network_name).is_file():
            self.session.evaluator = load_evaluator(self.network_name, self.session.game, device)
        self.session.configure(changes)
        self.katago.warn_of_idle_keys()

    def configure_as_katago(self, keys: Mapping[str, Any]) -> None:
        session = self.session
        kept = {"max_time": session.settings.max_time} if session.timekeeper.keeps_max_time else {}
        self.adopt(Configuration(kept, self.katago.configuration.options).updated(keys))

    def adopt(self, configuration: Configuration) -> None:
        changes = {name: value for name, value in configuration.changes.items() if name != "rules"}
        if not (territory := self.session.game.territory):
            name_once(configuration.rule_keys)
        elif terms := configuration.terms(territory):
            self.play_by(terms)
            self.session.live.tree.komi = terms.komi
        self.configure(changes)
        self.katago.configuration = configuration
        self.katago.warn_of_idle_keys(configuration.given)
        name_once(key for key in configuration.given if key in OF_QUERIES)

    def play_by(self, terms: Terms) -> None:
        self.session.configure({"rules": terms.rules.name})

    # Set-up

    def set_up(self, stones: Sequence[tuple[int, str]], to_play: int | None = None) -> None:
        position = with_stones(self._empty_board(), stones)
        self._begin_at(position if to_play is None else position.with_turn(to_play))

    def set_handicap(self, words: Sequence[str]) -> None:
        self._begin_at(with_handicap(self._board_for_handicap(), words))

    def place_handicap(self, count: int, freely: bool) -> str:
        opinion = self.session.raw_evaluation if freely else None
        self.set_handicap(words := handicap_points(self._board_for_handicap(), count, opinion))
        return " ".join(words)

    def _empty_board(self) -> Position:
        return self.session.empty_board(self.session.game)

    def _board_for_handicap(self) -> Position:
        position = self.session.live.position
        if any(move.action != position.game.pass_action for move in position.moves):
            raise InputError("board not empty")
        return self._empty_board()

    def _begin_at(self, position: Position) -> None:
        self.session.new_game(position.game, LiveGame.after(position))

    # Moves

    @property
    def can_swap(self) -> bool:
        return self._under_settings(self.session.live).can_swap

    def play(self, colour: int, word: str) -> None:
        if self._play(self.session.live, colour, word):
            self.session.timekeeper.share_lower_clock()

    def play_game(self, words: Sequence[str]) -> None:
        live = LiveGame.after(self._empty_board())
        for word in words:
            self._play(live, live.position.to_play, word)
        self.session.new_game(live.game, live)

    def _play(self, live: LiveGame, colour: int, word: str) -> bool:
        """Whether it was a swap."""
        if word.lower() in ("swap", *SWAPS):
            if not self._under_settings(live).opening_rule:
                raise IllegalMoveError("illegal move: the swap rule is off; see allow_swap")
            live.play("swap-sides" if word.lower() == "swap-sides" else "swap", WHITE)
            return True
        # Match runners end a game without passes, too, by two of them.
        is_formality = word.lower() == "pass" and live.game.pass_action is None
        if word.lower() == "resign":
            live.play("resign", colour)
        elif not (is_formality and live.position.is_over):
            try:
                live.play(live.parse(word, colour), colour)
            except MalformedMoveError as error:
                raise IllegalMoveError(f"illegal move: {error}") from error
        return False

    def _under_settings(self, live: LiveGame) -> LiveGame:
        live.opening_rule = SWAP_RULE if self.session.settings.allow_swap else None
        return live

    def generate_move(self, colour: int, started: float, control: Control) -> str:
        self.play(colour, word := self.choose_move(colour, started, control))
        return word

    def choose_move(self, colour: int, started: float, control: Control) -> str:
        word = self._decide(colour, control, started)
        self.session.timekeeper.charge(colour, time.perf_counter() - started)
        return word

    def suggest_move(self, colour: int, interrupted: Callable[[], bool]) -> str:
        self.session.reseed()
        return self._decide(colour, Control(interrupted), time.perf_counter())

    def clean_up(self, colour: int, started: float, interrupted: Callable[[], bool]) -> str:
        changes = {"leave_dead_stones": False, "resign_below": 0}
        word = self._decide(colour, Control(interrupted), started, **changes)
        self.play(colour, word)
        return word

    def _decide(self, colour: int, control: Control, started: float, **changes: Any) -> str:
        session = self.session
        position, before = session.live.position_for(colour), session.last_report
        if position.is_over and position.game.territory:
            position = position.reopened()  # people play on when they dispute the count
        if position.is_over and not self._dialect.winner_resigns:
            return "resign" if colour_sign(colour) * position.black_value < 0 else "pass"
        if position.ply and session.settings.allow_swap and not self.can_swap:
            changes["allow_swap"] = False
        decision = self.katago.decide(position, control, started, **changes)
        if session.last_report and session.last_report is not before:
            log.info(session.last_report.summary())
        if decision == "swap":
            return self.swap_word
        return position.format(decision) if isinstance(decision, int) else decision

    @property
    def swap_word(self) -> str:
        if self.session.settings.on_little_golem:
            return "swap"
        return "swap-sides" if self.session.game.colour_swapped(0) is None else "swap-pieces"

    # Results

    def result(self) -> float | None:
        """Black's. A resignation stands until the position changes, and never against a win."""
        verdict = self.session.live.verdict
        return verdict.black_value if verdict else None

    def score(self) -> str:
        """As in SGF; empty if there is none yet."""
        if self.session.game.territory:
            margin = self._count().margin
            return sgf.score_text(margin, margin)
        result = self.result()
        is_white_first = self.session.game.gtp_colours[0] == "white"
        return sgf.score_text(result and -result if is_white_first else result)

    def territory(self) -> Estimate:
        return judge_territory(self.session.live.position, self.session.evaluator)

    def _count(self) -> Count:
        return final_count(self.session.live.position, self.session.evaluator)

    def chains_by_status(self) -> list[tuple[str, list[str]]]:
        position, (dead, seki, *_) = self.session.live.position, self._count()
        statuses = dict.fromkeys(dead, "dead") | dict.fromkeys(seki, "seki")
        stones = position.game.stones(position.state)
        assert stones is not None
        return [
            (
                statuses.get(divmod(int(chain.argmax()), position.game.width), "alive"),
                [position.format(action) for action in np.flatnonzero(chain).tolist()],
            )
            for chain in chains_of(stones)
        ]

    # Analysis

    def control(self, interrupted: Callable[[], bool], draw: Callable[[str], None]) -> Control:
        is_on = self.session.settings.live_graphics
        return Control(interrupted, (lambda report: draw(uct_graphics(report))) if is_on else None)

    def analyse(self, colour: int | None, control: Control, **changes: Any) -> Report:
        position = self._searched(colour)
        may_swap = self.session.settings.allow_swap and (self.can_swap or not position.ply)
        changes |= self.katago.for_analysis(position)
        return self.session.search(position, control, allow_swap=may_swap, **changes)

    def ownership(self, position: Position) -> np.ndarray:
        """The mover's."""
        if not self._owners or self._owners[0] is not position:
            found = judge_territory(position, self.session.evaluator).ownership
            self._owners = position, colour_sign(position.to_play) * found
        return self._owners[1]

    def _searched(self, colour: int | None) -> Position:
        return as_searched(self.session.live.position_for(colour), self.session.settings)

    def analyse_until(
        self, colour: int | None, control: Control, waits: bool = True
    ) -> Report | None:
        """With no limits. With `waits` it returns only once stopped, even if all is proven."""
        report = None
        if not self._searched(colour).is_over:
            report = self.analyse(colour, control, **ENDLESS)
            if control.watch:
                control.watch(report)
        while waits and not control.interrupted():
            time.sleep(IDLE_SECONDS)
        return report

    # Records

    def load_sgf(self, path: Path, moves: int | None) -> tuple[str, ...]:
        """The whole tree is kept, wherever in it the game goes on. Gives its warnings."""
        try:
            live = LiveGame.of_tree(tree := sgf.first_tree(path, self.session.game.name))
            stated = set(tree.root.properties)
            if tree.komi is None and self._empty_board().komi != live.position.komi:
                tree.komi = self._empty_board().komi
            if "RU" not in tree.root.properties:
                tree.rules = self._empty_board().rules
            live.resume()
            turns = [node for node in tree.main_line() if node.has_turn]
            if moves is not None and moves < len(turns):
                live.go_to(turns[moves].parent or tree.root)
            elif live.word_at(live.node) in LOSING:
                live.go_to(live.node.parent or tree.root)
        except InputError as error:
            raise InputError(f"cannot load file: {path}, {error}") from error
        if live.game.name != self.session.game.name:
            raise InputError(f"cannot load file: {path} is a game of {live.game.name}")
        self.session.new_game(live.game, live)
        live.assumed = {n: v for n, v in tree.root.properties.items() if n not in stated}
        return unapplied(tree.root, tree.game)

    def print_sgf(self, path: Path | None) -> str:
        text = replace(self.session.live, judge=lambda: self.session.evaluator).sgf_text()
        if path:
            save_sgf_game(path, text, self.session.live.tree.charset)
        return "" if path else sgf.in_utf8(text)

    def self_play(
        self, colour: int | None, count: int, path: Path, interrupted: Callable[[], bool]
    ) -> list[float | None]:
        start = self.session.live.position_for(colour)
        return play_from_session(self.session, start, count, path, interrupted)
