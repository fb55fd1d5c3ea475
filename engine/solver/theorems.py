"""Which theorems the solver has for each game."""

from ..games import Game, Hex
from .knowledge import Knowledge
from .rules_alone import RulesAlone

MOST_HEX_CELLS_IN_PLAY = 19 * 19  # on 32x32 one position takes half a second, and 200 MB


def are_quick(game: Game) -> bool:
    """Whether a move can afford the theorems."""
    return not isinstance(game, Hex) or game.num_actions <= MOST_HEX_CELLS_IN_PLAY


def knowledge_of(game: Game) -> Knowledge:
    if isinstance(game, Hex):
        from .hex.knowledge import HexKnowledge  # numba is slow to import

        return HexKnowledge(game)
    return game.knowledge() or RulesAlone()
