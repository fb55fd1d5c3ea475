"""How often the side that is shown at 60%, 80% and 95% goes on to win, in self-play.

Each of GAMES is a name, or one with a size, as in go:9.
"""

import click
import numpy as np

from plyzero.engine.games import Game, colour_sign, make_game
from plyzero.engine.position import Position
from plyzero.engine.search.searcher import Searcher
from plyzero.engine.settings import Settings
from plyzero.models.catalogue import load_evaluator
from plyzero.selfplay.match.ratings import Z_95

from .shared.tables import Table

SHOWN = ((0.55, 0.65), (0.75, 0.85), (0.92, 0.98))
RANDOM_MOVES = 4


def shown_and_won(game: Game, model: str | None, games: int, simulations: int) -> np.ndarray:
    """For each position: its game's number, the leader's win rate, and the leader's result."""
    random, searcher = np.random.default_rng(0), Searcher()
    evaluator, rows = load_evaluator(model, game), []
    settings = Settings(simulations, max_time=0, num_threads=1, max_memory=10**7)
    for number in range(games):
        position, values = Position.start(game), []
        while not position.is_over and position.ply < game.max_moves:
            action = random.choice(position.legal_actions)
            if position.ply >= RANDOM_MOVES:
                report = searcher.search(position, evaluator, settings)
                values.append(colour_sign(position.to_play) * report.value)
                action = report.best.action
            position = position.play(action)
        rows += [(number, abs(value), np.sign(value) * position.black_value) for value in values]
    numbers, shown, won = np.array(rows).T
    return np.array([numbers, (1 + shown) / 2, (1 + won) / 2])


def band(numbers: np.ndarray, shown: np.ndarray, won: np.ndarray) -> str | None:
    if not len(numbers):
        return None
    # A game's positions share its result, so the games are the samples.
    errors = np.bincount(numbers.astype(int), won - won.mean())
    margin = Z_95 * np.linalg.norm(errors) / len(numbers)
    return f"{shown.mean():.1%}, {won.mean():.1%} ± {100 * margin:.1f}"


@click.command(help=__doc__)
@click.argument("names", metavar="GAMES...", nargs=-1, required=True)
@click.option("--model")
@click.option("--games", default=400)
@click.option("--simulations", default=32)
def main(names: tuple[str, ...], model: str | None, games: int, simulations: int) -> None:
    table = Table("Game", "Games", "Shown about 60%, and won", "About 80%", "About 95%")
    for name in names:
        found = shown_and_won(game := make_game(*name.split(":")), model, games, simulations)
        bands = (found[:, (low <= found[1]) & (found[1] < high)] for low, high in SHOWN)
        table.row(f"`{game.name}`, {game.size_text}", games, *(band(*each) for each in bands))
