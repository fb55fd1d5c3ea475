"""The engine against mctx on 11x11 Hex: the same network and rules, equal time, the solver off.

mctx cannot be interrupted, so it gets the number of simulations that takes it the time of a move.
Clocks count this process's CPU time, so other load on the machine does not change the result.
"""

import itertools
import json
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

import click
import jax
import mctx
from mctx_baseline import POLICIES, Rules, best_actions

from plyzero.engine.compiler.compiling import compiled
from plyzero.engine.games import Hex, colour_sign
from plyzero.engine.position import Position
from plyzero.engine.runtime import configure_jax
from plyzero.engine.settings import Settings
from plyzero.engine.support import batches
from plyzero.models.catalogue import load_model
from plyzero.selfplay.match.fixtures import openings_for, round_robin
from plyzero.selfplay.match.opening_files import read_openings
from plyzero.selfplay.match.players import EnginePlayer, Player
from plyzero.selfplay.match.results import MatchResults
from plyzero.selfplay.match.tournament import play_match, summary

GAME = Hex(11, 11)
OPENINGS = Path(__file__).with_name("hex-even-openings.txt")
RIVALS = {
    "muzero": POLICIES["muzero"],
    "muzero-0.6": partial(POLICIES["muzero"], pb_c_init=0.6),
    "muzero-2.5": partial(POLICIES["muzero"], pb_c_init=2.5),
    "gumbel": POLICIES["gumbel"],
    # As its maintainer advises for Go.
    "gumbel-unscaled": partial(
        POLICIES["gumbel"],
        qtransform=partial(
            mctx.qtransform_completed_by_mix_value, value_scale=1, rescale_values=False
        ),
    ),
}


def step(state: Any, action: jax.Array) -> tuple[Any, ...]:
    over, black_value = GAME.outcome(after := GAME.step(state, action))
    return after, colour_sign(state.to_play) * black_value, over


@compiled(static_argnums=(0, 1))
def mctx_move(rival: str, simulations: int, evaluator: Any, state: Any) -> jax.Array:
    def evaluate(states: Any) -> tuple[jax.Array, jax.Array]:
        return evaluator(GAME, states, jax.random.key(0))[:2]

    states = batches.repeat(state, 1)
    return best_actions(Rules(GAME.legal, step), evaluate, RIVALS[rival], simulations, states)[0]


class MctxPlayer(Player):
    def __init__(self, rival: str, evaluator: Any, seconds: float) -> None:
        self.rival, self.evaluator, self.simulations = rival, evaluator, 100
        samples = list(itertools.islice(openings_for(GAME, [], seed=0), 10))
        for _ in range(2):
            self.choose(samples[0])  # compiles
            started = time.perf_counter()
            for sample in samples:
                self.choose(sample)
            pace = len(samples) * seconds / (time.perf_counter() - started)
            self.simulations = round(self.simulations * pace)
        self.choose(samples[0])

    def choose(self, position: Position) -> int:
        return int(mctx_move(self.rival, self.simulations, self.evaluator, position.state))


@click.command(help=__doc__)
@click.argument("names", nargs=-1, required=True, type=click.Choice(["plyzero", *RIVALS]))
@click.option("--games", default=200, help="For each pair of players.")
@click.option("--seconds", default=0.03)
@click.option("--param", "changes", type=(str, str), multiple=True, help="A setting of plyzero's.")
def main(names: tuple[str, ...], games: int, seconds: float, changes: Any) -> None:
    configure_jax()
    time.perf_counter = time.process_time
    evaluator = load_model(None, GAME).evaluator()
    players: dict[str, Player] = {
        name: MctxPlayer(name, evaluator, seconds) for name in names if name in RIVALS
    }
    simulations = {name: player.simulations for name, player in players.items()}
    settings = Settings(
        max_time=seconds, early_stop=False, use_solver=False, num_threads=1, max_memory=10**7
    )
    players["plyzero"] = EnginePlayer(evaluator, settings.updated(dict(changes)))
    openings = openings_for(GAME, read_openings(OPENINGS, GAME), seed=0)
    with tempfile.TemporaryDirectory() as folder:
        results = MatchResults(Path(folder), {})
        entries = list(play_match([players], round_robin(names, openings, games // 2), results))
    print(json.dumps(summary(entries, names) | {"mctx simulations": simulations}, indent=2))


if __name__ == "__main__":
    main()
