"""The match between a candidate and the best network so far."""

from ...engine.games import Game
from ...engine.records.record import GameRecord
from ...engine.settings import Settings
from ...models.resnet.model import Model
from ..match.fixtures import openings_for, round_robin
from ..match.players import BatchedPlayer
from ..match.ratings import HeadToHead
from ..match.referee import play_games
from .config import GateConfig


def gating_match(
    game: Game, models: dict[str, Model], config: GateConfig, seed: int
) -> tuple[HeadToHead, list[GameRecord]]:
    """The results of the first of the two models, and the games."""
    settings = Settings(max_simulations=config.simulations, seed=seed)
    players = {name: BatchedPlayer(model.evaluator(), settings) for name, model in models.items()}
    fixtures = round_robin(list(models), openings_for(game, [], seed), (config.games + 1) // 2)
    games = sorted(play_games(players, lambda: next(fixtures, None)), key=lambda g: g.number)
    return HeadToHead.of((g.result for g in games), *models), [g.record for g in games]
