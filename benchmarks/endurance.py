"""One engine plays game after game, and another answers query after query. Memory must stay flat.

The games are of Hex, across sizes and networks. Of the queries a tenth are bad and a fifth are
terminated, and each must get one final reply.
"""

import random
import statistics
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click

from plyzero.engine.games import make_game
from plyzero.models.catalogue import load_model
from plyzero.models.resnet.model import Model

from .shared.engines import Engine, JsonEngine, ours, query_of
from .shared.games import sampled_game
from .shared.tables import Table

PARTS = 10
MOST_GROWTH = 1.05  # from the second part, by which all has compiled, to the last
SIMULATIONS, SOLVER_SIMULATIONS, LARGEST_SOLVED = 8, 64, 7


def play_game(engine: Engine, size: int, dice: random.Random) -> None:
    """Any failed command raises."""
    engine.send(f"boardsize {size}")
    engine.send(
        f"param max_simulations {SOLVER_SIMULATIONS if size <= LARGEST_SOLVED else SIMULATIONS}"
    )
    engine.send(f"play b {dice.choice(engine.send('all_legal_moves').split()[1:])}")
    moves = 1
    while engine.send(f"genmove {'bw'[moves % 2]}") != "resign":
        moves += 1
    if (score := engine.send("final_score")) != "WB"[moves % 2] + "+":
        raise click.ClickException(f"a game of {moves} moves was scored {score}")
    for command in ("undo", "showboard", "nn_evaluate", "printsgf"):
        engine.send(command)


def memory_in_games(count: int, sizes: tuple[int, ...]) -> Iterator[float]:
    dice, game = random.Random(0), make_game("hex")
    with tempfile.TemporaryDirectory() as folder, Engine(ours(game)) as engine:
        shipped, untrained = load_model(None, game), Path(folder, "new.safetensors")
        Model.random(game, shipped.architecture.updated({"blocks": 2})).save(untrained)
        engine.send("param num_threads 1")
        for part in range(PARTS):
            megabytes = []
            for number in range(part * count // PARTS, (part + 1) * count // PARTS):
                engine.send(f"nn_load {untrained if number % 3 == 2 else 'hex'}")
                play_game(engine, sizes[number % len(sizes)], dice)
                megabytes.append(engine.megabytes())
            yield statistics.median(megabytes)


def memory_in_queries(count: int) -> Iterator[float]:
    dice, line = random.Random(0), sampled_game(game := make_game("hex"), 30)
    with JsonEngine(ours(game, "analysis")) as engine:
        for part in range(PARTS):
            queries, names = [], [f"{part} {number}" for number in range(count // PARTS)]
            for name in names:
                visits = dice.choice([0, *[1, 8, 20] * 3])
                queries.append(query_of(name, dice.choice(line), maxVisits=visits))
                if dice.random() < 0.2:
                    queries.append({"id": "stop", "action": "terminate", "terminateId": name})
            replies = engine.replies(queries, len(names))
            if Counter(reply["id"] for reply in replies) != Counter(names):
                raise click.ClickException("a query did not get exactly one final reply")
            yield engine.megabytes()


@click.command(help=__doc__)
@click.option("--games", type=click.IntRange(PARTS), default=1000)
@click.option("--size", "sizes", type=int, multiple=True, default=(5, 7, 9, 11, 13))
@click.option("--queries", type=click.IntRange(PARTS), default=10_000)
def main(games: int, sizes: tuple[int, ...], queries: int) -> None:
    table, has_grown = Table("Work", "MB after a fifth of it", "At the end"), False
    for title, parts in {
        f"{games:,} games over GTP": memory_in_games(games, sizes),
        f"{queries:,} JSON queries": memory_in_queries(queries),
    }.items():
        _, early, *_, last = map(round, parts)
        table.row(title, early, last)
        has_grown |= last > MOST_GROWTH * early
    if has_grown:
        raise click.ClickException("the memory has grown")
