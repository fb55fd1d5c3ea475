"""Self-play with a session's evaluator and search settings, for GTP's `self-play`."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ...engine.errors import InputError
from ...engine.play.levels import draw_seed
from ...engine.play.session import Session
from ...engine.position import Position
from ...engine.records.saving import RecordAppender
from ...engine.search.blends import blended
from ...engine.search.searcher import node_bytes
from ...engine.search.selection import Selection
from ...engine.settings import MAX_SIMULATIONS, Settings
from ...engine.support.devices import current_device, host, is_on_host, on_device
from .stream import NODES_PER_SIMULATION, SelfPlay, SelfPlayConfig

DEFAULT_SIMULATIONS = 64


def play_from_session(
    session: Session, start: Position, count: int, path: Path, interrupted: Callable[[], bool]
) -> list[float | None]:
    """Appends the games to the file and gives Black's results. An interrupt keeps those so far."""
    settings, results = session.settings, []
    config, rule = _config(start, settings), Selection.of(settings)
    device = host() if is_on_host(session.evaluator) else current_device()
    with RecordAppender(path, start.game) as appender, on_device(device):
        stream = SelfPlay(start, config, draw_seed(session.random), limit=count, rule=rule)
        for record in stream.play_all(blended(session.evaluator, settings), interrupted):
            appender.add(replace(record, fen=session.live.tree.root.text("FEN")))
            results.append(record.black_value)
    return results


def _config(start: Position, settings: Settings) -> SelfPlayConfig:
    defaults, is_set = SelfPlayConfig(), settings.max_simulations < MAX_SIMULATIONS
    simulations = max(settings.max_simulations, 2) if is_set else DEFAULT_SIMULATIONS
    tree_bytes = NODES_PER_SIMULATION * simulations * node_bytes(start.game, settings)
    if tree_bytes > settings.max_memory:
        raise InputError("a self-play tree does not fit in max_memory; lower max_simulations")
    return SelfPlayConfig(
        simulations=simulations,
        root="puct",
        dirichlet_alpha=settings.dirichlet_alpha,
        sampled_moves=settings.sampled_moves or defaults.sampled_moves,
        random_moves=0 if start.moves else 1,
        komi_spread=0.0,
        resign_threshold=1.0,
        parallel_games=min(defaults.batch_size(start.game, 1), settings.max_memory // tree_bytes),
    )
