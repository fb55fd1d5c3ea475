"""Who plays whom from which opening."""

import itertools
import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ...engine.errors import InputError
from ...engine.games import Game
from ...engine.position import Position
from ...engine.support.files import read_text
from .referee import Fixture

BUILT_IN_LENGTH = 2
ATTEMPTS_AT_A_NEW_OPENING = 20


def read_openings(path: Path, game: Game) -> list[Position]:
    """An opening a line: moves from the start, apart by spaces or commas. `#` starts a comment."""
    openings = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        position = Position.start(game)
        try:
            for word in re.findall(r"[^\s,;\"]+", line.partition("#")[0]):
                position = position.play_text(word)
                if position.is_over:
                    raise InputError(f"{word} ends the game")
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error}") from error
        if position.moves:
            openings.append(position)
    if not openings:
        raise InputError(f"{path} holds no openings")
    return openings


def openings_for(game: Game, given: Sequence[Position], seed: int) -> Iterator[Position]:
    """The given openings, then each again with one random move more, over and over.

    With none given, two random moves. Repeats are avoided: players may be deterministic.
    """
    random = np.random.default_rng(seed)
    yield from given
    seen = {opening.moves for opening in given}
    for base in itertools.cycle(given or [Position.start(game)]):
        opening = base
        for _ in range(ATTEMPTS_AT_A_NEW_OPENING):
            opening = _with_random_moves(base, 1 if given else BUILT_IN_LENGTH, random)
            if opening.moves not in seen:
                break
        seen.add(opening.moves)
        yield opening


def swap_openings(game: Game, seed: int) -> Iterator[Position]:
    """The empty board, then each first move once: more would repeat games between deterministic
    players. After those come the usual openings, which are past the swap."""
    yield (start := Position.start(game))
    firsts = map(start.play, np.random.default_rng(seed).permutation(start.legal_actions))
    yield from (first for first in firsts if not first.is_over)
    yield from openings_for(game, [], seed)


def round_robin(
    names: Sequence[str],
    openings: Iterator[Position],
    pairs: int,
    clock: float = math.inf,
    swap_rule: bool = False,
) -> Iterator[Fixture]:
    """Every two players meet on each of `pairs` openings, once with each colour."""
    numbers = itertools.count()
    for opening in itertools.islice(openings, pairs):
        for first, second in itertools.combinations(names, 2):
            yield Fixture(next(numbers), (first, second), opening, clock, swap_rule)
            yield Fixture(next(numbers), (second, first), opening, clock, swap_rule)


def _with_random_moves(position: Position, count: int, random: np.random.Generator) -> Position:
    for _ in range(count):
        moves = [move for move in position.legal_actions if move != position.game.pass_action]
        after = position.play(int(random.choice(moves or position.legal_actions)))
        position = position if after.is_over else after
    return position
