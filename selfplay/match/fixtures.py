"""Who plays whom from which opening."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ...engine.games import Game
from ...engine.position import Position
from .opening_files import FromFen
from .referee import Conditions, Fixture

BUILT_IN_LENGTH = 2
ATTEMPTS_AT_A_NEW_OPENING = 20


def openings_for(game: Game, given: Iterable[Position], seed: int) -> Iterator[Position]:
    """The given openings, then each again with one random move more, over and over.

    With none given, two random moves. Repeats are avoided: players may be deterministic.
    """
    random, bases = np.random.default_rng(seed), []
    for opening in given:
        bases.append(opening)
        yield opening
    seen = set(map(_line_of, bases))
    for base in itertools.cycle(bases or [Position.start(game)]):
        opening = base
        for _ in range(ATTEMPTS_AT_A_NEW_OPENING):
            opening = _with_random_moves(base, 1 if bases else BUILT_IN_LENGTH, random)
            if _line_of(opening) not in seen:
                break
        seen.add(_line_of(opening))
        yield opening


def swap_openings(game: Game, seed: int) -> Iterator[Position]:
    """The empty board, then each first move once: more would repeat games between deterministic
    players. After those come the usual openings, which are past the swap."""
    yield (start := Position.start(game))
    firsts = map(start.play, np.random.default_rng(seed).permutation(start.legal_actions))
    yield from (first for first in firsts if not first.is_over)
    yield from openings_for(game, [], seed)


def pairings_of(names: Sequence[str], gauntlet: bool = False) -> list[tuple[str, str]]:
    pairings = list(itertools.combinations(names, 2))
    return pairings[: len(names) - 1] if gauntlet else pairings


def round_robin(
    names: Sequence[str],
    openings: Iterator[Position],
    pairs: int,
    conditions: Conditions | None = None,
    gauntlet: bool = False,
) -> Iterator[Fixture]:
    """Each pairing meets on each of `pairs` openings, once with each colour."""
    numbers, conditions = itertools.count(), conditions or Conditions()
    for opening in itertools.islice(openings, pairs):
        for first, second in pairings_of(names, gauntlet):
            yield Fixture(next(numbers), (first, second), opening, conditions)
            yield Fixture(next(numbers), (second, first), opening, conditions)


def _line_of(opening: Position) -> object:
    return opening.moves, opening.fen if isinstance(opening, FromFen) else ""


def _with_random_moves(position: Position, count: int, random: np.random.Generator) -> Position:
    for _ in range(count):
        moves = [move for move in position.legal_actions if move != position.game.pass_action]
        after = position.play(int(random.choice(moves or position.legal_actions)))
        position = position if after.is_over else after
    return position
