"""KaTrain's own ranked player, fed by a KataGo network that our engine runs."""

import os
import random
from types import SimpleNamespace

import numpy as np

from plyzero.engine.position import Position
from plyzero.engine.search.evaluators import Evaluator
from plyzero.engine.search.forecast import forecast_of, priors_of
from plyzero.selfplay.match.players import Player


class KaTrainPlayer(Player):
    """Of all that KaTrain's game holds, this strategy reads only the policy."""

    def __init__(self, network: Evaluator, kyu: float, seed: int) -> None:
        os.environ.update(KIVY_NO_ARGS="1", KIVY_LOG_MODE="PYTHON")  # or it takes argv and stderr
        from katrain.core.ai import RankStrategy
        from katrain.core.game_node import GameNode

        self._strategy, self._ranking = RankStrategy, GameNode.policy_ranking.fget
        self._network, self._kyu = network, kyu
        random.seed(seed)  # which KaTrain draws from

    def choose(self, position: Position) -> int:
        game, colour = position.game, "BW"[position.to_play]
        priors = priors_of(position, forecast_of(position, self._network, random.randrange(8)))
        policy = np.full(game.num_actions, -1.0)
        policy[position.legal_actions] = priors[position.legal_actions]
        size = (game.width, game.height)
        node = SimpleNamespace(policy=policy.tolist(), board_size=size, next_player=colour)
        node.policy_ranking, node.analysis_complete = self._ranking(node), True
        katrains = SimpleNamespace(
            current_node=node,
            board_size=size,
            engines={colour: SimpleNamespace(query_generation=0)},
            katrain=SimpleNamespace(log=lambda *_: None),
        )
        move, _ = self._strategy(katrains, {"kyu_rank": self._kyu}).generate_move()
        return game.parse_move(position.state, move.gtp())
