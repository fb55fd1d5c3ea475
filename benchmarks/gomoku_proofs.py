"""Has Rapfi try to refute the wins that the search proves in Gomoku and Renju.

The engine plays itself from random stones until it proves a win. Rapfi then takes the losing side.
"""

from contextlib import closing

import click
import numpy as np

from plyzero.engine.games import Game, colour_sign, make_game
from plyzero.engine.position import Position
from plyzero.engine.search.searcher import Searcher
from plyzero.engine.search.tree import WIN_SCORE
from plyzero.engine.settings import Settings
from plyzero.models.catalogue import load_evaluator
from plyzero.protocol.clients.gomocup import GomocupPlayer
from plyzero.protocol.clients.program import Program

from .shared import peers
from .shared.tables import Table

SETTINGS = Settings(max_simulations=16, max_time=0, max_memory=10**7, num_threads=1)
STONES, SPREAD = 5, 7


@click.command(help=__doc__)
@peers.programs("rapfi")
@click.option("--game", "names", multiple=True, default=["gomoku", "gomoku-exact", "renju"])
@click.option("--boardsize", default="15")
@click.option("--games", default=100, help="For each rule.")
@click.option("--nodes", default=30_000, help="Rapfi's, for a move.")
def main(rapfi: str | None, names: list[str], boardsize: str, games: int, nodes: int) -> None:
    if not peers.at_hand("all rows", rapfi=rapfi):
        return
    table = Table("Game", "Proofs", "Mean plies", "Most plies", "Refuted")
    for name in names:
        game, program = make_game(name, boardsize), Program((str(rapfi),), nodes=nodes)
        with closing(GomocupPlayer(program)) as defender:
            defender.start(game)
            plies, refuted = trials(game, defender, games)
        table.row(name, len(plies), float(np.mean(plies or 0)), max(plies, default=0), refuted)


def trials(game: Game, defender: GomocupPlayer, games: int) -> tuple[list[int], int]:
    """The length of each proof, and how many did not end in a win."""
    random, evaluator, searcher = np.random.default_rng(0), load_evaluator(None, game), Searcher()
    plies, refuted = [], 0
    for _ in range(games):
        position, prover = opening(game, random), None
        defender.prepare(game)
        while not position.is_over:
            report = searcher.search(position, evaluator, SETTINGS)
            # Rapfi may crash where its only block is forbidden, so we make the last move for it.
            if prover not in (None, position.to_play) and report.plies_to_end != -2:
                position = position.play(defender.choose(position))
                continue
            if prover is None and report.proof > 0:
                prover = position.to_play
                plies.append(round(WIN_SCORE - report.proof))
            position = position.play(report.best.action)
        if prover is not None and position.black_value != colour_sign(prover):
            refuted += 1
            click.echo(" ".join(position.format(move.action) for move in position.moves), err=True)
    return plies, refuted


def opening(game: Game, random: np.random.Generator) -> Position:
    """Stones that lie close together, anywhere on the board."""
    position = Position.start(game)
    corner = random.integers([game.height - SPREAD + 1, game.width - SPREAD + 1])
    for cell in random.choice(SPREAD**2, STONES, replace=False):
        position = position.play(int((corner + divmod(cell, SPREAD)) @ (game.width, 1)))
    return position
