"""The analysis engine as its clients see it: under load, against KataGo, and over many queries."""

import json
import os
import random
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click
import psutil

from plyzero.engine.runtime import available_cores, configure_jax

configure_jax()

from plyzero.engine.games import Game, make_game  # noqa: E402
from plyzero.engine.position import Position  # noqa: E402
from plyzero.engine.search.batching import evaluate  # noqa: E402
from plyzero.engine.search.raw_evaluation import raw_evaluation_of  # noqa: E402
from plyzero.engine.support import batches  # noqa: E402
from plyzero.models.catalogue import load_evaluator  # noqa: E402

PLYZERO = (sys.executable, "-P", "-m", "plyzero.cli")
Query = dict[str, Any]
Engine = subprocess.Popen[str]


@contextmanager
def started(program: Sequence[str], *flags: str) -> Iterator[Engine]:
    pipe, command = subprocess.PIPE, [*program, "analysis", *flags]
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True
    ) as engine:
        yield engine


def answered(engine: Engine, queries: list[Query], count: int) -> tuple[list[Query], float]:
    """That many final replies, and the seconds until the last."""

    def write() -> None:
        print(*map(json.dumps, queries), sep="\n", file=engine.stdin, flush=True)

    began, finals = time.perf_counter(), []
    threading.Thread(target=write).start()
    while len(finals) < count:
        reply = json.loads(engine.stdout.readline())
        finals += [reply] if "error" in reply or reply.get("isDuringSearch") is False else []
    return finals, time.perf_counter() - began


def sampled_game(game: Game, length: int, seed: int) -> list[Position]:
    """By the shipped network's policy."""
    line, lots, network = [Position.start(game)], random.Random(seed), load_evaluator(None, game)
    while len(line) <= length and not line[-1].is_over:
        weights = raw_evaluation_of(line[-1], network).priors ** 2
        line.append(line[-1].play(lots.choices(range(len(weights)), weights)[0]))
    return line


def query_of(name: object, position: Position, **fields: Any) -> Query:
    game, moves = position.game, [["BW"[c], position.format(a)] for c, a in position.moves]
    board = {"boardXSize": game.width, "boardYSize": game.height, "rules": "chinese"}
    return {"id": str(name), "moves": moves, **board, **fields}


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.option("--game", "name", default="hex")
@click.option("--model")
@click.option("--visits", default=500)
def load(name: str, model: str | None, visits: int) -> None:
    """Visits a second with 64 unrelated queries open, against the bare network on those cores."""
    game, flags = make_game(name), ["-model", model] if model else []
    positions = [sampled_game(game, 10 + seed % 20, seed)[-1] for seed in range(64)]
    queries = [query_of(k, position, maxVisits=visits) for k, position in enumerate(positions)]
    network, states = (
        load_evaluator(model, game, "cpu"),
        batches.stack([p.state for p in positions]),
    )
    evaluate(game, network, states)
    with started(PLYZERO, "--game", name, "--device", "cpu", *flags) as engine:
        answered(engine, queries[-1:], 1)
        for _ in range(3):
            replies, seconds = answered(engine, queries, len(queries))
            rate = sum(reply["rootInfo"]["visits"] for reply in replies) / seconds
            began, boards = time.perf_counter(), 0
            with network.on_threads(available_cores()):
                while time.perf_counter() - began < 2:
                    boards += len(evaluate(game, network, states).value)
            bare = boards / (time.perf_counter() - began)
            print(f"{rate:,.0f} visits/s; the network {bare:,.0f}/s; ratio {rate / bare:.2f}")


@main.command()
@click.argument("katago")
@click.argument("network")
@click.option("--moves", default=200)
def review(katago: str, network: str, moves: int) -> None:
    """Seconds for every turn of a game on 19x19, at 100 visits."""
    end, cores = sampled_game(make_game("go"), moves, seed=1)[-1], available_cores()
    query = query_of("game", end, maxVisits=100, analyzeTurns=list(range(end.ply + 1)))
    keys = {"numAnalysisThreads": 2 * cores, "numSearchThreads": 2, "nnMaxBatchSize": 8}
    keys |= {"numEigenThreadsPerModel": cores, "nnCacheSizePowerOfTwo": 18}
    with tempfile.TemporaryDirectory() as folder:
        (config := Path(folder, "a.cfg")).write_text("".join(f"{k}={v}\n" for k, v in keys.items()))
        for name, program in {"plyzero": PLYZERO, "KataGo": (katago,)}.items():
            with started(program, "-config", os.fspath(config), "-model", network) as engine:
                answered(engine, [query_of("warm", end, maxVisits=9, komi=0.5)], 1)
                print(
                    f"{name}: {end.ply} moves in {answered(engine, [query], end.ply + 1)[1]:.1f} s"
                )


@main.command()
def endurance() -> None:
    """10,000 queries, a tenth of them bad and a fifth terminated."""
    lots, line = random.Random(0), sampled_game(make_game("hex"), 30, seed=0)
    with started(PLYZERO, "--game", "hex") as engine:
        for part in range(10):
            queries, names = [], [f"{part} {number}" for number in range(1000)]
            for name in names:
                visits = lots.choice([0, *[1, 8, 20] * 3])
                queries.append(query_of(name, lots.choice(line), maxVisits=visits))
                if lots.random() < 0.2:
                    queries.append({"id": "stop", "action": "terminate", "terminateId": name})
            replies, _ = answered(engine, queries, len(names))
            assert Counter(reply["id"] for reply in replies) == Counter(names)
            megabytes = psutil.Process(engine.pid).memory_info().rss >> 20
            print(f"{1000 * (part + 1):,} queries, one final reply each: {megabytes} MB")
        assert "isDuringSearch" not in engine.communicate()[0]


if __name__ == "__main__":
    main()
