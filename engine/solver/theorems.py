"""Which theorems the solver has for each game."""

from ..games import Game, Hex
from .knowledge import Knowledge
from .rules_alone import RulesAlone


def knowledge_of(game: Game) -> Knowledge:
    if isinstance(game, Hex):
        from .hex.knowledge import HexKnowledge  # numba is slow to import

        return HexKnowledge(game)
    return game.knowledge() or RulesAlone()
