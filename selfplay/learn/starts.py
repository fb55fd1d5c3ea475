"""The positions from which a teacher's games begin."""

from collections.abc import Callable, Sequence

import numpy as np

from ...engine.games import BLACK, Game
from ...engine.position import Move, Position
from ...engine.records.record import GameRecord
from ..play.openings import draw_komi, draw_openings, moves_of
from ..play.stream import SelfPlayConfig
from .lines import Line, Root

UNUSUAL_SHARE, HANDICAP_KOMI = 0.25, 0.5

# So many lines.
Starts = Callable[[int], list[Line]]


def random_starts(game: Game, random: np.random.Generator, most_moves: int | None = None) -> Starts:
    """Like those of self-play, and some with a handicap or under other rules."""
    start, usual = Position.start(game), SelfPlayConfig()
    longest = usual.random_moves if most_moves is None else most_moves
    others: list[Line] = []
    if territory := game.territory:
        stones = [tuple(Move(BLACK, action) for action in each) for each in territory.handicaps()]
        others += [Line((), HANDICAP_KOMI, Root(stones=each)) for each in stones]
        others += [Line((), start.komi, Root(rules)) for rules in territory.rule_sets.values()]

    def draw(count: int) -> list[Line]:
        openings = draw_openings(start, 0, longest, count, random).moves
        komi = draw_komi(start, usual.komi_spread, count, random).tolist()
        return [
            others[random.integers(len(others))]
            if others and random.random() < UNUSUAL_SHARE
            else Line(tuple(moves_of(moves)), each)
            for moves, each in zip(openings, komi, strict=True)
        ]

    return draw


def recorded_starts(records: Sequence[GameRecord], random: np.random.Generator) -> Starts:
    """Any position before a move of these games, which are on one board and need no result."""
    lengths = np.array([len(record.moves) - record.setup for record in records])

    def line_in(record: GameRecord) -> Line:
        ply = random.integers(record.setup, len(record.moves))
        root = Root(record.rules, record.moves[: record.setup], record.tally)
        moves, turn = record.moves[record.setup : ply], record.moves[ply].colour
        return Line(moves, record.komi_or_default, root, turn)

    return lambda count: [
        line_in(records[index])
        for index in random.choice(len(records), count, p=lengths / lengths.sum())
    ]
