"""A digest of a few fixed searches: a change that is only meant to be faster must leave it alone.

Processors round differently, so compare signatures from one machine.
"""

import hashlib

import numpy as np

from ...engine.games import Game
from ...engine.position import Position
from ...engine.search.evaluators import Evaluator
from ...engine.search.searcher import Searcher
from ...engine.settings import Settings
from ..play.stream import SelfPlay, SelfPlayConfig

MOVES = 4
SEARCH = Settings(max_simulations=300, max_time=0, max_memory=20_000_000, leaf_batch=8)
SELF_PLAY = SelfPlayConfig(simulations=8, parallel_games=4)


def signature(game: Game, evaluator: Evaluator) -> str:
    """Covers searches that keep their tree from move to move, and whole games of self-play."""
    searcher, position, found = Searcher(), Position.start(game), []
    while position.ply < MOVES and not position.is_over:
        report = searcher.search(position, evaluator, SEARCH)
        found += [(move.action, move.visits) for move in report.candidates]
        position = position.play(report.best.action)
    stream = SelfPlay(Position.start(game), SELF_PLAY, seed=0, limit=SELF_PLAY.parallel_games)
    found += [move for record in stream.play_all(evaluator) for move in record.moves]
    return hashlib.blake2b(np.array(found, "<i4").tobytes(), digest_size=6).hexdigest()
