"""A network in 16-bit integers against the same in float32: speed, agreement, and a match."""

from itertools import islice
from pathlib import Path

import click
import numpy as np

from plyzero.engine.runtime import configure_jax

configure_jax()

from plyzero.engine.games import make_game  # noqa: E402
from plyzero.engine.search.batching import evaluate  # noqa: E402
from plyzero.engine.settings import Settings  # noqa: E402
from plyzero.engine.support import batches  # noqa: E402
from plyzero.models.catalogue import load_model  # noqa: E402
from plyzero.models.resnet.evaluator import NativeEvaluator  # noqa: E402
from plyzero.selfplay.bench import speed  # noqa: E402
from plyzero.selfplay.match.fixtures import openings_for, round_robin  # noqa: E402
from plyzero.selfplay.match.opening_files import read_openings  # noqa: E402
from plyzero.selfplay.match.players import EnginePlayer  # noqa: E402
from plyzero.selfplay.match.ratings import HeadToHead  # noqa: E402
from plyzero.selfplay.match.referee import play_games  # noqa: E402

POSITIONS_COMPARED = 2048


@click.command(help=__doc__)
@click.option("--game", "name", default="hex")
@click.option("--games", default=400)
@click.option("--simulations", default=32)
@click.option("--openings", type=click.Path(path_type=Path))
def main(name: str, games: int, simulations: int, openings: Path | None) -> None:
    model = load_model(None, game := make_game(name))
    networks = {
        kind: NativeEvaluator.of(model.params, model.architecture, in_integers=kind == "int16")
        for kind in ("int16", "float32")
    }
    workloads = {
        k: speed.search_workload(game, n, 1024, num_threads=1) for k, n in networks.items()
    }
    rates = speed.rates(workloads, seconds=3, turns=9)
    print(*(f"{kind} {rate:,.0f} simulations/s," for kind, rate in rates.items()), end=" ")
    print(f"ratio {rates['int16'] / rates['float32']:.2f}")

    settings = Settings(simulations, max_time=0, use_solver=False, num_threads=1, max_memory=10**6)
    players = {kind: EnginePlayer(network, settings) for kind, network in networks.items()}
    starts = openings_for(game, read_openings(openings, game) if openings else [], seed=0)
    fixtures = round_robin(list(players), starts, games // 2)
    played = list(play_games(players, lambda: next(fixtures, None)))
    results = HeadToHead.of((each.result for each in played), *players)
    low, high = results.elo_interval()
    print(f"int16 scores {results.score:.1%}: {results.elo:+.0f} Elo ({low:+.0f} to {high:+.0f})")

    positions = (p for each in played for p in each.record.positions() if not p.is_over)
    states = batches.stack([position.state for position in islice(positions, POSITIONS_COMPARED)])
    rounded, exact = (evaluate(game, network, states) for network in networks.values())
    errors = np.abs(rounded.value - exact.value) / 2
    same = np.mean(rounded.logits.argmax(1) == exact.logits.argmax(1))
    print(
        f"win rates differ by {errors.mean():.2%}, at most {errors.max():.1%}; same move {same:.1%}"
    )


if __name__ == "__main__":
    main()
