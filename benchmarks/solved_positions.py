"""How often the search, without the solver, is right about solved or judged positions.

\b
FILES are tab-separated, and their columns say what is asked:
  size, moves, to_play, winning_moves   Hex: a winning move
  size, winning_moves                   Hex: the winner after each first move
  size, moves, candidates               Hex: the first of a stronger program's move:... entries
  moves, scores                         Connect Four: a column whose score has the best one's sign
"""

from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

import click
import numpy as np

from plyzero.engine.games import COLOUR_NAMES, Game, make_game
from plyzero.engine.position import Position
from plyzero.engine.search.evaluators import Evaluator
from plyzero.engine.search.raw_evaluation import raw_evaluation_of
from plyzero.engine.search.searcher import Searcher
from plyzero.engine.settings import Settings
from plyzero.models.catalogue import load_model

from .shared import peers
from .shared.games import after
from .shared.tables import Table, read_rows, share

Judge = Callable[[Position], tuple[int, float]]  # the move, and the mover's value


def answers(row: dict[str, str], judge: Judge) -> Iterator[bool]:
    """Whether each is right."""
    if "scores" in row:
        signs = [-2 if score == "x" else np.sign(int(score)) for score in row["scores"].split()]
        yield signs[judge(after(make_game("connect4"), list(row["moves"])))[0]] == max(signs)
        return
    position = after(make_game("hex", row["size"]), row.get("moves", "").split())
    if "candidates" in row:
        yield position.format(judge(position)[0]) == row["candidates"].partition(":")[0]
        return
    winning = row["winning_moves"].split()
    if "to_play" in row:
        position = position.with_turn(COLOUR_NAMES.index(row["to_play"]))
        yield position.format(judge(position)[0]) in winning
        return
    for action in position.legal_actions:
        opened = position.play(action)
        yield (opened.is_over or judge(opened)[1] < 0) == (position.format(action) in winning)


@click.command(help=__doc__)
@click.argument("files", nargs=-1, required=True, type=peers.FILE)
@click.option("--model")
@click.option("--size", "sizes", multiple=True, help="Only positions of these sizes.")
@click.option("--simulations", default=0, help="0 is the raw network, with no tactics either.")
def main(
    files: tuple[Path, ...], model: str | None, sizes: tuple[str, ...], simulations: int
) -> None:
    searcher, settings = Searcher(), Settings(max(simulations, 1), max_time=0, num_threads=1)

    @cache
    def evaluator(game: Game) -> Evaluator:
        return load_model(model, game).evaluator()

    def judge(position: Position) -> tuple[int, float]:
        if not simulations:
            opinion = raw_evaluation_of(position, evaluator(position.game))
            return int(np.argmax(opinion.priors)), opinion.value
        report = searcher.search(position, evaluator(position.game), settings)
        return report.best.action, report.value

    table = Table("Positions", "Boards", "Simulations", "Right")
    for file in files:
        rows = [row for row in read_rows(file) if not sizes or row.get("size") in sizes]
        if right := [answer for row in rows for answer in answers(row, judge)]:
            boards = ", ".join(dict.fromkeys(row.get("size", "7x6") for row in rows))
            table.row(f"`{file.name}`", boards, simulations, share(right))
