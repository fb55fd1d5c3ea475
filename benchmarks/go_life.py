"""Draws finished 9x9 boards with a seki or a dead shape, as a table for go-counting.

A network of KataGo's, the JUDGE, names the dead stones by its ownership after a short search. A
board is kept only if it is sure of every chain, whoever moves first.
"""

import json
import subprocess
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import click
import numpy as np

from plyzero.engine.games import Go
from plyzero.engine.games.go.counting import area_of
from plyzero.engine.games.go.fights import OUTSIDE, draw_fight, turned

from .shared import peers

SIDE, SURE, LEAST_OUTSIDE = 9, 0.6, 10
BOARD = Go(SIDE, SIDE)


def boards(random: np.random.Generator) -> Iterator[tuple[str, np.ndarray]]:
    """Two walls divide the rest of the board, so that each side has a living group."""
    while True:
        kind, marks, middle = draw_fight(SIDE, random)
        if middle:
            walls = marks[:, middle - 1 : middle + 1]
            walls[:] = np.where(walls == OUTSIDE, [1, -1], walls)
        else:
            marks[-3:] = np.array([[1], [-1], [OUTSIDE]])
        if np.sum(marks[:-1] == OUTSIDE) >= LEAST_OUTSIDE:
            yield kind, turned(np.where(marks == OUTSIDE, 0, marks), random)


def names(cells: np.ndarray) -> list[str]:
    return [BOARD.cell_name(tuple(cell)) for cell in np.argwhere(cells).tolist()]


def ownership(judge: Any, stones: np.ndarray, query: dict[str, Any]) -> np.ndarray:
    """Black's."""
    placed = [
        [colour, at] for colour, sign in (("B", 1), ("W", -1)) for at in names(stones == sign)
    ]
    query |= {"id": "0", "initialStones": placed, "moves": [], "includeOwnership": True}
    query |= {"boardXSize": SIDE, "boardYSize": SIDE}
    query |= {"overrideSettings": {"reportAnalysisWinratesAs": "BLACK"}}
    print(json.dumps(query), file=judge.stdin, flush=True)
    if "ownership" not in (reply := json.loads(judge.stdout.readline() or "{}")):
        raise click.ClickException(f"the judge gave no ownership: {reply}")
    return np.reshape(reply["ownership"], stones.shape)


def even_komi(stones: np.ndarray, rules: str) -> float:
    """A network is least careful in a decided game. Every stone is taken to be alive."""
    return float(area_of(stones).sum() - stones.sum() * (rules == "japanese")) + 0.5


@click.command(help=__doc__)
@click.argument("network", metavar="JUDGE", type=peers.FILE)
@click.option("--boards", "wanted", default=100, help="To draw; fewer are kept.")
@click.option("--visits", default=4)
@click.option("--seed", default=0)
def main(network: Path, wanted: int, visits: int, seed: int) -> None:
    command = [*peers.PLYZERO, "analysis", "-model", str(network)]
    click.echo("name\tsize\trules\tblack\twhite\tdead\teither")
    with subprocess.Popen(
        command, text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as judge:
        drawn = islice(boards(np.random.default_rng(seed)), wanted)
        for number, (kind, stones) in enumerate(drawn):
            rules = ("japanese", "chinese")[number % 2]
            query = {"rules": rules, "komi": even_komi(stones, rules), "maxVisits": visits}
            lives = [stones * ownership(judge, stones, query | {"initialPlayer": p}) for p in "BW"]
            dead = (np.max(lives, 0) < -SURE) & (stones != 0)
            if np.all((stones == 0) | dead | (np.min(lives, 0) > SURE)):
                cells = (" ".join(names(each)) for each in (stones > 0, stones < 0, dead))
                click.echo("\t".join([kind, str(SIDE), rules, *cells, ""]))
