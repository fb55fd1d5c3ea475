"""Turns the words that name players on the command line into players."""

import hashlib
import logging
import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..engine.errors import InputError
from ..engine.games import Game
from ..engine.games.tactics import Guesses
from ..engine.play.book import Books, no_books
from ..engine.play.clock import Clock
from ..engine.play.live_game import allows_swap
from ..engine.play.opening_rules import SWAP2, SWAP_RULE, OpeningRule
from ..engine.play.ranks import check_rank
from ..engine.play.repertoire import check_book
from ..engine.search.evaluators import Evaluator, GuessEvaluator, PlayoutEvaluator
from ..engine.settings import MAX_SIMULATIONS, NO_RANK, Settings
from ..engine.support.declarations import Declaration
from ..engine.support.files import read_bytes
from ..models.catalogue import find_model, load_evaluator, shipped_books, shipped_names
from ..models.tabular import table
from ..protocol.clients.program import ProgramPlayer, warn_once
from ..selfplay.match.baselines import DEFAULT_DEPTH, ExpertPlayer, LookaheadPlayer
from ..selfplay.match.gomoku_player import RuleBasedPlayer
from ..selfplay.match.players import EnginePlayer, Player, RandomPlayer
from ..selfplay.td.learner import Learner
from .program_specs import (
    ENGINE,
    WITHOUT_SEARCH,
    ProgramSpec,
    names_program,
    parse_program,
    split_settings,
)

log = logging.getLogger(__name__)

DEFAULT_SIMULATIONS = 200


@dataclass(frozen=True)
class PlayerSpec:
    """The search if it has an evaluator."""

    name: str
    terms: dict[str, Any]  # all that must be the same for a match to resume
    settings: Settings
    evaluator: Evaluator | None = None
    outside: ProgramSpec | None = None
    from_seed: Callable[[int], Player] = RandomPlayer  # makes any other player
    books: Books = no_books
    clock: Clock | None = None

    @property
    def thinks_for_ever(self) -> bool:
        settings = self.settings
        is_unbounded = settings.max_simulations == MAX_SIMULATIONS and settings.is_full_strength
        return self.evaluator is not None and is_unbounded and not (settings.max_time or self.clock)

    def with_program(self, **changes: Any) -> "PlayerSpec":
        """For an outside program. None changes nothing."""
        if not self.outside:
            return self
        changes = {name: value for name, value in changes.items() if value is not None}
        program = replace(self.outside.program, **changes)
        return replace(self, outside=replace(self.outside, program=program))

    def started(self, place: int, game: Game, stack: ExitStack) -> Player:
        """Raises InputError if it is a program that cannot play."""
        player = stack.enter_context(closing(self.make((place,))))
        if isinstance(player, ProgramPlayer):
            player.start(game)
        return player

    def make(self, entropy: Sequence[int]) -> Player:
        if self.outside:
            return self.outside.make()
        seed = int(np.random.SeedSequence([self.settings.seed, *entropy]).generate_state(1)[0])
        if self.evaluator is None:
            return self.from_seed(seed)
        settings = replace(self.settings, seed=seed)
        return EnginePlayer(self.evaluator, settings, bool(self.clock), self.books)


def parse_player_specs(
    words: Sequence[str], game: Game, settings: Settings, clock: Clock | None = None
) -> list[PlayerSpec]:
    """The `settings` and the `clock` are for those who have none of their own."""
    specs: list[PlayerSpec] = []
    for word in words:
        is_program = names_program(word, game)
        spec = _program(word, settings, clock) if is_program else _own(word, game, settings, clock)
        name, copy = spec.name, 1
        while name in (earlier.name for earlier in specs):
            copy += 1
            name = f"{spec.name} #{copy}"
        specs.append(replace(spec, name=name))
    return specs


def opening_rule_of(game: Game, swap: bool, swap2: bool = False) -> OpeningRule | None:
    if swap and swap2:
        raise InputError("give --swap or --swap2, not both")
    if (swap or swap2) and not allows_swap(game):
        raise InputError(f"{game.name} has komi in place of the swap rule")
    if swap2 and not game.fills_up:
        raise InputError(f"swap2 is for games in which stones are placed, not for {game.name}")
    return SWAP2 if swap2 else SWAP_RULE if swap else None


def with_settings(word: str, changes: Mapping[str, Any]) -> str:
    source, given = split_settings(word)
    return ",".join([source, *(f"{name}={value}" for name, value in {**given, **changes}.items())])


