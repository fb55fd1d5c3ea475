"""The positions from which a teacher's games begin."""

from collections.abc import Callable, Sequence

import numpy as np

from ...engine.games import BLACK, WHITE, Game
from ...engine.games.territory import Territory
from ...engine.position import Move, Position
from ...engine.records.record import GameRecord
from ..play.openings import draw_komi, draw_openings, moves_of
from ..play.stream import SelfPlayConfig
from .lines import Line, Root

HANDICAP_SHARE, FIGHT_SHARE, OTHER_RULES_SHARE = 0.15, 0.1, 0.4
HANDICAP_KOMI = 0.5

# So many lines.
Starts = Callable[[int], list[Line]]


def random_starts(game: Game, random: np.random.Generator, most_moves: int | None = None) -> Starts:
    """Like those of self-play. In a game of territory some are varied further."""
    start, usual, territory = Position.start(game), SelfPlayConfig(), game.territory
    longest = usual.random_moves if most_moves is None else most_moves

    def draw(count: int) -> list[Line]:
        openings = draw_openings(start, 0, longest, count, random).moves
        komi = draw_komi(start, usual.komi_spread, count, random).tolist()
        lines = map(Line, (tuple(moves_of(moves)) for moves in openings), komi)
        return [_varied(line, territory, random) if territory else line for line in lines]

    return draw


def _varied(line: Line, territory: Territory, random: np.random.Generator) -> Line:
    """Perhaps a handicap or a fight in its place, and perhaps under other rules."""
    lot, handicaps = random.random(), territory.handicaps()
    if lot < HANDICAP_SHARE and handicaps:
        stones = (Move(BLACK, action) for action in handicaps[random.integers(len(handicaps))])
        line = Line((), HANDICAP_KOMI, Root(stones=tuple(stones)))
    elif lot > 1 - FIGHT_SHARE and (signs := territory.random_fight(random)) is not None:
        cells = np.flatnonzero(signs).tolist()
        stones = (Move(BLACK if signs.flat[cell] > 0 else WHITE, cell) for cell in cells)
        line = Line((), line.komi, Root(stones=tuple(stones)), int(random.integers(2)))
    if random.random() < OTHER_RULES_SHARE:
        rules = territory.taught_rules[int(random.integers(len(territory.taught_rules)))]
        line = line._replace(root=line.root._replace(rules=rules))
    return line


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
