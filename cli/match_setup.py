"""What `match` and `tune` share: the options that set the games' terms, and the folder."""

import hashlib
import itertools
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import click

from ..engine.errors import printable
from ..engine.games import Game, make_game
from ..engine.play.clock import Clock
from ..engine.play.opening_rules import OpeningRule
from ..engine.position import Position
from ..engine.settings import MAX_SIMULATIONS, Settings
from ..engine.support.files import exclusive_folder, read_bytes
from ..selfplay.match.adjudication import Adjudication
from ..selfplay.match.fixtures import openings_for, swap_openings
from ..selfplay.match.opening_files import read_openings
from ..selfplay.match.referee import Conditions
from ..selfplay.match.results import Entry, MatchResults
from . import options
from .display import Display
from .go_options import komi_and_rules, komi_option, rules_option
from .player_specs import PlayerSpec, opening_rule_of, parse_player_specs
from .program_specs import names_program

OPTIONS = (
    options.game,
    options.network,
    options.boardsize,
    rules_option,
    komi_option,
    options.simulations,
    options.seconds,
    click.option(
        "--clock",
        metavar="CONTROL",
        help="Each side's seconds: 60, 60+1, 40/60, byo-yomi 600+5x30 or Canadian 600+25/300.",
    ),
    options.openings,
    click.option("--opening-plies", type=options.COUNT, help="Cut each opening after so many."),
    click.option("--swap", is_flag=True, help="The second player may take over the first move."),
    options.swap2,
    click.option(
        "--resign",
        type=(options.COUNT, options.COUNT),
        metavar="MOVES SCORE",
        help="End a game once both players see this lead, in centipawns, for so many moves.",
    ),
    click.option(
        "--draw",
        type=(click.IntRange(0), options.COUNT, click.IntRange(0)),
        metavar="FROM MOVES SCORE",
        help="From this move on, draw once both see no greater lead for so many moves.",
    ),
    click.option(
        "--timeout", type=options.POSITIVE, help="Seconds before a silent program forfeits."
    ),
    options.match_seed,
)


def setup_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in reversed(OPTIONS):
        command = option(command)
    return command


@dataclass(frozen=True)
class MatchSetup:
    """The values of `OPTIONS`."""

    game: str
    boardsize: str | None
    rules: str | None
    komi: float | None
    simulations: int | None
    seconds: float | None
    clock: str | None
    openings: Path | None
    opening_plies: int | None
    swap: bool
    swap2: bool
    resign: tuple[int, int] | None
    draw: tuple[int, int, int] | None
    timeout: float | None
    seed: int

    @cached_property
    def board(self) -> Game:
        return make_game(self.game, self.boardsize)

    @property
    def opening_rule(self) -> OpeningRule | None:
        return opening_rule_of(self.board, self.swap, self.swap2)

    def specs(self, words: Sequence[str], threads: int = 0) -> list[PlayerSpec]:
        board, rules = self.board, komi_and_rules(self.board, self.komi, self.rules)[1]
        # Capturing dead stones would cost territory, and programs expect to agree on them.
        leaves_dead = any(names_program(word, board) for word in words)
        leaves_dead |= bool(rules and rules.counts_prisoners)
        settings = Settings(
            self.simulations or MAX_SIMULATIONS,
            self.seconds or 0,
            seed=self.seed,
            num_threads=threads,
            leave_dead_stones=bool(board.territory) and leaves_dead,
        )
        clock = None if self.clock is None else Clock.parse(self.clock)
        specs = parse_player_specs(words, board, settings, clock)
        wants_scores = bool(self.resign or self.draw)
        return [
            spec.with_program(timeout=self.timeout, gives_scores=wants_scores) for spec in specs
        ]

    def conditions(self, specs: Sequence[PlayerSpec]) -> Conditions:
        return Conditions(
            {spec.name: spec.clock for spec in specs if spec.clock},
            self.opening_rule,
            Adjudication(*(self.resign or (0, 0)), *(self.draw or ())),
            *komi_and_rules(self.board, self.komi, self.rules),
        )

    def starts(self, specs: Sequence[PlayerSpec]) -> Iterator[Position]:
        board, seed = self.board, self.seed
        if not self.openings and self.swap2:  # the players make the openings
            return itertools.repeat(Position.start(board))
        if not self.openings:
            return swap_openings(board, seed) if self.swap else openings_for(board, [], seed)
        takes_fen = not any(spec.outside and spec.outside.protocol == "gtp" for spec in specs)
        given = read_openings(self.openings, board, self.opening_plies, takes_fen)
        return openings_for(board, given, seed)

    def terms(self, specs: Sequence[PlayerSpec]) -> dict[str, Any]:
        """All that must be the same for a folder to take more games."""
        komi, rules = komi_and_rules(self.board, self.komi, self.rules)
        return {
            "game": f"{self.board.name} {self.board.size_text}",
            "rules": rules and rules.name,
            "komi": komi,
            "clocks": [spec.clock and str(spec.clock) for spec in specs],
            "players": [{"name": spec.name, **spec.terms} for spec in specs],
            "openings": self.openings and hashlib.sha256(read_bytes(self.openings)).hexdigest(),
            "opening plies": self.opening_plies,
            "swap": "swap2" if self.swap2 else self.swap,
            "adjudication": [self.resign, self.draw],
            "seed": self.seed,
        }


def folder_for(command: str, terms: dict[str, Any]) -> Path:
    return Path(f"{command}-{hashlib.sha256(json.dumps(terms).encode()).hexdigest()[:8]}")


@contextmanager
def opened(
    out: Path, terms: dict[str, Any], specs: Sequence[PlayerSpec]
) -> Iterator[tuple[MatchResults, Display]]:
    with exclusive_folder(out), Display() as display:
        results = MatchResults(out, terms, is_ours=not all(spec.outside for spec in specs))
        games = len(results.entries)
        if results.is_closed:
            display.note(
                f"{out} was played by another version of plyzero, so it ends after {games} games;"
                " for more, choose another --out"
            )
        elif games:
            display.note(f"resuming {out} after {games} games")
        yield results, display


def note_forfeit(display: Display, entry: Entry) -> None:
    if entry.is_forfeit:
        display.note(f"game {entry.number + 1}: {printable(entry.comment)}")
