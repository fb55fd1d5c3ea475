"""The fixed positions on which a network's activity and rounding errors are measured."""

from collections.abc import Callable

import numpy as np

from ..engine.games import Game, State, of_size
from ..engine.position import Position
from ..engine.support import batches
from .backends.native.planning import Probe
from .layers import Arrays

POSITIONS, PLIES_APART = 32, 7


def usual_board(game: Game) -> tuple[int, int]:
    """Rows and columns of its default size, so that the size at loading decides nothing."""
    usual = of_size(type(game))
    return usual.height, usual.width


def probe_of(
    game: Game,
    inputs_of: Callable[[Game, State], Arrays],
    win_rates: Callable[[Arrays], np.ndarray],
) -> Probe:
    usual = of_size(type(game))
    return Probe(lambda: inputs_of(usual, _states(usual)), win_rates)


def _states(game: Game) -> State:
    """Along lines of random moves, which stop before the board is crowded."""
    position = start = Position.start(game)
    random, states = np.random.default_rng(0), []
    for _ in range(POSITIONS * PLIES_APART):
        states.append(position.state)
        position = position.play(int(random.choice(position.legal_actions)))
        if position.is_over or 2 * position.ply > game.width * game.height:
            position = start
    return batches.stack(states[::PLIES_APART])
