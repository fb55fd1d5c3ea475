"""Renju's forbidden points against those of Rapfi, or of another brain that has YXSHOWFORBID.

Positions are random and dense, with Black to move and no five or overline on the board.
"""

import re
import subprocess

import click
import jax
import numpy as np

from plyzero.engine.compiler.compiling import in_one_kernel
from plyzero.engine.games import Renju
from plyzero.engine.games.gomoku.fouls import suspects
from plyzero.engine.games.row_words import words_of

from .shared import peers
from .shared.tables import Table

GAME = Renju(15, 15)


def dense_board(random: np.random.Generator) -> np.ndarray:
    """Black's stones crowd a part of the board, and as many of White's lie mostly elsewhere."""
    cells = np.indices((15, 15)).reshape(2, -1).T
    while True:
        distance = abs(cells - random.integers(15, size=2)).max(1)
        count, spread = random.integers(12, 60), random.uniform(8, 30)
        black = np.argsort(distance + spread * random.random(225))[:count]
        keenness = random.uniform(0, 0.2) * distance + random.random(225)
        keenness[black] = -1
        board = np.zeros(225, np.int8)
        board[black], board[np.argsort(-keenness)[:count]] = 1, -1
        framed = np.pad(board.reshape(15, 15), ((0, 5), (0, 1))).ravel()
        sums = (sum(np.roll(framed, k * step) for k in range(5)) for step in (1, 15, 16, 17))
        if all(abs(each).max() < 5 for each in sums):
            return board


def their_fouls(brain: str, boards: np.ndarray) -> list[set[int]]:
    lines = ["START 15", "INFO rule 4"]
    for board in boards:
        pairs = zip(np.flatnonzero(board > 0), np.flatnonzero(board < 0), strict=True)
        stones = (f"{c % 15},{c // 15},{k}" for pair in pairs for k, c in enumerate(pair, 1))
        lines += ["YXBOARD", *stones, "DONE", "YXSHOWFORBID"]
    said = subprocess.check_output([brain], input="\n".join([*lines, "END\n"]), text=True)
    return [
        {int(y) * 15 + int(x) for x, y in re.findall(r"(\d\d)(\d\d)", points)}
        for points in re.findall(r"FORBID (\d*)\.", said)
    ]


@click.command(help=__doc__)
@peers.programs("rapfi")
@click.option("--positions", default=10_000)
def main(rapfi: str, positions: int) -> None:
    if not peers.at_hand("the forbidden points", rapfi=rapfi):
        return
    random = np.random.default_rng(0)
    boards = np.stack([dense_board(random) for _ in range(positions)])

    def legal(_: tuple[()], boards: jax.Array) -> jax.Array:
        return jax.lax.map(lambda board: GAME.legal(GAME.with_board(GAME.start(), board)), boards)

    find = jax.jit(lambda boards: in_one_kernel(legal, (), boards))
    ours = (boards == 0) & ~np.asarray(find(boards))
    words = (words_of(boards.reshape(-1, 15, 15) == stone) for stone in (1, 0))
    apparent = int(GAME.marks_of(jax.jit(jax.vmap(suspects))(*words)).sum())
    pairs = zip(ours, their_fouls(rapfi, boards), strict=True)
    differing = sum(set(np.flatnonzero(own).tolist()) != other for own, other in pairs)
    table = Table("Positions", "That differ", "Forbidden points", "False double threes")
    table.row(positions, differing, int(ours.sum()), apparent - int(ours.sum()))