def _program(word: str, settings: Settings, clock: Clock | None) -> PlayerSpec:
    outside = parse_program(word)
    if not ((own := outside.program).nodes or own.seconds or own.clock):
        own = replace(own, seconds=settings.max_time, clock=clock)
    # A GTP program has limits of its own. The others would search for ever.
    if not (own.nodes or own.seconds or own.clock) and outside.protocol != "gtp":
        is_counted = settings.max_simulations < MAX_SIMULATIONS
        own = replace(own, nodes=settings.max_simulations if is_counted else DEFAULT_SIMULATIONS)
        warn_once(f"{outside.name} has no other limit, so it gets {own.nodes} nodes a move")
    terms = {"command": word, "program": _digest(shutil.which(own.command[0]) or "")}
    terms |= {"time": own.seconds, "nodes": own.nodes}
    outside = replace(outside, program=own)
    return PlayerSpec(outside.name, terms, settings, outside=outside, clock=own.clock)


def _digest(path: Path | str) -> str:
    return hashlib.sha256(read_bytes(Path(path))).hexdigest()


def _own(word: str, game: Game, settings: Settings, clock: Clock | None) -> PlayerSpec:
    source, changes = split_settings(word)
    name = changes.pop("name", word)
    clock = Clock.parse(changes.pop("clock")) if "clock" in changes else clock
    if source in WITHOUT_SEARCH:
        return replace(_baseline(name, source, changes, game, settings), clock=clock)
    settings = settings.updated(changes)
    is_limited = clock or settings.max_time or settings.max_simulations < MAX_SIMULATIONS
    is_limited = is_limited or settings.rank != NO_RANK
    if not is_limited and "max_simulations" not in changes:
        settings = replace(settings, max_simulations=DEFAULT_SIMULATIONS)
    check_book(settings)
    check_rank(game, settings.rank)
    if "rules" in changes:
        raise InputError("the rules are for both players: give --rules in place of rules=")
    if settings.allow_swap:
        raise InputError("the swap rule is for both players: give --swap in place of allow_swap")
    if source == ENGINE and game.family in shipped_names(game):
        source = game.family
    if source in (ENGINE, "playouts"):
        # A game has a guess because its playouts are slow: in chess, one can lose on time.
        is_timed = (clock or settings.max_time) and isinstance(game, Guesses)
        judge = load_evaluator(None, game) if source == ENGINE else PlayoutEvaluator()
        if is_timed and source != ENGINE:
            log.warning("%s counts material, since a playout of %s takes too long", name, game.name)
            judge = GuessEvaluator()
        terms = {"player": source, **without_defaults(settings.values())}
        return PlayerSpec(name, terms, settings, judge, clock=clock)
    path = find_model(source, game)
    terms = {"weights": _digest(path)}
    # A table plays its own best move, unless settings of the search follow its name.
    if table.is_table(path) and changes.keys() <= {"seed"}:
        greedy = partial(Learner.frozen, table.ValueTable.load(path, game))
        return PlayerSpec(name, terms, settings, from_seed=greedy, clock=clock)
    return PlayerSpec(
        name,
        terms | without_defaults(settings.values()),
        settings,
        load_evaluator(str(path), game, settings.device),
        books=shipped_books(str(path)),
        clock=clock,
    )


def without_defaults(terms: Mapping[str, Any]) -> dict[str, Any]:
    """Only the settings that were chosen, so that a later release finds the same folder."""
    plain = Settings().values()
    return {name: value for name, value in terms.items() if value != plain.get(name)}


def _baseline(
    name: str, kind: str, changes: dict[str, str], game: Game, settings: Settings
) -> PlayerSpec:
    terms: dict[str, Any] = {"player": kind}
    if kind == "lookahead":
        depth = changes.pop("depth", DEFAULT_DEPTH)
        terms["depth"] = Declaration(DEFAULT_DEPTH, "", low=1).convert("depth", depth)
    makers: dict[str, Callable[[int], Player]] = {
        "random": RandomPlayer,
        "rule-based": lambda _: RuleBasedPlayer(game),
        "expert": partial(ExpertPlayer, game),
        "lookahead": lambda seed: LookaheadPlayer(game, seed, terms["depth"]),
    }
    makers[kind](0)  # refuses a game that it cannot play, before anything is written
    return PlayerSpec(name, terms, settings.updated(changes), from_seed=makers[kind])
