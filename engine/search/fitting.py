"""A small tree for a short search, since dozens of those may run side by side."""

from dataclasses import replace

from ..games import Game
from ..settings import Settings
from .searcher import node_bytes

FEW_SIMULATIONS = 8**4  # also a bound between two queues of the analysis engine


def with_fitting_tree(game: Game, settings: Settings) -> Settings:
    """For a caller whose limit on simulations stays, since another size of tree compiles again."""
    if settings.max_simulations >= FEW_SIMULATIONS:
        return settings
    enough = 2 * FEW_SIMULATIONS * node_bytes(game, settings)
    return replace(settings, max_memory=min(settings.max_memory, enough))
