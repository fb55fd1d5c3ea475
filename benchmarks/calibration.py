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
    evaluator, rows = load_evaluator(model, game), []
    settings = Settings(simulations, max_time=0, num_threads=1, max_memory=10**7)
    for number in range(games):
        position, values = Position.start(game), []
        while not position.is_over and position.ply < game.max_moves:
            action = random.choice(position.legal_actions)
            if position.ply >= random_moves:
                report = searcher.search(position, evaluator, settings)
                values.append(colour_sign(position.to_play) * report.value)
                action = report.best.action
            position = position.play(action)
        rows += [(number, abs(value), np.sign(value) * position.black_value) for value in values]
    numbers, *columns = np.array(rows).T
    shown, won = (1 + np.array(columns)) / 2
    for low, high in SHOWN:
        chosen = (low <= shown) & (shown < high)
        rate, count = won[chosen].mean(), chosen.sum()
        # A game's positions share its result, so the games are the samples.
        errors = np.bincount(numbers[chosen].astype(int), won[chosen] - rate)
        margin = 1.96 * np.linalg.norm(errors) / count
        print(f"shown {shown[chosen].mean():.1%}: won {rate:.1%} ± {margin:.1%} of {count}")


if __name__ == "__main__":
    main()
