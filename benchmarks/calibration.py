"""How often the engine wins the positions that it shows as 60%, 80% and 95%, against itself."""

import click
import numpy as np

from plyzero.engine.games import colour_sign, make_game
from plyzero.engine.position import Position
from plyzero.engine.runtime import configure_jax
from plyzero.engine.search.searcher import Searcher
from plyzero.engine.settings import Settings
from plyzero.models.catalogue import load_evaluator

SHOWN = ((0.55, 0.65), (0.75, 0.85), (0.92, 0.98))


@click.command(help=__doc__)
@click.option("--game", "name", default="hex")
@click.option("--boardsize")
@click.option("--model")
@click.option("--games", default=200)
@click.option("--simulations", default=32)
@click.option("--random-moves", default=4)
def main(
    name: str,
    boardsize: str | None,
    model: str | None,
    games: int,
    simulations: int,
    random_moves: int,
) -> None:
    configure_jax()
    game, random, searcher = make_game(name, boardsize), np.random.default_rng(0), Searcher()
    evaluator, pairs = load_evaluator(model, game), []
    settings = Settings(simulations, max_time=0, num_threads=1, max_memory=10**7)
    for _ in range(games):
        position, values = Position.start(game), []
        while not position.is_over and position.ply < game.max_moves:
            action = random.choice(position.legal_actions)
            if position.ply >= random_moves:
                report = searcher.search(position, evaluator, settings)
                values.append(colour_sign(position.to_play) * report.value)
                action = report.best.action
            position = position.play(action)
        pairs += [(abs(value), np.sign(value) * position.black_value) for value in values]
    shown, won = (1 + np.array(pairs).T) / 2
    for low, high in SHOWN:
        chosen = (low <= shown) & (shown < high)
        print(f"shown {shown[chosen].mean():.1%}: won {won[chosen].mean():.1%} of {chosen.sum()}")


if __name__ == "__main__":
    main()
