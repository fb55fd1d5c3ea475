"""Turns the words that name players on the command line into players."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ..engine.errors import InputError
from ..engine.games import Game
from ..engine.play.book import Books, no_books
from ..engine.play.clock import Clock
from ..engine.play.live_game import allows_swap
from ..engine.play.session import check_book
from ..engine.search.evaluators import Evaluator, PlayoutEvaluator
from ..engine.settings import MAX_SIMULATIONS, TOP_LEVEL, Settings
from ..engine.support.declarations import Declaration
from ..engine.support.files import read_bytes
from ..models.catalogue import find_model, load_evaluator, shipped_books
from ..models.tabular import table
from ..selfplay.match.baselines import DEFAULT_DEPTH, ExpertPlayer, LookaheadPlayer, RuleBasedPlayer
from ..selfplay.match.players import EnginePlayer, Player, RandomPlayer
from ..selfplay.td.learner import Learner
from .program_specs import WITHOUT_SEARCH, ProgramSpec, names_program, parse_program, split_settings

DEFAULT_SIMULATIONS = 200
# A match's terms name these only where they are not the default, so that older matches resume.
SETTINGS_SINCE_FORMAT_1 = ("book", "device", "rules", "lcb_margin", "vcf_nodes", "max_ponder_time")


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

    @property
    def thinks_for_ever(self) -> bool:
        settings = self.settings
        is_unbounded = settings.max_simulations == MAX_SIMULATIONS and settings.level == TOP_LEVEL
        return self.evaluator is not None and is_unbounded and not settings.max_time

    def make(self, entropy: Sequence[int], timeout: float, clock: int | None) -> Player:
        if self.outside:
            program = self.outside.program
            seconds = program.seconds or (0 if program.nodes else self.settings.max_time)
            is_unlimited = not (seconds or clock) and self.outside.protocol != "gtp"
            nodes = program.nodes or self.settings.max_simulations * is_unlimited
            time = Clock(clock) if clock else None
            return self.outside.make(timeout=timeout, seconds=seconds, nodes=nodes, clock=time)
        seed = int(np.random.SeedSequence([self.settings.seed, *entropy]).generate_state(1)[0])
        if self.evaluator is None:
            return self.from_seed(seed)
        settings = replace(self.settings, seed=seed)
        return EnginePlayer(self.evaluator, settings, Clock(clock) if clock else None, self.books)


def parse_player_specs(words: Sequence[str], game: Game, settings: Settings) -> list[PlayerSpec]:
    specs: list[PlayerSpec] = []
    for word in words:
        spec = _program(word, settings) if names_program(word, game) else _own(word, game, settings)
        name, copy = spec.name, 1
        while name in (earlier.name for earlier in specs):
            copy += 1
            name = f"{spec.name} #{copy}"
        specs.append(replace(spec, name=name))
    return specs


def check_swap_rule(game: Game, is_wanted: bool) -> None:
    if is_wanted and not allows_swap(game):
        raise InputError(f"{game.name} has komi in place of the swap rule")


def shared_settings(
    simulations: int | None, seconds: float | None, seed: int, has_clock: bool = False
) -> Settings:
    """What a command's flags give all its players, before their own settings."""
    budget = simulations or (MAX_SIMULATIONS if seconds or has_clock else DEFAULT_SIMULATIONS)
    return Settings(budget, seconds or 0, seed=seed)


def with_settings(word: str, changes: Mapping[str, Any]) -> str:
    source, given = split_settings(word)
    return ",".join([source, *(f"{name}={value}" for name, value in {**given, **changes}.items())])


def _program(word: str, settings: Settings) -> PlayerSpec:
    outside = parse_program(word)
    terms = {"command": word, "time": settings.max_time}
    return PlayerSpec(outside.name, terms, settings, outside=outside)


def _own(word: str, game: Game, settings: Settings) -> PlayerSpec:
    source, changes = split_settings(word)
    name = changes.pop("name", word)
    if source in WITHOUT_SEARCH:
        return _baseline(name, source, changes, game, settings)
    settings = settings.updated(changes)
    check_book(settings)
    if settings.allow_swap:
        raise InputError("the swap rule is for both players: give --swap in place of allow_swap")
    if source == "playouts":
        return PlayerSpec(
            name, {"player": source, **_terms_of(settings)}, settings, PlayoutEvaluator()
        )
    path = find_model(source, game)
    terms = {"weights": hashlib.sha256(read_bytes(path)).hexdigest()}
    # A table plays its own best move, unless settings of the search follow its name.
    if table.is_table(path) and changes.keys() <= {"seed"}:
        greedy = partial(Learner.frozen, table.ValueTable.load(path, game))
        return PlayerSpec(name, terms, settings, from_seed=greedy)
    return PlayerSpec(
        name,
        terms | _terms_of(settings),
        settings,
        load_evaluator(str(path), game, settings.device),
        books=shipped_books(str(path)),
    )


def _terms_of(settings: Settings) -> dict[str, Any]:
    plain = Settings().values()
    return {
        name: value
        for name, value in settings.values().items()
        if name not in SETTINGS_SINCE_FORMAT_1 or value != plain[name]
    }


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
