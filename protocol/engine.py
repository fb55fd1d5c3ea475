"""The part of the GTP engine that needs JAX: a session, its network and self-play."""

import logging
from collections.abc import Callable
from pathlib import Path

import numpy as np

from ..engine.errors import InputError
from ..engine.games import make_game
from ..engine.records.formats import RecordAppender
from ..engine.search.evaluators import PlayoutEvaluator
from ..engine.search.puct import Puct
from ..engine.search.tree import bytes_per_node
from ..engine.session import Session
from ..engine.settings import MAX_SIMULATIONS, Settings
from ..models.catalogue import find_model, shipped_names
from ..models.model import Model
from ..selfplay.stream import NODES_PER_SIMULATION, SelfPlay, SelfPlayConfig

log = logging.getLogger(__name__)

SELF_PLAY_SIMULATIONS = 64


class Engine:
    def __init__(self, game: str, size: str | None, model: str | None, settings: Settings) -> None:
        self.session = Session(make_game(game, size), PlayoutEvaluator(), settings)
        self.network_name = "none (random playouts)"
        self._self_play_calls = 0
        if model or game in self.shipped_networks():
            self.load_network(model or game)
        else:
            log.warning(f"no network ships for {game}, so the search uses random playouts")

    def resize(self, size: str) -> None:
        self.session.new_game(make_game(self.session.game.name, size))

    def shipped_networks(self) -> list[str]:
        return shipped_names(self.session.game)

    def load_network(self, name: str) -> None:
        path = find_model(name, self.session.game)
        self.session.evaluator = Model.load(path, self.session.game).evaluator()
        self.network_name = str(path)

    def self_play(
        self, colour: int | None, count: int, path: Path, interrupted: Callable[[], bool]
    ) -> tuple[int, int]:
        """Gives Black's wins and the games played. An interrupt keeps the finished games."""
        session, start = self.session, self.session.position_for(colour)
        self._self_play_calls += 1
        seed = np.random.SeedSequence([session.settings.seed, self._self_play_calls])
        stream = SelfPlay(
            start,
            self._self_play_config(opens_at_random=not start.moves),
            int(seed.generate_state(1)[0]),
            limit=count,
            puct=Puct.of(session.settings),
        )
        results = []
        with RecordAppender(path, start.game) as appender:
            for record in stream.play_all(session.evaluator, interrupted):
                appender.add(record)
                results.append(record.black_value)
        return results.count(1), len(results)

    def _self_play_config(self, opens_at_random: bool) -> SelfPlayConfig:
        settings, defaults = self.session.settings, SelfPlayConfig()
        is_set = settings.max_simulations < MAX_SIMULATIONS
        simulations = max(settings.max_simulations, 2) if is_set else SELF_PLAY_SIMULATIONS
        tree_bytes = NODES_PER_SIMULATION * simulations * bytes_per_node(self.session.game)
        if tree_bytes > settings.max_memory:
            raise InputError("a self-play tree does not fit in max_memory; lower max_simulations")
        return SelfPlayConfig(
            simulations=simulations,
            root="puct",
            dirichlet_alpha=settings.dirichlet_alpha,
            sampled_moves=settings.sampled_moves or defaults.sampled_moves,
            random_moves=int(opens_at_random),
            resign_threshold=1.0,
            parallel_games=min(defaults.batch_size(1), settings.max_memory // tree_bytes),
        )
